// The simulator, in a worker, and the JSON that playground/engine.hpp exchanges with it.
// Times are true seconds, and nodes are places in `run.names`.

import type { Run } from "../data";

export interface Declaration {
  /** The array of tables that it belongs to, such as "faults". Outside those it is empty. */
  array: string;
  key: string;
  fallback: string;
  choices: string[];
  quoted: boolean;
  help: string;
}

/** A fault as a button. */
export interface Offer {
  fault: Record<string, string>;
  label: string;
  help: string;
  ending: string;
  only: "client" | "server" | "";
  lasts: boolean;
  onLinks: boolean;
}

export interface Catalogue {
  /** Titles by name. */
  protocols: Record<string, string>;
  settings: Declaration[];
  offers: Offer[];
  scenarios: { name: string; group: string; title: string; toml: string }[];
}

export interface Firing {
  /** Its fault's number in the scenario, from 1. */
  fault: number;
  kind: string;
  targets: number[];
  /** Empty for every other node but the resource. */
  from: number[];
  at: number;
  until: number | null;
  text: string;
}

/** From `since` on, the service's timer for a client is due at `ends`. */
export interface Lease {
  since: number;
  ends: number | null;
  ttl: number;
}

export interface Finding {
  key: string;
  expected: string;
  found: string;
  met: boolean;
  seed: number | null;
}

export interface Challenge {
  toml: string;
  task: string;
  hints: string[];
  mayChange: string[];
  givenFaults: number;
  moreFaults: number;
  /** Empty for all. */
  kinds: string[];
  targets: "any" | "clients" | "servers";
  seeds: number;
  breaches: Finding[];
}

export interface Violation {
  property: string;
  at: number;
  text: string;
}

export interface Played {
  toml: string;
  /** What the scenario gives, by key as `--set` spells it. */
  values: Record<string, string | undefined>;
  faults: number;
  servers: number;
  resource: number;
  hasTtl: boolean;
  /** The resource lives on the servers. */
  keepsResource: boolean;
  /** The kinds of fault that mean nothing to this service. */
  idleKinds: string[];
  /** What `run --save` would write. */
  saved: string;
  notes: string[];
  challenge: Challenge | null;
  leases: Record<number, Lease[] | undefined>;
  firings: Firing[];
  violations: Violation[];
  /** The locks that healthy holders lost. */
  losses: Violation[];
  run: Run;
}

export interface Chance {
  property: string;
  verdict: string;
  violated: number;
  /** The runs that ended too soon to tell. */
  unsettled: number;
  low: number;
  high: number;
  seed: number | null;
}

export interface Counted {
  seeds: number;
  rows: (
    | { protocol: string; refusal: string }
    | { protocol: string; chances: Chance[]; withoutGrant: number; notes: string[] }
  )[];
}

/** A part of what `explain --json` prints. */
export interface Diagnosis {
  violation: { property: string };
  faults: Record<"needed" | "spare", { text: string }[]> | null;
  unchanged: Remedy;
  remedies: Remedy[];
}

export interface Remedy {
  protocol: string;
  set: string[];
  helps: boolean;
  refusal?: string;
  other_seeds: number;
  costs: string[];
  caveat?: string;
  /** By property. */
  [property: string]: unknown;
}

export interface Grade {
  passed: boolean;
  findings: Finding[];
}

export type Change = [key: string, value: string];

export interface PlayRequest {
  toml: string;
  challenge: string | null;
  /** Applied before the run. */
  set?: Change[];
  /** A scenario that is opened with a task is its own challenge. */
  opening?: boolean;
  states?: boolean;
}

interface Exchanges {
  catalogue: [object, Catalogue];
  play: [PlayRequest, Played];
  diagnose: [{ toml: string }, Diagnosis];
  count: [{ toml: string; protocols: string[]; seeds: number }, Counted];
  grade: [{ toml: string; challenge: string }, Grade];
}

/** Why there is no answer. `line` is that of the scenario's text, or 0. */
export class Refusal extends Error {
  constructor(
    message: string,
    readonly line = 0,
  ) {
    super(message);
  }
}

function embedded(id: string): string {
  return document.getElementById(id)?.textContent ?? "";
}

// A page on disk can neither fetch a file nor start a worker from one, so both are in the page.
const workerAddress = URL.createObjectURL(new Blob([embedded("worker")], { type: "text/javascript" }));

/** Answers one request at a time. */
export class Engine {
  private worker?: Worker;
  private refuse?: (refusal: Refusal) => void;

  ask<Kind extends keyof Exchanges>(
    ask: Kind,
    request: Exchanges[Kind][0],
    progress?: (share: number) => void,
  ): Promise<Exchanges[Kind][1]> {
    if (!this.worker) {
      this.worker = new Worker(workerAddress);
      this.worker.postMessage(embedded("simulator"));
    }
    const { worker } = this;
    return new Promise((resolve, reject) => {
      this.refuse = reject;
      worker.onerror = (event) => {
        event.preventDefault();
        this.stop(`The simulator failed: ${event.message}`);
      };
      worker.onmessage = ({ data }: MessageEvent<number | string>) => {
        if (typeof data === "number") return progress?.(data);
        this.refuse = undefined;
        const reply = JSON.parse(data) as Exchanges[Kind][1] | { error: string; line: number };
        if ("error" in reply) reject(new Refusal(reply.error, reply.line));
        else resolve(reply);
      };
      worker.postMessage(JSON.stringify({ ask, ...request }));
    });
  }

  /** Refuses the request that is under way, if one is. */
  stop(why = "It was stopped."): void {
    if (!this.refuse) return;
    this.worker?.terminate();
    this.refuse(new Refusal(why));
    this.worker = this.refuse = undefined;
  }
}
