import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { awkward, awkwardScenario, finish, folder, json, locksim, read, write } from "../page/support.mjs";
import { card, click, digest, playground, ready, replayed, seek, sees, strike, tab } from "./support.mjs";

after(finish);

async function download(page, name) {
  const [file] = await Promise.all([page.waitForEvent("download"), click(page, "Download")]);
  await file.saveAs(join(folder, name));
  return name;
}

/** Follows a link to this same file, as pasting it into the address bar does. */
async function follow(page, hash) {
  await Promise.all([page.waitForEvent("load"), page.evaluate((to) => (location.hash = to), hash)]);
}

const link = (scenario) => new URLSearchParams({ scenario }).toString();
const time = (page) => page.getByLabel("Time", { exact: true }).evaluate((slider) => slider.valueAsNumber);

test("every built-in scenario gives its pinned digest", () =>
  playground([], async (page) => {
    const pinned = JSON.parse(readFileSync(new URL("../cli/digests.json", import.meta.url), "utf8")).digests;
    await click(page, "Pause");
    // The page's own worker and simulator, without the drawing.
    const found = await page.evaluate(async (runs) => {
      const text = (id) => document.getElementById(id).textContent;
      const worker = new Worker(URL.createObjectURL(new Blob([text("worker")])));
      worker.postMessage(text("simulator"));
      const ask = (request) =>
        new Promise((done, fail) => {
          worker.onmessage = ({ data }) => done(JSON.parse(data));
          worker.onerror = fail;
          worker.postMessage(JSON.stringify(request));
        });
      const { scenarios } = await ask({ ask: "catalogue" });
      const digests = {};
      for (const run of runs) {
        const [name, , protocol, , seed] = run.split(" ");
        const set = protocol ? Object.entries({ protocol, seed }) : [];
        const reply = await ask({
          ask: "play",
          toml: scenarios.find((each) => each.name === name).toml,
          set,
        });
        digests[run] = reply.error ?? reply.run.digest;
      }
      return digests;
    }, Object.keys(pinned));
    assert.deepEqual(found, pinned);
    assert.deepEqual(
      json("list").filter(({ name }) => !(name in found)),
      [],
    );
  }));

test("it opens on a running cluster, where a click breaks the lock, and undo mends it", () =>
  playground([], async (page) => {
    await sees(page, "holds the lock", ".headline");
    await sees(page, "leader", ".cluster");
    await page.waitForFunction(() => document.querySelector(".wires .heartbeat").getAttribute("d") !== "");
    await seek(page, 0.5);
    const calm = await digest(page);
    await sees(page, /lease: \d\.\d s left/, '[data-node="c1"]');

    await strike(page, "c1", "Freeze");
    await sees(page, "paused", '[data-node="c1"]');
    assert.equal(await page.locator(".status .verdict.bad").count(), 0);
    await click(page, "Skip to it");
    await sees(page, "both think that they hold the lock", ".headline");
    await sees(page, "One holder at a time: broken", ".status .verdicts");

    await click(page, "Why?");
    const explained = json("explain", await download(page, "frozen.toml"), "--no-reruns");
    for (const { text } of explained.chain)
      await sees(page, text.replaceAll("`", ""), "aside [aria-label='Why?'] > div > div:nth-child(2)");
    assert.equal(json("run", "frozen.toml").digest, await digest(page));
    assert.match(read("frozen.toml"), new RegExp(`digest = "${await digest(page)}"`));

    const broken = await digest(page);
    await replayed(page, () => click(page, "Undo"));
    assert.equal(await digest(page), calm);
    await replayed(page, () => click(page, "Redo"));
    assert.equal(await digest(page), broken);
  }));

test("a paused server is not said to be running", () =>
  playground(["gc-pause", "--set", "faults.1.target=s2", "--set", "faults.1.at=0.2s"], async (page) => {
    await seek(page, 0.5);
    await sees(page, "running", '[data-node="s1"]');
    await sees(page, "frozen", '[data-node="s2"]');
    assert.doesNotMatch(await card(page, "s2").textContent(), /running/);
  }));

test("a holder is named even if it has no box", () =>
  playground(["zookeeper-herd"], async (page) => {
    const grant = json("run", "zookeeper-herd").grants.find(({ client }) => Number(client.slice(1)) > 12);
    await seek(page, Number((grant.granted_s + 0.05).toFixed(3)));
    await sees(page, `${grant.client} holds the lock`, ".headline");
    assert.equal(await card(page, grant.client).count(), 0);
  }));

