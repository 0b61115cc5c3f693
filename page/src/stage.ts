import { toolbar } from "./controls";
import type { Interval, Run, Style } from "./data";
import { Diagram, margin, overhang, type Frame } from "./diagram";
import { element, fill, flows, hideTip, svgIn, unit } from "./dom";
import { count, instant } from "./format";
import { onLayout, printing } from "./frame";
import { textWidth } from "./labels";
import { Overview, Ruler } from "./ruler";
import { eventText } from "./scene";
import { momentsOf } from "./story";
import { clamp, shortestView, type View } from "./view";

interface Options {
  /** False leaves the buttons out. */
  toolbar?: boolean;
  /** For a comparison: what stands above each run's diagram. */
  heading?: (run: Run) => HTMLElement;
}

/** The diagrams of the view's runs on one time axis, with their controls. */
export class Stage {
  readonly element = element("section", { class: "stage" });
  private readonly lanes = element("div", {
    class: "lanes",
    tabindex: "0",
    role: "group",
    "aria-label": "Diagram",
  });
  private readonly caption = element("p", { class: "caption", "aria-live": "polite" });
  private readonly diagrams: Diagram[];
  private readonly ruler: Ruler;
  private readonly overview?: Overview;
  private readonly zoom = d3.zoom<HTMLDivElement, unknown>();
  private readonly gutter: number;
  /** From all that was recorded to pixels, which is what the zoom transforms. */
  private readonly whole = d3.scaleLinear();
  private following = false;

  constructor(
    private readonly view: View,
    { toolbar: buttons = true, heading }: Options = {},
  ) {
    if (buttons) this.element.append(toolbar(view));
    this.ruler = new Ruler(this.element, view, heading ? [] : momentsOf(view.run));
    this.element.append(this.lanes);
    this.diagrams = view.runs.map((run) => {
      const figure = this.lanes.appendChild(element("figure", {}, heading?.(run) ?? null));
      return new Diagram(figure, view, run, heading ? run.layouts.compact : run.layouts.full, (ring) =>
        this.reveal(ring),
      );
    });
    // A comparison needs the room for its lanes.
    if (!heading) this.overview = new Overview(this.element, view);
    this.element.append(this.caption, legend(view.runs));

    const names = view.runs.flatMap(({ names, layouts: { full } }) => [
      ...full.lanes.map((lane) => names[lane.node]),
      ...full.counters.map((row) => row.lock),
    ]);
    this.gutter = margin + clamp(Math.max(...names.map((name) => textWidth(name, true, 14))), [62, 140]) + 10;
    this.listenToZoom();
    this.listenToSwipes();
    view.listen(() => this.draw());
    onLayout(this.lanes, () => view.draw(), view.signal);
    view.signal.addEventListener("abort", hideTip);
  }

  private reveal(ring: Element): void {
    const { top, bottom } = ring.getBoundingClientRect();
    const box = this.lanes.getBoundingClientRect();
    // The axis and the caption may stand over the edges of the window.
    const hidden = top < Math.max(box.top, 50) || bottom > Math.min(box.bottom, innerHeight - 50);
    if (hidden) ring.scrollIntoView({ block: flows(this.lanes) ? "center" : "nearest" });
  }

  /** One finger pans sideways. Up and down are left to the browser, which scrolls. */
  private listenToSwipes(): void {
    const fingers = new Map<number, number>();
    this.lanes.addEventListener("pointerdown", (event) => {
      if (event.pointerType === "touch") fingers.set(event.pointerId, event.clientX);
    });
    this.lanes.addEventListener("pointermove", ({ pointerId, clientX }) => {
      const before = fingers.get(pointerId);
      if (before === undefined) return;
      fingers.set(pointerId, clientX);
      const [left, right] = this.whole.range();
      if (fingers.size === 1) this.view.pan((before - clientX) / (right - left));
    });
    for (const end of ["pointerup", "pointercancel"] as const) {
      this.lanes.addEventListener(end, (event) => fingers.delete(event.pointerId));
    }
  }

