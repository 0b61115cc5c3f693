// What analysis/report/page/ writes into a page. Times are true seconds. Nodes, events and texts are referred to by
// their place in their lists, and -1 means none.

export type Interval = [from: number, to: number];

export interface Source {
  title: string;
  lesson: string;
  toml: string;
  command: string;
}

/** A stretch of time on a lane. `style` is a class in diagram.css. */
export interface Span {
  style: string;
  node: number;
  from: number;
  to: number;
  /** It lasts beyond `to`, where the recording ends. */
  open: boolean;
  /** Longest first. The first that fits is drawn. */
  labels: string[];
  /** Its lock's name, or empty. */
  lock: string;
  event: number;
}

/** A stretch of a lane in which the same faults are in force. Its labels name them all, and keep within `room`. */
export interface Trouble {
  node: number;
  from: number;
  to: number;
  room: Interval;
  labels: string[];
}

export interface Mark {
  style: string;
  node: number;
  at: number;
  labels: string[];
  event: number;
}

export interface Style {
  name: string;
  shape: "band" | "bar" | "arrow" | "mark";
  /** The class of its labels. */
  ink: string;
  /** Empty if the legend leaves it out. */
  meaning: string;
  /** Of two labels that collide, the higher is drawn. At 0, none is. */
  priority: number;
  /** A mark's outline, as a path relative to its centre. */
  glyph: string;
}

export interface Lane {
  node: number;
  role: string;
  top: number;
  height: number;
  /** Where arrows begin and end. */
  line: number;
  /** The top of its bar, where marks sit. */
  edge: number;
  /** The middles of the rows for labels. */
  above: number;
  below: number;
}

export interface Layout {
  height: number;
  lanes: Lane[];
  /** The top and height of each span. */
  spans: [number, number][];
  /** Where each mark sits, and the rows for its label. */
  marks: [y: number, above: number, below: number][];
  /** With several locks, each counter has a row above the resource's lane. */
  counters: { lock: string; line: number }[];
}

export const Rank = { folded: 0, ordinary: 1, key: 2 } as const;

/** Columns, in the order that the events happened. */
export interface Events {
  /** The id of the first, as a trace has it. The others follow on. */
  firstId: number;
  at: number[];
  node: number[];
  cause: number[];
  text: number[];
  rank: number[];
}

export const Fate = { delivered: 0, stalled: 1, lost: 2 } as const;

/** Columns, in the order of sending. */
export interface Messages {
  send: number[];
  /** The event that ended its journey, if the recording has it. */
  end: number[];
  to: number[];
  fate: number[];
  /** Its name, among the texts. */
  kind: number[];
}

/** A reading of one of the node's clocks, or ready text. */
export type Value = { wall: number } | { monotonic: number } | string;
export type Row = [name: string, value: Value][];
/** A table of a state, by its name and rows. The one with no name holds the plain fields. */
export type Table = [name: string, rows: number[]];

/** From the event `since` on, the clocks run at `rate` through the readings that they have at `at`. */
export interface Clocks {
  since: number;
  at: number;
  wall: number;
  monotonic: number;
  wallError: number;
  monotonicError: number;
  rate: number;
}

export interface History {
  node: number;
  clocks: Clocks[];
  /** The event from which each state holds. A state is -1 while the process is down. */
  since: number[];
  state: number[];
  /** From this event on, there was no room to keep them. */
  until: number | null;
}

export interface Line {
  text: string;
  at: number | null;
  event: number;
}

export interface Section {
  heading: string;
  lines: Line[];
}

/** A `missing` step is no event, but the wait for a renewal, from `since` to `at`. */
export interface Step extends Line {
  role: "violation" | "link" | "missing" | "fault";
  at: number;
  since: number;
  node: number;
}

/** An explanation read backwards, from its violation to the faults behind it. */
export interface Trail {
  property: string;
  at: number;
  event: number;
  steps: Step[];
  /** What went wrong, and the assumption that it breaks. */
  lesson: string;
}

export interface Run {
  label: string;
  seed: number;
  digest: string;
  model: number;
  command: string;
  headline: string;
  verdicts: { property: string; verdict: "held" | "unsettled" | "violated" | "n/a" }[];
  exercised: boolean;
  /** Whether the run goes on beyond the window. */
  cut: boolean;
  /** What the picture leaves out. */
  notices: string[];
  story: Section[];
  /** Of the first few violations, out of this many. */
  trails: Trail[];
  violations: number;
  /** The time that was recorded, the part to open on, and the moment that matters. */
  window: Interval;
  focus: Interval;
  moment: number;

  names: string[];
  /** In the order of painting. */
  styles: Style[];
  spans: Span[];
  marks: Mark[];
  troubles: Trouble[];
  layouts: { full: Layout; compact: Layout };
  events: Events;
  messages: Messages;
  texts: string[];
  histories: History[];
  /** States share their tables, and tables their rows. */
  states: number[][];
  tables: Table[];
  rows: Row[];
}

// The rest is what `sweep --json` and `compare --json` print, as far as the pages use it.

/** The runs that violated a property, and the exact 95% interval for the chance per run. */
export type Finding =
  | { verdict: "n/a" }
  | {
      verdict: "held" | "violated" | "sometimes";
      violated: number;
      /** The runs that ended too soon to prove it. */
      unsettled: number;
      seed: number | null;
      low: number;
      high: number;
      replay: string | null;
    };

export interface Setting {
  text: string;
  number: number | null;
}

export interface Axis {
  key: string;
  unit: string | null;
  values: Setting[];
}

/** One protocol with one combination of settings, over many seeds. */
export interface Outcome {
  protocol: string;
  values: Record<string, Setting>;
  /** "ok", or why the figures are null. */
  status: string;
  ttl_s: number | null;
  effective_ttl_s: number | null;
  runs: number | null;
  runs_without_grant: number | null;
  properties: Record<string, Finding> | null;
  metrics: Record<string, number | null> | null;
  intervals: Record<string, { low: number; high: number } | null | undefined> | null;
  never_fired: string[];
  notes: string[];
  replay: string | null;
}

export interface Study {
  protocols: string[];
  seeds: number;
  precision: number | null;
  varied: Axis[];
  rows: Outcome[];
  differences?: string[];
}

export interface Comparison {
  study: Study;
  /** One for each row that ran. */
  variants: { label: string; hasTtl: boolean }[];
  /** Of the first few of those: one seed, and the file that plays it. */
  runs: Run[];
  scenarios: string[];
}

export type Page =
  | { kind: "run"; source: Source; run: Run }
  | ({ kind: "comparison"; source: Source } & Comparison)
  | { kind: "sweep"; source: Source; study: Study };
