import { numberIn, readAddress, writeAddress } from "./address";
import type { Chart } from "./chart";
import { curves, tradeOff } from "./curves";
import type { Axis, Outcome, Source, Study } from "./data";
import { element, fill, unit, type Child } from "./dom";
import { count, duration } from "./format";
import { command, header, sourcePanel, Tabs } from "./frame";
import { heatMap } from "./heat_map";
import {
  adjustedTtl,
  dataIntegrity,
  measures,
  mutualExclusion,
  neverGranted,
  rowName,
  verdictOf,
  type Measure,
} from "./measures";

function rowPanel(row: Outcome): Child[] {
  const title = element("p", {}, element("strong", {}, rowName(row)));
  if (row.status !== "ok") return [title, element("p", {}, `It could not run: ${row.status}`)];
  const line = (name: string, ...cells: Child[]): HTMLElement =>
    element("tr", {}, element("th", { scope: "row" }, name), ...cells);
  const figure = (measure: Measure): HTMLElement => {
    const reading = measure.read(row);
    const { text, tone } = measure.property
      ? verdictOf(row, measure)
      : { text: reading?.text ?? "–", tone: "" };
    const interval = reading?.interval?.map(measure.format).join(" to ") ?? "";
    return line(
      measure.name,
      element("td", { class: tone }, text),
      element("td", { class: "soft" }, interval),
    );
  };
  const replays = measures.flatMap((measure) => {
    const finding = row.properties?.[measure.id];
    return finding && finding.verdict !== "n/a" && finding.replay
      ? [{ measure, replay: finding.replay }]
      : [];
  });
  const commands = [...new Set(replays.map(({ replay }) => replay))].flatMap((replay) => {
    const broken = replays.filter((each) => each.replay === replay).map(({ measure }) => measure.name);
    return [element("h3", {}, `Replay a violation of ${broken.join(", ")}`), command(replay)];
  });
  const idle = row.runs_without_grant ?? 0;
  return [
    title,
    adjustedTtl(row) !== undefined &&
      element("p", {}, `The servers granted a TTL of ${adjustedTtl(row)}, not ${duration(row.ttl_s ?? 0)}.`),
    idle > 0 && element("p", { class: "bad" }, `In ${count(idle)} of the runs nobody got the lock.`),
    ...(commands.length > 0 ? commands : [element("h3", {}, "Replay a run"), command(row.replay ?? "")]),
    element("h3", {}, "Violating runs and figures, with 95% intervals"),
    element("table", { class: "summary" }, element("tbody", {}, ...measures.map(figure))),
    ...row.notes.map((note) => element("p", { class: "soft" }, note)),
  ];
}

function headline(rows: Outcome[], measure: Measure): string {
  const judged = rows.filter((row) => measure.read(row));
  if (judged.length === 0) return `${measure.name} has no figures in this sweep.`;
  if (!measure.property) {
    const [low, high] = d3.extent(judged, (row) => measure.read(row)?.value) as [number, number];
    return `${measure.name}: from ${measure.format(low)} to ${measure.format(high)}.`;
  }
  const failing = judged.filter((row) => measure.read(row)?.value).length;
  const idle = judged.filter(neverGranted).length;
  const all = `${count(judged.length)} combination${judged.length === 1 ? "" : "s"}`;
  return (
    (failing > 0
      ? `${measure.name} breaks in ${count(failing)} of ${all}.`
      : `No violation of ${measure.name.toLowerCase()} is found in ${all}.`) +
    (idle > 0 ? ` In ${count(idle)}, nobody ever gets the lock.` : "")
  );
}

class SweepPage {
  private readonly headline = element("p", { class: "headline" });
  private readonly toolbar = element("div", { class: "toolbar" });
  private readonly charts = element("div", { class: "charts" });
  private readonly tabs: Tabs;
  /** Up to two settings are drawn. Each of the others is held at the chosen row's value. */
  private readonly drawn: Axis[];
  private readonly held: Axis[];
  private state: { measure: Measure; row: Outcome; tab: string };

