// Each node's state at the cursor, as the node itself described it.

import type { Clocks, History, Row, Run, Table, Value } from "./data";
import { button, element, type Child } from "./dom";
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

type Field = [name: string, value: Child];

function list(fields: Field[]): HTMLElement {
  return element(
    "dl",
    {},
    ...fields.flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]),
  );
}

function table(name: string, rows: Row[], clocks: Clocks): HTMLElement {
  const columns = [...new Set(rows.flatMap((row) => row.map(([column]) => column)))];
  const cells = (row: Row): HTMLElement[] => {
    const values = new Map(row);
    return columns.map((column) => {
      const text = valueText(values.get(column) ?? "", clocks);
      // The last digits of a long id tell it from the others, and leave room for the row.
      return element("td", { title: text }, /^\d{13,}$/.test(text) ? `…${text.slice(-5)}` : text);
    });
  };
  // A wide row reads better as a list.
  if (rows.length === 1 && columns.length > 4) {
    const fields = rows[0].map(([column, value]): Field => [words(column), valueText(value, clocks)]);
    return element("div", {}, element("h5", {}, words(name)), list(fields));
  }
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
  const fields: Field[] = [
    ["wall clock", clockText(time, clocks.wallError, clocks.rate)],
    ["monotonic clock", clockText(time, clocks.monotonicError, clocks.rate)],
    ...tables
      .filter(([name]) => name === "")
      .flatMap((plain) => rowsOf(plain).flat())
      .map(([name, value]): Field => [words(name), valueText(value, clocks)]),
  ];
  const bands = new Set(run.styles.filter((style) => style.shape === "band").map((style) => style.name));
  const troubles = run.spans
    .filter(
      (span) => span.node === history.node && bands.has(span.style) && span.from <= time && time < span.to,
    )
    .map((span) => span.labels[0]);
  return element(
    "section",
    { class: "card" },
    element("h4", {}, run.names[history.node], element("span", { class: "bad" }, troubles.join("; "))),
    list(fields),
    ...tables.filter(([name]) => name !== "").map((each) => table(each[0], rowsOf(each), clocks)),
  );
}

/** Buttons that narrow the panel to one node. They outlive the cards, so that they can be clicked during play. */
const choosers = new Map<Run, HTMLElement[]>();

function chooser(view: View, chosen: number): HTMLElement {
  const { run } = view;
  const nodes = [-1, ...run.histories.map((history) => history.node)];
  const buttons =
    choosers.get(run) ?? nodes.map((node) => button({}, () => view.set({ node }), run.names[node] ?? "All"));
  choosers.set(run, buttons);
  buttons.forEach((each, place) => each.setAttribute("aria-pressed", String(nodes[place] === chosen)));
  return element("div", { class: "nodes" }, ...buttons);
}

export function statePanel(view: View): Child[] {
  const { run, state } = view;
  const [from, to] = run.window;
  if (state.cursor < from || state.cursor > to) return [element("p", {}, "This moment was not recorded.")];
  const one = run.histories.find((history) => history.node === state.node);
  return [
    chooser(view, one?.node ?? -1),
    element("p", { class: "soft" }, `${run.label} at ${instant(state.cursor)}, by each node's own clock:`),
    ...(one ? [one] : run.histories).map((history) => card(run, history, view.position(run), state.cursor)),
  ];
}
