// Operators at the dashboard, in headless Chromium. WS and CHROMIUM are the paths of the two programs.

import assert from "node:assert/strict";
import { after } from "node:test";
import { chromium } from "playwright-core";
import { serve, TOKEN } from "./server.js";

export const PHONE = { width: 360, height: 700 };

const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM,
  args: ["--disable-gpu", "--disable-quic"],
});
after(() => browser.close());

/** At the end, checks that it had no errors and asked for nothing but what `isAllowed`. */
export async function openPage(context, isAllowed, { viewport, locale = "en" } = {}) {
  const page = await browser.newPage({ locale, viewport, timezoneId: "Asia/Shanghai" });
  page.setDefaultTimeout(10_000);
  const faults = [];
  page.on("request", (request) => isAllowed(request.url()) || faults.push(request.url()));
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("console", (message) => /Content Security Policy/.test(message.text()) && faults.push(message.text()));
  context.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  return {
    page,
    see: (text) => page.getByText(text).first().waitFor(),
    lose: (text) => page.getByText(text).first().waitFor({ state: "hidden" }),
    open: (name) => page.getByRole("link", { name, exact: true }).first().click(),
    press: (name) => page.getByRole("button", { name }).first().click(),
    agree: (name) => page.getByRole("dialog").getByRole("button", { name }).click(),
    box: (name) => page.getByRole("textbox", { name, exact: true }),
    /** Whether nothing reaches past the right edge of the screen. */
    fits: () => page.evaluate(() => document.documentElement.scrollWidth <= innerWidth),
    /** Drags across the middle of an element. */
    async drag(locator, from, to) {
      await locator.scrollIntoViewIfNeeded();
      const { x, y, width, height } = await locator.boundingBox();
      await page.mouse.move(x + from * width, y + height / 2);
      await page.mouse.down();
      await page.mouse.move(x + to * width, y + height / 2, { steps: 4 });
      await page.mouse.up();
    },
  };
}

/** Signs in to a server. */
export async function join(context, server, { token = TOKEN, user = "night shift", at = "", ...options } = {}) {
  const visitor = await openPage(context, (url) => url.startsWith(server.url) && !url.includes(token), options);
  await visitor.page.goto(`${server.url}/${at}`);
  await visitor.page.locator("[autocomplete=username]").fill(user);
  await visitor.page.locator("[type=password]").fill(token);
  await visitor.page.keyboard.press("Enter");
  return visitor;
}

/** Signs in to a new server. */
export async function visit(context, source, options = {}) {
  const server = await serve(source, options);
  context.after(async () => {
    await server.stop();
    assert.ok(!server.log().includes(TOKEN));
  });
  return { server, ...(await join(context, server, options)) };
}
