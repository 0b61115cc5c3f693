import { button, element, fill, type Child } from "../dom";
import { instant } from "../format";
import type { Change, Firing, Offer } from "./engine";
import { kindOf, Moment, nodesOf, nodeTitle } from "./moment";
import type { Session } from "./session";
import { choice, dialog, labelled, showDialog } from "./widgets";

const lengths: [string, string][] = [
  ["1s", "1 s"],
  ["3s", "3 s"],
  ["15s", "15 s"],
  ["30s", "30 s"],
  ["", "until I end it"],
];
/** So many offers are shown before "More". */
const commonest = 6;

const exact = (seconds: number): string => `${Math.round(seconds * 1e9)}ns`;

/** What can be done to a node or a link, now. Time stands still while it is open. */
export class FaultMenu {
  private readonly box = dialog("menu");
  private length = "15s";
  private wasPlaying = false;

  constructor(private readonly session: Session) {
    this.box.addEventListener("close", () => session.view.set({ playing: this.wasPlaying }));
  }

  /** With a `peer`, it is about the link to that node. */
  open(node: number, beside: DOMRect, peer = -1): void {
    const { played, view } = this.session;
    this.wasPlaying = view.state.playing;
    view.set({ playing: false });
    const moment = new Moment(played, view.state.cursor);
    const offers = element("div");
    const others = nodesOf(played).filter((other) => other !== node);
    const parts = choice(
      {},
      [
        ["-1", "the node"],
        ...others.map((other): [string, string] => [String(other), `its link to ${played.run.names[other]}`]),
      ],
      String(peer),
      (chosen) => fill(offers, this.offers(moment, node, Number(chosen))),
    );
    fill(offers, this.offers(moment, node, peer));
    const length = choice({}, lengths, this.length, (chosen) => (this.length = chosen));
    const obstacle = this.obstacle(moment, node);
    showDialog(
      this.box,
      `${nodeTitle(played, node)}, at ${instant(moment.at, 1)}`,
      ...moment.firings
        .filter(({ targets, from }) => [...targets, ...from].includes(node))
        .map((firing) => this.ending(firing)),
      obstacle === undefined ? offers : element("p", {}, obstacle),
      obstacle === undefined &&
        element("div", { class: "terms" }, labelled("Strike", parts), labelled("for", length)),
    );
    this.place(beside);
  }

  private place(beside: DOMRect): void {
    const { offsetWidth: width, offsetHeight: height, style } = this.box;
    const left = beside.right + 12 + width < innerWidth ? beside.right + 12 : beside.left - 12 - width;
    const top = Math.max(8, Math.min(beside.top - 20, innerHeight - height - 8));
    style.setProperty("--left", `${Math.max(8, left)}px`);
    style.setProperty("--top", `${top}px`);
  }

  /** The first round time after the cursor, so that all that has been seen stays as it was. */
  private now(): number {
    const grain = this.session.speed < 1 ? 1e6 : 1e3;
    return (Math.floor(this.session.view.state.cursor * grain + 1e-6) + 1) / grain;
  }

  /** Why no fault may be added here. */
  private obstacle({ played }: Moment, node: number): string | undefined {
    if (this.now() >= played.run.window[1]) return "The run is over. Go back in time to add a fault.";
    if (node === played.resource && played.keepsResource)
      return "The counter lives on the servers. Strike one of those.";
    const { challenge, faults } = played;
    if (!challenge) return undefined;
    if (challenge.moreFaults === 0) return "In this challenge you change settings, and add no faults.";
    if (faults >= challenge.givenFaults + challenge.moreFaults) {
      return "You have used all the faults that this challenge allows. Undo or remove one to try another.";
    }
    const allowed = challenge.targets === "any" || challenge.targets === `${kindOf(played, node)}s`;
    return allowed ? undefined : `In this challenge you may strike only ${challenge.targets}.`;
  }

  private offers(moment: Moment, node: number, peer: number): Child[] {
    const kinds = moment.played.challenge?.kinds ?? [];
    const buttons = this.session.catalogue.offers
      .filter(({ fault }) => !moment.played.idleKinds.includes(fault.kind))
      .filter(({ only }) => only === "" || only === kindOf(moment.played, node))
      .filter(
        ({ fault, onLinks }) => (peer < 0 || onLinks) && (kinds.length === 0 || kinds.includes(fault.kind)),
      )
      .map((offer) =>
        button(
          { class: "offer" },
          () => this.strike(offer, moment, node, peer),
          element("strong", {}, offer.label),
          element("small", {}, offer.help),
        ),
      );
    const grid = (some: HTMLElement[]): HTMLElement => element("div", { class: "offers" }, ...some);
    return [
      buttons.length === 0 && element("p", {}, "This challenge allows no fault here."),
      grid(buttons.slice(0, commonest)),
      buttons.length > commonest &&
        element("details", {}, element("summary", {}, "More ways to fail"), grid(buttons.slice(commonest))),
    ];
  }

  private strike(offer: Offer, moment: Moment, node: number, peer: number): void {
    // Who leads is a matter of luck. By its role, the fault means the same on another seed or protocol.
    const leaders = moment.nodesWith("leader");
    const named = (each: number): string =>
      leaders.length === 1 && leaders[0] === each
        ? "leader"
        : JSON.stringify([moment.played.run.names[each]]);
    const at = this.now();
    const fields: Record<string, string> = { target: named(node), ...offer.fault, at: exact(at) };
    if (peer >= 0) fields.from = named(peer);
    if (offer.lasts && this.length !== "") fields.for = this.length;
    this.apply(at, () => {
      const { faults, values } = this.session.played;
      // A name of its own keeps its random stream, whatever is removed before it.
      let number = 1;
      while (Object.values(values).includes(`click${number}`)) number++;
      return Object.entries({ ...fields, name: `click${number}` }).map(([key, value]) => [
        `faults.${faults + 1}.${key}`,
        value,
      ]);
    });
  }

  /** A fault that fires once can be ended by giving it a length. */
  private ending(firing: Firing): Child {
    const { played, catalogue } = this.session;
    const offer = catalogue.offers.find(({ fault }) => fault.kind === firing.kind);
    const once = played.firings.filter(({ fault }) => fault === firing.fault).length === 1;
    if (!offer?.lasts || !once || firing.fault <= (played.challenge?.givenFaults ?? 0)) return null;
    const at = this.now();
    const end = (): void => this.apply(at, () => [[`faults.${firing.fault}.for`, exact(at - firing.at)]]);
    return element(
      "p",
      { class: "ending" },
      button({ class: "primary" }, end, `${offer.ending} now`),
      element("small", {}, `At ${instant(firing.at, 1)}, ${firing.text}.`),
    );
  }

  private apply(at: number, changes: () => Change[]): void {
    this.box.close();
    void this.session.change(changes, { cursor: at + 1e-9, playing: this.wasPlaying });
  }
}
