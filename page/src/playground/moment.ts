// What is so at the cursor, read from the bars of the diagram.

import type { Span } from "../data";
import { capital } from "../format";
import type { Firing, Lease, Played } from "./engine";

export type Kind = "resource" | "client" | "server";

export function kindOf({ resource }: Played, node: number): Kind {
  return node === resource ? "resource" : node > resource ? "client" : "server";
}

export function hasJobs({ values }: Played): boolean {
  return values["jobs.every"] !== undefined;
}

export function nodeTitle(played: Played, node: number): string {
  if (node === played.resource) return "The counter";
  const role = played.run.layouts.full.lanes.find((lane) => lane.node === node)?.role ?? "";
  return `${capital(role)} ${played.run.names[node]}`;
}

const mostClients = 12;

/** The nodes that have a card: those with a lane, up to a number of clients. */
export function nodesOf({ run, resource }: Played): number[] {
  let clients = 0;
  return run.layouts.full.lanes
    .map((lane) => lane.node)
    .filter((node) => node <= resource || ++clients <= mostClients);
}

export class Moment {
  readonly firings: Firing[];
  private readonly spans: Span[];

  constructor(
    readonly played: Played,
    readonly at: number,
  ) {
    this.spans = played.run.spans.filter((span) => span.from <= at && (at < span.to || span.open));
    this.firings = played.firings.filter((firing) => firing.at <= at && at < (firing.until ?? Infinity));
  }

  /** The bars of one style on a node's lane. */
  on(node: number, style: string): Span[] {
    return this.spans.filter((span) => span.node === node && span.style === style);
  }

  nodesWith(style: string): number[] {
    return [...new Set(this.spans.filter((span) => span.style === style).map((span) => span.node))];
  }

  /** The bands of the faults that afflict a node. */
  troubles(node: number): Span[] {
    return ["down", "stopped", "network", "clock"].flatMap((style) => this.on(node, style));
  }

  lease(client: number): Lease | undefined {
    const leases = this.played.leases[client] ?? [];
    return leases[d3.bisector((lease: Lease) => lease.since).right(leases, this.at) - 1];
  }

  /** The faults on the link between two nodes. */
  between(one: number, other: number): Firing[] {
    const joins = ({ targets, from }: Firing, near: number, far: number): boolean =>
      targets.includes(near) &&
      (from.length > 0 ? from.includes(far) : !targets.includes(far) && far !== this.played.resource);
    return this.firings.filter((firing) => joins(firing, one, other) || joins(firing, other, one));
  }
}
