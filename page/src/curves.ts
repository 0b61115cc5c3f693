import {
  axisName,
  canvas,
  caption,
  caveatsOf,
  drawAxis,
  lineHeight,
  points,
  rightMargin,
  seriesClass,
  seriesLegend,
  tickName,
  valueAxis,
  wrapped,
  type Chart,
} from "./chart";
import type { Axis, Outcome } from "./data";
import { duration } from "./format";
import { Labels, textWidth } from "./labels";
import { longestStall, neverGranted, signsOf, type Measure, type Reading } from "./measures";

/** Among more points than this, only the chosen one has its interval and its name. */
const mostDetailed = 30;

/** Those that have a figure, and in which the lock was used. */
function plotted(rows: Outcome[], ...measures: Measure[]): Outcome[] {
  return rows.filter((row) => !neverGranted(row) && measures.every((measure) => measure.read(row)));
}

function remarks(chart: Chart, shown: Outcome[], measure: Measure): string[] {
  const missing = chart.rows.filter((row) => row.status === "ok").length - shown.length;
  return [
    ...caveatsOf(shown, measure).map((text) => text.replace("*", "hollow:")),
    missing > 0 ? `not drawn: ${missing} with no grant or no figure` : "",
  ];
}

/** A curve for each protocol over one setting, in a band that is its 95% interval. */
export function curves(chart: Chart, measure: Measure, axis: Axis | undefined, height: number): void {
  const rows = plotted(chart.rows, measure);
  const banded = rows.some((row) => measure.read(row)?.interval);
  caption(chart, measure.name, measure.meaning + (banded ? ", with its 95% interval" : ""));
  const box = { left: 52, right: chart.width - rightMargin, top: 22, bottom: height - 42 };
  const range: [number, number] = [box.left + 20, box.right - 8];
  const numeric =
    axis !== undefined && axis.values.length > 1 && axis.values.every((value) => value.number !== null);
  const name = (row: Outcome): string => (axis ? row.values[axis.key].text : row.protocol);
  const categories = d3.scalePoint().domain(chart.rows.map(name)).range(range).padding(0.5);
  // Every category is named: in several lines or, where even that leaves no room, upright.
  const names = numeric ? [] : categories.domain();
  const widest = d3.max(names, (each) => textWidth(each)) ?? 0;
  const upright = categories.step() < Math.min(widest + 6, 64) && !numeric;
  const depth = upright
    ? widest
    : (d3.max(names, (each) => wrapped(each, categories.step() - 6).length) ?? 1) * lineHeight;
  const bottom = height + depth - lineHeight;
  const svg = canvas(chart, bottom);
  const y = valueAxis(svg, measure, plotted(chart.all, measure), box);

  let x: (row: Outcome) => number;
  if (numeric) {
    const numbers = axis.values.map((value) => value.number as number);
    const [low, high] = d3.extent(numbers) as [number, number];
    const wide = low > 0 && high / low >= 50 && (d3.median(numbers) as number) < high / 4;
    const scale = (wide ? d3.scaleLog() : d3.scaleLinear()).domain([low, high]).range(range);
    const ticks = d3.axisBottom<number>(scale).tickFormat(axis.unit === "s" ? duration : d3.format("~g"));
    drawAxis(
      svg,
      numbers.length <= 10 || wide
        ? ticks.tickValues(spaced(numbers, scale))
        : ticks.ticks(Math.min(8, chart.width / 80)),
      0,
      box.bottom,
    );
    x = (row) => scale(row.values[axis.key].number as number);
  } else {
    drawAxis(
      svg,
      d3.axisBottom(categories).tickFormat(() => ""),
      0,
      box.bottom,
    );
    for (const each of names) {
      const [across, down] = [categories(each) as number, box.bottom + 12];
      if (upright)
        tickName(svg, [each], across, down, "end").attr("transform", `rotate(-90 ${across} ${down})`);
      else tickName(svg, wrapped(each, categories.step() - 6), across, down + 2);
    }
    const aside = (row: Outcome): number =>
      (chart.protocols.indexOf(row.protocol) - (chart.protocols.length - 1) / 2) * 12;
    x = (row) => (categories(name(row)) as number) + (axis ? aside(row) : 0);
  }
  axisName(svg, axis?.key ?? "protocol", (box.left + box.right) / 2, bottom - 6);

  const read = (row: Outcome): Reading => measure.read(row) as Reading;
  const bound = (end: 0 | 1) => (row: Outcome) => y(read(row).interval?.[end] ?? read(row).value);
  const under = svg.append("g");
  chart.protocols.forEach((protocol, series) => {
    const own = rows.filter((row) => row.protocol === protocol).sort((a, b) => x(a) - x(b));
    const lines = under.append("g").attr("class", seriesClass(series));
    const stroke = (path: string): unknown =>
      lines
        .append("path")
        .attr("d", path)
        .attr("fill", "none")
        .attr("stroke", "currentColor")
        .attr("stroke-width", 2);
    if (numeric && own.length > 1) {
      const band = d3.area<Outcome>().x(x).y0(bound(0)).y1(bound(1));
      lines
        .append("path")
        .attr("class", "interval")
        .attr("d", band(own) ?? "")
        .attr("fill", "currentColor")
        .attr("opacity", 0.11);
      stroke(
        d3
          .line<Outcome>()
          .x(x)
          .y((row) => y(read(row).value))(own) ?? "",
      );
    } else {
      stroke(own.map((row) => `M${x(row)} ${bound(0)(row)}V${bound(1)(row)}`).join(""));
    }
  });
  points(
    chart,
    svg,
    measure,
    rows.map((row) => ({ row, x: x(row), y: y(read(row).value), text: read(row).text })),
  );
  seriesLegend(chart, ...remarks(chart, rows, measure));
}

