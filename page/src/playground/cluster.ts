import { element, fill } from "../dom";
import { Card } from "./card";
import type { FaultMenu } from "./menu";
import { hasJobs, kindOf, Moment, nodesOf, nodeTitle, type Kind } from "./moment";
import type { Session } from "./session";
import { Wires } from "./wires";

/** The nodes as they are at the cursor, in the order of the diagram's lanes. */
export class Cluster {
  private readonly rows = element("div", { class: "rows" });
  readonly element = element("section", { class: "cluster", "aria-label": "The cluster" });
  private readonly wires: Wires;
  private cards: Card[] = [];
  private built = "";

  constructor(
    private readonly session: Session,
    private readonly menu: FaultMenu,
  ) {
    this.wires = new Wires(this.element, session.catalogue, ([one, other], at) => {
      // A fault is named after the end that a reader would think of: the client, if there is one.
      const ends = kindOf(session.played, other) === "client" ? [other, one] : [one, other];
      menu.open(ends[0], new DOMRect(at.clientX, at.clientY), ends[1]);
    });
    this.element.append(this.rows);
    session.on("run", () => this.build());
    session.onFrame(() => this.draw());
    new ResizeObserver(() => {
      if (this.cards.length === 0) return;
      this.layWires();
      this.draw();
    }).observe(this.element);
  }

  /** The cards outlive a run that has the same nodes, and so does the keyboard's place among them. */
  private build(): void {
    const { played } = this.session;
    const nodes = nodesOf(played);
    const titles = nodes.map((node) => nodeTitle(played, node));
    const end = played.hasTtl ? "a lease runs out" : "the holder's connection closes";
    const place = played.keepsResource ? " It lives on the servers." : "";
    const drawn = JSON.stringify([played.run.label, played.run.names, titles, hasJobs(played), end, place]);
    if (this.built !== (this.built = drawn)) {
      this.cards = nodes.map((node) => {
        const card: Card = new Card(played, node, () =>
          this.menu.open(node, card.element.getBoundingClientRect()),
        );
        return card;
      });
      const row = (kind: Kind, name: string, purpose: string): HTMLElement | false => {
        const cards = this.cards.filter(({ node }) => kindOf(played, node) === kind);
        return (
          cards.length > 0 &&
          element(
            "div",
            { class: `row ${kind}s` },
            element("p", {}, element("strong", {}, name), " ", purpose),
            element("div", { class: cards.length > 5 ? "many" : "" }, ...cards.map((card) => card.element)),
          )
        );
      };
      const hidden = played.run.names.length - nodes.length;
      const work = hasJobs(played) ? "do the job that is due" : "add 1 to the counter";
      fill(this.rows, [
        row("resource", "Shared data,", `which only one client at a time should change.${place}`),
        row(
          "client",
          "Clients",
          `take the lock, ${work}, and let go.${hidden > 0 ? ` ${hidden} more have no box here.` : ""}`,
        ),
        row("server", played.run.label, `lends the lock out, and takes it back when ${end}.`),
      ]);
      this.draw();
    }
    this.layWires();
  }

  private layWires(): void {
    this.wires.lay(this.session.played, new Map(this.cards.map((card) => [card.node, card.element])));
  }

  private draw(): void {
    const moment = new Moment(this.session.played, this.session.view.state.cursor);
    for (const card of this.cards) card.draw(moment);
    this.wires.draw(moment, this.session.speed);
  }
}
