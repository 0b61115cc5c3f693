import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

export const tools = createRequire(new URL("../../page/package.json", import.meta.url));
export const folder = mkdtempSync(join(tmpdir(), "locksim-page-"));
export const program = resolve(
  process.env.LOCKSIM ?? fileURLToPath(new URL("../../build/locksim", import.meta.url)),
);

export function locksim(...words) {
  return execFileSync(program, words, { cwd: folder, encoding: "utf8", stdio: "pipe", maxBuffer: 2 ** 28 });
}

export const json = (...words) => JSON.parse(locksim(...words, "--json"));
export const read = (name) => readFileSync(join(folder, name), "utf8");

export function write(name, text) {
  writeFileSync(join(folder, name), text);
  return name;
}

export const awkward = {
  title: `</script><b id="x">"锁" & 'it'</b> <!-- {title} #1; %%{init}%% $$x$$`,
  name: `=锁<i>"a";#'&`,
};

/** A pause past the TTL, under a title and names that mean something in every format. */
export const awkwardScenario = write(
  "awkward.toml",
  `title = ${JSON.stringify(awkward.title)}
duration = "30s"
[[clients]]
name = ${JSON.stringify(awkward.name)}
start = "1s"
hold = "3s"
rounds = 1
[[clients]]
name = "end"
start = "2s"
hold = "3s"
rounds = 1
[[faults]]
kind = "pause"
target = "holder"
at = "2.5s"
for = "20s"
`,
);

let launching;

export function browser() {
  launching ??= tools("playwright-core").chromium.launch({
    executablePath: process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
    args: ["--disable-gpu", "--disable-quic"],
  });
  return launching;
}

export async function finish() {
  await (await launching)?.close();
  rmSync(folder, { recursive: true });
}

/** Opens a file from disk for `use`. Any error in the console, and any request but for that file, fails. */
export async function visit(name, use, options = {}) {
  const page = await (
    await browser()
  ).newPage({ viewport: { width: 1366, height: 768 }, offline: true, ...options });
  page.setDefaultTimeout(120_000);
  const address = pathToFileURL(join(folder, name)).href;
  const complaints = [];
  page.on(
    "console",
    (message) => ["error", "warning"].includes(message.type()) && complaints.push(message.text()),
  );
  page.on("pageerror", (error) => complaints.push(error.stack));
  // A blob is something that the page has made itself, such as a worker's script.
  const own = (url) => url.split("#")[0] === address || url.startsWith("blob:");
  page.on("request", (request) => own(request.url()) || complaints.push(request.url()));
  try {
    await page.goto(address);
    await use(page);
  } finally {
    await page.close();
    assert.deepEqual(complaints, []);
  }
}

/** Waits until the page has drawn what was last asked of it. */
export function drawn(page) {
  return page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
}

export async function press(page, key, times = 1) {
  for (let time = 0; time < times; time++) await page.keyboard.press(key);
  await drawn(page);
}

/** The view, as the address has it once it has caught up. */
export async function view(page) {
  await drawn(page);
  await page.evaluate(() => new Promise((done) => setTimeout(done, 160)));
  const hash = await page.evaluate(() => location.hash);
  const fields = [...new URLSearchParams(hash.slice(1))];
  return Object.fromEntries(fields.map(([name, value]) => [name, Number.isNaN(+value) ? value : +value]));
}

/** Shows the page afresh at a view. */
export async function goTo(page, hash) {
  await page.evaluate((to) => (location.hash = to), hash);
  await drawn(page);
}

export const panel = (page) => page.getByRole("tabpanel");
export const text = (page, selector) => page.locator(selector).first().innerText();
export const outline = (page, style) => page.locator(`.lanes path.${style}`).first().getAttribute("d");
export const dataOf = (name) => JSON.parse(read(name).match(/<script id="data"[^>]*>(.*?)<\/script>/s)[1]);
export const set = (...changes) => changes.flatMap((change) => ["--set", change]);

/** What sticks out of its box, or of the window, at the side. */
export function overflowing(page, selector) {
  return page.$$eval(selector, (all) =>
    all
      .filter(
        (each) =>
          each.scrollWidth > each.clientWidth + 1 || each.getBoundingClientRect().right > innerWidth + 1,
      )
      .map((each) => each.textContent.slice(0, 80)),
  );
}

/** The words on the paper. Its first sheet must be light. */
export async function print(page) {
  const input = await page.pdf({ format: "A4" });
  const sheet = execFileSync("pdftoppm", ["-gray", "-r", "20", "-l", "1", "-"], { input });
  const [, width, height] = sheet.toString("latin1", 0, 20).split(/\s/).map(Number);
  const pixels = sheet.subarray(-width * height);
  assert.ok(pixels.reduce((sum, pixel) => sum + pixel) / pixels.length > 215);
  return execFileSync("pdftotext", ["-raw", "-", "-"], { input, encoding: "utf8" });
}

export function near(actual, expected, tolerance) {
  assert.ok(Math.abs(actual - expected) <= tolerance, `${actual} is not within ${tolerance} of ${expected}`);
}
