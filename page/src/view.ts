import type { Interval, Run, Trail } from "./data";
import { element, fill, type Child } from "./dom";

export const shortestView = 1e-4;

export interface State {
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
  /** Which of the run's trails the Causes tab follows. */
  trail: number;
}

/** What the reader is looking at. Every part of the page draws itself from this, until it is closed. */
export class View {
  readonly window: Interval;
  readonly focus: Interval;
  state: State;
  private readonly listeners: (() => void)[] = [];
  private readonly life = new AbortController();
  /** For whatever would outlive the view's elements: listeners on the window, observers and timers. */
  readonly signal = this.life.signal;
  private scheduled = false;

  constructor(
    readonly runs: Run[],
    start: Partial<State> = {},
  ) {
    const union = (intervals: Interval[]): Interval => d3.extent(intervals.flat()) as Interval;
    this.window = union(runs.map((run) => run.window));
    this.focus = union(runs.map((run) => run.focus));
    this.state = this.confined({
      domain: this.focus,
      cursor: runs[start.run ?? 0].moment,
      event: -1,
      run: 0,
      heartbeats: false,
      playing: false,
      tab: "",
      node: -1,
      trail: 0,
      ...start,
    });
  }

  close(): void {
    this.listeners.length = 0;
    this.life.abort();
  }

  get run(): Run {
    return this.runs[this.state.run];
  }

  /** The trail that the chosen event lies on or, with none chosen, the one that was last followed. */
  get trail(): Trail | undefined {
    const { trails } = this.run;
    const { event, trail } = this.state;
    const current = trails.at(trail) ?? trails.at(0);
    const passes = (each: Trail): boolean =>
      each.event === event || each.steps.some((step) => step.event === event);
    if (event < 0 || (current && passes(current))) return current;
    return trails.find((each) => each.event === event);
  }

  /** The last event of `run` that has happened at the cursor. */
  position(run: Run): number {
    if (run === this.run && this.state.event >= 0) return this.state.event;
    return d3.bisectRight(run.events.at, this.state.cursor) - 1;
  }

  listen(draw: () => void, turn: "first" | "last" = "last"): void {
    this.listeners.splice(turn === "first" ? 0 : this.listeners.length, 0, draw);
  }

  /** An element that is filled anew whenever `version` has changed, while it is in sight. */
  panel(version: () => unknown, content: () => Child[]): HTMLElement {
    const made = element("div");
    let shown: unknown = made;
    this.listen(() => {
      if (version() === shown || !made.isConnected || made.closest("[hidden]")) return;
      shown = version();
      fill(made, content());
    });
    return made;
  }

  draw(): void {
    for (const listener of this.listeners) listener();
  }

  set(change: Partial<State>): void {
    this.state = this.confined({ ...this.state, ...change });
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

  private confined(state: State): State {
    const [from, to] = state.domain;
    const [first, last] = this.window;
    const length = Math.min(Math.max(to - from, shortestView), last - first);
    const start = clamp(from, [first, last - length]);
    return { ...state, domain: [start, start + length], cursor: clamp(state.cursor, this.window) };
  }
}

export function clamp(value: number, [low, high]: Interval): number {
  return Math.max(low, Math.min(high, value));
}
