// The figures of a sweep or a comparison that a page can show.

import type { Finding, Outcome } from "./data";
import { count, duration, percent, percentDown } from "./format";

export interface Reading {
  value: number;
  /** The 95% interval, where there is one. */
  interval?: [number, number];
  text: string;
}

export interface Measure {
  id: string;
  name: string;
  /** What the figure is, for an axis or a caption. */
  meaning: string;
  property: boolean;
  higherIsBetter?: boolean;
  format: (value: number) => string;
  /** Undefined where it does not apply, or the row has no figures. */
  read: (row: Outcome) => Reading | undefined;
}

/** Undefined if the property does not apply, or the row has no figures. */
export function findingOf(row: Outcome, property: string): Exclude<Finding, { verdict: "n/a" }> | undefined {
  const finding = row.properties?.[property];
  return finding?.verdict === "n/a" ? undefined : finding;
}

function property(id: string, name: string): Measure {
  const read = (row: Outcome): Reading | undefined => {
    const finding = findingOf(row, id);
    if (!finding || !row.runs) return undefined;
    const value = finding.violated / row.runs;
    // No failure in some runs is a bound, never a zero.
    const text = value === 0 ? `<${percent(finding.high)}` : percent(value);
    return { value, interval: [finding.low, finding.high], text };
  };
  return { id, name, meaning: "share of runs that violate it", property: true, format: percent, read };
}

function metric(id: string, name: string, meaning: string, format: Measure["format"]): Measure {
  const read = ({ metrics, intervals }: Outcome): Reading | undefined => {
    const [value, bounds] = [metrics?.[id], intervals?.[id]];
    if (value === null || value === undefined) return undefined;
    const text = value === 0 && bounds && bounds.high > 0 ? `<${format(bounds.high)}` : format(value);
    return { value, interval: bounds ? [bounds.low, bounds.high] : undefined, text };
  };
  return { id, name, meaning, property: false, format, read };
}

const perThousand = (value: number): string => d3.format(",.2~r")(value * 1000);

export const mutualExclusion = property("mutual_exclusion", "Mutual exclusion");
export const dataIntegrity = property("data_integrity", "Data integrity");
export const longestStall = metric("longest_stall_s", "Longest stall", "in any run", duration);

const perRun = (value: number): string => d3.format(",.2~r")(value);

export const lostLocks: Measure = {
  id: "lost_locks",
  name: "Lost locks a run",
  meaning: "grants that a healthy holder lost",
  property: false,
  format: perRun,
  read: ({ metrics, runs }) => {
    const total = metrics?.lost_locks;
    if (total === null || total === undefined || !runs) return undefined;
    return { value: total / runs, text: perRun(total / runs) };
  },
};

export const measures: Measure[] = [
  mutualExclusion,
  dataIntegrity,
  property("progress", "Progress"),
  property("consensus", "Consensus"),
  longestStall,
  metric("acquire_p50_s", "Acquire, median", "over all runs", duration),
  metric("acquire_p99_s", "Acquire, p99", "over all runs", duration),
  {
    ...metric("availability", "Availability", "share of the wanted time in which someone works", percentDown),
    higherIsBetter: true,
  },
  metric("lost_updates_per_acquire", "Stale writes per 1,000 grants", "under these faults", perThousand),
  lostLocks,
];

export const aboutRates =
  "These figures are those of the scenario's own runs, with its staged faults. For a rate a year, give real fault rates to `locksim risk`.";

/** Doing nothing is not safe, so such a row must not look like one that held. */
export function neverGranted(row: Outcome): boolean {
  return row.runs !== null && row.runs_without_grant === row.runs;
}

/** The TTL that the servers granted, if it is not the one asked for. */
export function adjustedTtl(row: Outcome): string | undefined {
  if (row.effective_ttl_s === row.ttl_s) return undefined;
  return row.effective_ttl_s === null ? "none" : duration(row.effective_ttl_s);
}

export function rowName(row: Outcome): string {
  return [row.protocol, ...Object.entries(row.values).map(([key, { text }]) => `${key} = ${text}`)].join(
    ", ",
  );
}

/** How many of the runs ended too soon to prove the measure's property. */
export function unsettled(row: Outcome, measure: Measure): number {
  return findingOf(row, measure.id)?.unsettled ?? 0;
}

/** A row that shows no violation may not have put the lock to the test. */
export function inDoubt(row: Outcome, measure: Measure): boolean {
  return row.never_fired.length > 0 || unsettled(row, measure) > 0;
}

/** What a figure must be read with. The sign follows the figure where there is no room for words. */
export const caveats: {
  sign: string;
  meaning: string;
  applies: (row: Outcome, measure: Measure) => boolean;
}[] = [
  { sign: "*", meaning: "the servers granted another TTL, or none", applies: (row) => !!adjustedTtl(row) },
  {
    sign: "†",
    meaning: "some runs had no grant",
    applies: (row) => !!row.runs_without_grant && !neverGranted(row),
  },
  {
    sign: "?",
    meaning: "some runs ended too soon to prove it",
    applies: (row, measure) => unsettled(row, measure) > 0,
  },
  { sign: "!", meaning: "a fault never fired", applies: (row) => row.never_fired.length > 0 },
];

export function signsOf(row: Outcome, measure: Measure): string {
  return caveats.map(({ sign, applies }) => (applies(row, measure) ? sign : "")).join("");
}

/** Sentences for a headline, about the rows that show less than they seem to. */
export function doubts(rows: Outcome[], properties: Measure[]): string[] {
  const among = (test: (row: Outcome) => boolean, what: string): string[] => {
    const some = rows.filter(test).length;
    return some === 0 ? [] : [`In ${count(some)} of ${count(rows.length)}, ${what}.`];
  };
  return [
    ...among(neverGranted, "nobody ever gets the lock"),
    ...among(
      (row) => properties.some((each) => unsettled(row, each) > 0),
      "some runs end too soon to prove anything",
    ),
    ...among((row) => row.never_fired.length > 0, "a fault never fires"),
  ];
}

/** Why rows could not run: each reason once. */
export function refusals(rows: Outcome[]): string[] {
  const reasons = new Set(rows.map((row) => row.status).filter((status) => status !== "ok"));
  const texts = [...reasons].map((reason) => {
    const refused = rows.filter((row) => row.status === reason);
    const protocols = [...new Set(refused.map((row) => row.protocol))].join(" and ");
    const which =
      refused.length === 1 ? rowName(refused[0]) : `${count(refused.length)} combinations of ${protocols}`;
    return `${which} could not run: ${reason}`;
  });
  const most = 5;
  return texts.length <= most
    ? texts
    : [
        ...texts.slice(0, most),
        `There are ${count(texts.length - most)} more reasons why rows could not run.`,
      ];
}

/** "✕ 12 of 100", and the class that colours it. */
export function verdictOf(row: Outcome, measure: Measure): { text: string; tone: string } {
  const finding = findingOf(row, measure.id);
  if (!finding) return { text: "n/a", tone: "soft" };
  const runs = `${count(finding.violated)} of ${count(row.runs ?? 0)}`;
  if (finding.violated > 0) return { text: `✕ ${runs}`, tone: "bad" };
  if (neverGranted(row)) return { text: "– no grant", tone: "soft" };
  if (finding.unsettled > 0) return { text: `? ${runs}`, tone: "doubt" };
  return row.never_fired.length > 0
    ? { text: `! ${runs}`, tone: "doubt" }
    : { text: `✓ ${runs}`, tone: "good" };
}
