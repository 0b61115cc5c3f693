import type { Run } from "./data";
import { button, element, type Child } from "./dom";
import { count, instant } from "./format";
import { eventText } from "./scene";
import type { View } from "./view";

const mostListed = 80;

/** The event, the one that caused it, and so on back. */
export function chainOf(run: Run, event: number): number[] {
  const chain: number[] = [];
  for (let link = event; link >= 0; link = run.events.cause[link]) chain.push(link);
  return chain;
}

export function causesPanel(view: View): Child[] {
  const { run, state } = view;
  if (state.event < 0) {
    return [element("p", { class: "soft" }, "Choose an arrow, a bar or a mark to see what led to it.")];
  }
  // A ticker's chain is one tick after another.
  const links: { event: number; times: number }[] = [];
  for (const event of chainOf(run, state.event)) {
    const last = links.at(-1);
    if (last && run.events.text[last.event] === run.events.text[event]) last.times++;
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
    element("h3", {}, `Event ${run.events.firstId + state.event}`),
    chosen,
    element("h3", {}, "Its causes, latest first"),
    ...causes,
    causes.length === 0 && element("p", { class: "soft" }, "Nothing in this recording caused it."),
    more > 0 &&
      element("p", { class: "soft" }, `And ${count(more)} more. Choose the last to go further back.`),
  ];
}
