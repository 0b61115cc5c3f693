// The part of the address after #, which keeps the view.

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
export function writeAddress(fields: Record<string, string | number | undefined>): void {
  clearTimeout(pending);
  pending = window.setTimeout(() => {
    const address = new URLSearchParams();
    for (const [name, value] of Object.entries(fields)) {
      if (value !== undefined) address.set(name, String(value));
    }
    history.replaceState(null, "", `#${address.toString()}`);
  }, 150);
}
