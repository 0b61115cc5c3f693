// What is happening, in a sentence, and which promises have been kept so far.

import { button, element, fill, type Child } from "../dom";
import { capital, instant } from "../format";
import type { Violation } from "./engine";
import { Moment } from "./moment";
import type { Session } from "./session";
import { promise } from "./widgets";

function sentence(moment: Moment): string {
  const { run, servers } = moment.played;
  const names = (nodes: number[]): string => {
    const all = nodes.sort(d3.ascending).map((node) => run.names[node]);
    return new Intl.ListFormat("en-GB").format(
      all.length > 4 ? [...all.slice(0, 3), `${all.length - 3} more`] : all,
    );
  };
  const [clashing, holders, waiting, backed] = ["overlap", "belief", "waiting", "service"].map((style) =>
    moment.nodesWith(style),
  );
  if (clashing.length > 1)
    return `${names(clashing)} ${clashing.length > 2 ? "all" : "both"} think that they hold the lock.`;
  const waits = waiting.length > 0 ? ` ${names(waiting)} ${waiting.length > 1 ? "wait" : "waits"}.` : "";
  if (holders.length > 1) return `${names(holders)} hold locks.${waits}`;
  if (holders.length === 1) {
    const doubted = servers > 0 && !backed.includes(holders[0]);
    return `${names(holders)} ${doubted ? "thinks that it still holds" : "holds"} the lock.${waits}`;
  }
  const absent = backed.filter((node) => moment.troubles(node).length > 0);
  if (absent.length > 0) return `The lock is still in the name of ${names(absent)}.${waits}`;
  const all = run.layouts.full.lanes.length === run.names.length;
  return `${all ? "Nobody" : "None of the clients in the diagram"} holds the lock.${waits}`;
}

function promises({ played, at }: Moment): HTMLElement[] {
  const { run, violations } = played;
  const tried = run.spans.some((span) => span.style === "belief" && span.from <= at);
  return run.verdicts
    .filter(({ verdict }) => verdict !== "n/a")
    .map(({ property, verdict }) => {
      const broken = violations.some((violation) => violation.property === property && violation.at <= at);
      const kept =
        verdict === "unsettled" && at >= run.window[1] ? ["doubt", "?", ": unsettled"] : ["good", "✓", ""];
      const [tone, sign, word] = broken ? ["bad", "✕", ": broken"] : tried ? kept : ["soft", "–", ""];
      return element(
        "span",
        { class: `verdict ${tone}`, title: property },
        `${sign} ${promise(played, property)}${word}`,
      );
    });
}

/** A lost lock breaks no promise, so it is shown only once there is one. */
function lossChips({ played, at }: Moment): HTMLElement[] {
  if (!played.losses.some((loss) => loss.at <= at)) return [];
  return [
    element("span", { class: "verdict doubt", title: "lost_locks" }, "! A healthy holder lost the lock"),
  ];
}

function lossAdvice(session: Session, loss: Violation, at: number): Child[] {
  if (loss.at > at) {
    return [
      `Keep watching: a healthy holder is going to lose the lock at ${instant(loss.at, 1)}. `,
      button({}, () => session.view.goTo(loss.at), "Skip to it"),
    ];
  }
  return [
    element("strong", {}, `A healthy holder lost the lock at ${instant(loss.at, 1)}.`),
    ` ${loss.text}. `,
    button({ class: "primary", id: "why" }, () => showWhy(session), "Why?"),
  ];
}

/** The latest thing to have broken, or the next, or else what to try. */
function advice(session: Session, { played, at }: Moment): Child[] {
  const firsts = played.violations.filter(
    (violation, place, all) => all.findIndex(({ property }) => property === violation.property) === place,
  );
  const latest = firsts.filter((violation) => violation.at <= at).at(-1);
  if (latest) {
    return [
      element(
        "strong",
        { class: "bad" },
        `✕ ${capital(promise(played, latest.property))}: broken at ${instant(latest.at, 1)}.`,
      ),
      ` ${latest.text}. `,
      button({ class: "primary", id: "why" }, () => showWhy(session), "Why?"),
    ];
  }
  if (firsts.length > 0) {
    const skip = (): void => session.view.goTo(firsts[0].at);
    return [
      `Keep watching: something is going to break at ${instant(firsts[0].at, 1)}. `,
      button({}, skip, "Skip to it"),
    ];
  }
  if (played.losses.length > 0) return lossAdvice(session, played.losses[0], at);
  if (!played.run.exercised) return ["Nobody ever gets the lock, so this run shows nothing."];
  if (played.run.verdicts.some(({ verdict }) => verdict === "unsettled"))
    return ["This run ends too soon to tell whether anything breaks. End the fault, or make the run longer."];
  if (played.firings.length > 0)
    return ["Nothing breaks in this run. Click a box or a line to try something else."];
  if (played.servers === 0) return ["Nobody takes a lock here. Click a box or a line to add a fault."];
  if (!played.hasTtl)
    return [
      "This lock has no timer: it lasts as long as its holder's connection. Click a box or a line to break it.",
    ];
  return [
    "The lock is only lent. Its holder must keep topping up a timer, the lease. Click a box or a line to break it.",
  ];
}

function showWhy({ view }: Session): void {
  view.set({ tab: "why", playing: false });
  document.querySelector("aside")?.scrollIntoView({ block: "nearest" });
}

export function status(session: Session): HTMLElement {
  const headline = element("h2", { class: "headline" });
  const next = element("p", { class: "advice", role: "status" });
  const kept = element("div", { class: "verdicts" });
  let drawn = "";
  session.on("run", () => (drawn = ""));
  session.onFrame(() => {
    const moment = new Moment(session.played, session.view.state.cursor);
    const text = sentence(moment);
    if (headline.textContent !== text) headline.textContent = text;
    const chips = [...promises(moment), ...lossChips(moment)];
    if (drawn === (drawn = chips.map((chip) => chip.textContent).join() + ".")) return;
    fill(kept, [element("span", { class: "soft" }, "So far:"), ...chips]);
    fill(next, advice(session, moment));
  });
  return element("section", { class: "status" }, headline, next, kept);
}
