import { numberIn, readAddress, writeAddress } from "./address";
import type { Interval, Run } from "./data";

export const shortestView = 1e-4;

interface State {
  domain: Interval;
  cursor: number;
  /** The chosen event, or -1, and the run that it belongs to. */
  event: number;
  run: number;
  heartbeats: boolean;
  playing: boolean;
  tab: string;
  /** The one node whose state is shown, or -1 for all. */
  node: number;
}

/** What the reader is looking at. Every part of the page draws itself from this. */
export class View {
  readonly window: Interval;
  readonly focus: Interval;
  state: State;
  private readonly listeners: (() => void)[] = [];
  private scheduled = false;

  constructor(readonly runs: Run[]) {
    const union = (intervals: Interval[]): Interval => d3.extent(intervals.flat()) as Interval;
    this.window = union(runs.map((run) => run.window));
    this.focus = union(runs.map((run) => run.focus));
    this.state = this.fromAddress();
  }

  get run(): Run {
    return this.runs[this.state.run];
  }

  /** The last event of `run` that has happened at the cursor. */
  position(run: Run): number {
    if (run === this.run && this.state.event >= 0) return this.state.event;
    return d3.bisectRight(run.events.at, this.state.cursor) - 1;
  }

  listen(draw: () => void): void {
    this.listeners.push(draw);
  }

  draw(): void {
    for (const listener of this.listeners) listener();
  }

  set(change: Partial<State>): void {
    this.state = { ...this.state, ...change };
    this.state.domain = this.confine(this.state.domain);
    this.state.cursor = clamp(this.state.cursor, this.window);
    this.toAddress();
    if (this.scheduled) return;
    this.scheduled = true;
    requestAnimationFrame(() => {
      this.scheduled = false;
      this.draw();
    });
  }

  /** Moves the cursor, and pans if that takes it out of sight. */
  goTo(at: number, event = -1, run = this.state.run): void {
    const [from, to] = this.state.domain;
    const half = (to - from) / 2;
    const domain: Interval = at >= from && at <= to ? [from, to] : [at - half, at + half];
    this.set({ cursor: at, event, run, domain, playing: false });
  }

  choose(event: number, run = this.state.run): void {
    this.goTo(this.runs[run].events.at[event], event, run);
  }

  /** Keeps the cursor where it is on the screen, if it is in sight. */
  zoom(factor: number): void {
    const { domain, cursor } = this.state;
    const [from, to] = domain;
    const pivot = cursor >= from && cursor <= to ? cursor : (from + to) / 2;
    const shrink = Math.min(factor, (to - from) / shortestView);
    this.set({ domain: [pivot - (pivot - from) / shrink, pivot + (to - pivot) / shrink] });
  }

  pan(share: number): void {
    const [from, to] = this.state.domain;
    this.set({ domain: [from + (to - from) * share, to + (to - from) * share] });
  }

  private confine([from, to]: Interval): Interval {
    const [first, last] = this.window;
    const length = Math.min(Math.max(to - from, shortestView), last - first);
    const start = clamp(from, [first, last - length]);
    return [start, start + length];
  }

  private fromAddress(): State {
    const address = readAddress();
    const asked = numberIn(address, "in") ?? 0;
    const run = asked in this.runs ? asked : 0;
    const { events, moment } = this.runs[run];
    const event = (numberIn(address, "event") ?? -1) - events.firstId;
    const [from, to] = this.focus;
    return {
      domain: this.confine([numberIn(address, "from") ?? from, numberIn(address, "to") ?? to]),
      cursor: events.at[event] ?? clamp(numberIn(address, "at") ?? moment, this.window),
      event: event in events.at ? event : -1,
      run,
      heartbeats: address.has("heartbeats"),
      playing: false,
      tab: address.get("tab") ?? "",
      node: numberIn(address, "node") ?? -1,
    };
  }

  private toAddress(): void {
    const { domain, cursor, event, run, heartbeats, tab, node } = this.state;
    const rounded = (time: number): number => Number(time.toFixed(9));
    writeAddress({
      open: readAddress().get("open") ?? undefined,
      from: rounded(domain[0]),
      to: rounded(domain[1]),
      at: rounded(cursor),
      event: event >= 0 ? this.run.events.firstId + event : undefined,
      in: run > 0 ? run : undefined,
      heartbeats: heartbeats ? 1 : undefined,
      tab: tab || undefined,
      node: node >= 0 ? node : undefined,
    });
  }
}

export function clamp(value: number, [low, high]: Interval): number {
  return Math.max(low, Math.min(high, value));
}
