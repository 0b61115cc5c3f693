import { element, fill } from "../dom";
import { dressPage, Tabs } from "../frame";
import { Stage } from "../stage";
import { statePanel } from "../state";
import { Cluster } from "./cluster";
import { editorPanel } from "./editor";
import { Engine } from "./engine";
import { begin, keep } from "./link";
import { FaultMenu } from "./menu";
import { oftenPanel } from "./often";
import { Session } from "./session";
import { setupPanel } from "./setup";
import { status } from "./status";
import { messageBar, topBar } from "./top_bar";
import { transport } from "./transport";
import { whyPanel } from "./why";

function diagram(session: Session): HTMLElement {
  const holder = element("div", { class: "history" });
  session.on("run", () => fill(holder, [new Stage(session.view, { toolbar: false }).element]));
  return holder;
}

function side(session: Session): HTMLElement {
  const state = element("div");
  // This comes first, as a panel draws only while it is in sight. The diagram asks for a tab of causes.
  session.onFrame(() => tabs.show(session.view.state.tab === "causes" ? "why" : session.view.state.tab));
  session.on("run", () => {
    const recorded = session.played.run.histories.length > 0;
    fill(state, [
      recorded ? statePanel(session.view) : element("p", { class: "soft" }, "Recording the nodes' states…"),
    ]);
  });
  const panels: [id: string, name: string, panel: HTMLElement][] = [
    ["setup", "Set up", setupPanel(session)],
    ["why", "Why?", whyPanel(session)],
    ["often", "How often?", oftenPanel(session)],
    ["state", "State", state],
    ["text", "Text", editorPanel(session)],
  ];
  const tabs = new Tabs(
    panels.map(([id, name, panel]) => ({ id, name, content: panel })),
    (tab) => session.view.set({ tab }),
  );
  return tabs.element;
}

async function start(): Promise<void> {
  // The page's own changes to the address fire no event. A link that is pasted in does, even while it loads.
  addEventListener("hashchange", () => location.reload());
  dressPage();
  const engine = new Engine();
  const session = new Session(engine, await engine.ask("catalogue", {}));
  const opening = JSON.parse(document.getElementById("opening")?.textContent ?? "") as string;
  const cluster = new Cluster(session, new FaultMenu(session));
  const live = element(
    "div",
    { class: "live" },
    status(session),
    cluster.element,
    transport(session),
    diagram(session),
  );
  const main = element("main", {}, live, side(session));
  session.on("run", () => (main.dataset.digest = session.played.run.digest));
  document.body.append(topBar(session, opening), main, messageBar(session));
  await begin(session, opening);
  keep(session, opening);
  performance.mark("playing");
}

// Until there is a run, the style sheet shows nothing but this element and the message bar.
const loading = document.getElementById("loading") as HTMLElement;
start().then(
  () => loading.remove(),
  (error: unknown) => (loading.textContent = `This browser cannot run the playground. ${String(error)}`),
);
