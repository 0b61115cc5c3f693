import type { Interval } from "./data";

/** A label that would like to be drawn beside `x`, in one of `rows`. */
export interface LabelRequest {
  texts: string[];
  ink: string;
  priority: number;
  x: number;
  rows: number[];
  /** For a label inside a bar: where the bar ends. */
  within?: number;
  /** It keeps between these. */
  room?: Interval;
}

export interface Label {
  text: string;
  ink: string;
  x: number;
  y: number;
  width: number;
  /** It stands clear of any bar, and needs a backing against the arrows. */
  free: boolean;
}

const lineHeight = 12;
const gap = 6;
/** More than this in one row is clutter: only those that matter most are drawn. */
const mostOfAKind = 14;

const ruler = document.createElement("canvas").getContext("2d") as CanvasRenderingContext2D;
const widths = new Map<string, number>();

export function textWidth(text: string, bold = false, size = 12): number {
  const key = `${Number(bold)}${size} ${text}`;
  let width = widths.get(key);
  if (width === undefined) {
    if (widths.size > 10_000) widths.clear();
    ruler.font = `${bold ? 700 : 400} ${size}px ${getComputedStyle(document.body).fontFamily}`;
    widths.set(key, (width = ruler.measureText(text).width));
  }
  return width;
}

/** Places what fits, the most important first, so that no two labels collide. */
export class Labels {
  readonly placed: Label[] = [];

  constructor(
    private readonly range: Interval,
    requests: LabelRequest[],
  ) {
    const kind = (request: LabelRequest): string => `${request.priority} ${request.rows[0]}`;
    const crowd = new Map<string, number>();
    for (const request of requests) crowd.set(kind(request), (crowd.get(kind(request)) ?? 0) + 1);
    for (const request of requests.sort((a, b) => b.priority - a.priority)) {
      if (request.priority === 0) break;
      const crowded = (crowd.get(kind(request)) as number) > mostOfAKind;
      if (request.within !== undefined) this.placeInside(request, request.within);
      else if (!crowded) this.placeBeside(request);
    }
  }

  private placeInside({ texts, ink, x, rows: [y] }: LabelRequest, end: number): void {
    for (const text of texts) {
      const label = {
        text,
        ink,
        x: x + gap + 2,
        y,
        width: textWidth(text, ink === "ink-on-dark"),
        free: false,
      };
      if (label.x + label.width + 2 <= end && this.take(label)) return;
    }
  }

  private placeBeside({ texts, ink, x, rows, room: [first, last] = this.range }: LabelRequest): void {
    for (const text of texts) {
      const width = textWidth(text, /^(ink-red|ink-fault|point-name)/.test(ink));
      for (const y of rows) {
        for (const left of [x + gap, x - gap - width])
          if (
            left >= first &&
            left + width <= last &&
            this.take({ text, ink, x: left, y, width, free: true })
          )
            return;
      }
    }
  }

  private take(label: Label): boolean {
    if (label.x < this.range[0] || label.x + label.width > this.range[1]) return false;
    const collides = (other: Label): boolean =>
      Math.abs(other.y - label.y) < lineHeight &&
      other.x < label.x + label.width + gap &&
      label.x < other.x + other.width + gap;
    if (this.placed.some(collides)) return false;
    this.placed.push(label);
    return true;
  }
}
