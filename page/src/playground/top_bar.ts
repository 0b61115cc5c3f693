// Choosing a scenario, undoing, and taking work in and out.

import { button, element, fill, prose } from "../dom";
import { themeButton } from "../frame";
import { linkTo } from "./link";
import type { Session } from "./session";
import { choice, dialog, showDialog } from "./widgets";

/** Work that takes longer than this many milliseconds can be stopped. */
const patience = 400;
/** Far above what the simulator takes, and far below what would hurt to read. */
const largestFile = 1e6;

function picker(session: Session, opening: string): HTMLElement {
  const { scenarios } = session.catalogue;
  const options: [string, string][] = [
    ["", "Scenarios and challenges"],
    ["opening", "The opening scenario"],
  ];
  const select = choice({ "aria-label": "Open a scenario or a challenge" }, options, "", (name) => {
    const toml = name === "opening" ? opening : scenarios.find((each) => each.name === name)?.toml;
    if (toml !== undefined) void session.open(toml);
  });
  for (const group of new Set(scenarios.map((each) => each.group))) {
    const entries = scenarios.filter((each) => each.group === group);
    select.append(
      element(
        "optgroup",
        { label: group },
        ...entries.map(({ name, title }) => element("option", { value: name }, title)),
      ),
    );
  }
  session.on("run", () => {
    const { toml, challenge } = session.work;
    // Arrow keys move through a closed list, so it keeps its place for as long as that scenario is unchanged.
    const named = scenarios.find((each) => each.toml === (challenge ?? toml))?.name;
    select.value = named ?? (toml === opening && select.value === "opening" ? "opening" : "");
  });
  return select;
}

function share(session: Session, box: HTMLDialogElement): void {
  const link = element("input", { readonly: "", value: linkTo(session), "aria-label": "The link" });
  const copy = button(
    { class: "primary" },
    () => {
      link.select();
      void navigator.clipboard?.writeText(link.value).then(() => (copy.textContent = "Copied"));
    },
    "Copy",
  );
  showDialog(
    box,
    "Share this moment",
    element("p", {}, "The link holds the whole scenario and the time. Nothing is uploaded."),
    element("div", { class: "terms" }, link, copy),
    location.protocol === "file:" &&
      element(
        "p",
        { class: "soft" },
        "This page is a file on your computer. Others can put the part from # on after the address of their own copy.",
      ),
  );
  link.select();
}

function download({ played }: Session): void {
  const name =
    (played.values.title ?? "")
      .toLowerCase()
      .match(/[\p{L}\p{N}]+/gu)
      ?.slice(0, 8)
      .join("-") ?? "run";
  const href = URL.createObjectURL(new Blob([played.saved], { type: "application/toml" }));
  element("a", { href, download: `${name}.toml` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function opener(session: Session): HTMLElement[] {
  const input = element("input", { type: "file", accept: ".toml,.txt", hidden: "" });
  input.addEventListener("change", () => {
    void input.files?.[0]
      ?.slice(0, largestFile)
      .text()
      .then(async (toml) => {
        input.value = "";
        if (!(await session.open(toml)) && session.refusal) session.reject(toml, session.refusal);
      });
  });
  return [input, button({}, () => input.click(), "Open")];
}

export function topBar(session: Session, opening: string): HTMLElement {
  const [undo, redo] = [
    button({}, () => void session.undo(), "Undo"),
    button({}, () => void session.redo(), "Redo"),
  ];
  const enable = (): void => {
    undo.toggleAttribute("disabled", session.past.length === 0);
    redo.toggleAttribute("disabled", session.future.length === 0);
  };
  session.on("status", enable);
  session.onFrame(enable);
  const box = dialog("share");
  return element(
    "header",
    { class: "top" },
    element("h1", {}, "locksim ", element("span", { class: "soft" }, "playground")),
    picker(session, opening),
    element("div", {}, undo, redo),
    element(
      "div",
      {},
      button({}, () => share(session, box), "Share"),
      button({ title: "A saved run, which the command line replays" }, () => download(session), "Download"),
      ...opener(session),
      themeButton(),
    ),
  );
}

/** Says why an edit was refused, or that one is taking long. */
export function messageBar(session: Session): HTMLElement {
  const bar = element("div", { class: "message-bar", role: "alert", hidden: "" });
  let timer: number | undefined;
  session.on("status", () => {
    const { refusal, waiting, draft, view } = session;
    if (waiting > 0) {
      timer ??= window.setTimeout(() => {
        fill(bar, [element("span", {}, "Playing the run…"), button({}, () => session.stop(), "Stop")]);
        bar.hidden = false;
      }, patience);
      return;
    }
    clearTimeout(timer);
    timer = undefined;
    // The editor says it for itself.
    bar.hidden = !refusal || (draft !== undefined && view?.state.tab === "text");
    if (!refusal) return;
    const edit = (): void => {
      bar.hidden = true;
      session.view.set({ tab: "text" });
    };
    fill(bar, [
      element("span", {}, "That cannot be played. ", ...prose(refusal.message)),
      draft !== undefined && button({}, edit, "Show the text"),
      button({ "aria-label": "Dismiss" }, () => (bar.hidden = true), "✕"),
    ]);
  });
  return bar;
}
