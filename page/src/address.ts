// The part of the address after #, which keeps the view.

import type { Run } from "./data";
import { View } from "./view";

export function readAddress(): URLSearchParams {
  return new URLSearchParams(location.hash.slice(1));
}

/** An address may have been edited, so anything that is not a finite number counts as absent. */
export function numberIn(address: URLSearchParams, name: string): number | undefined {
  const value = parseFloat(address.get(name) ?? "");
  return Number.isFinite(value) ? value : undefined;
}

let pending = 0;

/** Waits for a lull: browsers limit how often the address may change. */
export function writeAddress(fields: Record<string, string | number | undefined>, signal: AbortSignal): void {
  clearTimeout(pending);
  pending = window.setTimeout(() => {
    if (signal.aborted) return;
    const address = new URLSearchParams();
    for (const [name, value] of Object.entries(fields)) {
      if (value !== undefined) address.set(name, String(value));
    }
    history.replaceState(null, "", `#${address.toString()}`);
  }, 150);
}

/** A view that starts where the address says, keeps the address up to date, and is closed by `signal`. */
export function viewInAddress(runs: Run[], signal: AbortSignal): View {
  const address = readAddress();
  const asked = numberIn(address, "in") ?? 0;
  const run = asked in runs ? asked : 0;
  const { events, moment } = runs[run];
  const event = (numberIn(address, "event") ?? -1) - events.firstId;
  const { focus } = new View(runs);
  const view = new View(runs, {
    domain: [numberIn(address, "from") ?? focus[0], numberIn(address, "to") ?? focus[1]],
    cursor: events.at[event] ?? numberIn(address, "at") ?? moment,
    event: event in events.at ? event : -1,
    run,
    heartbeats: address.has("heartbeats"),
    tab: address.get("tab") ?? "",
    node: numberIn(address, "node") ?? -1,
    trail: numberIn(address, "trail") ?? 0,
  });
  signal.addEventListener("abort", () => view.close());

  const rounded = (time: number): number => Number(time.toFixed(9));
  let written = view.state;
  view.listen(() => {
    if (view.state === written) return;
    const { domain, cursor, event, run, heartbeats, tab, node, trail } = (written = view.state);
    const fields = {
      open: address.get("open") ?? undefined,
      from: rounded(domain[0]),
      to: rounded(domain[1]),
      at: rounded(cursor),
      event: event >= 0 ? view.run.events.firstId + event : undefined,
      in: run > 0 ? run : undefined,
      heartbeats: heartbeats ? 1 : undefined,
      tab: tab || undefined,
      node: node >= 0 ? node : undefined,
      trail: trail > 0 ? trail : undefined,
    };
    writeAddress(fields, signal);
  });
  return view;
}
