// For tests/bench/page.py: prints how long each page takes to open, and to draw a frame while it pans.
import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { browser, drawn, finish, folder, press, visit } from "./support.mjs";

/** Pans by one key press a frame, to and fro, and returns the milliseconds between frames. */
function pan(page) {
  return page.evaluate(async () => {
    const times = [];
    for (let frame = 0; frame <= 120; frame++) {
      dispatchEvent(new KeyboardEvent("keydown", { key: frame % 20 < 10 ? "a" : "d" }));
      times.push(await new Promise(requestAnimationFrame).then(() => performance.now()));
    }
    return times.slice(1).map((time, frame) => time - times[frame]);
  });
}

await browser();
const figures = [];
for (const file of process.argv.slice(2)) {
  copyFileSync(file, join(folder, "timed.html"));
  await visit("timed.html", async (page) => {
    await drawn(page);
    const open = await page.evaluate(() => performance.now());
    const frames = { "opening view": await pan(page) };
    await press(page, "0");
    await press(page, "+");
    frames["half the run"] = await pan(page);
    await press(page, "h");
    frames["half the run, with heartbeats"] = await pan(page);
    figures.push({ open, frames });
  });
}
await finish();
console.log(JSON.stringify(figures));
