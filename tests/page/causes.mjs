import assert from "node:assert/strict";
import { test } from "node:test";
import { dataOf, drawn, locksim, outline, panel, press, text, visit } from "./support.mjs";

const steps = (page) => page.locator(".trail .moment").allInnerTexts();

test("Causes leads from an overlap, through the renewal that did not come, to the pause", async () => {
  locksim("run", "gc-pause", "--protocol", "etcd", "--html", "trail.html");
  await visit("trail.html", async (page) => {
    await page.getByRole("tab", { name: "Causes" }).click();
    await drawn(page);
    const opening = await steps(page);
    assert.ok(opening.length <= 7, opening.join("\n"));
    assert.match(opening[0], /The violation[^]*c2 gets the lock/);
    assert.match(opening.at(-3), /s\d expires c1's lease/);
    assert.match(opening.at(-2), /What did not come\s+s\d waits for a renewal from .* none comes/);
    assert.match(opening.at(-1), /The fault[^]*c1 is paused/);
    assert.equal(await page.locator(".lanes .letter").count(), opening.length);
    assert.notEqual(await outline(page, "missing"), "");

    await page.getByRole("tab", { name: "What happened" }).click();
    const overlap = await page.locator(".lanes path.bridge").boundingBox();
    await page.mouse.click(overlap.x + overlap.width / 2, overlap.y + overlap.height / 2);
    await drawn(page);
    assert.deepEqual(await steps(page), opening);

    await page.locator(".trail .moment").first().focus();
    for (let step = 1; step < opening.length; step++) {
      await press(page, "Tab");
      await press(page, "Enter");
    }
    assert.match(await text(page, ".caption"), /c1 is paused/);

    await page.getByRole("button", { name: /^Data integrity/ }).click();
    await drawn(page);
    assert.match(
      (await steps(page)).join(" "),
      /^A\s+The violation[^]*c1 writes 1 over[^]*The fault[^]*c1 is paused for 20 s$/,
    );
  });
});

test("every violation's trail ends at a fault, whatever the protocol", () => {
  for (const [scenario, protocol, way] of [
    ["gc-pause", "redlock", /does not renew[^]*c1 is paused/],
    ["gc-pause", "zookeeper", /waits for a renewal[^]*c1 is paused/],
    [
      "leader-freeze",
      "etcd",
      /waits for a renewal[^]*c1 sends LeaseKeepAlive to s\d, but[^]*s\d is paused for/,
    ],
    ["ntp-rollback", "redlock", /c1 crashes[^]*stepped back/],
    ["redis-failover", "redis", /without c1's key[^]*loses power[^]*cut off/],
  ]) {
    locksim("run", scenario, "--protocol", protocol, "--html", "way.html");
    const { trails, violations } = dataOf("way.html").run;
    assert.ok(violations > 0 && trails.length === violations);
    for (const { steps } of trails) {
      assert.deepEqual([steps[0].role, steps.at(-1).role], ["violation", "fault"]);
      assert.match(steps.map((step) => step.text).join("\n"), way);
    }
  }
});

test("Causes leads from a duplicate or missed job to the crash", async () => {
  for (const [scenario, harm] of [
    ["job-twice", /job 2 takes effect, for the second time/],
    ["job-missed", /is gone before job 2 has taken effect/],
  ]) {
    locksim("run", scenario, "--protocol", "queue", "--html", "job.html");
    await visit("job.html", async (page) => {
      await page.getByRole("tab", { name: "Causes" }).click();
      await drawn(page);
      const trail = await steps(page);
      assert.match(trail[0], harm);
      assert.match(trail.at(-1), /The fault[^]*crashes/);
    });
  }
});

test("with no violation, Causes opens on the latest key moment", async () => {
  locksim("run", "holder-crash", "--html", "calm.html");
  await visit("calm.html", async (page) => {
    await press(page, "c");
    assert.match(await panel(page).innerText(), /^Event \d+[^]*c1 crashes/i);
  });
});
