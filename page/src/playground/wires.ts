// The links between the cards, and the messages on them.

import { Fate, Rank } from "../data";
import { svgIn, type Group, type Svg } from "../dom";
import { flightsOf } from "../flights";
import type { Catalogue, Played } from "./engine";
import type { Moment } from "./moment";

type Point = [x: number, y: number];

interface Wire {
  ends: [number, number];
  /** A quadratic curve from the lower-numbered node to the other. */
  curve: [Point, Point, Point];
}

/** A message takes at least this many of the reader's seconds to cross, or nobody would see it. */
const shortestCrossing = matchMedia("(prefers-reduced-motion: reduce)").matches ? 0 : 0.45;
/** How far a message gets along a link that holds it up. */
const stuckAt = 0.4;

function along({ curve: [from, bend, to] }: Wire, share: number): string {
  const mix = (axis: 0 | 1): number =>
    (1 - share) ** 2 * from[axis] + 2 * share * (1 - share) * bend[axis] + share ** 2 * to[axis];
  return `M${mix(0).toFixed(1)} ${mix(1).toFixed(1)}`;
}

function curveBetween(one: DOMRect, other: DOMRect, origin: DOMRect): Wire["curve"] {
  const [x1, x2] = [one, other].map((box) => box.left + box.width / 2 - origin.left);
  const level = Math.abs(one.top - other.top) < one.height / 2;
  const y1 = (level || one.top < other.top ? one.bottom : one.top) - origin.top;
  const y2 = (level || other.top < one.top ? other.bottom : other.top) - origin.top;
  // Neighbours are joined by an arc below them, which is deeper the further apart they are.
  const sag = level ? Math.min(2 * (origin.height - y1) - 12, 16 + Math.abs(x2 - x1) / 6) : 0;
  return [
    [x1, y1],
    [(x1 + x2) / 2, (y1 + y2) / 2 + sag],
    [x2, y2],
  ];
}

const pairKey = (one: number, other: number): number => Math.min(one, other) * 1e5 + Math.max(one, other);

export class Wires {
  private readonly svg: Svg;
  private readonly lines: Group;
  private readonly marks: Group;
  private readonly linkKinds: string[];
  private wires = new Map<number, Wire>();

  constructor(
    private readonly parent: HTMLElement,
    { offers }: Catalogue,
    private readonly choose: (ends: [number, number], at: MouseEvent) => void,
  ) {
    this.svg = svgIn(parent, "wires").attr("aria-hidden", "true");
    [this.lines, this.marks] = [this.svg.append("g"), this.svg.append("g")];
    this.linkKinds = offers.filter((offer) => offer.onLinks).map((offer) => offer.fault.kind);
  }

  /** Joins the cards of the nodes that talk to each other. */
  lay({ run, resource, keepsResource }: Played, cards: Map<number, HTMLElement>): void {
    const origin = this.parent.getBoundingClientRect();
    const boxes = new Map([...cards].map(([node, card]) => [node, card.getBoundingClientRect()]));
    this.wires = new Map();
    const join = (one: number, other: number): void => {
      const key = pairKey(one, other);
      if (one === other || this.wires.has(key) || !boxes.has(one) || !boxes.has(other)) return;
      const ends: Wire["ends"] = [Math.min(one, other), Math.max(one, other)];
      const [first, second] = ends.map((node) => boxes.get(node) as DOMRect);
      this.wires.set(key, { ends, curve: curveBetween(first, second, origin) });
    };
    for (const node of cards.keys()) if (node > resource && !keepsResource) join(node, resource);
    for (const message of flightsOf(run, true).message) {
      join(run.events.node[run.messages.send[message]], run.messages.to[message]);
    }
    const groups = this.lines
      .selectAll("g")
      .data([...this.wires.values()])
      .join("g")
      .attr("data-link", ({ ends }) => ends.map((node) => run.names[node]).join(" "))
      .on("click", ({ ends }) => this.choose(ends, d3.event as MouseEvent));
    groups
      .selectAll("path")
      .data(({ curve }) =>
        ["wire", "reach"].map((style) => [style, curve.map((point) => point.join(" "))] as const),
      )
      .join("path")
      .attr("class", ([style]) => style)
      .attr("d", ([, [from, bend, to]]) => `M${from}Q${bend} ${to}`);
  }

  draw(moment: Moment, speed: number): void {
    const paths = {
      heartbeat: new Set<string>(),
      message: new Set<string>(),
      held: new Set<string>(),
      cut: new Set<string>(),
    };
    this.lines.selectAll<SVGGElement, Wire>("g").attr("class", (wire) => {
      const kinds = moment.between(...wire.ends).map(({ kind }) => kind);
      if (kinds.includes("partition")) paths.cut.add(`${along(wire, 0.5)}m-4 -4l8 8m0 -8l-8 8`);
      return kinds.some((kind) => this.linkKinds.includes(kind)) ? "troubled" : null;
    });

    const { events, messages } = moment.played.run;
    const { message, sent, ended } = flightsOf(moment.played.run, true);
    const least = shortestCrossing * speed;
    for (let flight = 0; flight < sent.length && sent[flight] <= moment.at; flight++) {
      const [age, length] = [moment.at - sent[flight], Math.max(ended[flight] - sent[flight], least)];
      if (age >= length) continue;
      const each = message[flight];
      const [from, to] = [events.node[messages.send[each]], messages.to[each]];
      const held = messages.fate[each] !== Fate.delivered || messages.end[each] < 0;
      const share = held ? Math.min(stuckAt, age / Math.max(least, 1e-9)) : age / length;
      const wire = this.wires.get(pairKey(from, to));
      const style =
        held && share === stuckAt
          ? "held"
          : events.rank[messages.send[each]] === Rank.folded
            ? "heartbeat"
            : "message";
      if (wire) paths[style].add(`${along(wire, from < to ? share : 1 - share)}h0`);
    }
    this.marks
      .selectAll("path")
      .data(Object.entries(paths))
      .join("path")
      .attr("class", ([style]) => style)
      .attr("d", ([, parts]) => [...parts].join(""));
  }
}
