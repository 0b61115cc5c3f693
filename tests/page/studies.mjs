import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { test } from "node:test";
import {
  awkward,
  awkwardScenario,
  dataOf,
  drawn,
  folder,
  goTo,
  json,
  locksim,
  overflowing,
  panel,
  press,
  program,
  set,
  text,
  view,
  visit,
  write,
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

    await page.getByRole("button", { name: "Light / dark" }).click();
    await page.getByRole("link", { name: "Open this run" }).nth(1).click();
    await page.waitForSelector(".verdicts");
    assert.equal(await page.locator("html.dark").count(), 1);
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
      await panel(page).innerText(),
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
    assert.match(await text(page, ".command"), /--set lock\.ttl=30s --protocol etcd/);
  });
});

const chosen = async (page) => (await panel(page).innerText()).split("\n")[0];

test("six variants stand side by side, and each opens with the file that plays it", async () => {
  locksim("compare", "gc-pause", "--vary", "resource.guard=none,fence", "--seeds", "1", "--html", "six.html");
  await visit(
    "six.html",
    async (page) => {
      assert.equal(await page.locator(".columns").first().locator("thead th").count(), 1 + 6);
      assert.deepEqual(await overflowing(page, "[role=tabpanel], .columns td"), []);
      assert.doesNotMatch(await panel(page).innerText(), /month/);
      assert.match(await panel(page).innerText(), /Stale writes per 1,000 grants\s+500\s[^]*locksim risk/);
    },
    { viewport: { width: 1280, height: 720 } },
  );
  const { runs, scenarios } = dataOf("six.html");
  assert.equal(json("run", write("sixth.toml", scenarios[5])).digest, runs[5].digest);
});

test("a comparison draws a seed that breaks what its headline names, and gives the failing seeds", async () => {
  const { rows } = json(
    "compare",
    "chaos",
    "--protocol",
    "redlock,none",
    ...set("duration=20s"),
    "--seeds",
    "6",
    "--first-seed",
    "2",
    "--html",
    "seeds.html",
  );
  await visit("seeds.html", async (page) => {
    assert.match(await text(page, ".lanes"), /both hold/);
    const commands = await panel(page).locator(".command").allInnerTexts();
    const replays = rows.flatMap((row) => Object.values(row.properties).flatMap((each) => each.replay ?? []));
    assert.deepEqual(commands, [...new Set(replays)]);
    assert.deepEqual(await page.locator("tr", { hasText: "TTL granted" }).locator("td").allInnerTexts(), [
      "5 s",
      "–",
    ]);
  });
});

test("a comparison of many variants draws a few, keeps their states within a bound, and says so", async () => {
  const herd = set("clients.1.rounds=4", "clients.1.hold=1ms", "duration=2s");
  const vary = ["--vary", "clients.1.count=50,1..12"];
  locksim(
    "compare",
    "zookeeper-herd",
    ...herd,
    ...vary,
    "--protocol",
    "zookeeper",
    "--seeds",
    "1",
    "--html",
    "many.html",
  );
  const { runs } = dataOf("many.html");
  const [{ states, tables, rows, window }] = runs;
  assert.equal(runs.length, 12);
  assert.ok(JSON.stringify([states, tables, rows]).length < 1.1e6);
  await visit("many.html", async (page) => {
    assert.match(await text(page, "header"), /Only the first 12 of the 13 variants/);
    await goTo(page, `open=0&tab=state&node=0&at=${window[1]}`);
    assert.match(await panel(page).innerText(), /no room for its state/);
  });
});

test("points that coincide can each be chosen, by a click or by keys alone", async () => {
  locksim("sweep", "gc-pause", "--vary", "lock.ttl=5s,30s", "--seeds", "2", "--html", "points.html");
  await visit("points.html", async (page) => {
    const walked = [await chosen(page)];
    for (const key of ["Right", "Down", "Left", "Down", "Right"]) {
      await press(page, `Arrow${key}`);
      walked.push(await chosen(page));
    }
    assert.equal(new Set(walked).size, 6);
    for (const name of walked) {
      await page.locator(`.cell[aria-label^="${name}"] path`).first().click({ timeout: 20_000 });
      assert.equal(await chosen(page), name);
    }
  });
});