test("a link is cut by a click and mended by keys alone", () =>
  playground(["01-two-holders", "--set", "challenge.task="], async (page) => {
    await seek(page, 4);
    await page.locator('[data-link="resource c1"] .reach').click();
    await page.locator(".menu").getByLabel("for").selectOption("");
    await replayed(page, () => page.locator(".offer", { hasText: "Cut off" }).click());
    await page.locator('[data-link="resource c1"].troubled').waitFor({ state: "attached" });

    await seek(page, 6);
    await card(page, "c1").focus();
    await page.keyboard.press("Enter");
    await replayed(page, () => page.keyboard.press("Enter"));
    const { faults } = json("show", await download(page, "cut.toml"));
    assert.deepEqual(faults, [
      { kind: "partition", name: "click1", target: ["c1"], from: ["resource"], at: "4.001s", for: "2s" },
    ]);
    await replayed(page, () => page.keyboard.press("Control+z"));
    assert.equal(json("show", await download(page, "uncut.toml")).faults[0].for, undefined);
  }));

test("controls and the editor change the run, and a slip is shown at its line", () =>
  playground(["clock-jump"], async (page) => {
    await seek(page, 20);
    await sees(page, "One holder at a time: broken", ".status .verdicts");
    await replayed(page, () => page.locator("#set-protocol").selectOption("zookeeper"));
    assert.equal(await digest(page), json("run", "clock-jump", "--protocol", "zookeeper").digest);
    await sees(page, "✓ One holder at a time", ".status");
    await tab(page, "State");
    await sees(page, "wall clock", "aside");

    await tab(page, "Text");
    await page.locator(".cm-content").click();
    await page.keyboard.press("Control+a");
    await page.keyboard.insertText("[[clients]]\n[resource]\n");
    await page.keyboard.type("gua");
    await page.getByRole("option", { name: /^guard/ }).click();
    await page.keyboard.type('"ver');
    await page.getByRole("option", { name: '"version"' }).click();
    await page.keyboard.insertText('\n[lock]\nttll = "4s"');
    await sees(page, "Line 5: lock.ttll: unknown key; did you mean lock.ttl?", "aside");
    assert.equal(await page.locator(".cm-lintRange-error").first().textContent(), 'ttll = "4s"');

    // The mistake, the tab and the way back all outlive a reload.
    await page.reload();
    await sees(page, "Line 5: lock.ttll", "aside");
    await sees(page, 'guard = "version"', ".cm-content");
    assert.equal(await time(page), 20);
    assert.ok(await page.getByRole("button", { name: "Undo" }).isEnabled());
  }));

test("a shared link holds the scenario and the moment, and its text stays text", async () => {
  let shared;
  await playground([awkwardScenario], async (page) => {
    await seek(page, 4);
    await strike(page, "end", "Kill");
    await seek(page, 12.5);
    await click(page, "Share");
    shared = {
      hash: new URL(await page.getByLabel("The link").inputValue()).hash,
      digest: await digest(page),
    };
  });
  await playground([], async (page) => {
    await follow(page, shared.hash);
    await ready(page);
    assert.deepEqual([await digest(page), await time(page)], [shared.digest, 12.5]);
    assert.equal(await page.locator("aside h2").textContent(), awkward.title);
    await sees(page, `Client ${awkward.name}`, ".cluster");
    assert.equal(await page.locator("#x").count(), 0);
  });
});

test("a broken, huge or endless scenario is refused or stopped, and the page goes on", () =>
  playground([], async (page) => {
    const opening = await digest(page);
    await follow(page, link("a = é"));
    await sees(page, /is not valid TOML.*text needs quotes, as in a = "é"/, ".message-bar");

    await follow(page, link("[lock]\nttl = 5"));
    await sees(page, "lock.ttl", ".message-bar");
    await click(page, "Show the text");
    await sees(page, "Line 2", "aside");

    await page.locator("[type=file]").setInputFiles(join(folder, write("huge.toml", "#".repeat(300_000))));
    await sees(page, "the limit of 256 KiB", "aside");

    await follow(page, link('duration = "300d"\nprotocol = "etcd"\n[cluster]\nservers = 51\n[[clients]]'));
    await click(page, "Stop");
    await ready(page);
    await sees(page, "stopped", ".message-bar");
    assert.equal(await digest(page), opening);
  }));

