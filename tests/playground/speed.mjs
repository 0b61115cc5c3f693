// For tests/bench/speed.py: speed.mjs SCENARIO SEEDS PROTOCOL... prints the seconds that the playground's simulator
// takes to play those seeds. It is the quickest of three tries, since the browser optimises the code as it runs.
import { finish, locksim } from "../page/support.mjs";
import { playground } from "./support.mjs";

async function quickest(request) {
  const embedded = (id) => document.getElementById(id).textContent;
  const worker = new Worker(URL.createObjectURL(new Blob([embedded("worker")])));
  worker.postMessage(embedded("simulator"));
  let best = Infinity;
  for (let tries = 0; tries < 3; tries++) {
    const began = performance.now();
    const reply = await new Promise((done) => {
      worker.onmessage = ({ data }) => typeof data === "string" && done(JSON.parse(data));
      worker.postMessage(JSON.stringify(request));
    });
    if (!reply.rows?.every((row) => row.chances)) throw new Error(JSON.stringify(reply));
    best = Math.min(best, performance.now() - began);
  }
  return best / 1000;
}

const [scenario, seeds, ...protocols] = process.argv.slice(2);
const request = { ask: "count", toml: locksim("show", scenario), seeds: Number(seeds), protocols };
await playground([], async (page) => {
  await page.getByRole("button", { name: "Pause", exact: true }).click();
  console.log(await page.evaluate(quickest, request));
});
await finish();
