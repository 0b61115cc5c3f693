// Why something happened: for a violation, the steps back to its fault; for any event, the messages behind it.

import { Rank, type Run, type Trail } from "./data";
import { button, element, paragraphs, type Child } from "./dom";
import { capital, count, instant, words } from "./format";
import { eventText } from "./scene";
import type { View } from "./view";

const mostListed = 80;

/** The event, the one that caused it, and so on back. */
export function chainOf(run: Run, event: number): number[] {
  const chain: number[] = [];
  for (let link = event; link >= 0; link = run.events.cause[link]) chain.push(link);
  return chain;
}

/** Steps have letters, since the story's lines have numbers. */
export function letterOf(step: number): string {
  return String.fromCharCode(65 + step);
}

const tags = { violation: "The violation", link: "", missing: "What did not come", fault: "The fault" };

function stepsOf(view: View, trail: Trail): Child[] {
  const place = view.run.trails.indexOf(trail);
  const steps = trail.steps.map(({ role, at, event, text }, index) =>
    button(
      { class: `moment ${role}-step`, "data-event": String(event) },
      () => {
        view.set({ trail: place });
        view.goTo(at, event);
      },
      element("b", {}, letterOf(index)),
      element(
        "span",
        {},
        tags[role] !== "" && element("em", {}, tags[role]),
        role !== "missing" && element("time", {}, instant(at)),
        text,
      ),
    ),
  );
  return [
    element("h3", {}, "From the violation back to its cause"),
    element("div", { class: "trail" }, ...steps),
    element("h3", {}, "What went wrong"),
    ...paragraphs([trail.lesson]),
  ];
}

function chainList(view: View, last: number): Child[] {
  const { run } = view;
  // A ticker's chain is one tick after another.
  const links: { event: number; times: number }[] = [];
  for (const event of chainOf(run, last)) {
    const later = links.at(-1);
    if (later && run.events.text[later.event] === run.events.text[event]) later.times++;
    else links.push({ event, times: 1 });
  }
  const [chosen, ...causes] = links
    .slice(0, mostListed)
    .map(({ event, times }) =>
      button(
        { class: "moment step" },
        () => view.choose(event),
        element("time", {}, instant(run.events.at[event], 5)),
        element("span", {}, eventText(run, event), times > 1 && ` (${count(times)} times)`),
      ),
    );
  const more = links.length - mostListed;
  return [
    element("h3", {}, `Event ${run.events.firstId + last}`),
    chosen,
    element("h3", {}, "The messages and timers behind it, latest first"),
    ...causes,
    causes.length === 0 && element("p", { class: "soft" }, "Nothing in this recording caused it."),
    more > 0 &&
      element("p", { class: "soft" }, `And ${count(more)} more. Choose the last to go further back.`),
  ];
}

/** A button for each violation that is explained. */
function violations(view: View): Child[] {
  const { trails, violations } = view.run;
  if (trails.length === 0) return [];
  const buttons = trails.map(({ property, at, event }, trail) =>
    button(
      { "data-trail": String(trail) },
      () => {
        view.set({ trail });
        view.goTo(at, event);
      },
      `${capital(words(property))}, ${instant(at, 1)}`,
    ),
  );
  const rest = violations - trails.length;
  return [
    element("div", { class: "choices", role: "group", "aria-label": "Violations" }, ...buttons),
    rest > 0 && element("p", { class: "soft" }, `This page does not explain the other ${count(rest)}.`),
  ];
}

export function causesPanel(view: View): HTMLElement {
  /** With nothing chosen, the latest key moment, or else the first. */
  const last = (): number => {
    if (view.state.event >= 0) return view.state.event;
    const { rank } = view.run.events;
    const before = rank.lastIndexOf(Rank.key, Math.max(0, view.position(view.run)));
    return before >= 0 ? before : rank.indexOf(Rank.key);
  };
  // The steps stay as they are while one after another is chosen, and so keep the keyboard's focus.
  const panel = element(
    "div",
    {},
    view.panel(
      () => view.run,
      () => violations(view),
    ),
    view.panel(
      () => view.trail,
      () => (view.trail ? stepsOf(view, view.trail) : []),
    ),
    view.panel(
      () => `${view.state.run} ${last()} ${view.state.event} ${!view.trail}`,
      () => {
        const chain = last() < 0 ? [] : chainList(view, last());
        if (!view.trail)
          return [
            ...chain,
            element("p", { class: "soft hint" }, "Choose an arrow, a bar or a mark to see what led to it."),
          ];
        const summary = element("summary", {}, "Every message behind the chosen step");
        return [view.state.event >= 0 && element("details", {}, summary, ...chain)];
      },
    ),
  );
  view.listen(() => {
    for (const each of panel.querySelectorAll<HTMLElement>("[data-trail]")) {
      each.setAttribute("aria-pressed", String(view.run.trails[Number(each.dataset.trail)] === view.trail));
    }
    for (const each of panel.querySelectorAll<HTMLElement>("[data-event]")) {
      each.setAttribute(
        "aria-current",
        String(view.state.event >= 0 && Number(each.dataset.event) === view.state.event),
      );
    }
  });
  return panel;
}
