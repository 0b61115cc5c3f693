// What the three kinds of page share: the header, the tabs at the side, and the scenario.

import type { Source } from "./data";
import { button, element, fill, type Child } from "./dom";

export function header(source: Source, context: Child[], ...below: Child[]): HTMLElement {
  const { classList } = document.documentElement;
  classList.toggle("dark", matchMedia("(prefers-color-scheme: dark)").matches);
  const theme = button({}, () => classList.toggle("dark"), "Light / dark");
  const title = element("h1", {}, source.title);
  const line = element(
    "div",
    { class: "context" },
    title,
    element("span", { class: "soft" }, ...context),
    theme,
  );
  return element("header", {}, line, ...below);
}

export function notices(texts: string[]): HTMLElement[] {
  return [...new Set(texts)].map((text) => element("p", { class: "notice" }, text));
}

export function command(text: string): HTMLElement {
  // A line may break between words, but not at a flag's dashes.
  const pieces = text.split(/( )/).map((word) => (word === " " ? word : element("span", {}, word)));
  return element("pre", { class: "command", title: "Click to select" }, ...pieces);
}

export function sourcePanel(source: Source, reproduce: string): Child[] {
  return [
    element("h3", {}, "To reproduce it"),
    command(reproduce),
    source.lesson !== "" && element("h3", {}, "The lesson"),
    source.lesson !== "" && element("p", {}, source.lesson),
    element("h3", {}, "The scenario"),
    element("pre", {}, source.toml),
  ];
}

export interface Tab {
  id: string;
  name: string;
  content: () => Child[];
  /** The content is made anew when this changes. */
  version?: () => string;
}

export class Tabs {
  readonly element: HTMLElement;
  private readonly panel = element("div", { role: "tabpanel" });
  private readonly buttons: HTMLElement[];
  private shown = { id: "", version: "" };

  constructor(
    private readonly tabs: Tab[],
    choose: (id: string) => void,
  ) {
    this.buttons = tabs.map(({ id, name }) => button({ role: "tab" }, () => choose(id), name));
    this.element = element("aside", {}, element("div", { role: "tablist" }, ...this.buttons), this.panel);
  }

  /** Shows the first tab if none has this id. */
  show(id: string): void {
    const tab = this.tabs.find((each) => each.id === id) ?? this.tabs[0];
    const version = tab.version?.() ?? "";
    if (tab.id === this.shown.id && version === this.shown.version) return;
    this.buttons.forEach((each, index) =>
      each.setAttribute("aria-selected", String(this.tabs[index] === tab)),
    );
    fill(this.panel, tab.content());
    if (tab.id !== this.shown.id) this.panel.scrollTop = 0;
    this.shown = { id: tab.id, version };
  }
}
