// What the page says while it cannot see the server.

import assert from "node:assert/strict";
import { test } from "node:test";
import { serve } from "./server.js";
import { openPage, visit } from "./visit.js";

const SOURCE = "State clock [now[0,inf] = time.tick]";

/** Headless Chromium never hides a tab by itself. */
const setHidden = (page, value) =>
  page.evaluate((value) => {
    Object.defineProperty(document, "hidden", { value, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
  }, value);

test("a stall shows, and the page is back as soon as the server is", async (context) => {
  const { server, page, see } = await visit(context, SOURCE, { tick: "20ms" });
  await see(/^Tick \d/);
  await page.waitForResponse(/history/);
  server.signal("SIGSTOP");
  await see(/The server does not answer\. As of \d\d:/);
  assert.equal(await page.locator(".tick").count(), 0);
  await page.waitForTimeout(2000);
  server.signal("SIGCONT");
  await see(/^Tick \d/);
  // A rest of four times the stall would outlast the time that these wait.
  for (const route of [/status/, /history/, /status/, /history/]) await page.waitForResponse(route);
  assert.equal((await server.call("history?fields=clock.now")).gaps.length, 1);
});

test("a hidden tab asks nothing, owns up to it, and catches up", async (context) => {
  const { server, page, see } = await visit(context, SOURCE);
  await see("Tick 0");
  await setHidden(page, true);
  await see(/Paused\. As of/);
  const asked = [];
  page.on("request", (request) => asked.push(request.url()));
  await server.tick(50);
  await page.waitForTimeout(1200);
  assert.deepEqual(asked, []);
  const past = page.waitForResponse(/history/);
  await setHidden(page, false);
  await see("Tick 50");
  assert.equal((await (await past).json()).ticks[0], 1);
});

test("a proxy's error is not taken for a wrong token", async (context) => {
  const server = await serve(SOURCE);
  context.after(server.stop);
  const { page, see, press } = await openPage(context, (url) => url.startsWith(server.url));
  await page.route(/v1/, (route) => route.fulfill({ status: 502, body: "<h1>Bad Gateway</h1>" }));
  await page.goto(server.url);
  await page.getByLabel("Your name").fill("night shift");
  await page.getByLabel("Token").fill("any");
  await press("Sign in");
  await see("A proxy answers in the server's place, with 502.");
});
