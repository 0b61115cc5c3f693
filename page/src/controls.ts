import { Rank } from "./data";
import { button, element, type Child } from "./dom";
import { nodesOf } from "./state";
import type { View } from "./view";

/** Playing crosses the part in view in this many seconds, so zooming in slows it down. */
const secondsToCross = 12;

export function step(view: View, direction: 1 | -1, key: boolean): void {
  const { rank } = view.run.events;
  const least = key ? Rank.key : view.state.heartbeats ? Rank.folded : Rank.ordinary;
  // With nothing chosen, the cursor stands just after its event, which is then the first step back.
  let event = view.position(view.run) + (direction < 0 && view.state.event < 0 ? 0 : direction);
  while (event in rank && rank[event] < least) event += direction;
  if (event in rank) view.choose(event);
}

function togglePlay(view: View): void {
  const { playing, cursor, domain } = view.state;
  if (playing) return view.set({ playing: false });
  const restart = cursor < domain[0] || cursor >= domain[1] || cursor === view.run.moment;
  view.set({ playing: true, event: -1, cursor: restart ? domain[0] : cursor });
  let before = 0;
  const timer = d3.timer((elapsed) => {
    if (!view.state.playing || view.signal.aborted) return timer.stop();
    const [from, to] = view.state.domain;
    const now = view.state.cursor + ((to - from) * (elapsed - before)) / 1000 / secondsToCross;
    before = elapsed;
    if (now > to) view.pan(0.8);
    view.set({ cursor: now, playing: now < view.window[1] });
  });
}

function stepNode(view: View, direction: 1 | -1): void {
  const nodes = [-1, ...nodesOf(view.run)];
  view.set({ tab: "state", node: nodes.at((nodes.indexOf(view.state.node) + direction) % nodes.length) });
}

interface Action {
  keys: string[];
  help: string;
  act: (view: View) => void;
}

const actions = {
  back: { keys: ["ArrowLeft", "PageUp"], help: "The key moment before", act: (view) => step(view, -1, true) },
  next: { keys: ["ArrowRight", "PageDown"], help: "The next key moment", act: (view) => step(view, 1, true) },
  backOne: { keys: ["Shift+ArrowLeft", ","], help: "The event before", act: (view) => step(view, -1, false) },
  nextOne: { keys: ["Shift+ArrowRight", "."], help: "The next event", act: (view) => step(view, 1, false) },
  play: { keys: ["Space"], help: "Play or pause", act: togglePlay },
  zoomIn: { keys: ["+", "=", "w"], help: "Zoom in on the cursor", act: (view) => view.zoom(2) },
  zoomOut: { keys: ["-", "s"], help: "Zoom out", act: (view) => view.zoom(0.5) },
  earlier: { keys: ["a"], help: "Pan to earlier", act: (view) => view.pan(-0.2) },
  later: { keys: ["d"], help: "Pan to later", act: (view) => view.pan(0.2) },
  focus: {
    keys: ["f"],
    help: "Back to the opening view",
    act: (view) => view.set({ domain: view.focus, cursor: view.run.moment, event: -1, playing: false }),
  },
  whole: {
    keys: ["0"],
    help: "Show all that was recorded",
    act: (view) => view.set({ domain: view.window }),
  },
  heartbeats: {
    keys: ["h"],
    help: "Show or fold heartbeats and renewals",
    act: (view) => view.set({ heartbeats: !view.state.heartbeats }),
  },
  nextNode: { keys: ["n"], help: "The state of the next node", act: (view) => stepNode(view, 1) },
  lastNode: { keys: ["p"], help: "The state of the node before", act: (view) => stepNode(view, -1) },
  causes: {
    keys: ["c"],
    help: "The causes of the violation",
    act: (view) => view.set({ tab: "causes", event: -1 }),
  },
  clear: { keys: ["Escape"], help: "Choose nothing", act: (view) => view.set({ event: -1 }) },
} satisfies Record<string, Action>;

function keyName(key: string): string {
  return key.replace("ArrowLeft", "←").replace("ArrowRight", "→");
}

export function listenToKeys(view: View): void {
  addEventListener(
    "keydown",
    (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return;
      // The control that the keyboard has moved to keeps its own keys.
      const controls =
        "select, input, textarea, [contenteditable]" + (event.key === " " ? ", button, summary" : "");
      if (document.activeElement?.matches(controls)) return;
      const shifted = event.shiftKey && event.key.startsWith("Arrow");
      const key = event.key === " " ? "Space" : shifted ? `Shift+${event.key}` : event.key;
      const action = Object.values<Action>(actions).find(({ keys }) => keys.includes(key));
      if (!action) return;
      event.preventDefault();
      action.act(view);
    },
    { signal: view.signal },
  );
  // After a click, Space should play, not press that button again.
  addEventListener(
    "mousedown",
    (event) => {
      if ((event.target as Element).closest("button")) event.preventDefault();
    },
    { signal: view.signal },
  );
}

export function toolbar(view: View): HTMLElement {
  const control = ({ keys, help, act }: Action, text: string): HTMLElement =>
    button({ title: `${help} (${keyName(keys[0])})` }, () => act(view), text);
  const play = control(actions.play, "Play");
  play.className = "play";
  const heartbeats = control(actions.heartbeats, "Heartbeats");
  view.listen(() => {
    play.textContent = view.state.playing ? "Pause" : "Play";
    heartbeats.setAttribute("aria-pressed", String(view.state.heartbeats));
  });
  const groups = [
    [control(actions.back, "← Back"), play, control(actions.next, "Next →")],
    [control(actions.zoomOut, "Zoom −"), control(actions.zoomIn, "Zoom +")],
    [control(actions.focus, "Opening view"), control(actions.whole, "Everything")],
    [heartbeats],
  ];
  return element("div", { class: "toolbar" }, ...groups.map((group) => element("div", {}, ...group)));
}

export function keysPanel(): Child[] {
  const rows = Object.values<Action>(actions).map(({ keys, help }) =>
    element(
      "tr",
      {},
      element("td", {}, ...keys.flatMap((key) => [element("kbd", {}, keyName(key)), " "])),
      element("td", {}, help),
    ),
  );
  return [
    element(
      "p",
      {},
      "Drag to pan. Pinch or scroll to zoom; where the lanes themselves scroll, hold Ctrl. ",
      "Click an arrow, a bar or a mark to light up its causes, or anywhere else to move the cursor. ",
      "Click a node's name for its state. The address keeps the view.",
    ),
    element("table", { class: "summary" }, element("tbody", {}, ...rows)),
  ];
}
