// What one run looks like at one zoom: a path for each style, labels, and what the pointer can hit.
// The work and the result are bounded by the pixels in view, so that a long run pans as a short one does.

import { Fate, Rank, type Interval, type Lane, type Layout, type Run, type Span, type Style } from "./data";
import { endOf, flightsOf } from "./flights";
import { duration, instant } from "./format";
import { Labels, type LabelRequest } from "./labels";
import { clamp } from "./view";

export type Scale = d3.ScaleLinear<number, number>;
export type Point = [x: number, y: number];

export interface Hit {
  distance: (point: Point) => number;
  text: () => string;
  event: number;
}

/** Beyond this many arrows, a picture is a grey block, and only those that were stalled or lost are drawn. */
const mostArrows = 1500;
/** Beyond this many marks, only violations and refusals are drawn. */
const mostMarks = 300;
/** Beyond this many on one link, a stalled message is drawn as a stub, so that a partition does not hide the picture. */
const mostStalled = 16;

export function eventText(run: Run, event: number): string {
  return run.texts[run.events.text[event]];
}

const tenth = (value: number): number => Math.round(value * 10) / 10;

export class Scene {
  readonly paths = new Map<string, string>();
  readonly hits: Hit[] = [];
  readonly labels: Labels;
  /** How many messages are in view, and whether they are too many to draw. */
  messages = 0;
  crowded = false;
  /** How many arrows take long enough, at this zoom, to be followed by eye. */
  slanted = 0;

  private readonly lanes: (Lane | undefined)[] = [];
  private readonly styles: Map<string, Style>;
  private readonly arrows = new Set<string>();
  private readonly requests: LabelRequest[] = [];
  private readonly domain: Interval;
  private readonly range: Interval;

  constructor(
    private readonly run: Run,
    private readonly layout: Layout,
    readonly x: Scale,
    readonly stretch: number,
    arrows: "none" | "unfolded" | "all",
  ) {
    for (const lane of layout.lanes) this.lanes[lane.node] = lane;
    this.styles = new Map(run.styles.map((style) => [style.name, style]));
    this.domain = x.domain() as Interval;
    this.range = x.range() as Interval;
    this.addSpans();
    this.addTroubles();
    this.addMarks();
    if (arrows !== "none") this.addMessages(arrows === "all");
    this.labels = new Labels(this.range, this.requests);
  }

  /** Where an event is drawn, if the node has a lane. */
  point(event: number, node = this.run.events.node[event]): Point | undefined {
    const lane = this.lanes[node];
    return lane && [this.x(this.run.events.at[event]), lane.line * this.stretch];
  }

  /** The event's node. A fault has none, and belongs to each that it strikes or leaves. */
  nodesOf(event: number): number[] {
    const { events, spans } = this.run;
    if (events.node[event] >= 0) return [events.node[event]];
    const faults = spans.filter((span) => this.styles.get(span.style)?.ink === "ink-fault");
    const begun = faults.filter((span) => span.event === event);
    const ended = faults.filter((span) => span.to === events.at[event] && !span.open);
    return (begun.length > 0 ? begun : ended).map((span) => span.node);
  }

  /** The part of a line, drawn from left to right, that is in view. Browsers misdraw far-off points. */
  clip([x1, y1]: Point, [x2, y2]: Point): [Point, Point] | undefined {
    const [left, right] = this.range;
    if (x2 < left || x1 > right) return undefined;
    const at = (x: number): Point => [x, y1 + ((y2 - y1) * (x - x1)) / (x2 - x1)];
    return [x1 < left ? at(left) : [x1, y1], x2 > right ? at(right) : [x2, y2]];
  }

  hitAt(point: Point, reach = 6): Hit | undefined {
    return this.hits[
      d3.scan(this.hits.map((hit) => hit.distance(point)).map((d) => (d <= reach ? d : NaN))) ?? -1
    ];
  }

  private add(style: string, path: string): void {
    this.paths.set(style, (this.paths.get(style) ?? "") + path);
  }

  private spanText({ labels, style, from, to, open }: Span): string {
    return `${labels[0] ?? this.styles.get(style)?.meaning}: from ${instant(from)}${open ? "" : ` to ${instant(to)}`}`;
  }

