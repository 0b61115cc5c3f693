import { axisName, canvas, caption, cell, drawAxis, type Chart } from "./chart";
import type { Axis, Outcome } from "./data";
import { element, type Svg } from "./dom";
import { textWidth } from "./labels";
import { adjustedTtl, neverGranted, type Measure } from "./measures";

/** What a cell says in place of a figure, if anything. */
function excuse(row: Outcome, measure: Measure): string | undefined {
  if (row.status !== "ok") return "–";
  if (measure.read(row) === undefined) return "n/a";
  return neverGranted(row) && measure.read(row)?.value === 0 ? "idle" : undefined;
}

/** Darker is worse, and all protocols share the scale. */
function shading(rows: Outcome[], measure: Measure): (value: number) => string {
  const values = rows.flatMap((row) => measure.read(row)?.value ?? []);
  const domain = measure.property
    ? [0, 1]
    : measure.higherIsBetter
      ? [1, Math.min(0.999, ...values)]
      : [0, d3.max(values) || 1];
  const share = d3
    .scalePow()
    .exponent(measure.property ? 0.5 : 1)
    .domain(domain)
    .range([0.1, 0.95]);
  if (!measure.property) return (value) => d3.interpolateBlues(share(value));
  return (value) => (value === 0 ? "#e9f3ee" : d3.interpolateOrRd(share(value)));
}

function drawCells(
  chart: Chart,
  svg: Svg,
  rows: Outcome[],
  measure: Measure,
  place: (row: Outcome) => { x: number; y: number; width: number; height: number },
): void {
  const shade = shading(chart.rows, measure);
  for (const row of rows) {
    const { x, y, width, height } = place(row);
    const reading = measure.read(row);
    const instead = excuse(row, measure);
    const colour = instead === undefined && reading ? shade(reading.value) : undefined;
    const text =
      instead ?? `${reading?.text}${adjustedTtl(row) ? "*" : ""}${row.runs_without_grant ? "†" : ""}`;
    const group = cell(chart, svg, row, row.status === "ok" ? text : row.status).attr(
      "transform",
      `translate(${x} ${y})`,
    );
    group
      .append("rect")
      .attr("width", width)
      .attr("height", height)
      .attr("fill", colour ?? "url(#hatch)");
    group
      .append("path")
      .attr("class", "ring")
      .attr("d", `M1.5 1.5H${width - 1.5}V${height - 1.5}H1.5Z`);
    if (textWidth(text) * 0.8 > width - 4) continue;
    group
      .append("text")
      .attr("x", width / 2)
      .attr("y", height / 2 + 4)
      .attr("text-anchor", "middle")
      .attr("font-size", textWidth(text) > width - 6 ? 9.5 : 12)
      .style("fill", colour === undefined ? "" : d3.lab(colour).l < 55 ? "#ffffff" : "#1b2330")
      .text(text);
  }
}

/** One map for each protocol, with a figure in each cell. */
export function heatMap(chart: Chart, measure: Measure, across: Axis, down: Axis, room: number): void {
  caption(chart, measure.name, measure.meaning);
  const texts = (axis: Axis): string[] => axis.values.map((value) => value.text);
  const left = Math.min(170, Math.max(...texts(down).map((text) => textWidth(text))) + 34);
  const cellHeight = Math.max(22, Math.min(56, (room / chart.protocols.length - 48) / down.values.length));
  const bottom = 24 + cellHeight * down.values.length;
  const x = d3
    .scaleBand()
    .domain(texts(across))
    .range([left, Math.min(chart.width, left + 110 * across.values.length)]);
  const y = d3.scaleBand().domain(texts(down)).range([bottom, 24]);
  const every = Math.ceil((Math.max(...texts(across).map((text) => textWidth(text))) + 8) / x.step());

  for (const protocol of chart.protocols) {
    const last = protocol === chart.protocols.at(-1);
    const svg = canvas(chart, bottom + (last ? 40 : 22));
    svg
      .append("text")
      .attr("x", left)
      .attr("y", 17)
      .attr("font-weight", 700)
      .attr("font-size", 13)
      .text(protocol);
    const ticks = texts(across).filter((_, index) => index % every === 0);
    drawAxis(svg, d3.axisBottom(x).tickValues(ticks).tickSize(0).tickPadding(6), 0, bottom)
      .select(".domain")
      .remove();
    drawAxis(svg, d3.axisLeft(y).tickSize(0).tickPadding(6), left, 0).select(".domain").remove();
    svg
      .append("text")
      .attr("class", "axis-name")
      .attr("text-anchor", "middle")
      .attr("transform", `translate(11 ${(24 + bottom) / 2}) rotate(-90)`)
      .text(down.key);
    if (last) axisName(svg, across.key, d3.mean(x.range()) as number, bottom + 35);
    drawCells(
      chart,
      svg,
      chart.rows.filter((row) => row.protocol === protocol),
      measure,
      (row) => ({
        x: x(row.values[across.key].text) as number,
        y: y(row.values[down.key].text) as number,
        width: x.bandwidth(),
        height: y.bandwidth(),
      }),
    );
  }

  const some = (test: (row: Outcome) => unknown): boolean => chart.rows.some(test);
  const remarks = [
    "Darker is worse.",
    some((row) => measure.read(row)?.text.startsWith("<")) && "< none seen: the 95% bound",
    some(adjustedTtl) && "* the servers granted another TTL",
    some((row) => row.runs_without_grant && !neverGranted(row)) && "† some runs had no grant",
    some(neverGranted) && "idle: no run had a grant",
    some((row) => row.status !== "ok") && "– could not run",
  ];
  chart.parent.append(
    element("ul", { class: "legend soft" }, ...remarks.map((text) => text && element("li", {}, text))),
  );
}
