import { showComparison } from "./comparison_page";
import type { Page } from "./data";
import { dressPage } from "./frame";
import { showRun } from "./run_page";
import { showSweep } from "./sweep_page";

const page = JSON.parse(document.getElementById("data")?.textContent ?? "") as Page;
const shell = [...document.body.children];
let shown = new AbortController();

/** Builds the page afresh, at the view that the address gives. The signal ends the one before. */
function show(): void {
  shown.abort();
  shown = new AbortController();
  for (const child of [...document.body.children]) if (!shell.includes(child)) child.remove();
  const { signal } = shown;
  if (page.kind === "run") showRun(page.source, page.run, signal);
  else if (page.kind === "comparison") showComparison(page.source, page, signal);
  else showSweep(page.source, page.study, signal);
}

dressPage();
show();
// The page's own changes to the address fire no event. A link or an edit does.
addEventListener("hashchange", show);