  /** With it, the bands that it overlaps on its lane. */
  private bandsAt({ node, from, to }: Span): Span[] {
    return this.run.spans.filter(
      (span) =>
        span.node === node &&
        span.from <= to &&
        span.to >= from &&
        this.styles.get(span.style)?.shape === "band",
    );
  }

  private addSpans(): void {
    const painted = new Map<string, number>();
    this.run.spans.forEach((span, index) => {
      if (span.to < this.domain[0] || span.from > this.domain[1]) return;
      const [top, height] = this.layout.spans[index].map((value) => value * this.stretch);
      const left = clamp(this.x(span.from), this.range);
      const right = Math.max(clamp(this.x(span.to), this.range), left + 1.5);
      const row = `${span.style}${top}`;
      if (right - left < 3 && Math.abs(right - (painted.get(row) ?? -Infinity)) < 2) return;
      // A wait too short to see would only blur the start of its hold.
      if (span.style === "waiting" && right - left < 3) return;
      painted.set(row, right);
      this.add(span.style, `M${tenth(left)} ${tenth(top)}H${tenth(right)}v${tenth(height)}H${tenth(left)}Z`);

      const style = this.styles.get(span.style) as Style;
      const band = style.shape === "band";
      this.hits.push({
        distance: ([x, y]) =>
          x >= left - 1 && x <= right + 1 && y >= top && y <= top + height ? (band ? 6 : 4) : NaN,
        text: () => (band ? this.bandsAt(span) : [span]).map((each) => this.spanText(each)).join("\n"),
        event: span.event,
      });
      const lane = this.lanes[span.node] as Lane;
      const request = { texts: span.labels, ink: style.ink, priority: style.priority };
      if (span.style === "bridge") {
        this.requests.push({
          ...request,
          x: left,
          rows: [lane.above * this.stretch, lane.below * this.stretch],
        });
      } else if (!band && height >= 11 && right - left > 12) {
        this.requests.push({ ...request, x: left, rows: [top + height / 2], within: right });
      }
    });
  }

  private addTroubles(): void {
    const { ink, priority } = this.styles.get("stopped") as Style;
    for (const { node, from, to, room, labels } of this.run.troubles) {
      if (to < this.domain[0] || from > this.domain[1]) continue;
      const { above, below } = this.lanes[node] as Lane;
      const rows = [above * this.stretch, below * this.stretch];
      const x = clamp(this.x(from), this.range);
      this.requests.push({ texts: labels, ink, priority, x, rows, room: room.map(this.x) as Interval });
    }
  }

  private addMarks(): void {
    const painted = new Map<string, number>();
    const { marks } = this.run;
    const inView = d3
      .range(marks.length)
      .filter((index) => marks[index].at === clamp(marks[index].at, this.domain));
    for (const index of inView) {
      const mark = marks[index];
      if (inView.length > mostMarks && mark.style !== "violation" && mark.style !== "refusal") continue;
      const [y, ...rows] = this.layout.marks[index].map((value) => value * this.stretch);
      const [x, row] = [this.x(mark.at), `${mark.style}${y}`];
      if (x - (painted.get(row) ?? -Infinity) < (mark.style === "access" ? 8 : 3)) continue;
      painted.set(row, x);
      const style = this.styles.get(mark.style) as Style;
      const lane = this.lanes[mark.node] as Lane;
      this.add(mark.style, `M${tenth(x)} ${tenth(y)}${style.glyph}`);
      this.hits.push({
        distance: (point) => Math.hypot(point[0] - x, point[1] - y) - 5,
        text: () =>
          `${instant(mark.at)}: ${mark.style === "note" ? eventText(this.run, mark.event) : mark.labels[0]}`,
        event: mark.event,
      });
      // On a thin lane, a note would cover the bars.
      if (mark.style === "note" && lane.above === lane.line) continue;
      this.requests.push({ texts: mark.labels, ink: style.ink, priority: style.priority, x, rows });
    }
  }