  constructor(
    source: Source,
    private readonly study: Study,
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
        {
          id: "row",
          name: "Chosen combination",
          content: () => rowPanel(this.state.row),
          version: () => rowName(this.state.row),
        },
        { id: "scenario", name: "Scenario", content: () => sourcePanel(source, source.command) },
      ],
      (tab) => this.set({ tab }),
    );
    const seeds = `${study.precision === null ? "" : "up to "}${count(study.seeds)} seeds each`;
    const context = [...study.varied.map((axis) => axis.key), seeds].join(", ");
    const stage = element("section", { class: "stage" }, this.toolbar, this.charts);
    document.body.append(
      header(source, [`Sweep: ${context}`], this.headline),
      element("main", {}, stage, this.tabs.element),
    );
    this.fillToolbar();
    addEventListener("resize", () => this.draw());
    addEventListener("keydown", (event) => this.move(event));
    this.draw();
  }

  private set(change: Partial<SweepPage["state"]>): void {
    this.state = { ...this.state, ...change };
    const { measure, row, tab } = this.state;
    writeAddress({ show: measure.id, row: this.study.rows.indexOf(row), tab: tab || undefined });
    this.draw();
  }

  /** Chooses the row that differs from the chosen one in one setting. */
  private vary(axis: Axis, place: number): void {
    const { row } = this.state;
    const wanted = (key: string): string | undefined =>
      (key === axis.key ? axis.values[place] : row.values[key])?.text;
    const found = this.study.rows.find(
      (each) =>
        each.protocol === row.protocol &&
        this.study.varied.every(({ key }) => each.values[key].text === wanted(key)),
    );
    if (found) this.set({ row: found });
  }

  private placeOn(axis: Axis): number {
    return axis.values.findIndex(({ text }) => text === this.state.row.values[axis.key].text);
  }

  private move(event: KeyboardEvent): void {
    const moves: Record<string, number[] | undefined> = {
      ArrowLeft: [0, -1],
      ArrowRight: [0, 1],
      ArrowDown: [1, -1],
      ArrowUp: [1, 1],
    };
    const [which, step] = moves[event.key] ?? [];
    const axis = this.drawn[which] as Axis | undefined;
    if (!axis || event.altKey || event.target instanceof HTMLSelectElement) return;
    event.preventDefault();
    this.vary(axis, this.placeOn(axis) + step);
  }

  private fillToolbar(): void {
    const choice = (
      name: string,
      options: string[],
      chosen: number,
      act: (place: number) => void,
    ): HTMLElement => {
      const select = element("select", {}, ...options.map((option) => element("option", {}, option)));
      select.selectedIndex = chosen;
      select.addEventListener("change", () => act(select.selectedIndex));
      return element("label", {}, `${name} `, select);
    };
    const names = measures.map((measure) => measure.name);
    fill(this.toolbar, [
      choice("Show", names, measures.indexOf(this.state.measure), (place) =>
        this.set({ measure: measures[place] }),
      ),
      ...this.held.map((axis) =>
        choice(
          axis.key,
          axis.values.map(({ text }) => text),
          this.placeOn(axis),
          (place) => this.vary(axis, place),
        ),
      ),
      element(
        "span",
        { class: "soft" },
        "Click a cell or a point, or use the arrow keys, for its replay command.",
      ),
    ]);
  }

  private draw(): void {
    const { measure, row: chosen, tab } = this.state;
    this.headline.textContent = headline(this.study.rows, measure);
    this.tabs.show(tab);
    const rows = this.study.rows.filter((row) =>
      this.held.every(({ key }) => row.values[key].text === chosen.values[key].text),
    );
    const [across, down] = this.drawn as (Axis | undefined)[];
    const width = this.charts.clientWidth / unit() - 40;
    const room = Math.max(300, Math.min(innerHeight, this.charts.clientHeight) / unit() - 105);
    const share = down ? 0.6 : 0.52;
    const sideBySide = width > 760 && (!down || (across as Axis).values.length * 42 < width * share);
    const chart = (part: number): Chart => ({
      parent: element("figure", { style: `width: ${(sideBySide ? width * part - 10 : width) * unit()}px` }),
      width: sideBySide ? width * part - 10 : width,
      protocols: this.study.protocols,
      rows,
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
    fill(this.charts, [element("div", { class: "facets" }, first.parent, second.parent)]);
  }
}

export function showSweep(source: Source, study: Study): void {
  new SweepPage(source, study);
}
