// The strips above and below the diagrams: the time axis, and the overview of the whole run.

import type { Interval, Line } from "./data";
import { margin, ticksOf, type Frame } from "./diagram";
import { hideTip, resize, showTip, svgIn, type Group, type Svg } from "./dom";
import { instant } from "./format";
import { textWidth } from "./labels";
import { clamp, type View } from "./view";

/** The time axis, with the numbers of the story's lines at their moments. */
export class Ruler {
  readonly svg: Svg;

  constructor(
    parent: HTMLElement,
    private readonly view: View,
    private readonly moments: Line[],
  ) {
    this.svg = svgIn(parent, "diagram ruler");
  }

  draw({ x, width, pixels }: Frame): void {
    const height = this.moments.length > 0 ? 44 : 22;
    resize(this.svg, width, height, pixels);
    this.svg.selectAll("*").remove();
    const ticks = ticksOf(x);
    const decimals = ticks.length > 1 ? d3.precisionFixed(Number((ticks[1] - ticks[0]).toPrecision(1))) : 3;
    const [left, right] = x.range();
    const text = (at: number, words: string): d3.Selection<SVGTextElement, unknown, null, undefined> =>
      this.svg.append("text").attr("class", "ink-soft").attr("x", at).attr("y", 14).text(words);
    text(margin, "true time");
    for (const tick of ticks) {
      const label = instant(tick, decimals);
      if (x(tick) - textWidth(label) / 2 > margin + 58) text(x(tick), label).attr("text-anchor", "middle");
    }
    const marks = ticks.map((tick) => `M${x(tick)} ${height}v-4`).join("");
    this.svg
      .append("path")
      .attr("class", "divider")
      .attr("d", `M${left} ${height - 0.5}H${right}${marks}`);
    this.drawBadges(x, height);
  }

  private drawBadges(x: Frame["x"], height: number): void {
    const [left, right] = x.range();
    // Lines too close to tell apart share a badge, such as 3–5.
    const badges: { lines: Line[]; at: number }[] = [];
    const reach = (lines: Line[]): number => (lines.length > 1 ? 21 : 9);
    for (const line of this.moments) {
      const [at, last] = [x(line.at as number), badges.at(-1)];
      if (at < left || at > right) continue;
      if (last && at - last.at < reach(last.lines) + 11) last.lines.push(line);
      else badges.push({ lines: [line], at });
    }

    let free = -Infinity;
    for (const { lines, at } of badges) {
      const numbers = new Set(
        [lines[0], lines[lines.length - 1]].map((line) => this.moments.indexOf(line) + 1),
      );
      const text = [...numbers].join("–");
      const half = Math.max(8.5, text.length * 3.5 + 4);
      const centre = Math.max(at, free + half);
      free = centre + half + 1;
      const badge = this.svg.append("g").attr("class", "badge");
      badge.append("path").attr("d", `M${centre} ${height - 9}L${at} ${height}`);
      badge
        .append("rect")
        .attr("x", centre - half)
        .attr("y", height - 24)
        .attr("width", 2 * half)
        .attr("height", 17)
        .attr("rx", 8.5);
      badge
        .append("text")
        .attr("x", centre)
        .attr("y", height - 11.5)
        .text(text);
      badge
        .on("click", () => this.view.goTo(lines[0].at as number, lines[0].event))
        .on("pointermove", () => showTip(lines.map((line) => line.text).join("\n"), d3.event as PointerEvent))
        .on("pointerleave", hideTip);
    }
  }
}

/** All that was recorded, with its holds, faults and violations, and a brush over the part in view. */
export class Overview {
  private static readonly height = 24;
  private readonly svg: Svg;
  private readonly picture: Group;
  private readonly handle: Group;
  private readonly brush = d3.brushX();
  private x = d3.scaleLinear();
  private drawn = "";
  private byHand = false;
  private following = false;

  constructor(
    parent: HTMLElement,
    private readonly view: View,
  ) {
    this.svg = svgIn(parent, "diagram overview");
    this.picture = this.svg.append("g");
    // On a layer of its own, it moves without the picture being painted again.
    this.handle = this.svg.append("g").style("will-change", "transform");
    this.brush.on("start brush end", () => {
      if (this.following) return;
      const { type, selection } = d3.event as { type: string; selection: Interval | null };
      this.byHand = type !== "end";
      const chosen = selection && selection[1] > selection[0];
      view.set(chosen ? { domain: selection.map((x) => this.x.invert(x)) as Interval } : {});
    });
  }

  draw({ x, width, pixels }: Frame): void {
    const [left, right] = x.range();
    if (this.drawn !== `${width} ${pixels}`) {
      this.drawn = `${width} ${pixels}`;
      this.x = x.copy().domain(this.view.window);
      resize(this.svg, width, Overview.height, pixels);
      this.drawPicture(left, right);
      this.handle.call(
        this.brush.extent([
          [left, 2],
          [right, Overview.height - 2],
        ]),
      );
    }
    if (this.byHand) return;
    const [from, to] = this.view.state.domain.map((time) => this.x(time));
    this.following = true;
    this.handle.call(this.brush.move.bind(this.brush) as (group: Group, to: Interval) => void, [
      from,
      Math.max(to, from + 2),
    ]);
    this.following = false;
  }

  private drawPicture(left: number, right: number): void {
    this.picture.selectAll("*").remove();
    const whole = this.view.runs.every((run) => !run.cut);
    this.picture
      .append("text")
      .attr("class", "ink-soft small")
      .attr("x", margin)
      .attr("y", 16)
      .text(whole ? "whole run" : "recorded");
    const paint = (style: string, path: string): unknown =>
      this.picture.append("path").attr("class", style).attr("d", path);
    paint("value", `M${left} 3H${right}V21H${left}Z`);
    const rows = { stopped: 3, down: 3, network: 3, clock: 3, belief: 13, stall: 13, overlap: 13 };
    for (const [style, top] of Object.entries(rows)) {
      const parts = new Set<string>();
      for (const span of this.view.runs.flatMap((run) => run.spans.filter((span) => span.style === style))) {
        const [from, to] = [span.from, span.to].map((time) => Math.round(clamp(this.x(time), [left, right])));
        parts.add(`M${from} ${top}H${Math.max(to, from + 2)}v8H${from}Z`);
      }
      paint(style, [...parts].join(""));
    }
  }
}
