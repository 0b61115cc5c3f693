// What all kinds of page share: the theme, the layout for paper, the header, the tabs at the side, and the scenario.

import type { Source } from "./data";
import { button, element, hideTip, paragraphs, type Child } from "./dom";

const root = document.documentElement.classList;

/** Once for a page: takes the system's theme, and lays the page out anew, in light colours, while it is printed. */
export function dressPage(): void {
  root.toggle("dark", matchMedia("(prefers-color-scheme: dark)").matches);
  let dark = false;
  const layOut = (paper: boolean): void => {
    if (paper === printing()) return;
    if (paper) dark = root.contains("dark");
    root.toggle("dark", dark && !paper);
    root.toggle("printing", paper);
    hideTip();
    dispatchEvent(new Event("relayout"));
  };
  addEventListener("beforeprint", () => layOut(true));
  addEventListener("afterprint", () => layOut(false));
}

export function printing(): boolean {
  return root.contains("printing");
}

/** Calls `draw` when `box` changes its size, and when the page goes to paper or comes back. */
export function onLayout(box: HTMLElement, draw: () => void, signal?: AbortSignal): void {
  const observer = new ResizeObserver(() => requestAnimationFrame(() => signal?.aborted || draw()));
  observer.observe(box);
  signal?.addEventListener("abort", () => observer.disconnect());
  addEventListener("relayout", draw, { signal });
}

export function themeButton(): HTMLElement {
  return button({ class: "theme" }, () => root.toggle("dark"), "Light / dark");
}

export function header(source: Source, context: Child[], ...below: Child[]): HTMLElement {
  const line = element(
    "div",
    { class: "context" },
    element("h1", {}, source.title),
    element("span", { class: "soft" }, ...context),
    themeButton(),
  );
  return element("header", {}, line, ...below);
}

export function notices(texts: string[]): HTMLElement[] {
  return paragraphs([...new Set(texts)], { class: "notice" });
}

export function command(text: string): HTMLElement {
  // A line may break between words, but not at a flag's dashes.
  const pieces = text.split(/( )/).map((word) => (word === " " ? word : element("span", {}, word)));
  return element("pre", { class: "command", title: "Click to select" }, ...pieces);
}

/** `outcome` says what the command gives. */
export function sourcePanel(source: Source, outcome = ""): Child[] {
  const href = `data:application/toml;charset=utf-8,${encodeURIComponent(source.toml)}`;
  return [
    element("h3", {}, "To reproduce it"),
    command(source.command),
    outcome !== "" && element("p", {}, outcome),
    ...(source.lesson === "" ? [] : [element("h3", {}, "The lesson"), ...paragraphs([source.lesson])]),
    element("h3", {}, "The scenario"),
    element("p", { class: "hint" }, element("a", { href, download: "scenario.toml" }, "Save it as a file")),
    element("pre", { class: "toml" }, source.toml),
  ];
}

export interface Tab {
  id: string;
  name: string;
  content: HTMLElement;
  /** Paper has no tabs, so unless this says otherwise they are printed one after another. */
  printed?: "if chosen" | "never";
}

export class Tabs {
  readonly element: HTMLElement;
  private readonly buttons: HTMLElement[];
  private readonly panels: HTMLElement[];

  constructor(
    private readonly tabs: Tab[],
    choose: (id: string) => void,
  ) {
    this.buttons = tabs.map(({ id, name }) => button({ role: "tab" }, () => choose(id), name));
    this.panels = tabs.map(({ name, content }) =>
      element("div", { role: "tabpanel", "aria-label": name, tabindex: "0" }, content),
    );
    const list = element("div", { role: "tablist" }, ...this.buttons);
    // The Tab key stops once in the list, and the arrows move within it.
    list.addEventListener("keydown", (event) => {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (step === undefined) return;
      event.preventDefault();
      const place = (this.buttons.indexOf(event.target as HTMLElement) + step + tabs.length) % tabs.length;
      this.buttons[place].focus();
      choose(tabs[place].id);
    });
    this.element = element("aside", {}, list, ...this.panels);
  }

  /** Shows the first tab if none has this id. */
  show(id: string): void {
    const chosen = this.tabs.find((tab) => tab.id === id) ?? this.tabs[0];
    this.tabs.forEach((tab, place) => {
      this.buttons[place].setAttribute("aria-selected", String(tab === chosen));
      this.buttons[place].tabIndex = tab === chosen ? 0 : -1;
      const onPaper = tab.printed === undefined || (tab.printed === "if chosen" && tab === chosen);
      this.panels[place].hidden = !(printing() ? onPaper : tab === chosen);
    });
  }
}
