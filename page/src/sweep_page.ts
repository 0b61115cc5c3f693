import { numberIn, readAddress, writeAddress } from "./address";
import type { Chart } from "./chart";
import { curves, tradeOff } from "./curves";
import type { Axis, Outcome, Source, Study } from "./data";
import { element, fill, flows, menu, paragraphs, unit, type Child } from "./dom";
import { figureCell, replays } from "./figures";
import { count, counted, duration } from "./format";
import { command, header, notices, onLayout, printing, sourcePanel, Tabs } from "./frame";
import { heatMap } from "./heat_map";
import {
  aboutRates,
  adjustedTtl,
  dataIntegrity,
  doubts,
  measures,
  mutualExclusion,
  refusals,
  rowName,
  type Measure,
} from "./measures";

function rowPanel(row: Outcome): Child[] {
  const title = element("p", {}, element("strong", {}, rowName(row)));
  if (row.status !== "ok") return [title, ...paragraphs([`It could not run: ${row.status}`])];
  const figure = (measure: Measure): HTMLElement =>
    element(
      "tr",
      {},
      element("th", { scope: "row" }, measure.name),
      figureCell(row, measure),
      element("td", { class: "soft" }, measure.read(row)?.interval?.map(measure.format).join(" to ") ?? ""),
    );
  const commands = replays(row);
  const idle = row.runs_without_grant ?? 0;
  return [
    title,
    adjustedTtl(row) !== undefined &&
      element(
        "p",
        {},
        row.effective_ttl_s === null
          ? "This lock has no TTL."
          : `The servers granted a TTL of ${adjustedTtl(row)}, not ${duration(row.ttl_s ?? 0)}.`,
      ),
    idle > 0 && element("p", { class: "bad" }, `In ${count(idle)} of the runs nobody got the lock.`),
    row.never_fired.length > 0 &&
      element("p", { class: "doubt" }, `Never fired: ${row.never_fired.join(", ")}.`),
    element("h3", {}, commands.length > 0 ? "To see a violation" : "To see a run"),
    ...(commands.length > 0 ? commands : [command(row.replay ?? "")]),
    element("h3", {}, "Violating runs and figures, with 95% intervals"),
    element("table", { class: "summary" }, element("tbody", {}, ...measures.map(figure))),
    ...paragraphs([...row.notes, aboutRates], { class: "soft" }),
  ];
}

function headline(rows: Outcome[], measure: Measure): string {
  const judged = rows.filter((row) => measure.read(row));
  if (judged.length === 0) return `${measure.name} has no figures in this sweep.`;
  const [low, high] = d3.extent(judged, (row) => measure.read(row)?.value) as [number, number];
  const failing = judged.filter((row) => measure.read(row)?.value).length;
  const all = counted(judged.length, "combination");
  const finding = !measure.property
    ? `${measure.name}: from ${measure.format(low)} to ${measure.format(high)}.`
    : failing > 0
      ? `${measure.name} breaks in ${count(failing)} of ${all}.`
      : `No violation of ${measure.name.toLowerCase()} is found in ${all}.`;
  return [finding, ...doubts(judged, [measure])].join(" ");
}

class SweepPage {
  private readonly headline = element("p", { class: "headline" });
  private readonly toolbar = element("div", { class: "toolbar" });
  private readonly charts = element("div", { class: "charts" });
  private readonly figures = element("div");
  private readonly tabs: Tabs;
  /** Up to two settings are drawn. Each of the others is held at the chosen row's value. */
  private readonly drawn: Axis[];
  private readonly held: Axis[];
  private state: { measure: Measure; row: Outcome; tab: string };

  constructor(
    source: Source,
    private readonly study: Study,
    private readonly signal: AbortSignal,
  ) {
    this.drawn = study.varied.filter((axis) => axis.values.length > 1).slice(0, 2);
    this.held = study.varied.filter((axis) => !this.drawn.includes(axis));
    const address = readAddress();
    const fails = (measure: Measure) => (row: Outcome) => measure.property && measure.read(row)?.value;
    const measure =
      measures.find(({ id }) => id === address.get("show")) ??
      measures.find((each) => study.rows.some(fails(each))) ??
      mutualExclusion;
    const row =
      study.rows[numberIn(address, "row") ?? -1] ?? study.rows.find(fails(measure)) ?? study.rows[0];
    this.state = { measure, row, tab: address.get("tab") ?? "" };
    this.tabs = new Tabs(
      [
        { id: "row", name: "Chosen combination", content: this.figures },
        { id: "scenario", name: "Scenario", content: element("div", {}, ...sourcePanel(source)) },
      ],
      (tab) => this.set({ tab }),
    );
    const seeds = `${study.precision === null ? "" : "up to "}${counted(study.seeds, "seed")} each`;
    const context = [...study.varied.map((axis) => axis.key), seeds].join(", ");
    const stage = element("section", { class: "stage" }, this.toolbar, this.charts);
    document.body.append(
      header(source, [`Sweep: ${context}`], this.headline, ...notices(refusals(study.rows))),
      element("main", {}, stage, this.tabs.element),
    );
    this.fillToolbar();
    onLayout(this.charts, () => this.draw(), signal);
    addEventListener("keydown", (event) => this.move(event), { signal });
    this.draw();
  }

