export type Child = Node | string | null | false;
export type Group = d3.Selection<SVGGElement, unknown, null, undefined>;
export type Svg = d3.Selection<SVGSVGElement, unknown, null, undefined>;

/** Makes an element. Strings become text nodes, never markup. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Record<string, string> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  fill(made, children);
  return made;
}

export function fill(parent: HTMLElement, children: Child[]): void {
  parent.replaceChildren(...children.filter((child) => child !== null && child !== false));
}

export function button(
  attributes: Record<string, string>,
  act: () => void,
  ...children: Child[]
): HTMLElement {
  const made = element("button", { type: "button", ...attributes }, ...children);
  made.addEventListener("click", act);
  return made;
}

/** A menu that tells `act` the place of what was chosen. */
export function menu(
  name: string,
  options: string[],
  chosen: number,
  act: (place: number) => void,
): HTMLLabelElement {
  const select = element("select", {}, ...options.map((option) => element("option", {}, option)));
  select.selectedIndex = chosen;
  select.addEventListener("change", () => act(select.selectedIndex));
  return element("label", {}, `${name} `, select);
}

/** A text in which `this` is code. */
export function prose(text: string): Child[] {
  return text.split(/`([^`]+)`/).map((part, place) => (place % 2 === 1 ? element("code", {}, part) : part));
}

export function paragraphs(texts: string[], attributes: Record<string, string> = {}): HTMLElement[] {
  return texts.map((text) => element("p", attributes, ...prose(text)));
}

/** Whether an element grows with its content, as on a phone or on paper, or has a height to fill. */
export function flows(box: HTMLElement): boolean {
  return getComputedStyle(box).overflowY === "visible";
}

export function svgIn(parent: HTMLElement, classes: string): Svg {
  return d3.select(parent).append("svg").attr("class", classes);
}

/** Pixels to one unit of a drawing. Drawings grow with the text, as on a projector. */
export function unit(): number {
  return parseFloat(getComputedStyle(document.documentElement).fontSize) / 14;
}

export function resize(svg: Svg, width: number, height: number, pixels: number): void {
  svg
    .attr("viewBox", `0 0 ${width} ${height}`)
    .attr("width", width * pixels)
    .attr("height", height * pixels);
}

const tip = element("div", { class: "tip", role: "tooltip" });

export function hideTip(): void {
  tip.remove();
}

/** Only for a pointer that hovers: after a finger's tap, a tip would stay in the way. */
export function showTip(text: string | undefined, at: PointerEvent): void {
  if (text === undefined || at.pointerType === "touch") return hideTip();
  tip.textContent = text;
  document.body.append(tip);
  tip.style.left = `${Math.max(0, Math.min(at.clientX + 14, innerWidth - tip.offsetWidth - 8))}px`;
  tip.style.top = `${Math.min(at.clientY + 16, innerHeight - tip.offsetHeight - 8)}px`;
}
