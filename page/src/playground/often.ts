import { element, prose, type Child } from "../dom";
import { count, percent } from "../format";
import type { Chance, Counted } from "./engine";
import { allButSeed, job, watchSeed } from "./job";
import type { Session } from "./session";
import { choice, labelled, promise } from "./widgets";

function chanceRow(session: Session, protocol: string, seeds: number, chance: Chance): HTMLElement {
  const { property, violated, unsettled, low, high, seed } = chance;
  const outcome =
    violated > 0
      ? element("strong", { class: "bad" }, `✕ broken in ${count(violated)} of ${count(seeds)}`)
      : `broken in none of ${count(seeds)}`;
  const interval =
    violated > 0 ? `${percent(low)} to ${percent(high)} of runs` : `under ${percent(high)} of runs`;
  return element(
    "tr",
    {},
    element("th", { scope: "row" }, promise(session.played, property)),
    element(
      "td",
      {},
      outcome,
      unsettled > 0 && `; ${count(unsettled)} ended too soon to tell`,
      element("small", {}, interval, " ", seed !== null && watchSeed(session, seed, protocol)),
    ),
  );
}

function tables(session: Session, { seeds, rows }: Counted): Child[] {
  return rows.flatMap((row) => {
    const heading = element("h3", {}, session.catalogue.protocols[row.protocol]);
    const notice = (text: string): HTMLElement => element("p", { class: "notice" }, ...prose(text));
    if ("refusal" in row) return [heading, notice(row.refusal)];
    const chances = row.chances.filter(({ verdict }) => verdict !== "n/a");
    return [
      heading,
      element(
        "table",
        { class: "summary" },
        element("tbody", {}, ...chances.map((chance) => chanceRow(session, row.protocol, seeds, chance))),
      ),
      row.withoutGrant > 0 &&
        notice(`In ${count(row.withoutGrant)} of these runs nobody got the lock, so they show nothing.`),
      ...row.notes.map(notice),
    ];
  });
}

export function oftenPanel(session: Session): HTMLElement {
  let [seeds, all] = [100, false];
  const counts = [20, 100, 1000].map((each): [string, string] => [String(each), count(each)]);
  const scopes: [string, string][] = [
    ["", "this lock service"],
    ["all", "every lock service"],
  ];
  const subject = (): string => allButSeed(session);
  return element(
    "div",
    {},
    element(
      "p",
      {},
      "One run may be luck. This plays the same scenario with other seeds, so that messages and timers fall ",
      "differently, and gives each chance with its 95% interval.",
    ),
    element(
      "div",
      { class: "terms" },
      labelled(
        "Runs",
        choice({}, counts, String(seeds), (chosen) => (seeds = Number(chosen))),
      ),
      labelled(
        "on",
        choice({}, scopes, "", (chosen) => (all = chosen !== "")),
      ),
    ),
    job(session, "count", "Count the failures", subject, async (engine, progress) => {
      const protocols = all ? Object.keys(session.catalogue.protocols) : [session.protocol];
      return tables(
        session,
        await engine.ask("count", { toml: session.played.toml, protocols, seeds }, progress),
      );
    }),
  );
}
