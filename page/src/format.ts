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

/** Near certainty it is the shortfall that matters: that keeps two figures, and is never rounded away. */
export function percent(chance: number): string {
  if (chance <= 0.9 || chance >= 1) return `${d3.format(".2~r")(chance * 100)}%`;
  const decimals = Math.min(7, Math.ceil(-Math.log10(1 - chance) - 1e-9) - 1);
  const scale = 10 ** decimals;
  return `${Math.min(Math.floor(chance * 100 * scale + 1e-6), 100 * scale - 1) / scale}%`;
}

/** "mutual_exclusion" as "mutual exclusion". */
export function words(name: string): string {
  return name.replaceAll("_", " ");
}

export function capital(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
