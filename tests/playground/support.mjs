import { locksim, visit } from "../page/support.mjs";

/** Writes the playground, with more words for `locksim playground`, and gives it to `use` once it plays. */
export async function playground(words, use, options = {}) {
  locksim("playground", ...words, "--html", "playground.html");
  await visit(
    "playground.html",
    async (page) => {
      await ready(page);
      await use(page);
    },
    options,
  );
}

export async function ready(page) {
  await page.locator("#loading").waitFor({ state: "detached" });
}

export const click = (page, name) => page.getByRole("button", { name, exact: true }).click();
export const tab = (page, name) => page.getByRole("tab", { name }).click();
export const card = (page, name) => page.locator(`[data-node="${name}"]`);
export const sees = (page, text, within = "body") =>
  page.locator(within).getByText(text).filter({ visible: true }).first().waitFor();
export const digest = (page) => page.locator("main").getAttribute("data-digest");

/** Stops at a time, as dragging the slider does. */
export async function seek(page, seconds) {
  await page.getByLabel("Time", { exact: true }).fill(String(seconds));
  await sees(page, `${seconds.toFixed(3)} s`, ".transport");
}

/** Does something that leads to another run, and waits for that run. */
export async function replayed(page, act) {
  const before = await digest(page);
  await act();
  await page.locator(`main:not([data-digest="${before}"])`).waitFor();
}

export async function strike(page, node, offer, length = "15 s") {
  await card(page, node).click();
  await page.locator(".menu").getByLabel("for").selectOption({ label: length });
  await replayed(page, () => page.locator(".offer", { hasText: offer }).first().click());
}
