// The audit's page.
import assert from "node:assert/strict";
import { test } from "node:test";
import { awkward, awkwardScenario, json, overflowing, print, visit, write } from "./support.mjs";

let made;
function audited() {
  const flags = ["--protocol", "zookeeper", "--only", "pause:holder,crash:holder", "--phases", "21"];
  made ??= json("audit", awkwardScenario, ...flags, "--no-remedies", "--html", "review.html").rows[0];
  return made;
}

test("a review shows the margins, a diagram and a replay that fails, without a script", async () => {
  const [finding] = audited().findings;
  await visit(
    "review.html",
    async (page) => {
      assert.equal(await page.locator("h1").textContent(), `Design review: ${awkward.title}`);
      assert.equal(await page.locator(".lead").first().textContent(), finding.text);
      const cell = (attack) =>
        page.locator("table").last().locator("tr", { hasText: attack }).locator("td").nth(1);
      assert.equal(await cell("pause:holder").textContent(), `${finding.shortest_s} s`);
      assert.equal(await cell("crash:holder").textContent(), "> 60 s");
      assert.ok((await page.locator("img").boundingBox()).height > 200);
      await page.getByText("The replay, for").click();
      write("replay.toml", await page.locator("details[open] pre").innerText());
      assert.equal(json("run", "replay.toml").verdicts[finding.property], "violated");
    },
    { javaScriptEnabled: false },
  );
});

test("a review fits a phone, and prints whole", async () => {
  audited();
  await visit(
    "review.html",
    async (page) => {
      assert.deepEqual(await overflowing(page, "html"), []);
      assert.match(await print(page), /Design review[^]*paused_holder[^]*Outage[^]*not modelled/);
    },
    { viewport: { width: 390, height: 720 }, colorScheme: "dark" },
  );
});
