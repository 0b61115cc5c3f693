import type { Interval } from "../data";
import { View, type State } from "../view";
import { Engine, Refusal, type Catalogue, type Change, type Played, type PlayRequest } from "./engine";

/** What undoing goes back to, and what a link holds. */
export interface Work {
  toml: string;
  challenge: string | null;
}

type Start = Partial<State>;

const mostUndone = 100;
/** The diagram shows this many seconds of playing. */
const secondsInView = 30;

/** The scenario, its run, and the edits that led to it. Every edit plays the run again from its seed. */
export class Session {
  played!: Played;
  view!: View;
  past: Work[] = [];
  future: Work[] = [];
  /** Simulated seconds to one of the reader's. */
  speed = 1;
  /** Why the last edit was not made. */
  refusal?: Refusal;
  /** Text in the editor that has not been accepted. */
  draft?: string;
  /** How many edits wait for the simulator. */
  waiting = 0;

  private queue = Promise.resolve(false);
  private stops = 0;
  private typed = false;
  private readonly listeners = { run: [] as (() => void)[], status: [] as (() => void)[] };

  constructor(
    private readonly engine: Engine,
    readonly catalogue: Catalogue,
  ) {}

  /** "run": there is a new `played` and `view`. "status": `waiting`, `refusal` or the history has changed. */
  on(event: keyof Session["listeners"], listener: () => void): void {
    this.listeners[event].push(listener);
  }

  /** Draws with every frame of this run and those to come. */
  onFrame(draw: () => void): void {
    this.on("run", () => this.view.listen(draw));
  }

  get work(): Work {
    return { toml: this.played.toml, challenge: this.played.challenge?.toml ?? null };
  }

  get protocol(): string {
    return this.value("protocol");
  }

  declaration(key: string): Catalogue["settings"][number] | undefined {
    const [, array = "", own = key] = /^(\w+)\.\d+\.(.*)$/.exec(key) ?? [];
    return this.catalogue.settings.find((setting) => setting.array === array && setting.key === own);
  }

  /** As given, or else the default. */
  value(key: string): string {
    return this.played.values[key] ?? this.declaration(key)?.fallback ?? "";
  }

  /** The part of the run that the diagram shows around a moment, at the present speed. */
  domainAround(at: number): Interval {
    const length = this.speed * secondsInView;
    return [at - length / 4, at + (length * 3) / 4];
  }

  /** Another scenario, from its start. */
  open(toml: string): Promise<boolean> {
    const start = { cursor: 0, playing: true, tab: "" };
    return this.play(() => ({ toml, challenge: null, opening: true }), start, this.remember);
  }

  resume(work: Work, start: Start = {}): Promise<boolean> {
    return this.play(() => work, start, this.remember);
  }

  /** The changes are worked out when their turn comes, so that they build on the edits before them. */
  change(changes: () => Change[], start: Start = {}): Promise<boolean> {
    return this.play(() => ({ ...this.work, set: changes() }), start, this.remember);
  }

  /** From the editor. A spell of typing is undone as a whole. */
  write(toml: string): Promise<boolean> {
    this.draft = toml;
    const request = (): PlayRequest | false => this.draft === toml && { ...this.work, toml };
    return this.play(request, {}, (before) => {
      const later = this.draft === toml ? undefined : this.draft;
      if (!this.typed) this.remember(before);
      [this.draft, this.typed] = [later, true];
    });
  }

  /** Puts text that was refused into the editor. */
  reject(toml: string, refusal: Refusal): void {
    [this.draft, this.refusal] = [toml, refusal];
    this.tell("status");
  }

  undo(): Promise<boolean> {
    return this.travel("past", "future");
  }

  redo(): Promise<boolean> {
    return this.travel("future", "past");
  }

  /** Gives up on the edits that wait. */
  stop(): void {
    this.stops++;
    this.engine.stop("The run was stopped before it had finished.");
  }

  private readonly remember = (before?: Work): void => {
    if (before) this.past = [...this.past, before].slice(-mostUndone);
    [this.future, this.draft, this.typed] = [[], undefined, false];
  };

  private travel(from: "past" | "future", to: "past" | "future"): Promise<boolean> {
    return this.play(
      () => this[from].at(-1) ?? false,
      {},
      (before) => {
        this[from].pop();
        this[to].push(before as Work);
        [this.draft, this.typed] = [undefined, false];
      },
    );
  }

  /** Says whether the run was played. A refusal changes nothing. */
  private play(
    request: () => PlayRequest | false,
    start: Start,
    done?: (before?: Work) => void,
  ): Promise<boolean> {
    const { stops } = this;
    this.waiting++;
    this.tell("status");
    this.queue = this.queue.then(async () => {
      try {
        const asked = stops === this.stops && request();
        if (!asked) return false;
        // The nodes' states take most of a run's time, so they are recorded only while they are shown.
        const states = (start.tab ?? this.view?.state.tab) === "state";
        const played = await this.engine.ask("play", { ...asked, states });
        done?.(this.played && this.work);
        if (done) this.refusal = undefined;
        this.show(played, start);
        return true;
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        this.refusal = error;
        return false;
      } finally {
        this.waiting--;
        this.tell("status");
      }
    });
    return this.queue;
  }

  private show(played: Played, start: Start): void {
    const before = this.view?.state;
    const { cursor = 0 } = { ...before, ...start };
    const kept = before && cursor >= before.domain[0] && cursor <= before.domain[1] && cursor > 0;
    this.view?.close();
    this.played = played;
    const domain = kept ? before.domain : this.domainAround(cursor);
    this.view = new View([played.run], { ...before, event: -1, domain, ...start });
    let asked = played.run.histories.length > 0;
    this.view.listen(() => {
      if (asked || this.view.state.tab !== "state") return;
      asked = true;
      void this.play(() => this.work, {});
    });
    this.tell("run");
    this.view.draw();
  }

  private tell(event: keyof Session["listeners"]): void {
    for (const listener of this.listeners[event]) listener();
  }
}
