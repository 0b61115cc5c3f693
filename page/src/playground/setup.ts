// The first tab: what the scenario is about, its main settings, and its faults.

import { button, element, prose, type Child } from "../dom";
import { capital, words } from "../format";
import { challengeParts } from "./challenge";
import type { Session } from "./session";
import { choice, labelled, refill } from "./widgets";

const mainSettings: Record<string, string | undefined> = {
  protocol: "Lock service",
  "lock.ttl": "Lease length (TTL)",
  "cluster.servers": "Servers",
  "resource.guard": "Guard on the counter",
  duration: "Length of the run",
  seed: "Seed",
};

function control(session: Session, key: string): HTMLElement {
  const { choices = [], help = "" } = session.declaration(key) ?? {};
  const value = key === "cluster.servers" ? String(session.played.servers) : session.value(key);
  const set = (chosen: string): void => void session.change(() => [[key, chosen]]);
  const attributes = { id: `set-${key}`, title: help.replaceAll("`", "") };
  if (choices.length > 0) {
    const titles = key === "protocol" ? session.catalogue.protocols : {};
    return choice(
      attributes,
      choices.map((each) => [each, titles[each] ?? each]),
      value,
      set,
    );
  }
  const input = element("input", {
    ...attributes,
    value,
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: "false",
  });
  input.addEventListener("change", () => set(input.value));
  return input;
}

function faultItem(session: Session, number: number): HTMLElement {
  const { values, challenge, firings } = session.played;
  const key = (name: string): string => `faults.${number}.${name}`;
  const given = (name: string): boolean => values[key(name)] !== undefined;
  const own = number > (challenge?.givenFaults ?? 0);
  const lasts = session.catalogue.offers.some(
    ({ fault, lasts }) => lasts && fault.kind === values[key("kind")],
  );
  const editable = own
    ? ["at", "for", "by", "rate"].filter((name) => given(name) || (name === "for" && lasts))
    : [];
  const rest = session.catalogue.settings
    .filter(
      ({ array, key: name }) =>
        array === "faults" && given(name) && !["kind", "name", "target", ...editable].includes(name),
    )
    .map(({ key: name }) => `${words(name)} ${values[key(name)]}`);
  const fired = firings.some(({ fault }) => fault === number);
  const remove = (): void => void session.change(() => [[`faults.${number}`, ""]]);
  return element(
    "li",
    {},
    element(
      "div",
      {},
      element("strong", {}, `${capital(values[key("kind")] ?? "")} ${values[key("target")] ?? ""}`),
      element("span", { class: "soft" }, ` ${rest.join(", ")}${fired ? "" : " (it does not fire here)"}`),
      element(
        "div",
        { class: "terms" },
        ...editable.map((name) => labelled(name, control(session, key(name)))),
      ),
    ),
    own &&
      button({ class: "quiet", "aria-label": `Remove fault ${number}`, title: "Remove it" }, remove, "✕"),
  );
}

function settings(session: Session): Child[] {
  const { challenge, faults, hasTtl, notes, run } = session.played;
  const keys =
    challenge?.mayChange ?? Object.keys(mainSettings).filter((key) => hasTtl || key !== "lock.ttl");
  return [
    keys.length > 0 && element("h3", {}, challenge ? "You may change" : "Change something"),
    element(
      "div",
      { class: "settings" },
      ...keys.map((key) => labelled(mainSettings[key] ?? key, control(session, key))),
    ),
    element("h3", {}, "Faults"),
    faults === 0 &&
      element("p", { class: "soft" }, "None yet. Click a client, a server or a line between them."),
    element(
      "ul",
      { class: "items faults" },
      ...d3.range(1, faults + 1).map((number) => faultItem(session, number)),
    ),
    ...[...run.notices, ...notes].map((note) => element("p", { class: "notice" }, ...prose(note))),
  ];
}

function introduction(session: Session): Child[] {
  const { challenge, values, toml } = session.played;
  return [
    element("h2", {}, values.title ?? "Your scenario"),
    values.lesson !== undefined && element("p", {}, ...prose(values.lesson)),
    !challenge &&
      values["challenge.task"] !== undefined &&
      button(
        {},
        () => void session.resume({ toml, challenge: toml }, { cursor: 0 }),
        "Start it as a challenge",
      ),
  ];
}

export function setupPanel(session: Session): HTMLElement {
  const [above, controls, below] = [element("div"), element("div"), element("div")];
  const { task, grading } = challengeParts(session);
  const [first] = session.catalogue.scenarios;
  session.on("run", () => {
    refill(above, introduction(session));
    refill(controls, settings(session));
    below.hidden = session.played.challenge !== null;
  });
  // A control goes back to what it was when its change is refused.
  session.on(
    "status",
    () => session.played && session.refusal && session.waiting === 0 && refill(controls, settings(session)),
  );
  below.append(
    element("h3", {}, "Test yourself"),
    button({}, () => void session.open(first.toml), "Start the challenges"),
  );
  return element("div", { class: "setup" }, above, task, controls, grading, below);
}
