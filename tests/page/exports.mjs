import assert from "node:assert/strict";
import { test } from "node:test";
import { awkward, awkwardScenario, json, locksim, near, read, tools, visit, write } from "./support.mjs";

test("Mermaid's own parser accepts the export, and draws its text as text", async () => {
  const sources = [
    [awkwardScenario],
    ["gc-pause", "--protocol", "zookeeper"],
    ["leader-crash", "--protocol", "etcd"],
    ["ntp-rollback"],
    ["chaos", "--protocol", "none"],
    ["gc-pause", "--set", "duration=1ms"],
  ].map((words) => locksim("run", ...words, "--mermaid", "-"));
  assert.match(sources[1], /->>/);
  await visit(write("blank.html", "<!doctype html><meta charset=utf-8>"), async (page) => {
    await page.addScriptTag({ path: tools.resolve("mermaid/dist/mermaid.min.js") });
    const kindOf = (source) =>
      page.evaluate((text) => globalThis.mermaid.parse(text).then(({ diagramType }) => diagramType), source);
    for (const source of sources) assert.equal(await kindOf(source), "sequence");
    await assert.rejects(kindOf("sequenceDiagram\n  Note over a: one; two"));

    const texts = await page.evaluate(async (source) => {
      document.body.innerHTML = (await globalThis.mermaid.render("drawn", source)).svg;
      return [...document.querySelectorAll("text")].map((text) => text.textContent);
    }, sources[0]);
    assert.ok(texts.includes(awkward.name), texts.join("\n"));
    assert.ok(texts.join(" ").includes(awkward.title), texts.join("\n"));
  });
});

test("the SVG opens alone, and its labels are text that fits", async () => {
  locksim("run", awkwardScenario, "--svg", "run.svg");
  await visit("run.svg", async (page) => {
    assert.equal(await page.locator("parsererror, script, b, i").count(), 0);
    const labels = await page.$$eval("text", (all) =>
      all.map((text) => ({ text: text.textContent, ...text.getBoundingClientRect().toJSON() })),
    );
    const said = labels.map((label) => label.text).join("\n");
    for (const words of [awkward.title, awkward.name, "two holders", "lost update", "paused for 20 s"]) {
      assert.ok(said.includes(words), words);
    }
    for (const label of labels) assert.ok(label.left >= 0 && label.right <= 960, label.text);
  });
});

test("the SVG is well formed, whatever characters the scenario holds", async () => {
  const scenario = write("odd.toml", 'title = "a\\uFFFFb"\n[[clients]]\nname = "c\\uFFFE"\nrounds = 1\n');
  locksim("run", scenario, "--svg", "odd.svg");
  await visit("odd.svg", async (page) => {
    assert.equal(await page.locator("parsererror").count(), 0);
    assert.match((await page.locator("text").allTextContents()).join(), /a\\xef\\xbf\\xbfb/);
  });
});

test("--focus sets the SVG's axis, and a bad one is refused", () => {
  const svg = locksim("run", "gc-pause", "--focus", "1s..1.004s", "--svg", "-");
  assert.match(svg, />1\.0000 s<[^]*>1\.0040 s</);
  for (const [focus, cause] of [
    ["3s", /two times/],
    ["3s..2s", /before the second/],
    ["1..2", /unit/],
    ["1h..2h", /run lasts/],
  ]) {
    assert.throws(() => locksim("run", "gc-pause", "--focus", focus, "--svg", "-"), {
      status: 2,
      stderr: cause,
    });
  }
});

test("the Perfetto trace has slices that nest, and arrows with two ends", () => {
  const result = json("run", awkwardScenario, "--protocol", "etcd", "--perfetto", "trace.json");
  const events = JSON.parse(read("trace.json")).traceEvents;
  const names = new Map(
    events.filter((each) => each.name === "process_name").map((each) => [each.pid, each.args.name]),
  );
  const slices = events.filter((each) => each.ph === "X");
  const holds = slices.filter((slice) => slice.name.startsWith("believes it holds"));
  assert.deepEqual(
    holds.map((hold) => names.get(hold.pid)),
    [awkward.name, "end"],
  );
  holds.forEach((hold, place) => {
    near(hold.ts / 1e6, result.grants[place].granted_s, 1e-9);
    near((hold.ts + hold.dur) / 1e6, result.grants[place].ended_s, 1e-9);
  });

  const busyUntil = new Map();
  const sent = new Set();
  let arrows = 0;
  for (const slice of slices) {
    const [start, length] = [slice.ts, slice.dur].map((micros) => Math.round(micros * 1000));
    assert.ok(length >= 0 && start >= (busyUntil.get(slice.tid) ?? 0), slice.name);
    busyUntil.set(slice.tid, start + length);
    if (slice.flow_out) sent.add(slice.bind_id);
    if (slice.flow_in) assert.ok(sent.delete(slice.bind_id) && ++arrows);
  }
  assert.equal(sent.size, 0);
  assert.ok(arrows > 0.95 * result.metrics.messages);
});
