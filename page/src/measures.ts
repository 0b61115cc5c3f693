// The figures of a sweep or a comparison that a page can show.

import type { Outcome } from "./data";
import { count, duration, percent } from "./format";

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

function property(id: string, name: string): Measure {
  const read = ({ properties, runs }: Outcome): Reading | undefined => {
    const finding = properties?.[id];
    if (!finding || finding.verdict === "n/a" || !runs) return undefined;
    const value = finding.violated / runs;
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

const rate = (value: number): string => d3.format(value < 1000 ? ".2~r" : ".2~s")(value);

export const mutualExclusion = property("mutual_exclusion", "Mutual exclusion");
export const dataIntegrity = property("data_integrity", "Data integrity");
export const longestStall = metric("longest_stall_s", "Longest stall", "in any run", duration);

export const measures: Measure[] = [
  mutualExclusion,
  dataIntegrity,
  property("progress", "Progress"),
  property("consensus", "Consensus"),
  longestStall,
  metric("acquire_p50_s", "Acquire, median", "over all runs", duration),
  metric("acquire_p99_s", "Acquire, p99", "over all runs", duration),
  {
    ...metric("availability", "Availability", "share of the wanted time in which someone works", percent),
    higherIsBetter: true,
  },
  metric("lost_updates_per_month", "Lost updates a month", "30 days of this work and these faults", rate),
];

/** Doing nothing is not safe, so such a row must not look like one that held. */
export function neverGranted(row: Outcome): boolean {
  return row.runs !== null && row.runs_without_grant === row.runs;
}

/** The TTL that the servers granted, if it is not the one asked for. */
export function adjustedTtl(row: Outcome): string | undefined {
  return row.effective_ttl_s !== null && row.effective_ttl_s !== row.ttl_s
    ? duration(row.effective_ttl_s)
    : undefined;
}

export function rowName(row: Outcome): string {
  return [row.protocol, ...Object.entries(row.values).map(([key, { text }]) => `${key} = ${text}`)].join(
    ", ",
  );
}

/** "✕ 12 of 100", and the class that colours it. */
export function verdictOf(row: Outcome, measure: Measure): { text: string; tone: string } {
  const finding = row.properties?.[measure.id];
  if (!finding || finding.verdict === "n/a") return { text: "n/a", tone: "soft" };
  const runs = `${count(finding.violated)} of ${count(row.runs ?? 0)}`;
  if (finding.violated > 0) return { text: `✕ ${runs}`, tone: "bad" };
  return neverGranted(row) ? { text: "– no grant", tone: "soft" } : { text: `✓ ${runs}`, tone: "good" };
}
