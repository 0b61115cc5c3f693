import { button, element, prose, type Child } from "../dom";
import { Engine, Refusal } from "./engine";
import type { Session } from "./session";
import { refill } from "./widgets";

type Work = (engine: Engine, progress: (share: number) => void) => Promise<Child[]>;

/**
 * A button that starts many runs, with their progress and then their result. It has a worker of its own, so
 * that clicks on the cluster are still answered. A change in `subject` cancels it and clears the result.
 */
export function job(
  session: Session,
  id: string,
  label: string,
  subject: () => string,
  work: Work,
): HTMLElement {
  const engine = new Engine();
  const [controls, result] = [element("div", { class: "starter" }), element("div", { role: "status" })];
  let about = "";

  const rest = (): void => refill(controls, [button({ id, class: "primary" }, () => void start(), label)]);
  async function start(): Promise<void> {
    const [bar, begun] = [element("progress", { "aria-label": "Progress", value: "0" }), about];
    refill(controls, [button({ id }, () => engine.stop("Cancelled."), "Cancel"), bar]);
    refill(result, []);
    const outcome = await work(engine, (share) => (bar.value = share)).catch((error: unknown) => {
      if (!(error instanceof Refusal)) throw error;
      return [element("p", { class: "notice" }, ...prose(error.message))];
    });
    if (begun === about) refill(result, outcome);
    rest();
  }
  session.on("run", () => {
    if (about === (about = subject())) return;
    engine.stop();
    refill(result, []);
  });
  rest();
  return element("div", { class: "job" }, controls, result);
}

/** The subject of work over many seeds, which stays the same when one of them is watched. */
export function allButSeed({ played }: Session): string {
  return JSON.stringify([{ ...played.values, seed: "" }, played.challenge?.toml]);
}

export function watchSeed(session: Session, seed: number, protocol = session.protocol): HTMLElement {
  const changes: [string, string][] = [["seed", String(seed)]];
  if (protocol !== session.protocol) changes.push(["protocol", protocol]);
  const watch = (): void => void session.change(() => changes, { cursor: 0, playing: true });
  return button({ class: "link" }, watch, `Watch seed ${seed}`);
}