test("How often? counts what a sweep counts, and can be cancelled", () =>
  playground(["partition", "--protocol", "etcd"], async (page) => {
    await seek(page, 1);
    await tab(page, "How often?");
    await page.getByLabel("Runs").selectOption("1000");
    await click(page, "Count the failures");
    await page.waitForFunction(() => document.querySelector("progress").value > 0);
    await click(page, "Cancel");
    await sees(page, "Cancelled.", "aside");

    await page.getByLabel("Runs").selectOption("20");
    await click(page, "Count the failures");
    const { violated } = json("sweep", "partition", "--protocol", "etcd", "--seeds", "20").rows[0].properties
      .mutual_exclusion;
    assert.ok(violated > 0);
    const row = page.locator("tr", { hasText: "One holder at a time" });
    assert.match(await row.textContent(), new RegExp(`broken in ${violated} of 20`));
    await row.getByRole("button").click();
    await sees(page, "going to break", ".status");
  }));

test("a remedy that explain finds can be tried", () =>
  playground(["gc-pause", "--protocol", "zookeeper"], async (page) => {
    await seek(page, 30);
    await sees(page, "No update lost: broken", ".status .verdicts");
    await tab(page, "Why?");
    await click(page, "Try remedies");
    await replayed(page, () =>
      page.locator("li", { hasText: "resource.guard = fence helps" }).getByRole("button").click(),
    );
    await sees(page, "✓ No update lost", ".status");
  }));

test("a challenge is failed, solved and handed in, on a phone", () =>
  playground(
    [],
    async (page) => {
      await replayed(page, () => click(page, "Start the challenges"));
      await seek(page, 4);
      await strike(page, "c1", "Kill");
      await click(page, "Check my answer");
      await sees(page, "Not yet", "aside");
      await card(page, "c2").click();
      await sees(page, "You have used all the faults", ".menu");
      await click(page, "Close");
      await click(page, "A hint");
      await sees(page, "stops renewing its lease", "aside");

      await replayed(page, () => click(page, "Remove fault 1"));
      await strike(page, "c1", "Freeze");
      await click(page, "Check my answer");
      await sees(page, "Solved, on all 20 seeds", "aside");
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390);
      assert.match(
        locksim("check", "--challenge", "01-two-holders", await download(page, "answer.toml")),
        /^ok/,
      );
    },
    { viewport: { width: 390, height: 780 }, hasTouch: true },
  ));

test("a lock without a TTL has no lease, and a healthy holder's loss is shown and explained", () =>
  playground([], async (page) => {
    await seek(page, 0.5);
    await replayed(page, () => page.locator("#set-protocol").selectOption("postgres"));
    await sees(page, "no time limit", '[data-node="c1"]');
    await sees(page, "when the holder's connection closes", ".cluster");
    assert.equal(await page.locator('.lease, [id="set-lock.ttl"]').count(), 0);
    await card(page, "s1").click();
    const offers = await page.locator(".offer strong").allTextContents();
    assert.deepEqual([offers.includes("Stop"), offers.includes("Defragment")], [true, false]);
    await click(page, "Close");

    await replayed(page, () => page.locator("#set-protocol").selectOption("zookeeper"));
    await card(page, "c1").click();
    await page.getByText("More ways to fail").click();
    await replayed(page, () => page.locator(".offer", { hasText: "Reset connections" }).click());
    await click(page, "Skip to it");
    await sees(page, "A healthy holder lost the lock", ".status .verdicts");
    await click(page, "Why?");
    await click(page, "Try remedies");
    await sees(page, "zookeeper.loss_on = lost", "aside");
  }));

test("the challenges on Kubernetes, PostgreSQL, jobs and the queue are solved by their controls", async () => {
  const answers = {
    "11-ride-it-out": { "lock.ttl": "25s", "kubernetes.renew_deadline": "18s" },
    "12-no-ttl": {
      "postgres.keepalive_idle": "3s",
      "postgres.keepalive_interval": "1s",
      "postgres.resource": "database",
    },
    "13-once-and-only-once": { "resource.guard": "unique" },
    "14-the-zombie": { "resource.guard": "fence" },
  };
  for (const [challenge, answer] of Object.entries(answers)) {
    await playground([challenge], async (page) => {
      await seek(page, 1);
      await click(page, "Check my answer");
      await sees(page, "Not yet", "aside");
      for (const [key, value] of Object.entries(answer)) {
        const control = page.locator(`[id="set-${key}"]`);
        // A change need not alter the digest, but it always makes the controls anew.
        const old = await control.elementHandle();
        if (await control.evaluate((each) => each.tagName === "SELECT")) {
          await control.selectOption(value);
        } else {
          await control.fill(value);
          await control.press("Enter");
        }
        await page.waitForFunction((each) => !each.isConnected, old);
      }
      await click(page, "Check my answer");
      await sees(page, "Solved, on all", "aside");
    });
  }
});
