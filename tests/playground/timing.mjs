// For tests/bench/playground.py: prints how long the playground takes to open on each scenario that is named,
// and to draw the run that a click leads to. Both are in milliseconds, as the page itself measures them.
import { finish } from "../page/support.mjs";
import { card, click, playground, replayed, seek } from "./support.mjs";

const clicks = 7;

/** From the click on an offer to the frame after the one that draws its run. */
function timeClick() {
  return new Promise((done) => {
    const began = performance.now();
    const drawn = () => requestAnimationFrame(() => setTimeout(() => done(performance.now() - began)));
    const observer = new MutationObserver(() => (observer.disconnect(), drawn()));
    observer.observe(document.querySelector("main"), { attributeFilter: ["data-digest"] });
    document.querySelector(".offer").click();
  });
}

const figures = [];
for (const words of process.argv.slice(2)) {
  await playground(words.split(" ").filter(Boolean), async (page) => {
    const open = await page.evaluate(() => performance.getEntriesByName("playing")[0].startTime);
    const answers = [];
    for (let time = 0; time < clicks; time++) {
      await seek(page, 2 + time / 4);
      await card(page, "c1").click();
      answers.push(await page.evaluate(timeClick));
      await replayed(page, () => click(page, "Undo"));
    }
    figures.push({ open, answers });
  });
}
await finish();
console.log(JSON.stringify(figures));
