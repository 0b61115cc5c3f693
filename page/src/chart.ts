// The pieces of a chart. Those that take a `Plot` know nothing of sweeps.

import type { Outcome } from "./data";
import { element, hideTip, resize, showTip, svgIn, unit, type Group, type Svg } from "./dom";
import { textWidth } from "./labels";
import { adjustedTtl, caveats, rowName, signsOf, type Measure } from "./measures";

type Text = d3.Selection<SVGTextElement, unknown, null, undefined>;

export interface Plot {
  parent: HTMLElement;
  /** In drawing units. */
  width: number;
}

export interface Chart extends Plot {
  protocols: string[];
  /** Those to draw, and all of the sweep, so that the scales stay the same from slice to slice. */
  rows: Outcome[];
  all: Outcome[];
  chosen: Outcome;
  choose: (row: Outcome) => void;
}

export function canvas({ parent, width }: Plot, height: number): Svg {
  const svg = svgIn(parent, "chart");
  resize(svg, width, height, unit());
  return svg;
}

export function caption({ parent }: Plot, title: string, detail: string): void {
  parent.append(element("h2", {}, title, element("span", { class: "soft" }, detail)));
}

export function axisName(svg: Svg, text: string, x: number, y: number, anchor = "middle"): Text {
  return svg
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

/** Room at the right of a plot, for half of its last tick's label. */
export const rightMargin = 30;
export const lineHeight = 13;

/** The text in lines of at most `room`, broken after a space, a comma or a bracket where it can be. */
export function wrapped(text: string, room: number): string[] {
  const words = text.match(/[^ ,(]*[ ,(]*/g) ?? [];
  const lines = [""];
  for (const piece of words.flatMap((word) => (textWidth(word.trimEnd()) > room ? [...word] : [word]))) {
    const last = lines[lines.length - 1];
    if (last !== "" && textWidth((last + piece).trimEnd()) > room) lines.push(piece);
    else lines[lines.length - 1] += piece;
  }
  return lines;
}

/** A name on an axis. `y` is the middle of its first line. */
export function tickName(svg: Svg, lines: string[], x: number, y: number, anchor = "middle"): Text {
  const text = svg.append("text").attr("class", "axis-name category").attr("text-anchor", anchor);
  lines.forEach((line, place) =>
    text
      .append("tspan")
      .attr("x", x)
      .attr("y", y + 4 + place * lineHeight)
      .text(line),
  );
  return text;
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

/** A group that stands for one row. A click chooses it, or `instead`. */
export function cell(chart: Chart, parent: Svg | Group, row: Outcome, text: string, instead = row): Group {
  const label = `${rowName(row)}: ${text}`;
  return (parent as Group)
    .append("g")
    .attr("class", "cell")
    .attr("role", "button")
    .attr("aria-label", label)
    .attr("aria-current", String(row === chart.chosen))
    .on("click", () => chart.choose(instead))
    .on("pointermove", () => showTip(label, d3.event as PointerEvent))
    .on("pointerleave", hideTip);
}

// Each protocol has a shape as well as a colour.
const shapes = [
  d3.symbolCircle,
  d3.symbolSquare,
  d3.symbolTriangle,
  d3.symbolDiamond,
  d3.symbolCross,
  d3.symbolStar,
  d3.symbolWye,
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

function point(group: Group, series: number, x: number, y: number, hollow: boolean): void {
  const centre = group.append("g").attr("transform", `translate(${x} ${y})`);
  centre.append("circle").attr("r", 8).attr("fill", "transparent");
  centre.append("circle").attr("class", "ring").attr("r", 9);
  centre
    .append("path")
    .attr("d", symbol(series))
    .attr("stroke", "currentColor")
    .attr("stroke-width", 1.5)
    .style("fill", hollow ? "var(--paper)" : "currentColor");
}

export interface Place {
  row: Outcome;
  x: number;
  y: number;
  text: string;
}

/** A point steps aside for another protocol's. One protocol's rows may share a spot, and each click goes on to the next. */
export function points(chart: Chart, svg: Svg, measure: Measure, places: Place[]): void {
  const apart = 11;
  const taken = d3.quadtree();
  for (const [series, protocol] of chart.protocols.entries()) {
    const own = places.filter(({ row }) => row.protocol === protocol);
    const heaps = d3
      .nest<Place>()
      .key(({ x, y }) => `${Math.round(x / 6)} ${Math.round(y / 6)}`)
      .entries(own);
    const spots = heaps.map(({ values }): [number, number] => {
      const heap = values as Place[];
      const { x, y } = heap[0];
      const free =
        [0, 1, -1, 2, -2]
          .map((step) => x + step * apart)
          .find((across) => !taken.find(across, y, apart - 1)) ?? x;
      const next = heap[(heap.findIndex(({ row }) => row === chart.chosen) + 1) % heap.length].row;
      for (const { row, text } of heap) {
        const signs = signsOf(row, measure);
        const group = cell(chart, svg, row, text + signs, next).classed(seriesClass(series), true);
        point(group, series, free, y, !!adjustedTtl(row));
        // A hollow point says what the star would.
        const said = signs.replace("*", "");
        if (said)
          group
            .append("text")
            .attr("class", "sign")
            .attr("x", free)
            .attr("y", y - 9)
            .text(said);
      }
      return [free, y];
    });
    taken.addAll(spots);
  }
}

/** What the signs beside these rows' figures mean. */
export function caveatsOf(rows: Outcome[], measure: Measure): string[] {
  return caveats
    .filter(({ applies }) => rows.some((row) => applies(row, measure)))
    .map(({ sign, meaning }) => `${sign} ${meaning}`);
}

export function seriesLegend({ parent, protocols, rows }: Chart, ...remarks: string[]): void {
  const entries = protocols.map((protocol, series) => {
    const item = element("li");
    svgIn(item, seriesClass(series))
      .attr("viewBox", "-12 -7 24 14")
      .append("path")
      .attr("d", symbol(series))
      .attr("fill", "currentColor");
    const ran = rows.some((row) => row.protocol === protocol && row.status === "ok");
    item.append(ran ? protocol : `${protocol} (could not run)`);
    return item;
  });
  const notes = remarks.filter(Boolean).map((remark) => element("li", { class: "soft" }, remark));
  parent.append(element("ul", { class: "legend" }, ...entries, ...notes));
}
