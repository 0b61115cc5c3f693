import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { test } from "node:test";
import {
  awkward,
  awkwardScenario,
  drawn,
  folder,
  json,
  locksim,
  press,
  program,
  view,
  visit,
} from "./support.mjs";

test("a comparison has each protocol on one axis, with the table of verdicts", async () => {
  locksim("compare", "fencing", "--seeds", "3", "--html", "compare.html");
  await visit("compare.html", async (page) => {
    const names = await page.locator(".lanes h2 strong").allInnerTexts();
    assert.deepEqual(
      names.map((name) => name.toLowerCase()),
      ["redlock", "zookeeper", "etcd"],
    );
    const integrity = await page.locator("tr", { hasText: "Data integrity" }).locator("td").allInnerTexts();
    assert.deepEqual(integrity, ["✕ 3 of 3", "✓ 0 of 3", "✓ 0 of 3"]);
    const pauses = () =>
      page.$$eval(".lanes path.stopped", (all) =>
        all.map((path) => `${path.getBBox().x} ${path.getBBox().width}`),
      );
    const before = await pauses();
    assert.deepEqual(before, Array(3).fill(before[0]));
    await press(page, "+");
    const after = await pauses();
    assert.deepEqual(after, Array(3).fill(after[0]));
    assert.notEqual(after[0], before[0]);

    await page.locator(".lanes text", { hasText: "believes it holds" }).nth(-1).click({ force: true });
    await drawn(page);
    assert.match(await page.locator(".caption").innerText(), /gets the lock \(token \d+\)/);
    assert.equal((await view(page)).in, 2);
    await press(page, "ArrowRight");
    assert.match(await page.locator(".caption").innerText(), /read/);

    await Promise.all([
      page.waitForEvent("load"),
      page.getByRole("link", { name: "Open this run" }).nth(1).click(),
    ]);
    assert.match(await page.locator(".context").innerText(), /zookeeper, seed 1/i);
    assert.match(await page.locator(".verdicts").innerText(), /✓ Data integrity/);
  });
});

test("a sweep of two settings is a heat map, and a cell's command replays its violation", async () => {
  const vary = ["--vary", "lock.ttl=2s,30s", "--vary", "cluster.quorum=3,4,6", "--set", "cluster.servers=5"];
  const sweep = json(
    "sweep",
    "gc-pause",
    "--protocol",
    "redlock,zookeeper",
    ...vary,
    "--seeds",
    "4",
    "--html",
    "map.html",
  );
  await visit("map.html", async (page) => {
    const cells = page.locator("figure").first().locator(".cell");
    assert.equal(await cells.count(), sweep.rows.length);
    const cell = (name) => cells.and(page.locator(`[aria-label^="${name}"]`));
    // No failure in four runs bounds the chance at 60%. ZooKeeper grants no session below 4 s.
    assert.equal(await cell("redlock, lock.ttl = 30s, cluster.quorum = 3").textContent(), "<60%");
    assert.equal(await cell("zookeeper, lock.ttl = 2s, cluster.quorum = 3").textContent(), "100%*");
    assert.equal(await cell("redlock, lock.ttl = 2s, cluster.quorum = 6").textContent(), "–");

    await cell("zookeeper, lock.ttl = 2s, cluster.quorum = 3").click();
    await press(page, "ArrowUp");
    await view(page);
    await page.reload();
    assert.match(
      await page.locator("[role=tabpanel]").innerText(),
      /^zookeeper, lock.ttl = 2s, cluster.quorum = 4[^]*granted a TTL of 4 s/,
    );
    const command = await page.locator(".command").first().innerText();
    const replayed = JSON.parse(
      execSync(`${command.replace(/^.*? run /, '"$LOCKSIM" run ')} --json`, {
        cwd: folder,
        env: { LOCKSIM: program },
      }),
    );
    assert.equal(replayed.effective_ttl_s, 4);
    assert.equal(replayed.verdicts.mutual_exclusion, "violated");

    await page.getByLabel("Show").selectOption("Longest stall");
    assert.match(await page.locator(".headline").innerText(), /^Longest stall: from/);
  });
});

test("a sweep of one setting is curves with their intervals, and its text stays text", async () => {
  locksim("sweep", awkwardScenario, "--vary", "lock.ttl=5s,10s,30s", "--seeds", "3", "--html", "curves.html");
  await visit("curves.html", async (page) => {
    assert.equal(await page.locator("h1").innerText(), awkward.title);
    assert.equal(await page.locator("path.interval").count(), 3);
    const [curves, tradeOff] = await page.locator("figure").all();
    assert.equal(await curves.locator(".cell").count(), 9);
    assert.match(await tradeOff.innerText(), /Safety against stall time/);
    assert.equal(await tradeOff.locator(".cell").count(), 9);
    await curves.locator('.cell[aria-label^="etcd, lock.ttl = 30s"]').click();
    assert.match(await page.locator(".command").innerText(), /--set lock\.ttl=30s --protocol etcd/);
  });
});