  private addMessages(heartbeats: boolean): void {
    const { message, sent, ended } = flightsOf(this.run, heartbeats);
    const [from, to] = this.domain;
    const { events, messages } = this.run;
    const inView: number[] = [];
    const troubled: number[] = [];
    for (let flight = 0; flight < sent.length && sent[flight] <= to; flight++) {
      if (ended[flight] < from) continue;
      if (++this.messages <= mostArrows) inView.push(message[flight]);
      if (messages.fate[message[flight]] !== Fate.delivered) troubled.push(message[flight]);
    }
    this.crowded = this.messages > mostArrows;
    const shown = !this.crowded ? inView : troubled.length <= mostArrows ? troubled : [];
    const link = (each: number): string => `${events.node[messages.send[each]]} ${messages.to[each]}`;
    const stalled = new Map<string, number>();
    for (const each of shown) {
      if (messages.fate[each] === Fate.stalled) stalled.set(link(each), (stalled.get(link(each)) ?? 0) + 1);
    }
    for (const each of shown) this.addArrow(each, (stalled.get(link(each)) ?? 0) > mostStalled);
  }

  private addArrow(message: number, stubs: boolean): void {
    const { events, messages, texts } = this.run;
    const [send, end, fate] = [messages.send[message], messages.end[message], messages.fate[message]];
    const start = this.point(send) as Point;
    let tip: Point = [
      this.x(endOf(this.run, message)),
      (this.lanes[messages.to[message]] as Lane).line * this.stretch,
    ];
    const cutShort = fate === Fate.lost || end < 0 || (fate === Fate.stalled && stubs);
    if (cutShort) {
      // A stub reaches out of its lane, clear of the bars.
      const { top, height } = this.lanes[events.node[send]] as Lane;
      tip = [start[0] + 4, tip[1] > start[1] ? (top + height) * this.stretch + 4 : top * this.stretch - 4];
    }
    const line = this.clip(start, tip);
    if (!line) return;

    const [[x1, y1], [x2, y2]] = line;
    let path = `M${Math.round(x1)} ${tenth(y1)}L${Math.round(x2)} ${tenth(y2)}`;
    if (fate === Fate.lost) path += "m-3 -3l6 6m0 -6l-6 6";
    else if (cutShort) path += "m-3 0h6";
    else if (x2 === tip[0] && x2 - x1 > 2) path += arrowHead(line);
    const delivered = events.rank[send] === Rank.folded ? "folded" : "delivered";
    if (this.arrows.has(path)) return;
    this.arrows.add(path);
    this.add([delivered, "stalled", "lost"][fate], path);

    const took = duration(endOf(this.run, message) - events.at[send]);
    const how = fate === Fate.lost ? "lost" : end < 0 ? "still on its way at the end" : `took ${took}`;
    this.hits.push({
      distance: (point) => distanceToLine(point, line) + 1,
      text: () => `${instant(events.at[send], 6)}: ${eventText(this.run, send)} (${how})`,
      event: end >= 0 ? end : send,
    });
    const name = texts[messages.kind[message]];
    if (fate === Fate.stalled && !cutShort) this.nameArrow(name, line);
    if (x2 - x1 <= 6) return;
    this.slanted++;
    if (this.messages <= 60 && fate !== Fate.stalled) this.nameArrow(name, line);
  }

  /** Beside the first stretch of it that is between lanes. */
  private nameArrow(name: string, [[x1, y1], [x2, y2]]: [Point, Point]): void {
    const clear = (y: number): boolean =>
      this.layout.lanes.every(({ edge, line }) => Math.abs(y / this.stretch - line) > line - edge + 5);
    const along = [0.6, 0.75, 0.45, 0.3, 0.85].find((share) => clear(y1 + (y2 - y1) * share));
    if (along === undefined) return;
    const [x, y] = [x1 + (x2 - x1) * along, y1 + (y2 - y1) * along];
    this.requests.push({ texts: [name], ink: "ink-soft", priority: 1, x, rows: [y] });
  }
}

/** Continues a path that has just drawn the line. */
export function arrowHead([[x1, y1], [x2, y2]]: [Point, Point]): string {
  const angle = Math.atan2(y2 - y1, x2 - x1);
  const barb = (turn: number): string =>
    `${tenth(x2 - 7 * Math.cos(angle + turn))} ${tenth(y2 - 7 * Math.sin(angle + turn))}`;
  return `M${barb(0.4)}L${tenth(x2)} ${tenth(y2)}L${barb(-0.4)}`;
}

function distanceToLine([x, y]: Point, [[x1, y1], [x2, y2]]: [Point, Point]): number {
  const [dx, dy] = [x2 - x1, y2 - y1];
  const along = clamp(((x - x1) * dx + (y - y1) * dy) / (dx * dx + dy * dy), [0, 1]);
  return Math.hypot(x - x1 - along * dx, y - y1 - along * dy);
}
