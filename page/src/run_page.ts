import { causesPanel } from "./causes";
import { keysPanel } from "./controls";
import type { Line, Run, Source } from "./data";
import { button, element, type Child } from "./dom";
import { capital, instant, words } from "./format";
import { header, notices, sourcePanel, Tabs, type Tab } from "./frame";
import { Stage } from "./stage";
import { statePanel } from "./state";
import { View } from "./view";

/** The lines of the story that can be jumped to. They are numbered in this order. */
function momentsOf(run: Run): Line[] {
  const [from, to] = run.window;
  return run.story.flatMap(({ lines }) => lines).filter(({ at }) => at !== null && at >= from && at <= to);
}

function storyPanel(view: View, moments: Line[]): Child[] {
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
    element("p", {}, at !== null && `${instant(at)}: `, text);
  return view.run.story.flatMap(({ heading, lines }) => [
    element("h3", {}, heading),
    ...lines.map((line) => buttons[moments.indexOf(line)] ?? plain(line)),
  ]);
}

function verdicts(run: Run): HTMLElement {
  const chips = run.verdicts.map(({ property, verdict }) => {
    const held = run.exercised ? ["good", "✓", "held"] : ["soft", "–", "not exercised"];
    const [tone, sign, word] = { violated: ["bad", "✕", "violated"], held, "n/a": ["soft", "–", "n/a"] }[
      verdict
    ];
    return element("span", { class: `verdict ${tone}` }, `${sign} ${capital(words(property))}: ${word}`);
  });
  return element("div", { class: "verdicts" }, ...chips);
}

/** The side of a page with diagrams: the page's own first tab, then those that follow the cursor. */
export function side(view: View, first: Tab, source: Source, command: string): HTMLElement {
  const version = (): string => [view.state.run, view.state.event].join();
  const tabs = new Tabs(
    [
      first,
      {
        id: "state",
        name: "State",
        content: () => statePanel(view),
        version: () => `${version()} ${view.state.cursor} ${view.state.node}`,
      },
      { id: "causes", name: "Causes", content: () => causesPanel(view), version },
      { id: "scenario", name: "Scenario", content: () => sourcePanel(source, command) },
      { id: "keys", name: "Keys", content: keysPanel },
    ],
    (tab) => view.set({ tab }),
  );
  view.listen(() => tabs.show(view.state.tab));
  return tabs.element;
}

export function showRun(source: Source, run: Run, back: Child = null): void {
  const view = new View([run]);
  const moments = momentsOf(run);
  const story = storyPanel(view, moments);
  document.body.append(
    header(
      source,
      [`${run.label}, seed ${run.seed} `, back],
      element("p", { class: "headline" }, run.headline),
      verdicts(run),
      ...notices(run.notices),
    ),
    element(
      "main",
      {},
      new Stage(view, moments).element,
      side(view, { id: "story", name: "What happened", content: () => story }, source, run.command),
    ),
  );
  view.draw();
}
