import assert from "node:assert/strict";
import { test } from "node:test";
import {
  dataOf,
  drawn,
  goTo,
  json,
  locksim,
  overflowing,
  panel,
  press,
  set,
  text,
  visit,
} from "./support.mjs";

const card = (page, node) =>
  page.locator(".card", { has: page.locator("h4", { hasText: node }) }).innerText();

test("the state at the cursor has each node's clocks, and times left by those clocks", async () => {
  const step = [
    "--set",
    "faults.1.kind=clock-step",
    "--set",
    "faults.1.target=s1",
    "--set",
    "faults.1.by=-30s",
  ];
  locksim("run", "gc-pause", ...step, "--set", "faults.1.for=1s", "--html", "clocks.html");
  await visit("clocks.html", async (page) => {
    await goTo(page, "at=3&tab=state");
    assert.match(
      await card(page, "s1"),
      /wall clock\s+-27\.000 s, 30 s behind\s+monotonic clock\s+3\.000 s, true[^]*in 38 s/,
    );
    assert.match(await card(page, "s2"), /wall clock\s+3\.000 s, true[^]*in 8 s/);
    await goTo(page, "at=3.7&tab=state");
    assert.match(await card(page, "s1"), /wall clock\s+3\.700 s, true[^]*in 7\.3 s/);
  });
});

test("the state gives leader and queue at a glance, by keys alone, and says what it leaves out", async () => {
  locksim("run", "zookeeper-herd", "--protocol", "etcd", ...set("duration=3s"), "--html", "herd.html");
  const { spans } = dataOf("herd.html").run;
  const at =
    Math.max(
      ...spans
        .filter((span) => span.style === "waiting")
        .slice(0, 30)
        .map((span) => span.from),
    ) + 0.02;
  await visit("herd.html", async (page) => {
    await goTo(page, `at=${at}`);
    await press(page, "n");
    const glance = await text(page, ".glance");
    assert.match(glance, /leader\s+s\d \(term \d+\)[^]*held by c\d+[^]*waiting, longest first: c\d+, c/);
    assert.deepEqual(await panel(page).locator("h4").allInnerTexts(), ["s1"]);
    const [, more] = (await card(page, "s1")).match(/and (\d+) more/);
    assert.equal(24 + Number(more), new Set(glance.match(/c\d+/g)).size);
    await press(page, "p");
    assert.ok((await panel(page).locator("h4").first().boundingBox()).y < 500);
    assert.deepEqual(await overflowing(page, ".card"), []);

    await panel(page).evaluate((each) => (each.scrollTop = 300));
    await press(page, "Space");
    await page.waitForSelector(".future");
    await drawn(page);
    await press(page, "Space");
    assert.equal(await panel(page).evaluate((each) => each.scrollTop), 300);
  });
});

test("the tabs take one stop of the Tab key, and the arrows move among them", async () => {
  const result = json("run", "leader-crash", "--protocol", "zookeeper", "--html", "crash.html");
  await visit("crash.html", async (page) => {
    await goTo(page, `at=${result.faults[0].at_s + 0.01}`);
    await page.locator(".lanes").focus();
    await press(page, "Tab");
    await press(page, "ArrowRight");
    const crashed = await card(page, result.faults[0].targets[0]);
    assert.match(crashed, /crashed[^]*not running/);
    assert.doesNotMatch(crashed, /leader/);
    assert.match(await panel(page).innerText(), /\nepoch\s+1\n/);
    assert.doesNotMatch(await panel(page).innerText(), /\bterm\b/);
  });
});
