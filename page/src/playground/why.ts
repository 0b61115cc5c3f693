import { causesPanel } from "../causes";
import { button, element, fill, prose, type Child } from "../dom";
import { storyPanel } from "../story";
import type { Change, Diagnosis, Remedy } from "./engine";
import { job } from "./job";
import type { Session } from "./session";
import { promise } from "./widgets";

interface Outcome {
  this_seed: string;
  other_seeds_violated: number;
  runs_unsettled: number;
}

function remedyRow(session: Session, remedy: Remedy, unchanged: Remedy): HTMLElement {
  const changes = remedy.set.map((change) => change.split(/=(.*)/s, 2) as Change);
  if (remedy.protocol !== session.protocol) changes.unshift(["protocol", remedy.protocol]);
  const failures = (of: Remedy, property: string): number => {
    const outcome = of[property] as Outcome;
    return outcome.other_seeds_violated + Number(outcome.this_seed === "violated");
  };
  const outcomes = [...session.played.run.verdicts, { property: "lost_locks" }]
    .filter(({ property }) => failures(unchanged, property) + failures(remedy, property) > 0)
    .map(({ property }) => {
      const [now, before] = [remedy, unchanged].map((each) => failures(each, property));
      const text = `${promise(session.played, property)}: broken in ${now} of ${remedy.other_seeds + 1} runs${now === before ? ", as now" : `, not ${before}`}`;
      const open = (remedy[property] as Outcome).runs_unsettled;
      return element(
        "small",
        { class: now + open > 0 ? "" : "good" },
        text,
        open > 0 && `; ${open} ended too soon to tell`,
      );
    });
  return element(
    "li",
    {},
    element(
      "div",
      {},
      element("code", {}, changes.map((change) => change.join(" = ")).join(", ")),
      element("strong", {}, remedy.helps ? " helps" : " is not shown to help"),
      ...outcomes,
      ...remedy.costs.map((cost) => element("small", {}, "Cost: ", ...prose(cost))),
      remedy.caveat !== undefined && element("small", {}, ...prose(remedy.caveat)),
    ),
    button({}, () => void session.change(() => changes), "Try it"),
  );
}

function diagnosis(session: Session, { faults, remedies, unchanged }: Diagnosis): Child[] {
  const tried = remedies.filter((remedy) => remedy.refusal === undefined);
  const list = (heading: string, some: { text: string }[] = []): Child =>
    some.length > 0 &&
    element("p", {}, element("strong", {}, heading), some.map(({ text }) => text).join("; "), ".");
  return [
    list("It needs these faults: ", faults?.needed),
    list("It happens without these: ", faults?.spare),
    element("ul", { class: "items" }, ...tried.map((remedy) => remedyRow(session, remedy, unchanged))),
  ];
}

export function whyPanel(session: Session): HTMLElement {
  const [story, causes] = [element("div"), element("div")];
  const remedies = element(
    "div",
    {},
    element("h3", {}, "What would help"),
    job(
      session,
      "diagnose",
      "Try remedies",
      () => session.played.toml,
      async (engine, progress) =>
        diagnosis(session, await engine.ask("diagnose", { toml: session.played.toml }, progress)),
    ),
  );
  session.onFrame(() => (causes.hidden = session.view.state.tab !== "causes"));
  session.on("run", () => {
    const { played, view } = session;
    fill(story, [element("p", { class: "lead" }, played.run.headline), storyPanel(view)]);
    fill(causes, [causesPanel(view)]);
    // In a challenge, they would be the answer.
    remedies.hidden = played.violations.length + played.losses.length === 0 || played.challenge !== null;
  });
  return element("div", {}, causes, story, remedies);
}
