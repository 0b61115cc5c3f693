import { viewInAddress } from "./address";
import { causesPanel } from "./causes";
import { keysPanel, listenToKeys } from "./controls";
import type { Run, Source } from "./data";
import { element, type Child } from "./dom";
import { header, notices, sourcePanel, Tabs, type Tab } from "./frame";
import { Stage } from "./stage";
import { statePanel } from "./state";
import { storyPanel, verdicts } from "./story";
import type { View } from "./view";

/** The side of a page with diagrams: the page's own first tab, then those that follow the cursor. */
export function side(view: View, first: Tab, scenario: Child[]): HTMLElement {
  const tabs = new Tabs(
    [
      first,
      { id: "state", name: "State", content: statePanel(view), printed: "if chosen" },
      { id: "causes", name: "Causes", content: causesPanel(view), printed: "if chosen" },
      { id: "scenario", name: "Scenario", content: element("div", {}, ...scenario) },
      { id: "keys", name: "Keys", content: element("div", {}, ...keysPanel()), printed: "never" },
    ],
    (tab) => view.set({ tab }),
  );
  // Before the panels, which draw only what is in sight.
  view.listen(() => tabs.show(view.state.tab), "first");
  return tabs.element;
}

export function showRun(source: Source, run: Run, signal: AbortSignal, back: Child = null): void {
  const view = viewInAddress([run], signal);
  const story = { id: "story", name: "What happened", content: storyPanel(view) };
  const digest = `It plays to the digest ${run.digest}, on model ${run.model} of locksim. So does the file below.`;
  document.body.append(
    header(
      source,
      [`${run.label}, seed ${run.seed} `, back],
      element("p", { class: "headline" }, run.headline),
      verdicts(run),
      ...notices(run.notices),
    ),
    element("main", {}, new Stage(view).element, side(view, story, sourcePanel(source, digest))),
  );
  listenToKeys(view);
  view.draw();
}
