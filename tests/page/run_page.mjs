import assert from "node:assert/strict";
import { test } from "node:test";
import {
  awkward,
  awkwardScenario,
  dataOf,
  drawn,
  goTo,
  json,
  locksim,
  near,
  outline,
  panel,
  press,
  set,
  text,
  view,
  visit,
  write,
} from "./support.mjs";

/** The bars of one style, as times read off the page's own axis. */
async function bars(page, style) {
  const ticks = await page.$$eval(".ruler text[text-anchor]", (all) =>
    all.map((tick) => [+tick.getAttribute("x"), parseFloat(tick.textContent)]),
  );
  const [[x0, t0], [x1, t1]] = ticks;
  const time = (x) => t0 + ((x - x0) * (t1 - t0)) / (x1 - x0);
  return [...(await outline(page, style)).matchAll(/M([\d.]+) [\d.]+H([\d.]+)/g)].map((bar) => [
    time(bar[1]),
    time(bar[2]),
  ]);
}

test("a run opens on its verdict, and draws what the result says", async () => {
  const result = json("run", "gc-pause", "--protocol", "etcd", "--html", "pause.html");
  await visit("pause.html", async (page) => {
    assert.match(
      await text(page, ".headline"),
      /^c1 and c2 both hold the lock for .* A stale write damages the data\.$/,
    );
    assert.match(await text(page, ".verdicts"), /✕ Mutual exclusion: violated[^]*✓ Progress: held/);
    const beliefs = await bars(page, "belief");
    assert.equal(beliefs.length, result.grants.length);
    result.grants.forEach((grant, place) => {
      near(beliefs[place][0], grant.granted_s, 0.02);
      near(beliefs[place][1], grant.ended_s, 0.02);
    });
    const [first, second] = await bars(page, "service");
    near(first[1], result.grants[1].granted_s, 0.05);
    near(second[1], result.grants[1].ended_s, 0.05);
    near((await bars(page, "bridge"))[0][0], result.violations[0].at_s, 0.02);
    near((await bars(page, "stopped"))[0][1], result.faults[0].until_s, 0.02);
    const labels = (await page.locator(".lanes text").allTextContents()).join("\n");
    for (const label of [/two holders/, /lost update/, /paused for/, /leader, term \d/])
      assert.match(labels, label);

    await page.getByRole("tab", { name: "Scenario" }).click();
    await drawn(page);
    assert.match(await text(page, ".command"), /locksim run gc-pause --protocol etcd --seed 1$/);
    assert.match(await panel(page).innerText(), /kind = "pause"/);
    assert.ok((await panel(page).innerText()).includes(`digest ${result.digest}`));
    assert.equal(json("run", write("mailed.toml", await text(page, ".toml"))).digest, result.digest);
  });
});

test("stepping, zooming, panning and playing move the view, and the address keeps it", async () => {
  locksim("run", "gc-pause", "--protocol", "etcd", "--html", "moves.html");
  await visit("moves.html", async (page) => {
    await press(page, "ArrowLeft");
    assert.match(await text(page, ".caption"), /c2 gets the lock/);
    const grant = await view(page);
    await press(page, "ArrowRight");
    assert.match(await text(page, ".caption"), /lets c2 read/);
    await press(page, "Shift+ArrowLeft");
    assert.match(await text(page, ".caption"), /resource receives/);

    await press(page, "+", 15);
    const close = await view(page);
    assert.ok(close.to - close.from < 0.001 && close.from <= close.at && close.at <= close.to);
    assert.notEqual(await outline(page, "delivered"), "");
    const before = await text(page, ".caption");
    await page.reload();
    assert.equal(await text(page, ".caption"), before);
    await press(page, "-");
    const wider = await view(page);
    near(wider.to - wider.from, 2 * (close.to - close.from), 1e-8);

    await press(page, "f");
    await page.mouse.move(600, 400);
    await page.mouse.wheel(0, -1000);
    await page.waitForFunction(() => {
      const address = new URLSearchParams(location.hash.slice(1));
      return address.get("to") - address.get("from") > 1 && address.get("to") - address.get("from") < 10;
    });
    const zoomed = await view(page);
    await page.mouse.down();
    await page.mouse.move(400, 400, { steps: 2 });
    await page.mouse.up();
    const panned = await view(page);
    assert.ok(panned.from > zoomed.from);
    near(panned.to - panned.from, zoomed.to - zoomed.from, 1e-6);

    await press(page, "f");
    assert.equal(await outline(page, "folded"), "");
    await press(page, "+", 4);
    await press(page, "h");
    assert.notEqual(await outline(page, "folded"), "");

    await press(page, "Space", 1);
    await page.waitForSelector(".future");
    await drawn(page);
    await press(page, "Space");
    const played = await view(page);
    assert.ok(played.at > played.from && played.at !== grant.at);

    await goTo(page, "from=NaN&to=-4&event=1.5&in=9&tab=nothing");
    assert.match(await panel(page).innerText(), /how it came about/i);
  });
});

