import { numberIn, readAddress } from "./address";
import type { Outcome, Run, Source, Study } from "./data";
import { element, type Child } from "./dom";
import { count, duration } from "./format";
import { header, notices } from "./frame";
import { measures, neverGranted, rowName, verdictOf, type Measure } from "./measures";
import { showRun, side } from "./run_page";
import { Stage } from "./stage";
import { View } from "./view";

function headline(rows: Outcome[], noun: string): string {
  const all =
    rows.length === 1
      ? `the one ${noun}`
      : rows.length === 2
        ? `both ${noun}s`
        : `all ${rows.length} ${noun}s`;
  const broken = measures.flatMap((measure) => {
    const failing = rows.filter((row) => measure.property && verdictOf(row, measure).tone === "bad");
    if (failing.length === 0) return [];
    const some =
      noun === "protocol"
        ? failing.map(rowName).join(" and ")
        : `${failing.length} of ${rows.length} ${noun}s`;
    return [`${measure.name} breaks under ${failing.length === rows.length ? all : some}.`];
  });
  if (broken.length > 0) return broken.join(" ");
  return rows.some(neverGranted)
    ? "No violation is found, but not all ever grant the lock."
    : "No violation is found.";
}

function summary({ rows, differences = [] }: Study, labels: string[]): Child[] {
  const line = (name: string, cell: (row: Outcome) => HTMLElement): HTMLElement =>
    element("tr", {}, element("th", { scope: "row" }, name), ...rows.map(cell));
  const cell = (row: Outcome, measure: Measure): HTMLElement => {
    if (!measure.property) return element("td", {}, measure.read(row)?.text ?? "–");
    const { text, tone } = verdictOf(row, measure);
    return element("td", { class: tone, style: "white-space: nowrap" }, text);
  };
  const table = (...lines: HTMLElement[]): HTMLElement =>
    element(
      "table",
      { class: "summary" },
      element(
        "thead",
        {},
        element("tr", {}, element("td"), ...labels.map((label) => element("th", {}, label))),
      ),
      element("tbody", {}, ...lines),
    );
  const lines = (property: boolean): HTMLElement[] =>
    measures
      .filter((each) => each.property === property)
      .map((each) => line(each.name, (row) => cell(row, each)));
  const notes = rows.flatMap((row, index) => row.notes.map((note) => `${labels[index]}: ${note}`));
  return [
    element("h3", {}, "Runs that violate each property"),
    table(
      ...lines(true),
      line("No grant at all", (row) => element("td", {}, count(row.runs_without_grant ?? 0))),
    ),
    element("h3", {}, "Figures"),
    table(
      line("TTL granted", (row) => element("td", {}, duration(row.effective_ttl_s ?? 0))),
      ...lines(false),
    ),
    differences.length > 0 && element("h3", {}, "Where they are not alike"),
    ...differences.map((text) => element("p", {}, text)),
    notes.length > 0 && element("h3", {}, "Notes"),
    ...notes.map((text) => element("p", {}, text)),
  ];
}

export function showComparison(source: Source, runs: Run[], study: Study): void {
  const opened = runs[numberIn(readAddress(), "open") ?? -1] as Run | undefined;
  if (opened) return showRun(source, opened, element("a", { href: "#all" }, "Back to the comparison"));

  const view = new View(runs);
  const heading = (run: Run): HTMLElement =>
    element(
      "h2",
      {},
      element("strong", {}, run.label),
      element("span", {}, run.headline),
      element("a", { href: `#open=${runs.indexOf(run)}` }, "Open this run"),
    );
  // A row that could not run has no diagram.
  const rows = study.rows.filter((row) => row.status === "ok");
  const skipped = study.rows
    .filter((row) => row.status !== "ok")
    .map((row) => `${rowName(row)}: ${row.status}`);
  const labels = rows.length === runs.length ? runs.map((run) => run.label) : rows.map(rowName);
  const first = { id: "verdicts", name: "Verdicts", content: () => summary({ ...study, rows }, labels) };
  document.body.append(
    header(
      source,
      [`The diagrams show seed ${runs[0].seed}; the table, ${count(study.seeds)} seeds`],
      element("p", { class: "headline" }, headline(rows, study.varied.length > 0 ? "variant" : "protocol")),
      ...notices([
        ...skipped,
        ...runs.flatMap((run) => run.notices.map((notice) => `${run.label}: ${notice}`)),
      ]),
    ),
    element("main", {}, new Stage(view, [], heading).element, side(view, first, source, source.command)),
  );
  view.draw();
}
