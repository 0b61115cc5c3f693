import {
  axisName,
  canvas,
  caption,
  caveatsOf,
  cell,
  lineHeight,
  tickName,
  wrapped,
  type Chart,
} from "./chart";
import type { Axis, Outcome } from "./data";
import { element, svgIn, type Svg } from "./dom";
import { textWidth } from "./labels";
import { inDoubt, neverGranted, signsOf, type Measure } from "./measures";

/** What a cell says in place of a figure, if anything. */
function excuse(row: Outcome, measure: Measure): string | undefined {
  if (row.status !== "ok") return "–";
  if (measure.read(row) === undefined) return "n/a";
  return neverGranted(row) && measure.read(row)?.value === 0 ? "idle" : undefined;
}

function cellText(row: Outcome, measure: Measure): string {
  return excuse(row, measure) ?? `${measure.read(row)?.text}${signsOf(row, measure)}`;
}

interface Shading {
  colour: (value: number) => string;
  /** From best to worst. */
  samples: number[];
}

/** Darker is worse, and all protocols and slices share the scale. */
function shading(rows: Outcome[], measure: Measure): Shading {
  if (measure.property) {
    return {
      colour: (value) => (value === 0 ? "#e9f3ee" : d3.interpolateOrRd(0.1 + 0.85 * Math.sqrt(value))),
      samples: [0, 0.01, 0.1, 0.5, 1],
    };
  }
  const [low = 0, high = 0] = d3.extent(rows, (row) => measure.read(row)?.value);
  const [best, worst] = measure.higherIsBetter ? [1, Math.min(0.999, low)] : [0, high || 1];
  return {
    colour: (value) => d3.interpolateBlues(0.1 + (0.85 * (value - best)) / (worst - best)),
    samples: d3.quantize(d3.interpolateNumber(best, worst), 5),
  };
}

function drawCell(
  chart: Chart,
  svg: Svg,
  row: Outcome,
  measure: Measure,
  shade: Shading,
  [x, y, width, height]: number[],
): void {
  const value = measure.read(row)?.value;
  // Green would be false comfort where the lock was not put to the test.
  const blank =
    value === undefined || excuse(row, measure) || (measure.property && value === 0 && inDoubt(row, measure));
  const colour = blank ? undefined : shade.colour(value);
  const text = cellText(row, measure);
  const group = cell(chart, svg, row, row.status === "ok" ? text : row.status);
  group.attr("transform", `translate(${x} ${y})`);
  group
    .append("rect")
    .attr("width", width)
    .attr("height", height)
    .attr("fill", colour ?? "url(#hatch)");
  group
    .append("path")
    .attr("class", "ring")
    .attr("d", `M1.5 1.5H${width - 1.5}V${height - 1.5}H1.5Z`);
  group
    .append("text")
    .attr("x", width / 2)
    .attr("y", height / 2 + 4)
    .attr("text-anchor", "middle")
    .attr("font-size", textWidth(text) > width - 6 ? 10 : 12)
    .style("fill", colour === undefined ? "" : d3.lab(colour).l < 55 ? "#ffffff" : "#1b2330")
    .text(text);
}

function legend({ parent, rows }: Chart, measure: Measure, { colour, samples }: Shading): void {
  const key = samples.map((value) => {
    const item = element("li", { class: "shade" });
    svgIn(item, "")
      .attr("viewBox", "0 0 24 14")
      .append("path")
      .attr("d", "M1 1H23V13H1Z")
      .attr("fill", colour(value));
    item.append(measure.format(value));
    return item;
  });
  const remarks = [
    rows.some((row) => measure.read(row)?.text.startsWith("<")) && "< none seen: the 95% bound",
    ...caveatsOf(rows, measure),
    rows.some(neverGranted) && "idle: no run had a grant",
    rows.some((row) => row.status !== "ok") && "– could not run",
  ];
  parent.append(
    element(
      "ul",
      { class: "legend soft" },
      ...key,
      ...remarks.map((text) => text && element("li", {}, text)),
    ),
  );
}

const texts = (axis: Axis): string[] => axis.values.map((value) => value.text);
const widest = (names: string[]): number => d3.max(names, (name) => textWidth(name)) ?? 0;

/** One map for each protocol. Every cell has its figure and every row and column its name, so a wide map comes in parts. */
export function heatMap(chart: Chart, measure: Measure, across: Axis, down: Axis, room: number): void {
  caption(chart, measure.name, measure.meaning);
  const shade = shading(chart.all, measure);
  const left = Math.min(170, chart.width / 3, widest(texts(down)) + 30);
  const figures = widest(chart.all.map((row) => cellText(row, measure)));
  const least = Math.max((figures * 10) / 12 + 5, Math.min(widest(texts(across)) + 6, 84));
  const parts = Math.ceil(across.values.length / Math.max(1, Math.floor((chart.width - left) / least)));
  const columns = Math.ceil(across.values.length / parts);
  const width = Math.min((chart.width - left) / columns, Math.max(110, widest(texts(across)) + 8));

  const rowNames = texts(down).map((text) => wrapped(text, left - 29));
  const share = (room / chart.protocols.length / parts - 48) / down.values.length;
  const height = Math.max(
    24,
    (d3.max(rowNames, (lines) => lines.length) ?? 1) * lineHeight + 4,
    Math.min(56, share),
  );
  const bottom = 24 + height * down.values.length;

  for (const protocol of chart.protocols) {
    for (const first of d3.range(0, across.values.length, columns)) {
      const part = texts(across).slice(first, first + columns);
      const names = part.map((text) => wrapped(text, width - 5));
      const end = bottom + 6 + (d3.max(names, (lines) => lines.length) ?? 1) * lineHeight;
      const last = protocol === chart.protocols.at(-1) && first + columns >= across.values.length;
      const svg = canvas(chart, end + (last ? 20 : 2));
      const title = first === 0 ? protocol : `${protocol}, continued`;
      svg
        .append("text")
        .attr("x", left)
        .attr("y", 17)
        .attr("font-weight", 700)
        .attr("font-size", 13)
        .text(title);
      names.forEach((lines, place) => tickName(svg, lines, left + (place + 0.5) * width, bottom + 11));
      rowNames.forEach((lines, place) => {
        tickName(
          svg,
          lines,
          left - 6,
          bottom - (place + 0.5) * height - ((lines.length - 1) * lineHeight) / 2,
          "end",
        );
      });
      axisName(svg, down.key, 11, (24 + bottom) / 2).attr("transform", `rotate(-90 11 ${(24 + bottom) / 2})`);
      if (last) axisName(svg, across.key, left + (width * part.length) / 2, end + 14);
      for (const row of chart.rows) {
        const [column, line] = [
          part.indexOf(row.values[across.key].text),
          texts(down).indexOf(row.values[down.key].text),
        ];
        if (row.protocol !== protocol || column < 0) continue;
        drawCell(chart, svg, row, measure, shade, [
          left + column * width,
          bottom - (line + 1) * height,
          width,
          height,
        ]);
      }
    }
  }
  legend(chart, measure, shade);
}