test("a line of the explanation jumps to its moment, and a click lights up causes", async () => {
  const result = json("run", "gc-pause", "--protocol", "zookeeper", "--html", "causes.html");
  await visit("causes.html", async (page) => {
    await page.locator(".moment", { hasText: "paused" }).first().click();
    near((await view(page)).at, result.faults[0].at_s, 1e-9);

    const mark = await page.locator(".lanes path.violation").boundingBox();
    await page.mouse.click(mark.x + mark.width / 2, mark.y + mark.height / 2);
    await drawn(page);
    assert.match(await text(page, ".caption"), /accepts c1's write/);
    await page.locator("summary").click();
    assert.match(await panel(page).innerText(), /resource receives[^]*c1 sends[^]*c1 handles the timer/);
    await press(page, "Shift+ArrowLeft");
    assert.notEqual(await outline(page, "cause"), "");
    await press(page, "Escape");
    assert.equal(await page.locator("path.cause").count(), 0);
  });
});

test("stalled and lost messages are told from delivered ones", async () => {
  const fault = ["--set", "faults.1.kind=partition", "--set", "faults.1.at=3.5s", "--set", "faults.1.for=2s"];
  locksim("run", "gc-pause", ...fault, "--focus", "3s..7s", "--html", "stalled.html");
  await visit("stalled.html", async (page) => {
    assert.notEqual(await outline(page, "stalled"), "");
    assert.match(await text(page, ".legend"), /stalled message/);
  });
  const crash = [
    "--set",
    "faults.1.kind=crash",
    "--set",
    "faults.1.target=s1",
    "--set",
    "faults.1.at=1000.1ms",
  ];
  locksim("run", "gc-pause", ...crash, "--set", "network.latency=1ms", "--html", "lost.html");
  await visit("lost.html", async (page) => {
    assert.notEqual(await outline(page, "lost"), "");
    assert.equal(await outline(page, "stalled"), "");
  });
});

test("a scenario's text stays text, in the dark too", async () => {
  locksim("run", awkwardScenario, "--html", "awkward.html");
  await visit(
    "awkward.html",
    async (page) => {
      assert.equal(await page.title(), awkward.title);
      assert.equal(await text(page, "h1"), awkward.title);
      assert.ok((await text(page, ".headline")).startsWith(`${awkward.name} and end both`));
      for (const tab of await page.getByRole("tab").all()) {
        await tab.click();
        await drawn(page);
        assert.equal(await page.locator("#x, i").count(), 0);
      }
      assert.equal(await page.locator("html.dark").count(), 1);
    },
    { colorScheme: "dark" },
  );
});

test("a run that is too long is cut around its violation, and says so", () => {
  const late = ["duration=2h", "clients.1.start=3600s", "clients.2.start=3601s", "faults.1.at=3601.5s"];
  const result = json("run", "gc-pause", "--protocol", "etcd", ...set(...late), "--html", "long.html");
  const { run } = dataOf("long.html");
  assert.ok(result.metrics.events > 400_000);
  assert.ok(run.window[0] > 0 && run.window[0] < 3600 && run.window[1] > 3630 && run.window[1] < 7200);
  assert.match(run.notices[0], /cut to 200,000 of them, around the first violation/);
  assert.equal(run.moment, result.violations[0].at_s);
  // It was elected long before the recording began.
  assert.ok(run.spans.some((span) => span.style === "leader" && span.from === 0 && span.open));
});

test("of a crowd, those in the violation keep their lanes", async () => {
  const crowd = ["clients.2.count=70", "clients.2.start=uniform(2s, 3s)", "duration=25s"];
  const result = json("run", "gc-pause", "--protocol", "etcd", ...set(...crowd), "--html", "crowd.html");
  await visit("crowd.html", async (page) => {
    assert.match(await text(page, ".notice"), /Only 60 of the 71 clients/);
    const labels = await page.locator(".lanes text").allTextContents();
    assert.deepEqual(labels.slice(1, 3), result.violations[0].clients);
  });
});

test("the page gives one count of the updates that a stale write wipes out", () => {
  const busy = set("clients.2.rounds=4", "clients.2.hold=1s", "clients.2.think=100ms");
  locksim("run", "gc-pause", "--protocol", "etcd", ...busy, "--html", "wiped.html");
  const { headline, story } = dataOf("wiped.html").run;
  assert.deepEqual(`${headline} ${JSON.stringify(story)}`.match(/(an|\d+)( lost)? updates?/gi), [
    "4 updates",
  ]);
});

test("with heartbeats on, renewals that are stuck reach from lane to lane, over the bars", async () => {
  locksim("run", "leader-freeze", "--protocol", "etcd", "--html", "stuck.html");
  await visit("stuck.html", async (page) => {
    await press(page, "h");
    const line = async (name) => {
      const label = page.locator(".lanes text.name", { hasText: name });
      return (await label.getAttribute("y")) - 4.5;
    };
    const frozen = dataOf("stuck.html").run.story[0].lines.find((each) => /is paused/.test(each.text));
    const [from, to] = [await line("c1"), await line(frozen.text.split(" ")[0])];
    const arrows = [...(await outline(page, "stalled")).matchAll(/M\d+ ([\d.]+)L\d+ ([\d.]+)/g)];
    assert.ok(arrows.some(([, y1, y2]) => Math.abs(y1 - from) < 1 && Math.abs(y2 - to) < 1));
    assert.equal(await page.locator(".lanes path.belief ~ path.stalled").count(), 1);
    assert.ok((await page.locator(".lanes text").allTextContents()).includes("LeaseKeepAlive"));
  });
});

test("each lock's counter has its own row, with its own reads and writes", async () => {
  const locks = set("lock.count=3", "duration=12s");
  const result = json("run", "chaos", ...locks, "--html", "locks.html", "--svg", "locks.svg");
  const { marks, layouts } = dataOf("locks.html").run;
  const { counters } = layouts.full;
  assert.deepEqual(
    counters.map((row) => row.lock),
    [...new Set(result.grants.map((grant) => grant.lock))].sort(),
  );
  const accesses = marks.flatMap((mark, place) =>
    mark.style === "access" ? [[mark, layouts.full.marks[place][0]]] : [],
  );
  assert.ok(accesses.length > 10);
  for (const [mark, y] of accesses) {
    const row = counters.find(({ line }) => Math.abs(line - y) < 10);
    const grant = result.grants.findLast(
      (each) => mark.labels[0].startsWith(`${each.client} `) && each.granted_s <= mark.at,
    );
    assert.equal(row.lock, grant.lock);
  }
  for (const file of ["locks.html", "locks.svg"]) {
    await visit(file, async (page) => {
      const labels = await page.locator("text").allTextContents();
      for (const { lock } of counters) assert.ok(labels.includes(lock), `${lock} in ${file}`);
    });
  }
});

test("beyond five counters, the page draws no more and says so", () => {
  locksim("run", "hot-locks", "--protocol", "none", ...set("duration=3s"), "--html", "hot.html");
  const { notices, layouts, marks } = dataOf("hot.html").run;
  assert.match(notices.join(), /Only 5 of the \d+ locks have their counter drawn/);
  const rows = layouts.full.marks.filter((_, place) => marks[place].style === "access").map(([y]) => y);
  assert.equal(new Set(rows).size, 5);
});

test("faults that overlap on a lane are both named", async () => {
  locksim("run", "redis-failover", "--html", "both.html", "--svg", "both.svg");
  for (const file of ["both.html", "both.svg"]) {
    await visit(file, async (page) => {
      assert.deepEqual(await page.locator("text.ink-fault").allTextContents(), [
        "cut off from s2 + no power",
      ]);
    });
  }
});

test("a line of the story brings its lane into view, and a fault's line rings its target", async () => {
  const crowd = set("clients.2.count=40", "clients.2.start=uniform(2s, 3s)", "duration=13s");
  locksim("run", "gc-pause", "--protocol", "etcd", ...crowd, "--html", "reveal.html");
  await visit("reveal.html", async (page) => {
    for (const [words, name] of [
      ["expires", /^s\d$/],
      ["is paused for", /^c1$/],
    ]) {
      await panel(page).locator(".moment", { hasText: words }).first().click();
      await drawn(page);
      const [ring, lanes] = await Promise.all(
        [".chosen", ".lanes"].map((each) => page.locator(each).boundingBox()),
      );
      assert.ok(ring.y >= lanes.y && ring.y + ring.height <= lanes.y + lanes.height);
      const y = +(await page.locator(".chosen").getAttribute("cy")) + 4.5;
      assert.match(await page.locator(`.lanes text[x="18"][y="${y}"]`).textContent(), name);
    }
  });
});

test("a run that ends too soon is not shown as held, and backticks are code", async () => {
  locksim("run", "gc-pause", ...set("duration=8s", "lesson=Call `sync` first."), "--html", "soon.html");
  await visit("soon.html", async (page) => {
    assert.match(await text(page, ".headline"), /ends too soon/);
    assert.match(await text(page, ".verdicts"), /\? Data integrity: unsettled/);
    await goTo(page, "tab=scenario");
    assert.equal(await panel(page).locator("p code").innerText(), "sync");
  });
});

test("a view that is closed leaves no listener or element behind", async () => {
  locksim("run", "gc-pause", "--html", "again.html");
  await visit("again.html", async (page) => {
    const session = await page.context().newCDPSession(page);
    const held = async () => {
      await session.send("HeapProfiler.collectGarbage");
      return session.send("Memory.getDOMCounters");
    };
    await goTo(page, "at=1");
    const before = await held();
    for (let at = 6; at >= 1; at--) await goTo(page, `at=${at}`);
    const after = await held();
    assert.ok(
      after.jsEventListeners <= before.jsEventListeners && after.nodes < 1.5 * before.nodes,
      JSON.stringify([before, after]),
    );
  });
});
