// The address holds the scenario and the moment. What else a reload would lose goes into the tab's storage.

import { numberIn, readAddress } from "../address";
import type { Session, Work } from "./session";

interface Kept extends Pick<Session, "past" | "future" | "draft" | "speed"> {
  /** It is of no use at another address, or to a file that has been written anew with another scenario. */
  address: string;
  opening: string;
  work: Work;
  start: { cursor: number; playing: boolean; tab: string };
}

const storageKey = "locksim playground";

export function linkTo({ work, view }: Session): string {
  const fields = new URLSearchParams({
    at: String(Number(view.state.cursor.toFixed(9))),
    scenario: work.toml,
  });
  if (work.challenge === work.toml) fields.set("challenge", "");
  else if (work.challenge !== null) fields.set("challenge", work.challenge);
  return `${location.href.split("#")[0]}#${fields.toString()}`;
}

/** A browser may forbid storage, or have no room. The address still has the scenario then. */
function stored(): Kept | null {
  try {
    return JSON.parse(sessionStorage.getItem(storageKey) ?? "null") as Kept | null;
  } catch {
    return null;
  }
}

/** Opens what this tab had before a reload, or else what the address holds, or else `opening`. */
export async function begin(session: Session, opening: string): Promise<void> {
  const [kept, address] = [stored(), readAddress()];
  const toml = address.get("scenario");
  if (kept?.address === location.href && kept.opening === opening) {
    session.speed = kept.speed;
    if (await session.resume(kept.work, kept.start)) {
      [session.past, session.future] = [kept.past, kept.future];
      if (kept.draft !== undefined) await session.write(kept.draft);
      return;
    }
  } else if (toml !== null) {
    const challenge = address.get("challenge");
    const cursor = numberIn(address, "at") ?? 0;
    const work = { toml, challenge: challenge === "" ? toml : challenge };
    if (await session.resume(work, { cursor, playing: cursor === 0 })) return;
  }
  // What cannot be played is left in the editor, to be mended.
  let refused = session.refusal && { toml: toml ?? opening, refusal: session.refusal };
  if (!(await session.open(opening))) {
    refused ??= session.refusal && { toml: opening, refusal: session.refusal };
    await session.open("[[clients]]");
  }
  if (refused) session.reject(refused.toml, refused.refusal);
}

export function keep(session: Session, opening: string): void {
  let [address, shown] = [location.href, JSON.stringify(session.work)];
  const write = (): void => {
    history.replaceState(null, "", linkTo(session));
    address = location.href;
  };
  session.on("run", () => {
    if (shown !== (shown = JSON.stringify(session.work))) write();
  });
  addEventListener("pagehide", () => {
    const { work, past, future, draft, speed } = session;
    const { cursor, playing, tab } = session.view.state;
    const kept: Kept = {
      address,
      opening,
      work,
      past,
      future,
      draft,
      speed,
      start: { cursor, playing, tab },
    };
    sessionStorage.setItem(storageKey, JSON.stringify(kept));
  });
}
