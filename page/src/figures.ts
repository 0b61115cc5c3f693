// A row's figures and commands, as the tables of a comparison and of a sweep give them.

import type { Outcome } from "./data";
import { element, type Child } from "./dom";
import { count } from "./format";
import { command } from "./frame";
import { findingOf, measures, unsettled, verdictOf, type Measure } from "./measures";

export function figureCell(row: Outcome, measure: Measure): HTMLElement {
  if (!measure.property) return element("td", {}, measure.read(row)?.text ?? "–");
  const { text, tone } = verdictOf(row, measure);
  const early = unsettled(row, measure);
  return element(
    "td",
    { class: tone },
    text,
    early > 0 && element("small", {}, `${count(early)} ended too soon`),
  );
}

/** For each of the row's failing seeds, what it breaks and its command. */
export function replays(row: Outcome, label = ""): Child[] {
  const bySeed = new Map<string, { seed: number | null; broken: string[] }>();
  for (const { id, name } of measures) {
    const finding = findingOf(row, id);
    if (!finding?.replay) continue;
    const broken = [...(bySeed.get(finding.replay)?.broken ?? []), name.toLowerCase()];
    bySeed.set(finding.replay, { seed: finding.seed, broken });
  }
  return [...bySeed].flatMap(([replay, { seed, broken }]) => [
    element("p", {}, `${label ? `${label}: seed` : "Seed"} ${seed} breaks ${broken.join(" and ")}.`),
    command(replay),
  ]);
}
