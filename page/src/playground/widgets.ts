import { button, element, fill, type Child } from "../dom";
import { capital, words } from "../format";
import type { Played } from "./engine";
import { hasJobs } from "./moment";

/** Fills anew, and gives the focus back to the control with the same id. */
export function refill(parent: HTMLElement, children: Child[]): void {
  const focused = parent.contains(document.activeElement) && document.activeElement?.id;
  fill(parent, children);
  if (focused) document.getElementById(focused)?.focus();
}

export function choice(
  attributes: Record<string, string>,
  options: [value: string, text: string][],
  chosen: string,
  choose: (value: string) => void,
): HTMLSelectElement {
  const made = element(
    "select",
    attributes,
    ...options.map(([value, text]) => element("option", { value }, text)),
  );
  made.value = chosen;
  made.addEventListener("change", () => choose(made.value));
  return made;
}

export function labelled(text: string, control: HTMLElement): HTMLElement {
  // A long key breaks after its dot.
  const parts = text.split(/(?<=\.)/).flatMap((part) => [part, element("wbr")]);
  return element("label", {}, element("span", {}, ...parts), control);
}

/** A box over the page, which a click beside it closes. */
export function dialog(classes: string): HTMLDialogElement {
  const made = element("dialog", { class: classes, "aria-labelledby": `${classes}-title` });
  made.addEventListener("click", (event) => event.target === made && made.close());
  return document.body.appendChild(made);
}

export function showDialog(box: HTMLDialogElement, title: string, ...content: Child[]): void {
  const close = button({ class: "quiet close", "aria-label": "Close" }, () => box.close(), "✕");
  fill(box, [element("div", {}, element("h2", { id: `${box.className}-title` }, title), ...content, close)]);
  box.showModal();
}

const promises: Record<string, string | undefined> = {
  mutual_exclusion: "One holder at a time",
  data_integrity: "No update lost",
  progress: "Nobody waits too long",
  consensus: "The servers agree",
  lost_locks: "A healthy holder keeps the lock",
};

/** A property, as what it promises. */
export function promise(played: Played, property: string): string {
  if (property === "data_integrity" && hasJobs(played)) return "Each job done once";
  return promises[property] ?? capital(words(property));
}
