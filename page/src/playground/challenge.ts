import { button, element, fill, prose, type Child } from "../dom";
import { capital, words } from "../format";
import type { Challenge, Finding, Grade } from "./engine";
import { allButSeed, job, watchSeed } from "./job";
import type { Session } from "./session";
import { refill } from "./widgets";

function findingItem(session: Session, { key, expected, found, met, seed }: Finding): HTMLElement {
  return element(
    "li",
    {},
    element(
      "div",
      {},
      element("strong", { class: met ? "good" : "bad" }, `${met ? "✓" : "✕"} ${words(key)}`),
      element(
        "small",
        {},
        `Expected ${expected}, ${met ? "and" : "but"} found ${found}. `,
        !met && seed !== null && watchSeed(session, seed),
      ),
    ),
  );
}

function findingList(session: Session, findings: Finding[]): HTMLElement {
  return element("ul", { class: "items" }, ...findings.map((finding) => findingItem(session, finding)));
}

function gradeText(session: Session, challenge: Challenge, { passed, findings }: Grade): Child[] {
  const all = session.catalogue.scenarios;
  const place = all.findIndex(({ toml }) => toml === challenge.toml);
  const next = place >= 0 && all[place + 1].group === all[place].group && all[place + 1];
  return [
    element(
      "p",
      { class: `grade ${passed ? "good" : "bad"}` },
      passed ? `✓ Solved, on all ${challenge.seeds} seeds.` : "✕ Not yet.",
    ),
    findingList(session, findings),
    passed && element("p", { class: "soft" }, "To hand it in, press Download."),
    passed && next && button({}, () => void session.open(next.toml), `Next: ${next.title}`),
  ];
}

function allowance({ moreFaults, kinds, targets }: Challenge): string {
  const faults = `${moreFaults} ${kinds.join(" or ")} ${moreFaults > 1 ? "faults" : "fault"}`;
  return `you may add ${faults}${targets === "any" ? "" : `, on ${targets}`}.`;
}

/** The task comes above the settings, and the grade and hints below them. */
export function challengeParts(session: Session): { task: HTMLElement; grading: HTMLElement } {
  const [task, breaches, hints] = [element("div"), element("div"), element("div", { class: "hints" })];
  const grade = job(
    session,
    "grade",
    "Check my answer",
    () => allButSeed(session),
    async (engine, progress) => {
      const { toml, challenge } = session.played as { toml: string; challenge: Challenge };
      return gradeText(
        session,
        challenge,
        await engine.ask("grade", { toml, challenge: challenge.toml }, progress),
      );
    },
  );
  const grading = element("div", { class: "grading" }, breaches, grade, hints);
  const revealed = new Map<string, number>();

  const drawHints = (challenge: Challenge): void => {
    const shown = revealed.get(challenge.toml) ?? 0;
    const reveal = (): void => {
      revealed.set(challenge.toml, shown + 1);
      drawHints(challenge);
    };
    refill(hints, [
      ...challenge.hints.slice(0, shown).map((hint) => element("p", { class: "notice" }, ...prose(hint))),
      shown < challenge.hints.length && button({ id: "hint" }, reveal, shown > 0 ? "Another hint" : "A hint"),
      button(
        { class: "link" },
        () => void session.resume({ ...session.work, challenge: null }),
        "Leave the challenge",
      ),
    ]);
  };
  session.on("run", () => {
    const { challenge } = session.played;
    task.hidden = grading.hidden = !challenge;
    if (!challenge) return;
    fill(task, [
      element("p", { class: "task" }, ...prose(challenge.task)),
      challenge.moreFaults > 0 && element("p", { class: "soft" }, capital(allowance(challenge))),
    ]);
    const outside = challenge.breaches.length > 0;
    fill(
      breaches,
      outside ? [element("h3", {}, "Outside the rules"), findingList(session, challenge.breaches)] : [],
    );
    drawHints(challenge);
  });
  return { task, grading };
}
