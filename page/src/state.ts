// Each node's state at the cursor, as the node itself described it.

import type { Clocks, History, Row, Run, Span, Table, Value } from "./data";
import { element, menu, prose, type Child } from "./dom";
import { duration, instant, words } from "./format";
import type { View } from "./view";

/** The clocks as they read at `time`. */
export function clocksAt(history: History, position: number, time: number): Clocks {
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

function table(name: string, all: Row[], clocks: Clocks): HTMLElement {
  // A process ends a table that it has cut short with a row that counts the rest.
  const more = all.at(-1)?.find(([column]) => column === "more")?.[1] as string | undefined;
  const rows = (more ? all.slice(0, -1) : all).map(
    (row) => new Map(row.map(([column, value]) => [column, valueText(value, clocks)])),
  );
  const columns = [...new Set(rows.flatMap((row) => [...row.keys()]))];
  // What all the rows of a wide table share is said once, above it.
  const shared = columns.filter(
    (column) => columns.length > 4 && rows.every((row) => row.get(column) === rows[0].get(column)),
  );
  const own = columns.filter((column) => !shared.includes(column));
  // The last digits of a long id tell it from the others, and leave room for the row.
  const cell = (text = ""): HTMLElement =>
    element("td", { title: text }, /^(0x)?[\da-f]{13,}$/.test(text) ? `…${text.slice(-5)}` : text);
  return element(
    "div",
    {},
    element("h5", {}, words(name)),
    shared.length > 0 && list(shared.map((column) => [words(column), rows[0].get(column) ?? ""])),
    own.length > 0 &&
      element(
        "table",
        {},
        element("thead", {}, element("tr", {}, ...own.map((column) => element("th", {}, words(column))))),
        element(
          "tbody",
          {},
          ...rows.map((row) => element("tr", {}, ...own.map((column) => cell(row.get(column))))),
        ),
      ),
    more !== undefined && element("p", { class: "soft" }, `and ${more} more`),
  );
}

function card(run: Run, history: History, position: number, time: number, troubles: string): HTMLElement {
  const clocks = clocksAt(history, position, time);
  const kept = history.until === null || position < history.until;
  const state = kept ? history.state[Math.max(0, d3.bisectRight(history.since, position) - 1)] : -1;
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
  const absent = kept
    ? "Its process is not running."
    : "This page had no room for its state this late in the run. `run --html` with `--focus` keeps it.";
  return element(
    "section",
    { class: "card" },
    element("h4", {}, run.names[history.node], element("span", { class: "bad" }, troubles)),
    list(fields),
    state < 0 && element("p", { class: "soft" }, ...prose(absent)),
    ...tables.filter(([name]) => name !== "").map((each) => table(each[0], rowsOf(each), clocks)),
  );
}

/** The nodes whose state was kept, the servers first. */
export function nodesOf(run: Run): number[] {
  // A server has any other role, such as "Sentinel", and so gets the place -1.
  const order = ["client", "resource"];
  const lanes = run.layouts.full.lanes.filter(({ node }) =>
    run.histories.some((history) => history.node === node),
  );
  return lanes.sort((a, b) => order.indexOf(a.role) - order.indexOf(b.role)).map((lane) => lane.node);
}

/** Who leads, who holds each lock and who waits, from the bars under the cursor. */
function glance(run: Run, spans: Span[], faults: Span[]): HTMLElement {
  const who = (style: string, lock: string): string =>
    spans
      .filter((span) => span.style === style && span.lock === lock)
      .map((span) => run.names[span.node])
      .join(", ");
  const leaders = spans
    .filter((span) => span.style === "leader")
    .map((span) => `${run.names[span.node]} (${span.labels.at(-1)})`);
  const fields: Field[] = [];
  if (run.spans.some((span) => span.style === "leader"))
    fields.push(["leader", leaders.join(", ") || "none"]);
  const locks = new Set(
    spans.filter((span) => ["belief", "service", "waiting"].includes(span.style)).map((span) => span.lock),
  );
  if (locks.size === 0) fields.push(["holder", "nobody, and nobody waits"]);
  for (const lock of [...locks].sort()) {
    const [believer, holder, queue] = ["belief", "service", "waiting"].map((style) => who(style, lock));
    const service = holder === believer ? "" : `; the service says ${holder || "nobody"}`;
    const waiting = queue ? `waiting, longest first: ${queue}` : "nobody waits";
    const name = run.layouts.full.counters.length > 0 ? lock : "the lock";
    fields.push([
      name,
      element("span", {}, `held by ${believer || "nobody"}${service}`, element("br"), waiting),
    ]);
  }
  const troubles = faults.map((span) => `${run.names[span.node]} ${span.labels.at(-1)}`);
  if (troubles.length > 0) fields.push(["faults", element("span", { class: "bad" }, troubles.join(", "))]);
  return element("section", { class: "card glance" }, list(fields));
}

function cards(view: View): Child[] {
  const { run } = view;
  const { cursor, node } = view.state;
  const [from, to] = run.window;
  if (cursor < from || cursor > to) return [element("p", {}, "This moment was not recorded.")];
  const position = view.position(run);
  const spans = run.spans.filter((span) => span.from <= cursor && (cursor < span.to || span.open));
  const faulty = new Set(run.styles.filter((style) => style.ink === "ink-fault").map((style) => style.name));
  const faults = spans.filter((span) => faulty.has(span.style));
  const nodes = nodesOf(run);
  return [
    glance(run, spans, faults),
    element("p", { class: "soft" }, `${run.label} at ${instant(cursor)}, by each node's own clock:`),
    ...(nodes.includes(node) ? [node] : nodes).map((each) => {
      const history = run.histories.find((history) => history.node === each) as History;
      const troubles = faults.filter((span) => span.node === each).map((span) => span.labels[0]);
      return card(run, history, position, cursor, troubles.join("; "));
    }),
  ];
}

export function statePanel(view: View): HTMLElement {
  // The menu outlives the cards, so that it can be used during play.
  const chooser = view.panel(
    () => view.state.run,
    () => {
      const nodes = [-1, ...nodesOf(view.run)];
      const names = nodes.map((node) => view.run.names[node] ?? "All");
      return [menu("Node", names, 0, (place) => view.set({ node: nodes[place] }))];
    },
  );
  view.listen(() => {
    const select = chooser.querySelector("select");
    if (select) select.selectedIndex = nodesOf(view.run).indexOf(view.state.node) + 1;
  });
  const version = (): string => [view.state.run, view.state.event, view.state.cursor, view.state.node].join();
  return element(
    "div",
    { class: "state" },
    chooser,
    view.panel(version, () => cards(view)),
  );
}
