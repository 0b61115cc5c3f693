import { button, element, fill } from "../dom";
import { instant } from "../format";
import type { Played } from "./engine";
import { icon, type Icon } from "./icons";
import { kindOf, nodeTitle, type Moment } from "./moment";

interface Look {
  /** A class in playground.css. */
  mood: string;
  icon?: Icon;
  text: string;
}

function clientLook(moment: Moment, node: number): Look {
  const [belief] = moment.on(node, "belief");
  const backed = moment.on(node, "service").length > 0;
  if (belief) {
    const mood = moment.on(node, "overlap").length > 0 ? "holds clash" : "holds";
    const doubted = !backed && moment.played.servers > 0;
    return {
      mood,
      icon: "lock",
      text: doubted ? "thinks it holds it" : belief.labels[1].split(", token")[0],
    };
  }
  if (moment.on(node, "down").length > 0)
    return { mood: "", text: backed ? "the lock is still its" : "not running" };
  const [wait] = moment.on(node, "waiting");
  if (!wait) return { mood: "", text: "idle" };
  return {
    mood: moment.on(node, "stall").length > 0 ? "waits stalls" : "waits",
    icon: "wait",
    text: wait.labels[0],
  };
}

function serverLook(moment: Moment, node: number): Look {
  if (moment.on(node, "down").length > 0) return { mood: "", text: "not running" };
  const [key] = moment.on(node, "key");
  if (moment.on(node, "leader").length > 0) {
    return { mood: "leads", icon: "crown", text: key ? `leads, ${key.labels[0]}` : "leader" };
  }
  if (key) return { mood: "keeps", icon: "key", text: key.labels[0] };
  return { mood: "", text: moment.on(node, "stopped").length > 0 ? "frozen" : "running" };
}

function resourceLook(moment: Moment, node: number): Look {
  const lost = moment.played.violations.some(
    ({ property, at }) => property === "data_integrity" && at <= moment.at,
  );
  const value = moment.on(node, "value")[0]?.labels.at(-1) ?? "0";
  return { mood: lost ? "counts clash" : "counts", text: value };
}

const looks = { client: clientLook, server: serverLook, resource: resourceLook };

/** One node, as a button. */
export class Card {
  readonly element: HTMLElement;
  private readonly doing = element("span", { class: "doing" });
  private readonly trouble = element("span", { class: "trouble" });
  private readonly detail = element("span", { class: "detail" });
  private readonly bar = element("i");
  private drawn = "";

  constructor(
    played: Played,
    readonly node: number,
    choose: () => void,
  ) {
    const leased = kindOf(played, node) === "client" && played.servers > 0;
    this.element = button(
      { "data-node": played.run.names[node], "aria-haspopup": "dialog" },
      choose,
      element("strong", {}, nodeTitle(played, node)),
      this.doing,
      leased && played.hasTtl && element("span", { class: "lease" }, this.bar),
      (leased || node === played.resource) && this.detail,
      this.trouble,
    );
  }

  draw(moment: Moment): void {
    const kind = kindOf(moment.played, this.node);
    const look = looks[kind](moment, this.node);
    const troubles = moment.troubles(this.node);
    const classes = ["node", kind, look.mood, ...troubles.map((span) => `is-${span.style}`)].join(" ");
    const trouble = [
      ...new Set(
        troubles.map((span) =>
          span.labels
            .at(-1)
            ?.replace("wall clock set", "clock")
            .replace(/(?<=\d) /, "\u00a0"),
        ),
      ),
    ].join(", ");
    if (this.drawn !== (this.drawn = [classes, look.text, trouble].join())) {
      this.element.className = classes;
      fill(this.doing, [look.icon ? icon(look.icon) : null, look.text]);
      this.trouble.textContent = trouble;
    }
    const detail =
      kind === "resource" ? this.lastAccess(moment) : kind === "client" ? this.drawLease(moment) : "";
    if (this.detail.textContent !== detail) this.detail.textContent = detail;
  }

  private lastAccess({ played, at }: Moment): string {
    const marks = played.run.marks.filter((mark) => mark.node === this.node && mark.at <= at);
    return marks.at(-1)?.labels[0] ?? "not yet touched";
  }

  private drawLease(moment: Moment): string {
    const backed = moment.on(this.node, "service").length > 0;
    const believes = moment.on(this.node, "belief").length > 0;
    if (!moment.played.hasTtl) return backed ? "no time limit" : believes ? "its lock is gone" : "no lock";
    const lease = moment.lease(this.node);
    const left = lease?.ends == null ? undefined : lease.ends - moment.at;
    this.bar.style.width = `${lease && left !== undefined ? Math.max(0, Math.min(100, (100 * left) / lease.ttl)) : 0}%`;
    if (left !== undefined) return left > 0 ? `lease: ${instant(left, 1)} left` : "lease is overdue";
    if (backed) return "nobody times its lease";
    return believes ? "its lease is gone" : "no lease";
  }
}
