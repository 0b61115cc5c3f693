// What the charts of a sweep share.

import type { Outcome } from "./data";
import { element, resize, showTip, svgIn, unit, type Group, type Svg } from "./dom";
import { rowName, type Measure } from "./measures";

export interface Chart {
  parent: HTMLElement;
  /** In drawing units. */
  width: number;
  protocols: string[];
  rows: Outcome[];
  chosen: Outcome;
  choose: (row: Outcome) => void;
}

export function canvas({ parent, width }: Chart, height: number): Svg {
  const svg = svgIn(parent, "chart");
  resize(svg, width, height, unit());
  return svg;
}

export function caption({ parent }: Chart, title: string, detail: string): void {
  parent.append(element("h2", {}, title, element("span", { class: "soft" }, detail)));
}

export function axisName(svg: Svg, text: string, x: number, y: number, anchor = "middle"): void {
  svg
    .append("text")
    .attr("class", "axis-name")
    .attr("x", x)
    .attr("y", y)
    .attr("text-anchor", anchor)
    .text(text);
}

export function drawAxis<Domain>(svg: Svg, axis: d3.Axis<Domain>, x: number, y: number): Group {
  const group = svg.append("g").attr("transform", `translate(${x} ${y})`).call(axis.tickSizeOuter(0));
  return group.attr("font-size", null).attr("font-family", null);
}

/** The measure's axis at the left of a plot, with rules across it. */
export function valueAxis(
  svg: Svg,
  measure: Measure,
  rows: Outcome[],
  box: Box,
): d3.ScaleLinear<number, number> {
  const top = d3.max(rows, (row) => measure.read(row)?.interval?.[1] ?? measure.read(row)?.value);
  const y = d3
    .scaleLinear()
    .domain([0, top || 1])
    .nice(5)
    .range([box.bottom, box.top]);
  const axis = d3
    .axisLeft<number>(y)
    .ticks(5)
    .tickSize(box.left - box.right)
    .tickPadding(8)
    .tickFormat(measure.format);
  drawAxis(svg, axis, box.left, 0).select(".domain").remove();
  return y;
}

export interface Box {
  left: number;
  right: number;
  top: number;
  bottom: number;
}

/** A group that stands for one row: it can be pointed at, clicked, and reached by keyboard. */
export function cell(chart: Chart, parent: Svg | Group, row: Outcome, text: string): Group {
  const label = `${rowName(row)}: ${text}`;
  return (parent as Group)
    .append("g")
    .attr("class", "cell")
    .attr("role", "button")
    .attr("aria-label", label)
    .attr("aria-current", String(row === chart.chosen))
    .on("click", () => chart.choose(row))
    .on("mousemove", () => showTip(label, d3.event as MouseEvent))
    .on("mouseleave", () => showTip(undefined, d3.event as MouseEvent));
}

// Each protocol has a shape as well as a colour.
const shapes = [
  d3.symbolCircle,
  d3.symbolSquare,
  d3.symbolTriangle,
  d3.symbolDiamond,
  d3.symbolCross,
  d3.symbolStar,
];

export function seriesClass(series: number): string {
  return `series-${series % shapes.length}`;
}

function symbol(series: number): string {
  return d3
    .symbol()
    .type(shapes[series % shapes.length])
    .size(55)() as string;
}

export function point(group: Group, series: number, x: number, y: number, hollow: boolean): void {
  const centre = group.append("g").attr("transform", `translate(${x} ${y})`);
  centre.append("circle").attr("r", 9).attr("fill", "transparent");
  centre.append("circle").attr("class", "ring").attr("r", 9);
  centre
    .append("path")
    .attr("d", symbol(series))
    .attr("stroke", "currentColor")
    .attr("stroke-width", 1.5)
    .style("fill", hollow ? "var(--paper)" : "currentColor");
}

export function seriesLegend({ parent, protocols }: Chart, ...remarks: string[]): void {
  const entries = protocols.map((protocol, series) => {
    const item = element("li");
    svgIn(item, seriesClass(series))
      .attr("viewBox", "-12 -7 24 14")
      .append("path")
      .attr("d", symbol(series))
      .attr("fill", "currentColor");
    item.append(protocol);
    return item;
  });
  const notes = remarks.filter(Boolean).map((remark) => element("li", { class: "soft" }, remark));
  parent.append(element("ul", { class: "legend" }, ...entries, ...notes));
}
