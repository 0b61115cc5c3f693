import { chainOf, letterOf } from "./causes";
import type { Interval, Layout, Run, Style, Trail } from "./data";
import { hideTip, resize, showTip, svgIn, type Group, type Svg } from "./dom";
import { textWidth } from "./labels";
import { arrowHead, Scene, type Point, type Scale } from "./scene";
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
/** Of lanes, this much fits a sheet of paper under a page's header. */
const sheetHeight = 850;

/** The space-time diagram of one run. */
export class Diagram {
  scene?: Scene;
  private readonly svg: Svg;
  private readonly layers: Record<"grid" | "names" | "shapes" | "causes" | "labels" | "cursor", Group>;
  private drawn: { scene: string; event: number; trail?: Trail } = { scene: "", event: -1 };

  constructor(
    private readonly parent: HTMLElement,
    private readonly view: View,
    private readonly run: Run,
    readonly layout: Layout,
    /** Brings the ring around a newly chosen event into sight. */
    private readonly reveal: (ring: Element) => void,
  ) {
    this.svg = svgIn(parent, "diagram").attr("role", "img").attr("aria-label", run.headline);
    const layer = (): Group => this.svg.append("g");
    const [grid, names, shapes, labels, causes, cursor] = d3.range(6).map(layer);
    this.layers = { grid, names, shapes, causes, labels, cursor };
    const node = this.svg.node() as SVGSVGElement;
    node.addEventListener("pointermove", (event) => this.hover(event));
    node.addEventListener("pointerleave", hideTip);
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
    const trail = this.view.run === this.run && state.tab === "causes" ? this.view.trail : undefined;
    if (scene !== this.drawn.scene || event !== this.drawn.event || trail !== this.drawn.trail) {
      this.layers.causes.selectAll("*").remove();
      if (trail) this.drawTrail(this.scene as Scene, trail);
      else this.drawChain(this.scene as Scene, event);
      if (event >= 0) this.drawRings(this.scene as Scene, event, event !== this.drawn.event);
    }
    this.drawn = { scene, event, trail };
    this.drawCursor(frame, height);
  }

  /** For paper, copies that end between lanes and fit a sheet, each under the axis. Without `ruler`, none. */
  drawSheets({ width, pixels }: Frame, ruler?: Svg): void {
    const parent = d3.select(this.parent);
    parent.selectAll(".sheet").remove();
    if (!ruler) return;
    const cuts = [0];
    for (const { top, height } of this.layout.lanes) {
      if (top + height - cuts[cuts.length - 1] > sheetHeight) cuts.push(top);
    }
    for (const [from, to] of d3.pairs([...cuts, this.layout.height + overhang])) {
      const sheet = parent.append("div").attr("class", "sheet");
      const [, part] = [ruler, this.svg].map((svg) =>
        sheet.append(() => svg.node()?.cloneNode(true) as SVGSVGElement),
      );
      part.attr("viewBox", `0 ${from} ${width} ${to - from}`).attr("height", (to - from) * pixels);
    }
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
    for (const { lock, line } of this.layout.counters) {
      names.push({ text: shorten(lock, left - margin - 8), style: "ink-soft", y: line * stretch });
    }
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

  /** Arrows from each point to the next. */
  private drawPath(scene: Scene, points: Point[], style: string): void {
    const parts = new Set<string>();
    for (const [from, to] of d3.pairs(points)) {
      const line = scene.clip(from, to);
      if (!line) continue;
      const [start, end] = line.map((point) => point.map(Math.round).join(" "));
      parts.add(`M${start}L${end}${from[1] !== to[1] && points.length < 60 ? arrowHead(line) : ""}`);
    }
    if (points.length > 0)
      this.layers.causes
        .append("path")
        .attr("class", style)
        .attr("d", [...parts].join(""));
  }

  private drawChain(scene: Scene, event: number): void {
    const points = chainOf(this.run, event).map((link) => scene.point(link));
    this.drawPath(scene, points.filter((point) => !!point).reverse(), "cause");
  }

  /** Each step gets its letter, and the wait for a renewal a dotted line. */
  private drawTrail(scene: Scene, { steps }: Trail): void {
    const range = scene.x.range() as Interval;
    const taken: Point[] = [];
    steps.forEach(({ role, event, node, since, at }, place) => {
      // A letter stands in the row for labels, just before its moment, since labels begin just after it.
      const nodes = node < 0 ? scene.nodesOf(event) : [node];
      for (const lane of this.layout.lanes.filter((each) => nodes.includes(each.node))) {
        const [from, to] = [since, at].map((time) => clamp(scene.x(time), range));
        if (role === "missing" ? from === to : to !== scene.x(at)) continue;
        const point: Point = [role === "missing" ? (from + to) / 2 : to - 8, lane.above * scene.stretch];
        if (role === "missing") {
          this.layers.causes
            .append("path")
            .attr("class", "missing")
            .attr("d", `M${from} ${point[1]}H${to}`)
            .lower();
        }
        // Steps of one moment stand side by side, the earlier to the left.
        while (taken.some(([x, y]) => Math.hypot(x - point[0], y - point[1]) < 17)) point[0] -= 3;
        taken.push(point);
        const badge = this.layers.causes.append("g").attr("class", "letter");
        badge
          .attr("transform", `translate(${point.join(" ")})`)
          .append("circle")
          .attr("r", 8);
        badge.append("text").attr("y", 4).text(letterOf(place));
      }
    });
  }

  private drawRings(scene: Scene, event: number, reveal: boolean): void {
    const points = scene
      .nodesOf(event)
      .map((node) => scene.point(event, node))
      .filter((point) => !!point);
    const rings = this.layers.causes
      .selectAll(".chosen")
      .data(points.filter(([x]) => x === clamp(x, scene.x.range() as Interval)))
      .join("circle")
      .attr("class", "chosen")
      .attr("cx", ([x]) => x)
      .attr("cy", ([, y]) => y)
      .attr("r", 11);
    const ring = rings.node() as Element | null;
    if (reveal && ring) this.reveal(ring);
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

  private hover(event: PointerEvent): void {
    const hit = event.buttons === 0 ? this.scene?.hitAt(this.pointer(event)) : undefined;
    this.svg.style("cursor", hit && hit.event >= 0 ? "pointer" : "");
    showTip(hit?.text(), event);
  }

  private click(event: MouseEvent): void {
    const point = this.pointer(event);
    const scene = this.scene as Scene;
    const hit = scene.hitAt(point, (event as PointerEvent).pointerType === "touch" ? 14 : 6);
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
      const explained = this.run.trails.findIndex((trail) => trail.event === hit.event);
      const trail = explained < 0 ? this.view.state.trail : explained;
      this.view.set({
        cursor: this.run.events.at[hit.event],
        event: hit.event,
        run,
        tab,
        trail,
        playing: false,
      });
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
