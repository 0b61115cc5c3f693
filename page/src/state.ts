// Each node's state at the cursor, as the node itself described it.

import type { Clocks, History, Row, Run, Table, Value } from "./data";
import { element, type Child } from "./dom";
import { duration, instant, words } from "./format";
import type { View } from "./view";

/** The clocks as they read at `time`. */
function clocksAt(history: History, position: number, time: number): Clocks {
  const latest = d3.bisector((clocks: Clocks) => clocks.since).right(history.clocks, position) - 1;
  const clocks = history.clocks[Math.max(0, latest)];
  const passed = time - clocks.at;
  const gained = passed * (clocks.rate - 1);
  return {
    ...clocks,
    wall: clocks.wall + passed + gained,
    monotonic: clocks.monotonic + passed + gained,
    wallError: clocks.wallError + gained,
    monotonicError: clocks.monotonicError + gained,
  };
}

function valueText(value: Value, clocks: Clocks): string {
  if (typeof value === "string") return value;
  const left = "wall" in value ? value.wall - clocks.wall : value.monotonic - clocks.monotonic;
  return left >= 0 ? `in ${duration(left)}` : `${duration(-left)} ago`;
}

function clockText(time: number, error: number, rate: number): Child {
  const pace = rate === 1 ? "" : `, at ${d3.format(".4~f")(rate)} times the true rate`;
  if (Math.abs(error) < 1e-6) return `${instant(time)}, true${pace}`;
  const off = `${duration(Math.abs(error))} ${error > 0 ? "ahead" : "behind"}`;
  return element("strong", { class: "bad" }, `${instant(time + error)}, ${off}${pace}`);
}

function table(name: string, rows: Row[], clocks: Clocks): HTMLElement {
  const columns = [...new Set(rows.flatMap((row) => row.map(([column]) => column)))];
  const cells = (row: Row): HTMLElement[] => {
    const values = new Map(row);
    return columns.map((column) => element("td", {}, valueText(values.get(column) ?? "", clocks)));
  };
  return element(
    "table",
    {},
    element("caption", {}, words(name)),
    element("thead", {}, element("tr", {}, ...columns.map((column) => element("th", {}, words(column))))),
    element("tbody", {}, ...rows.map((row) => element("tr", {}, ...cells(row)))),
  );
}

function card(run: Run, history: History, position: number, time: number): HTMLElement {
  const clocks = clocksAt(history, position, time);
  const state = history.state[Math.max(0, d3.bisectRight(history.since, position) - 1)];
  const tables: Table[] = (run.states[state] ?? []).map((index) => run.tables[index]);
  const rowsOf = ([, rows]: Table): Row[] => rows.map((row) => run.rows[row]);
  const fields: [string, Child][] = [
    ["wall clock", clockText(time, clocks.wallError, clocks.rate)],
    ["monotonic clock", clockText(time, clocks.monotonicError, clocks.rate)],
    ...tables
      .filter(([name]) => name === "")
      .flatMap((plain) => rowsOf(plain).flat())
      .map(([name, value]): [string, Child] => [words(name), valueText(value, clocks)]),
  ];
  const bands = new Set(run.styles.filter((style) => style.shape === "band").map((style) => style.name));
  const troubles = run.spans
    .filter((span) => span.node === history.node && bands.has(span.style) && span.from <= time && time < span.to)
    .map((span) => span.labels[0]);
  return element(
    "section",
    { class: "card" },
    element("h4", {}, run.names[history.node], element("span", { class: "bad" }, troubles.join("; "))),
    element("dl", {}, ...fields.flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, value)])),
    ...tables.filter(([name]) => name !== "").map((each) => table(each[0], rowsOf(each), clocks)),
  );
}

export function statePanel(view: View): Child[] {
  const { run, state } = view;
  const [from, to] = run.window;
  if (state.cursor < from || state.cursor > to) return [element("p", {}, "This moment was not recorded.")];
  return [
    element("p", { class: "soft" }, `${run.label} at ${instant(state.cursor)}. Times left are by each node's own clock.`),
    ...run.histories.map((history) => card(run, history, view.position(run), state.cursor)),
  ];
}
