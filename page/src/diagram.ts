import { chainOf } from "./causes";
import type { Interval, Layout, Run, Style } from "./data";
import { resize, showTip, svgIn, type Group, type Svg } from "./dom";
import { textWidth } from "./labels";
import { arrowHead, Scene, type Scale } from "./scene";
import { clamp, type View } from "./view";

/** The measures that every strip of the stage shares, in drawing units. */
export interface Frame {
  pixels: number;
  width: number;
  x: Scale;
}

export const margin = 18;
/** Room below the last lane, for the word under its name. */
export const overhang = 4;

/** The space-time diagram of one run. */
export class Diagram {
  scene?: Scene;
  private readonly svg: Svg;
  private readonly layers: Record<"grid" | "names" | "shapes" | "causes" | "labels" | "cursor", Group>;
  private drawn = { scene: "", event: -1 };

  constructor(
    parent: HTMLElement,
    private readonly view: View,
    private readonly run: Run,
    readonly layout: Layout,
  ) {
    this.svg = svgIn(parent, "diagram").attr("role", "img").attr("aria-label", run.headline);
    const layer = (): Group => this.svg.append("g");
    const [grid, names, shapes, causes, labels, cursor] = d3.range(6).map(layer);
    this.layers = { grid, names, shapes, causes, labels, cursor };
    const node = this.svg.node() as SVGSVGElement;
    node.addEventListener("mousemove", (event) => this.hover(event));
    node.addEventListener("mouseleave", (event) => showTip(undefined, event));
    node.addEventListener("click", (event) => this.click(event));
  }

  draw(frame: Frame, stretch: number): void {
    const { state } = this.view;
    const arrows = state.heartbeats
      ? "all"
      : this.view.runs.length > 1 && !this.close()
        ? "none"
        : "unfolded";
    const scene = [...state.domain, frame.width, frame.pixels, stretch, arrows].join();
    const event = this.view.run === this.run ? state.event : -1;
    const height = this.layout.height * stretch + overhang;
    if (scene !== this.drawn.scene) {
      this.scene = new Scene(this.run, this.layout, frame.x, stretch, arrows);
      resize(this.svg, frame.width, height, frame.pixels);
      this.drawLanes(frame, stretch);
      this.drawScene(this.scene);
    }
    if (scene !== this.drawn.scene || event !== this.drawn.event)
      this.drawCauses(this.scene as Scene, event, frame);
    this.drawn = { scene, event };
    this.drawCursor(frame, height);
  }

  /** A comparison is about the bars. Its arrows appear once they are far enough apart to follow. */
  private close(): boolean {
    const [from, to] = this.view.state.domain;
    return to - from < 1;
  }

  private drawLanes({ x, width }: Frame, stretch: number): void {
    const [left, right] = x.range();
    const { lanes, height } = this.layout;
    const dividers = lanes.filter((lane, index) => index > 0 && lanes[index - 1].role !== lane.role);
    const paths: [string, string[]][] = [
      ["rule", ticksOf(x).map((tick) => `M${x(tick)} 0V${height * stretch}`)],
      ["lifeline", lanes.map((lane) => `M${left} ${lane.line * stretch}H${right}`)],
      ["rule", dividers.map((lane) => `M${margin} ${lane.top * stretch}H${width - margin}`)],
    ];
    this.layers.grid
      .selectAll("path")
      .data(paths)
      .join("path")
      .attr("class", ([style]) => style)
      .attr("d", ([, parts]) => parts.join(""));

    const names = lanes.flatMap(({ node, role, line, height }) => {
      const [name, y] = [this.run.names[node], line * stretch];
      const title = { text: shorten(name, left - margin - 8), style: height < 30 ? "ink" : "ink name", y };
      return height < 41 || this.view.runs.length > 1 || name === role
        ? [title]
        : [title, { text: role, style: "ink-soft small", y: y + 13 }];
    });
    this.layers.names
      .selectAll("text")
      .data(names)
      .join("text")
      .attr("class", (name) => name.style)
      .attr("x", margin)
      .attr("y", (name) => name.y + 4.5)
      .text((name) => name.text);
  }

