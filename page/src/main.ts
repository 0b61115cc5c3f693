import { showComparison } from "./comparison_page";
import type { Page } from "./data";
import { showRun } from "./run_page";
import { showSweep } from "./sweep_page";

const page = JSON.parse(document.getElementById("data")?.textContent ?? "") as Page;
if (page.kind === "run") showRun(page.source, page.run);
else if (page.kind === "comparison") showComparison(page.source, page.runs, page.study);
else showSweep(page.source, page.study);

// The page's own changes to the address fire no event. A link or an edit does.
addEventListener("hashchange", () => location.reload());
