const threeFigures = d3.format(",.3~r");

export const count = d3.format(",d");

export function duration(seconds: number): string {
  const size = Math.abs(seconds);
  if (size === 0) return "0 s";
  if (size < 1e-3) return `${threeFigures(seconds * 1e6)} µs`;
  if (size < 1) return `${threeFigures(seconds * 1e3)} ms`;
  return `${size < 1000 ? threeFigures(seconds) : count(seconds)} s`;
}

export function instant(seconds: number, decimals = 3): string {
  return `${seconds.toFixed(decimals)} s`;
}

/** Rounded down, so that it meets no target that the true share misses. The shortfall keeps two figures. */
export function percentDown(share: number): string {
  if (share >= 1) return "100%";
  const decimals = Math.max(1, Math.min(7, Math.ceil(-Math.log10(1 - share) - 1e-9) - 1));
  const scale = 10 ** decimals;
  return `${Math.min(Math.floor(share * 100 * scale + 1e-6), 100 * scale - 1) / scale}%`;
}

/** Never rounds a chance to certainty. */
export function percent(chance: number): string {
  return chance > 0.99 ? percentDown(chance) : `${d3.format(".2~r")(chance * 100)}%`;
}

/** "1 seed", "2,000 seeds". */
export function counted(number: number, noun: string): string {
  return `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
}

/** "mutual_exclusion" as "mutual exclusion". */
export function words(name: string): string {
  return name.replaceAll("_", " ");
}

export function capital(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
