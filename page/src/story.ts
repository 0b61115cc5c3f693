// What happened in a run: its verdicts, and its story line by line.

import type { Line, Run } from "./data";
import { button, element, prose } from "./dom";
import { capital, instant, words } from "./format";
import type { View } from "./view";

/** The lines of the story that can be jumped to. They are numbered in this order. */
export function momentsOf(run: Run): Line[] {
  const [from, to] = run.window;
  return run.story.flatMap(({ lines }) => lines).filter(({ at }) => at !== null && at >= from && at <= to);
}

export function storyPanel(view: View): HTMLElement {
  const moments = momentsOf(view.run);
  const buttons = moments.map((line, index) =>
    button(
      { class: "moment" },
      () => view.goTo(line.at as number, line.event),
      element("b", {}, String(index + 1)),
      element("span", {}, element("time", {}, instant(line.at as number)), line.text),
    ),
  );
  view.listen(() => {
    const { cursor, event } = view.state;
    const reached = (line: Line): boolean =>
      event >= 0 && line.event >= 0 ? line.event <= event : (line.at as number) <= cursor;
    const current = moments.map(reached).lastIndexOf(true);
    buttons.forEach((each, index) => each.setAttribute("aria-current", String(index === current)));
  });
  const plain = ({ at, text }: Line): HTMLElement =>
    element("p", {}, at !== null && `${instant(at)}: `, ...prose(text));
  const sections = view.run.story.flatMap(({ heading, lines }) => [
    element("h3", {}, heading),
    ...lines.map((line) => buttons[moments.indexOf(line)] ?? plain(line)),
  ]);
  return element("div", {}, ...sections);
}

export function verdicts(run: Run): HTMLElement {
  const chips = run.verdicts.map(({ property, verdict }) => {
    const held = run.exercised ? ["good", "✓", "held"] : ["soft", "–", "not exercised"];
    const [tone, sign, word] = {
      violated: ["bad", "✕", "violated"],
      held,
      unsettled: ["doubt", "?", "unsettled"],
      "n/a": ["soft", "–", "n/a"],
    }[verdict];
    return element("span", { class: `verdict ${tone}` }, `${sign} ${capital(words(property))}: ${word}`);
  });
  return element("div", { class: "verdicts" }, ...chips);
}