/** As many of the values as have room for a label. */
function spaced(numbers: number[], scale: (value: number) => number): number[] {
  const kept: number[] = [];
  for (const value of [...numbers].sort(d3.ascending)) {
    if (kept.length === 0 || scale(value) - scale(kept[kept.length - 1]) >= 38) kept.push(value);
  }
  return kept;
}

/** A short TTL lets two in, and a long one blocks everyone after a crash. The best corner is the lower left. */
export function tradeOff(chart: Chart, safety: Measure, axes: Axis[], height: number): void {
  caption(chart, "Safety against stall time", "lower left is best");
  const rows = plotted(chart.rows, safety, longestStall);
  const all = plotted(chart.all, safety, longestStall);
  const svg = canvas(chart, height);
  const box = { left: 52, right: chart.width - rightMargin, top: 44, bottom: height - 42 };
  const y = valueAxis(svg, safety, all, box);
  const stall = (row: Outcome): number => (longestStall.read(row) as Reading).value;
  const x = d3
    .scaleLinear()
    .domain([0, d3.max(all, stall) || 1])
    .nice(5)
    .range([box.left + 16, box.right]);
  drawAxis(
    svg,
    d3
      .axisBottom<number>(x)
      .ticks(Math.min(5, chart.width / 100))
      .tickFormat(duration),
    0,
    box.bottom,
  );
  axisName(svg, "longest stall in any run", (box.left + box.right) / 2, height - 6);
  axisName(svg, `runs that violate ${safety.name.toLowerCase()} (line: 95% interval)`, 0, 18, "start");

  const under = svg.append("g");
  const places = rows.map((row) => {
    const { value, interval = [value, value], text } = safety.read(row) as Reading;
    const series = chart.protocols.indexOf(row.protocol);
    const [across, down] = [x(stall(row)), y(value)];
    if (rows.length <= mostDetailed || row === chart.chosen) {
      under
        .append("path")
        .attr("class", seriesClass(series))
        .attr("stroke", "currentColor")
        .attr("opacity", 0.4)
        .attr("d", `M${across} ${y(interval[0])}V${y(interval[1])}`);
    }
    return { row, x: across, y: down, text: `longest stall ${duration(stall(row))}, ${text}` };
  });
  points(chart, svg, safety, places);

  // Only the chosen protocol's points are named, or it would not be clear whose a name is.
  const few = places.length <= mostDetailed;
  const named = places.filter(
    ({ row }) => row === chart.chosen || (few && row.protocol === chart.chosen.protocol),
  );
  const requests = named.map(({ row, x: across, y: down }) => ({
    texts: [axes.map((axis) => row.values[axis.key].text).join(", ")],
    ink: `point-name ${seriesClass(chart.protocols.indexOf(row.protocol))}`,
    priority: row === chart.chosen ? 2 : 1,
    x: across + 2,
    rows: [down - (signsOf(row, safety).replace("*", "") ? 26 : 14)],
  }));
  for (const label of new Labels([box.left, chart.width], requests).placed) {
    under
      .append("text")
      .attr("class", label.ink)
      .attr("x", label.x)
      .attr("y", label.y + 4)
      .text(label.text);
  }
  seriesLegend(chart, ...remarks(chart, rows, safety));
}