  private drawScene(scene: Scene): void {
    const faint = clamp(100 / scene.messages, [0.3, 0.85]);
    // Close up, the arrows are the point, and go over the bars.
    const raised = (style: Style): number =>
      Number(style.shape === "arrow" && scene.slanted > scene.messages / 2);
    this.layers.shapes
      .selectAll("path")
      .data([...this.run.styles].sort((a, b) => raised(a) - raised(b)))
      .join("path")
      .attr("class", (style) => style.name)
      .attr("opacity", (style) => (style.name === "delivered" ? faint : null))
      .attr("shape-rendering", ({ shape }) => (shape === "bar" || shape === "band" ? "crispEdges" : null))
      .attr("d", (style) => scene.paths.get(style.name) ?? "");

    const { placed } = scene.labels;
    const halos = placed.filter((label) => label.free);
    this.layers.labels
      .selectAll("path")
      .data([halos.map(({ x, y, width }) => `M${x - 2} ${y - 6.5}h${width + 4}v13h${-width - 4}Z`).join("")])
      .join("path")
      .attr("class", "halo")
      .attr("d", (path) => path);
    this.layers.labels
      .selectAll("text")
      .data(placed)
      .join("text")
      .attr("class", (label) => label.ink)
      .attr("x", (label) => label.x)
      .attr("y", (label) => label.y + 4.2)
      .text((label) => label.text);
  }

  private drawCauses(scene: Scene, event: number, { x }: Frame): void {
    const points = chainOf(this.run, event).flatMap((link) => [scene.point(link)].filter((point) => !!point));
    const parts = new Set<string>();
    for (const [to, from] of d3.pairs(points)) {
      const line = scene.clip(from, to);
      if (!line) continue;
      const [start, end] = line.map((point) => point.map(Math.round).join(" "));
      parts.add(`M${start}L${end}${from[1] !== to[1] && points.length < 60 ? arrowHead(line) : ""}`);
    }
    const { causes } = this.layers;
    causes.selectAll("*").remove();
    if (event < 0) return;
    causes
      .append("path")
      .attr("class", "cause")
      .attr("d", [...parts].join(""));
    const chosen = scene.point(event);
    if (chosen && chosen[0] === clamp(chosen[0], x.range() as Interval)) {
      causes
        .append("circle")
        .attr("class", "chosen")
        .attr("cx", chosen[0])
        .attr("cy", chosen[1])
        .attr("r", 9);
    }
  }

  private drawCursor({ x, width }: Frame, height: number): void {
    const { cursor, playing } = this.view.state;
    const at = x(cursor);
    const layer = this.layers.cursor;
    layer.selectAll("*").remove();
    if (at !== clamp(at, x.range() as Interval)) return;
    if (playing) layer.append("path").attr("class", "future").attr("d", `M${at} 0H${width}V${height}H${at}Z`);
    layer.append("path").attr("class", "cursor").attr("d", `M${at} 0V${height}`);
  }

  private pointer(event: MouseEvent): [number, number] {
    return d3.clientPoint(this.svg.node() as SVGSVGElement, event);
  }

  private hover(event: MouseEvent): void {
    const hit = event.buttons === 0 ? this.scene?.hitAt(this.pointer(event)) : undefined;
    this.svg.style("cursor", hit && hit.event >= 0 ? "pointer" : "");
    showTip(hit?.text(), event);
  }

  private click(event: MouseEvent): void {
    const point = this.pointer(event);
    const scene = this.scene as Scene;
    const hit = scene.hitAt(point);
    const run = this.view.runs.indexOf(this.run);
    const lane = this.layout.lanes.find(({ top, height }) => point[1] < (top + height) * scene.stretch);
    if (lane && point[0] < scene.x.range()[0] - 8) {
      this.view.set({
        tab: "state",
        node: lane.node,
        run,
        event: run === this.view.state.run ? this.view.state.event : -1,
      });
    } else if (hit && hit.event >= 0) {
      // The view stays put, even if the bar began out of sight.
      const tab = this.view.state.tab === "state" ? "state" : "causes";
      this.view.set({ cursor: this.run.events.at[hit.event], event: hit.event, run, tab, playing: false });
    } else {
      this.view.goTo(clamp(scene.x.invert(point[0]), this.view.state.domain), -1, run);
    }
  }
}

export function ticksOf(x: Scale): number[] {
  const [left, right] = x.range();
  return x.ticks((right - left) / 110);
}

function shorten(name: string, room: number): string {
  if (textWidth(name, true, 14) <= room) return name;
  const letters = [...name].slice(0, 40);
  while (letters.length > 1 && textWidth(`${letters.join("")}…`, true, 14) > room) letters.pop();
  return `${letters.join("")}…`;
}
