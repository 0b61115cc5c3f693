// Playing, stepping and seeking.

import { step } from "../controls";
import { button, element, fill } from "../dom";
import { instant } from "../format";
import { icon } from "./icons";
import type { Session } from "./session";
import { choice } from "./widgets";

const speeds: [number, string][] = [
  [0.001, "1 ms a second"],
  [0.01, "10 ms a second"],
  [0.1, "100 ms a second"],
  [1, "Real time"],
  [5, "5 s a second"],
  [20, "20 s a second"],
  [60, "1 min a second"],
];

function togglePlay({ view }: Session): void {
  const { playing, cursor } = view.state;
  view.set({ playing: !playing, event: -1, cursor: cursor >= view.window[1] ? 0 : cursor });
}

function seek(session: Session, at: number, playing: boolean): void {
  const { domain } = session.view.state;
  const inSight = at >= domain[0] && at <= domain[1];
  const length = domain[1] - domain[0];
  session.view.set({
    cursor: at,
    event: -1,
    playing: playing && at < session.view.window[1],
    domain: inSight ? domain : [at - length / 4, at + (length * 3) / 4],
  });
}

function keepTime(session: Session): void {
  let before = 0;
  d3.timer((elapsed) => {
    // A tab that was hidden takes up where it left off.
    const passed = Math.min(elapsed - before, 250) / 1000;
    before = elapsed;
    if (session.view?.state.playing) seek(session, session.view.state.cursor + passed * session.speed, true);
  });
}

function listenToKeys(session: Session): void {
  addEventListener("keydown", (event) => {
    const target = event.target as Element;
    if (!session.view || event.altKey || target.closest("dialog, input, select, .cm-editor, [role=tablist]"))
      return;
    if (event.ctrlKey || event.metaKey) {
      if (event.key.toLowerCase() !== "z") return;
      void (event.shiftKey ? session.redo() : session.undo());
    } else if (event.key === " " && !target.closest("button, summary")) {
      togglePlay(session);
    } else if (event.key === "ArrowLeft" || event.key === "ArrowRight") {
      step(session.view, event.key === "ArrowLeft" ? -1 : 1, !event.shiftKey);
    } else {
      return;
    }
    event.preventDefault();
  });
}

/** Where faults fire and properties break, above the slider. */
function landmarks({ played, view }: Session): HTMLElement[] {
  const [from, to] = view.window;
  const marks = (times: number[], style: string, sign: string): HTMLElement[] =>
    [
      ...new Set(
        times.filter((at) => at <= to).map((at) => Math.round((200 * (at - from)) / (to - from)) / 2),
      ),
    ].map((percent) => element("i", { class: style, style: `left: ${percent}%` }, sign));
  return [
    ...marks(
      played.firings.map(({ at }) => at),
      "struck",
      "▾",
    ),
    ...marks(
      played.violations.map(({ at }) => at),
      "bad",
      "✕",
    ),
  ];
}

export function transport(session: Session): HTMLElement {
  const control = (label: string, act: () => void, picture: HTMLElement): HTMLElement =>
    button({ "aria-label": label, title: label }, act, picture);
  const play = button({ class: "primary play" }, () => togglePlay(session));
  const slider = element("input", { type: "range", step: "any", "aria-label": "Time" });
  slider.addEventListener("input", () => seek(session, slider.valueAsNumber, false));
  const [marks, clock] = [element("div", { "aria-hidden": "true" }), element("time")];
  const speed = choice(
    { "aria-label": "Speed" },
    speeds.map(([value, text]) => [String(value), text]),
    "1",
    (chosen) => {
      session.speed = Number(chosen);
      session.view.set({ domain: session.domainAround(session.view.state.cursor) });
    },
  );

  session.on("run", () => {
    [slider.min, slider.max] = session.view.window.map(String);
    speed.value = String(session.speed);
    fill(marks, landmarks(session));
  });
  session.onFrame(() => {
    const { cursor, playing } = session.view.state;
    slider.valueAsNumber = cursor;
    clock.textContent = instant(cursor, session.speed < 0.1 ? 4 : playing && session.speed >= 1 ? 1 : 3);
    const word = playing ? "Pause" : "Play";
    if (play.textContent !== word) fill(play, [icon(playing ? "pause" : "play"), word]);
  });
  keepTime(session);
  listenToKeys(session);
  return element(
    "div",
    { class: "transport" },
    control("From the start", () => seek(session, 0, true), icon("again")),
    control("Step back", () => step(session.view, -1, true), icon("back")),
    play,
    control("Step on", () => step(session.view, 1, true), icon("next")),
    element("div", { class: "slider" }, marks, slider),
    clock,
    speed,
  );
}