  private listenToZoom(): void {
    this.whole.domain(this.view.window);
    this.zoom
      .scaleExtent([1, Math.max(1, (this.view.window[1] - this.view.window[0]) / shortestView)])
      .clickDistance(3)
      .filter(() => {
        const event = d3.event as MouseEvent | TouchEvent;
        if ("touches" in event) return event.touches.length > 1;
        if (event.type !== "wheel") return !event.button;
        const scrolls = flows(this.lanes) || this.lanes.scrollHeight > this.lanes.clientHeight;
        return event.ctrlKey || event.metaKey || !scrolls;
      })
      .on("zoom", () => {
        if (this.following) return;
        const { transform } = d3.event as { transform: d3.ZoomTransform };
        this.view.set({ domain: transform.rescaleX(this.whole).domain() as Interval });
      });
    d3.select(this.lanes).call(this.zoom).style("touch-action", "pan-y");
  }

  /** Keys, buttons and the overview move the view too, and the next drag must start from there. */
  private follow({ x, pixels }: Frame): void {
    const [left, right] = x.range().map((at) => at * pixels);
    const extent: [Interval, Interval] = [
      [left, 0],
      [right, 1],
    ];
    this.whole.range([left, right]);
    const [from, to] = this.view.state.domain.map((time) => this.whole(time));
    const factor = (right - left) / (to - from);
    this.zoom.extent(extent).translateExtent(extent);
    this.following = true;
    this.zoom.transform(
      d3.select(this.lanes),
      d3.zoomIdentity.translate(left - from * factor, 0).scale(factor),
    );
    this.following = false;
  }

  private draw(): void {
    const pixels = unit();
    const width = this.lanes.clientWidth / pixels;
    const headings = d3.sum(this.lanes.querySelectorAll("h2"), (heading) => heading.offsetHeight + 1);
    const room = (this.lanes.clientHeight - headings - 2) / pixels - overhang * this.diagrams.length;
    const stretch = flows(this.lanes)
      ? 1
      : clamp(room / d3.sum(this.diagrams, ({ layout }) => layout.height), [0.86, 1.45]);
    const x = d3
      .scaleLinear()
      .domain(this.view.state.domain)
      .range([this.gutter, width - margin - 8]);
    const frame = { pixels, width, x };
    this.follow(frame);
    this.ruler.draw(frame);
    for (const diagram of this.diagrams) {
      diagram.draw(frame, stretch);
      diagram.drawSheets(frame, printing() ? this.ruler.svg : undefined);
    }
    this.overview?.draw(frame);
    this.drawCaption();
  }

  private drawCaption(): void {
    const { run, state } = this.view;
    const hidden = d3.sum(this.diagrams, ({ scene }) => (scene?.crowded ? scene.messages : 0));
    const hint =
      hidden > 0
        ? `${count(hidden)} messages are in view. Zoom in to see them all as arrows.`
        : "Step with ← and →, scroll to zoom, or click anything to see its causes.";
    fill(this.caption, [
      element("time", {}, instant(state.cursor, 6)),
      state.event >= 0
        ? eventText(run, state.event)
        : element("span", { class: hidden > 0 ? "soft" : "soft hint" }, hint),
    ]);
  }
}

function legend(runs: Run[]): HTMLElement {
  const used = runs[0].styles.flatMap(
    (_, place) => runs.map((run) => run.styles[place]).find((style) => style.meaning) ?? [],
  );
  const barsFirst = used.reverse().sort((a, b) => Number(b.shape === "bar") - Number(a.shape === "bar"));
  const entry = ({ name, shape, glyph, meaning }: Style): HTMLElement => {
    const item = element("li");
    const outline =
      shape === "mark" ? `M12 7${glyph}` : shape === "arrow" ? `M1 7H21${glyph}` : "M1 1H23V13H1Z";
    svgIn(item, "").attr("viewBox", "0 0 24 14").append("path").attr("class", name).attr("d", outline);
    item.append(meaning);
    return item;
  };
  return element("ul", { class: "legend" }, ...barsFirst.map(entry));
}
