// For tests/bench/page.py: prints how long each page takes to open, and to draw a frame while it pans.
import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { browser, drawn, finish, folder, press, visit } from "./support.mjs";

/** Pans by one key press a frame, to and fro. Gives the milliseconds between frames, and of CPU for each. */
async function pan(page, cpu) {
  const before = await cpu();
  const gaps = await page.evaluate(async () => {
    const times = [];
    for (let frame = 0; frame <= 120; frame++) {
      dispatchEvent(new KeyboardEvent("keydown", { key: frame % 20 < 10 ? "a" : "d" }));
      times.push(await new Promise(requestAnimationFrame).then(() => performance.now()));
    }
    return times.slice(1).map((time, frame) => time - times[frame]);
  });
  return { gaps, cpu: ((await cpu()) - before) / gaps.length };
}

/** Reads the CPU time of the page's process, all threads together, which a busy machine hardly changes. */
async function cpuClock(page) {
  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable");
  return async () => {
    const { metrics } = await session.send("Performance.getMetrics");
    return 1000 * metrics.find(({ name }) => name === "ProcessTime").value;
  };
}

await browser();
const figures = [];
for (const file of process.argv.slice(2)) {
  copyFileSync(file, join(folder, "timed.html"));
  await visit("timed.html", async (page) => {
    await drawn(page);
    const open = await page.evaluate(() => performance.now());
    const cpu = await cpuClock(page);
    const openCpu = await cpu();
    const frames = { "opening view": await pan(page, cpu) };
    await press(page, "0");
    await press(page, "+");
    frames["half the run"] = await pan(page, cpu);
    await press(page, "h");
    frames["half the run, with heartbeats"] = await pan(page, cpu);
    figures.push({ open, openCpu, frames });
  });
}
await finish();
console.log(JSON.stringify(figures));
