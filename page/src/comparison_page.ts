import { numberIn, readAddress, viewInAddress } from "./address";
import { listenToKeys } from "./controls";
import type { Comparison, Outcome, Run, Source } from "./data";
import { element, paragraphs, unit, type Child } from "./dom";
import { figureCell, replays } from "./figures";
import { count, counted, duration } from "./format";
import { header, notices, sourcePanel } from "./frame";
import { aboutRates, doubts, lostLocks, measures, refusals, rowName, verdictOf } from "./measures";
import { showRun, side } from "./run_page";
import { Stage } from "./stage";

/** A row that ran, and so a column of the tables. */
type Column = Comparison["variants"][number] & { row: Outcome };

/** In rem: of the tables' first column with the panel's margins, and of each other column. */
const widths = { names: 8.6, column: 5.4 };

function headline(rows: Outcome[], noun: string): string {
  const all =
    rows.length === 1
      ? `the one ${noun}`
      : rows.length === 2
        ? `both ${noun}s`
        : `all ${rows.length} ${noun}s`;
  const among = (some: Outcome[]): string => {
    if (some.length === rows.length) return all;
    if (noun === "protocol") return some.map(rowName).join(" and ");
    return `${some.length} of ${rows.length} ${noun}s`;
  };
  const broken = measures.flatMap((measure) => {
    const failing = rows.filter((row) => measure.property && verdictOf(row, measure).tone === "bad");
    return failing.length === 0 ? [] : [`${measure.name} breaks under ${among(failing)}.`];
  });
  const losing = rows.filter((row) => lostLocks.read(row)?.value);
  const unbroken =
    losing.length === 0
      ? "No violation is found."
      : `No violation is found, but a healthy holder loses its lock under ${among(losing)}.`;
  return [...(broken.length > 0 ? broken : [unbroken]), ...doubts(rows, measures)].join(" ");
}

type Line = [name: string, cell: (column: Column) => HTMLElement];

/** Side by side, in as many tables as it takes for `across` columns each. */
function tables(columns: Column[], across: number, lines: Line[]): HTMLElement[] {
  const each = Math.ceil(columns.length / Math.ceil(columns.length / across));
  const head = ({ row }: Column): HTMLElement =>
    element(
      "th",
      {},
      row.protocol,
      ...Object.values(row.values).map(({ text }) => element("small", {}, text)),
    );
  const keys = Object.keys(columns[0].row.values);
  return d3.range(0, columns.length, each).map((first) => {
    const part = columns.slice(first, first + each);
    const corner = element("th", {}, ...keys.map((key) => element("small", {}, key)));
    const body = lines.map(([name, cell]) =>
      element("tr", {}, element("th", { scope: "row" }, name), ...part.map(cell)),
    );
    return element(
      "table",
      { class: "summary columns" },
      element("thead", {}, element("tr", {}, corner, ...part.map(head))),
      element("tbody", {}, ...body),
    );
  });
}

function summary(columns: Column[], differences: string[], across: number): Child[] {
  const lines = (property: boolean): Line[] =>
    measures
      .filter((each) => each.property === property)
      .map((each) => [each.name, ({ row }) => figureCell(row, each)]);
  const plain = (name: string, text: (column: Column) => string): Line => [
    name,
    (column) => element("td", {}, text(column)),
  ];
  const unfired = columns.some(({ row }) => row.never_fired.length > 0);
  const section = (heading: string, content: Child[]): Child[] =>
    content.length > 0 ? [element("h3", {}, heading), ...content] : [];
  return [
    ...section(
      "Runs that violate each property",
      tables(columns, across, [
        ...lines(true),
        plain("No grant at all", ({ row }) => count(row.runs_without_grant ?? 0)),
        ...(unfired ? [plain("Never fired", ({ row }) => row.never_fired.join(", ") || "–")] : []),
      ]),
    ),
    ...section(
      "To see a violation",
      columns.flatMap(({ row, label }) => replays(row, label)),
    ),
    ...section(
      "Figures",
      tables(columns, across, [
        plain("TTL granted", ({ row, hasTtl }) => (hasTtl ? duration(row.effective_ttl_s ?? 0) : "–")),
        ...lines(false),
      ]),
    ),
    ...paragraphs([aboutRates], { class: "soft" }),
    ...section("Where they are not alike", paragraphs(differences)),
    ...section(
      "Notes",
      paragraphs(columns.flatMap(({ row, label }) => row.notes.map((note) => `${label}: ${note}`))),
    ),
  ];
}

export function showComparison(
  source: Source,
  { runs, scenarios, variants, study }: Comparison,
  signal: AbortSignal,
): void {
  const opened = numberIn(readAddress(), "open") ?? -1;
  if (opened in runs) {
    const own = { ...source, command: runs[opened].command, toml: scenarios[opened] };
    return showRun(own, runs[opened], signal, element("a", { href: "#all" }, "Back to the comparison"));
  }

  const view = viewInAddress(runs, signal);
  const heading = (run: Run): HTMLElement =>
    element(
      "h2",
      {},
      element("strong", {}, run.label),
      element("span", {}, `Seed ${run.seed}: ${run.headline}`),
      element("a", { href: `#open=${runs.indexOf(run)}` }, "Open this run"),
    );
  const rows = study.rows.filter((row) => row.status === "ok");
  const columns = rows.map((row, place) => ({ ...variants[place], row }));
  const across = (): number =>
    Math.max(1, Math.floor((aside.clientWidth / unit() / 14 - widths.names) / widths.column + 0.05));
  const content = view.panel(across, () => summary(columns, study.differences ?? [], across()));
  const aside: HTMLElement = side(view, { id: "verdicts", name: "Verdicts", content }, sourcePanel(source));
  const width = `--side: clamp(27rem, ${widths.names + columns.length * widths.column + 0.2}rem, 50vw)`;
  const undrawn = `Only the first ${runs.length} of the ${count(rows.length)} variants have a diagram.`;
  document.body.append(
    header(
      source,
      [`The diagrams show seed ${runs[0].seed}; the tables, ${counted(study.seeds, "seed")}`],
      element("p", { class: "headline" }, headline(rows, study.varied.length > 0 ? "variant" : "protocol")),
      ...notices([
        ...refusals(study.rows),
        ...(runs.length < rows.length ? [undrawn] : []),
        ...runs.flatMap((run) => run.notices.map((notice) => `${run.label}: ${notice}`)),
      ]),
    ),
    element("main", { style: width }, new Stage(view, { heading }).element, aside),
  );
  listenToKeys(view);
  view.draw();
}
