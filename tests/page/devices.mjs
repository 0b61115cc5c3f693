// On a phone, and on paper.
import assert from "node:assert/strict";
import { test } from "node:test";
import { drawn, locksim, overflowing, print, set, view, visit } from "./support.mjs";

const phone = { viewport: { width: 390, height: 720 }, hasTouch: true, isMobile: true };
const wideAndDark = { viewport: { width: 1920, height: 1080 }, colorScheme: "dark" };

/** Each finger goes from [x, y] to [x, y]. */
async function swipe(page, ...fingers) {
  const session = await page.context().newCDPSession(page);
  for (let step = 0; step <= 6; step++) {
    const touchPoints = fingers.map(([x1, y1, x2, y2], id) => ({
      id,
      x: x1 + ((x2 - x1) * step) / 6,
      y: y1 + ((y2 - y1) * step) / 6,
    }));
    await session.send("Input.dispatchTouchEvent", {
      type: step === 0 ? "touchStart" : "touchMove",
      touchPoints,
    });
  }
  await session.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
  await drawn(page);
}

let made;
function pages() {
  made ??= [
    locksim("compare", "fencing", "--seeds", "2", "--html", "fencing.html"),
    locksim(
      "sweep",
      "gc-pause",
      "--protocol",
      "redlock,none",
      "--vary",
      "lock.ttl=2s..40s:2s",
      "--vary",
      "faults.1.for=5s,10s,20s",
      ...set("clients.2.start=9s"),
      "--seeds",
      "1",
      "--html",
      "wide.html",
    ),
  ];
}

test("on a phone, a swipe scrolls the diagrams or pans them, and a pinch zooms", async () => {
  pages();
  await visit(
    "fencing.html",
    async (page) => {
      assert.deepEqual(await overflowing(page, "html, .columns"), []);
      await swipe(page, [170, 550, 100, 550], [230, 550, 300, 550]);
      const zoomed = await view(page);
      assert.ok(zoomed.to - zoomed.from < 15, JSON.stringify(zoomed));
      await swipe(page, [300, 550, 200, 550]);
      assert.ok((await view(page)).from > zoomed.from + 1);
      for (let turn = 0; turn < 2; turn++) await swipe(page, [200, 650, 200, 250]);
      await page.waitForFunction(
        () => document.querySelector("figure:last-child").getBoundingClientRect().top < 400,
      );
    },
    phone,
  );
});

test("on a phone, a map keeps still under a tap, and every cell has its figure", async () => {
  pages();
  await visit(
    "wide.html",
    async (page) => {
      const cells = page.locator("figure").first().locator(".cell");
      const boxes = () =>
        cells.evaluateAll((all) =>
          all.map((each) => {
            const [cell, figure] = ["rect", "text"].map((part) =>
              each.querySelector(part).getBoundingClientRect(),
            );
            return {
              x: cell.x,
              y: cell.y + scrollY,
              fits: figure.width > 0 && figure.width <= cell.width && cell.right <= innerWidth,
            };
          }),
        );
      const before = await boxes();
      assert.equal(before.filter((box) => box.fits).length, 120);
      await cells.nth(4).tap();
      await drawn(page);
      assert.equal(await cells.nth(4).getAttribute("aria-current"), "true");
      assert.deepEqual(await boxes(), before);
    },
    phone,
  );
});

test("a page prints whole and light, from a wide and dark window", async () => {
  pages();
  await visit(
    "wide.html",
    async (page) => {
      const words = await print(page);
      for (let ttl = 2; ttl <= 40; ttl += 2) assert.match(words, new RegExp(`\\b${ttl}s\\b`));
      assert.ok(words.match(/100%|<9\d[.\d]*%/g).length >= 120);
      assert.match(words, /Safety against stall time[^]*locksim\s+sweep[^]*kind = "pause"/);
      assert.equal(await page.locator("html.dark:not(.printing)").count(), 1);
    },
    wideAndDark,
  );
  await visit(
    "fencing.html",
    async (page) => {
      await page.evaluate(() =>
        addEventListener("beforeprint", () => {
          globalThis.ink = getComputedStyle(document.querySelector(".lanes text")).fill;
        }),
      );
      const words = await print(page);
      assert.equal(await page.evaluate(() => globalThis.ink), "rgb(27, 35, 48)");
      assert.equal(words.match(/true time/g).length, 3);
      assert.equal(words.match(/15 s\s+20 s/g).length, 3);
      assert.match(words, /redlock[^]*zookeeper[^]*etcd[^]*Data\sintegrity[^]*guard = "fence"/);
    },
    wideAndDark,
  );
});

test("a run with many lanes prints them all, with its story", async () => {
  locksim(
    "run",
    "gc-pause",
    "--protocol",
    "etcd",
    ...set("clients.2.count=55", "duration=13s"),
    "--html",
    "tall.html",
  );
  await visit("tall.html", async (page) => {
    const words = await print(page);
    assert.match(words, /c56[^]*s3[^]*expires c1's lease[^]*digest/);
    for (const sheet of words.split("\f").slice(0, 2)) assert.match(sheet, /true time[^]*waits for the lock/);
  });
});