test("a sweep says why rows were refused, and names every category without overprinting", async () => {
  const latencies = [
    "lognormal(250us, 1ms)",
    "uniform(1ms, 50ms)",
    "lognormal(10ms, 200ms)",
    "uniform(2ms, 20ms)",
  ];
  for (const second of [[], ["--vary", "lock.ttl=5s,30s"]]) {
    const vary = ["--vary", `network.latency=${latencies.join()}`, ...second, ...set("cluster.quorum=4")];
    const { rows } = json("sweep", "gc-pause", ...vary, "--seeds", "1", "--html", "names.html");
    await visit(
      "names.html",
      async (page) => {
        assert.ok((await text(page, "header")).includes(rows.at(-1).status.replaceAll("`", "")));
        assert.match(await text(page, ".charts"), /etcd \(could not run\)/);
        const names = await page
          .locator(".chart")
          .first()
          .locator(".category")
          .evaluateAll((all) =>
            all.map((each) => ({ text: each.textContent, ...each.getBoundingClientRect().toJSON() })),
          );
        assert.deepEqual(
          names.slice(0, 4).map((name) => name.text),
          latencies,
        );
        for (let place = 1; place < 4; place++) assert.ok(names[place].left >= names[place - 1].right);
        const clipped = await page.$$eval(
          ".chart .tick text",
          (all) =>
            all.filter(
              (each) =>
                each.getBoundingClientRect().right > each.ownerSVGElement.getBoundingClientRect().right,
            ).length,
        );
        assert.equal(clipped, 0);
      },
      { viewport: { width: 1280, height: 720 } },
    );
  }
});

test("availability is never rounded up, and its colours have one key for all slices", async () => {
  const vary = ["lock.ttl=2s,10s", "cluster.quorum=3,4", "faults.1.at=2s,50s"].flatMap((each) => [
    "--vary",
    each,
  ]);
  const { rows } = json(
    "sweep",
    "holder-crash",
    "--protocol",
    "redlock",
    ...vary,
    ...set("duration=100s", "clients.2.rounds="),
    "--seeds",
    "1",
    "--html",
    "share.html",
  );
  await visit("share.html", async (page) => {
    await page.getByLabel("Show").selectOption("Availability");
    await page.locator("select").last().selectOption("2s");
    const row = rows.find(({ metrics }) => metrics.availability > 0.9 && metrics.availability < 0.99);
    const cell = page
      .locator(`.cell[aria-label^="redlock, lock.ttl = ${row.values["lock.ttl"].text}, cluster.quorum = 3"]`)
      .first();
    assert.equal(parseFloat(await cell.textContent()), Math.floor(row.metrics.availability * 1000) / 10);
    const key = await page.locator(".shade").allInnerTexts();
    assert.equal(key.length, 5);
    await page.locator("select").last().selectOption("50s");
    assert.deepEqual(await page.locator(".shade").allInnerTexts(), key);
  });
});

test("rows whose fault never fired, or whose runs ended too soon, are not green", async () => {
  const vary = [
    "--vary",
    "faults.1.at=2.5s,50s",
    "--vary",
    "duration=8s,30s",
    "--protocol",
    "redlock,etcd",
    "--seeds",
    "2",
  ];
  locksim("sweep", "gc-pause", ...vary, "--html", "doubt.html");
  await visit("doubt.html", async (page) => {
    assert.match(
      await text(page, ".headline"),
      /In 2 of 8, some runs end too soon.* In 4 of 8, a fault never fires/,
    );
    for (const [name, sign] of [
      ["2.5s, duration = 8s", "?"],
      ["50s, duration = 30s", "!"],
    ]) {
      const cell = page.locator(`.cell[aria-label^="redlock, faults.1.at = ${name}"]`).first();
      assert.equal((await cell.textContent()).at(-1), sign);
      assert.equal(await cell.locator("rect").getAttribute("fill"), "url(#hatch)");
    }
    await press(page, "ArrowDown", 3);
    assert.equal(await chosen(page), "etcd, faults.1.at = 2.5s, duration = 8s");
  });
  locksim("compare", "gc-pause", ...vary, "--html", "doubts.html");
  await visit("doubts.html", async (page) => {
    const cells = await page
      .locator("tr", { hasText: "Data integrity" })
      .first()
      .locator("td")
      .allInnerTexts();
    assert.deepEqual(cells.slice(0, 4), ["? 0 of 2\n2 ended too soon", "✕ 2 of 2", "! 0 of 2", "! 0 of 2"]);
  });
});