  private set(change: Partial<SweepPage["state"]>): void {
    this.state = { ...this.state, ...change };
    const { measure, row, tab } = this.state;
    writeAddress({ show: measure.id, row: this.study.rows.indexOf(row), tab: tab || undefined }, this.signal);
    this.draw();
  }

  /** Chooses the row of that protocol that differs from the chosen one in no setting but `axis`, if there is one. */
  private vary(protocol: string | undefined, axis?: Axis, place = 0): void {
    const wanted = (key: string): string | undefined =>
      (key === axis?.key ? axis.values[place] : this.state.row.values[key])?.text;
    const found = this.study.rows.find(
      (each) =>
        each.protocol === protocol &&
        this.study.varied.every(({ key }) => each.values[key].text === wanted(key)),
    );
    if (found) this.set({ row: found });
  }

  private placeOn(axis: Axis): number {
    return axis.values.findIndex(({ text }) => text === this.state.row.values[axis.key].text);
  }

  /** Up and down go on from one protocol's map, or curve, to the next. */
  private move(event: KeyboardEvent): void {
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowDown: -1, ArrowUp: 1 }[event.key];
    if (!step || event.altKey || document.activeElement?.closest("select, aside")) return;
    event.preventDefault();
    const { protocols } = this.study;
    const { protocol } = this.state.row;
    const sideways = event.key === "ArrowLeft" || event.key === "ArrowRight";
    const axis = this.drawn.at(sideways ? 0 : 1);
    const place = axis ? this.placeOn(axis) + step : -1;
    if (axis && (sideways || place in axis.values)) return this.vary(protocol, axis, place);
    const next = protocols[protocols.indexOf(protocol) + (sideways ? step : -step)];
    this.vary(next, axis, step > 0 || !axis ? 0 : axis.values.length - 1);
  }

  private fillToolbar(): void {
    const names = measures.map((measure) => measure.name);
    const slices = this.held.map((axis) =>
      menu(
        axis.key,
        axis.values.map(({ text }) => text),
        this.placeOn(axis),
        (place) => this.vary(this.state.row.protocol, axis, place),
      ),
    );
    const hint = "Choose a cell or a point, or use the arrow keys, for its figures and its command.";
    fill(this.toolbar, [
      menu("Show", names, measures.indexOf(this.state.measure), (place) =>
        this.set({ measure: measures[place] }),
      ),
      ...slices,
      element("span", { class: "soft hint" }, hint),
    ]);
  }

  private draw(): void {
    const { measure, row: chosen, tab } = this.state;
    this.headline.textContent = headline(this.study.rows, measure);
    this.tabs.show(tab);
    fill(this.figures, rowPanel(chosen));
    // Paper has no menus, so it gets every slice.
    const slice = (row: Outcome): string =>
      this.held.map(({ key }) => `${key} = ${row.values[key].text}`).join(", ");
    const slices = printing() ? [...new Set(this.study.rows.map(slice))] : [slice(chosen)];
    fill(
      this.charts,
      slices.flatMap((name) => [
        printing() && name !== "" && element("h2", {}, `With ${name}`),
        this.facets(this.study.rows.filter((row) => slice(row) === name)),
      ]),
    );
  }

  private facets(rows: Outcome[]): HTMLElement {
    const { measure, row: chosen } = this.state;
    const [across, down] = this.drawn as (Axis | undefined)[];
    const width = this.charts.clientWidth / unit() - 40;
    // Where the page grows with its charts, their size must not depend on its own.
    const room = flows(this.charts) ? 340 : Math.max(300, this.charts.clientHeight / unit() - 105);
    const share = down ? 0.6 : 0.52;
    const sideBySide = width > 760 && (!down || (across as Axis).values.length * 42 < width * share);
    const chart = (part: number): Chart => ({
      parent: element("figure", { style: `width: ${(sideBySide ? width * part - 10 : width) * unit()}px` }),
      width: sideBySide ? width * part - 10 : width,
      protocols: this.study.protocols,
      rows,
      all: this.study.rows,
      chosen,
      choose: (row) => this.set({ row, tab: "" }),
    });
    const [first, second] = [chart(share), chart(1 - share)];
    if (across && down) heatMap(first, measure, across, down, room);
    else curves(first, measure, across, Math.min(room, 480));
    tradeOff(
      second,
      measure === dataIntegrity ? dataIntegrity : mutualExclusion,
      this.drawn,
      Math.min(room, 480),
    );
    return element("div", { class: "facets" }, first.parent, second.parent);
  }
}

export function showSweep(source: Source, study: Study, signal: AbortSignal): void {
  new SweepPage(source, study, signal);
}
