// Drives the embedded dashboard in headless Chromium. WS and CHROMIUM are the paths of the two programs.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { chromium } from "playwright-core";
import { READ_TOKEN, serve, TOKEN } from "./server.js";

const LABELS = readFileSync(new URL("labels.ws", import.meta.url), "utf8");

const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM,
  args: ["--disable-gpu", "--disable-quic"],
});
after(() => browser.close());

/** Signs in to a new server. At the end, checks what must hold of every visit. */
async function visit(context, { source = LABELS, token = TOKEN, instances } = {}) {
  const server = await serve(source, instances);
  const page = await browser.newPage({ locale: "en" });
  const [addresses, errors] = [[], []];
  page.on("request", (request) => addresses.push(request.url()));
  page.on("pageerror", (error) => errors.push(error.message));
  page.on("console", (message) => /Content Security Policy/.test(message.text()) && errors.push(message.text()));
  context.after(async () => {
    await page.close();
    await server.stop();
    assert.deepEqual(errors, []);
    assert.deepEqual(
      addresses.filter((address) => !address.startsWith(server.url) || address.includes(token)),
      [],
    );
    assert.ok(!server.log().includes(token));
  });

  await page.goto(server.url);
  await page.getByLabel("Token").fill(token);
  await page.keyboard.press("Enter");
  return {
    server,
    page,
    see: (text) => page.getByText(text).first().waitFor(),
    open: (name) => page.getByRole("link", { name, exact: true }).first().click(),
    press: (name) => page.getByRole("button", { name }).first().click(),
  };
}

test("a patched threshold makes a rule fire, and undoing it stops that", async (context) => {
  const { server, page, see, open, press } = await visit(context);
  await server.tick(1);
  await open("Rules");
  await open("drain");
  await see("It does not fire: its strength, 0.5, is under the threshold of 0.7.");

  const threshold = page.getByRole("textbox", { name: "drain.threshold" });
  await threshold.fill("7");
  await press("Apply");
  await page.locator(".editor .notice.bad", { hasText: "7" }).waitFor();
  await threshold.fill("0.4");
  await press("Apply");
  await see("Applied as version 1.");
  await server.tick(1);
  await see("It fires: its strength, 0.5, reaches the threshold of 0.4.");
  await page.getByRole("row", { name: /drain.*patched.*0\.5.*firing/ }).waitFor();
  await page.getByRole("row", { name: /ageing.*firing 4\/4/ }).waitFor();
  assert.equal((await server.call("state?fields=draining")).values.draining, 0.5);

  await open("Patches");
  await see("drain.threshold 0.7 → 0.4");
  await press("Undo");
  await see("drain.threshold 0.4 → 0.7");
  await server.tick(1);
  assert.equal((await server.call("state?fields=draining")).values.draining, 0);
});

test("labels stay text in every view", async (context) => {
  const { server, page, see, open } = await visit(context);
  await server.call("patches", JSON.stringify({ set: { "drain.threshold": 0.4 }, note: "<u id=planted>note</u>" }));
  await server.tick(20);
  const expected = [
    ["Overview", "<i id=planted>.ws", "<img id=planted src=x onerror=alert(1)>", "<b id=planted>bold</b>"],
    ["Deviations", "</td><script id=planted>alert(1)</script>"],
    ["hot", "<img id=planted src=x onerror=alert(1)>"],
    ["Patches", "<u id=planted>note</u>"],
  ];
  for (const [link, ...labels] of expected) {
    await open(link);
    for (const label of labels) await see(label);
    assert.equal(await page.locator("#planted").count(), 0);
  }
  const policy = (await fetch(server.url)).headers.get("content-security-policy");
  assert.match(policy, /default-src 'none'; script-src 'self';.*require-trusted-types-for 'script'/);
});

test("plots, fields, alarms and evolution follow the world, in both languages", async (context) => {
  const { server, page, see, open, press } = await visit(context);
  await see("mean of 4");
  await server.call("inputs", JSON.stringify({ "tank.level": 0.125, "valve[2].opening": 0.875 }));
  await server.tick(20);
  await page.locator(".chart", { hasText: "tank.level" }).getByText("0.125").waitFor();
  await page.getByRole("searchbox").fill("valve[2].opening");
  await page.keyboard.press("Enter");
  await page.locator(".chart", { hasText: "valve[2].opening" }).getByText("0.875").waitFor();
  await open("tank.level");
  await see("0.125 → 0.125");

  await open("Alarms 1");
  await page.locator(".alarm", { hasText: "overheated" }).waitFor();
  await open("Evolution");
  await see("margin 0.1 → 0.11");
  await press("中文");
  await press("冻结演化");
  await see("已冻结");
  assert.equal((await server.call("status")).frozen, true);
  await open("补丁");
  await page.getByText("冻结", { exact: true }).waitFor();

  await server.call("program", `${LABELS}\nState spare = 0`, "PUT");
  assert.equal((await server.call("alarms")).total, 1, "an alarm stands through a reload");
  await server.stop();
  await see("服务器没有响应。");
});

test("instances go by their ids, and a sensor that waits shows no number", async (context) => {
  const rules = [5, 25].map((limit) => `When fridge.temperature > ${limit}: emerge warm`);
  const source = ["State fridge ×3 [temperature:°C[-30, 30]]", ...rules].join("\n");
  const { server, page, see, open } = await visit(context, { source, instances: ["fridge", "id\n1\n2\n3"] });
  await server.tick(1);
  await open("Fields");
  await see("3 waiting");
  await server.call("inputs", JSON.stringify({ "fridge[1].temperature": 12.125, "fridge[2].temperature": -18 }));
  await server.tick(1);
  await see("-18 – 12.125 · 1 waiting");
  await open("fridge.temperature");
  await page.getByLabel("Instance").fill("2");
  await page.keyboard.press("Enter");
  await see("– → -18");
  await open("Overview");
  await see("warm[1]");
  await see(/^rule_[0-9a-f]{12}$/);
});

test("the server searches and pages a large program", async (context) => {
  const rule = (_, index) => `When[r${index}] x > ${index < 3 ? 0.1 : 0.9}: emerge e${index}`;
  const source = ["State x = 0.5", ...Array.from({ length: 3000 }, rule)].join("\n");
  const { server, page, see, open, press } = await visit(context, { source });
  await server.tick(1);
  await open("Rules");
  await press("Next");
  await see("26–50 of 3,000");
  assert.deepEqual(
    await page.locator("tbody a").allTextContents(),
    Array.from({ length: 25 }, (_, index) => `r${25 + index}`),
  );
  await page.getByRole("searchbox").fill("EMERGE e29");
  await see("1–25 of 111");
  await page.getByRole("searchbox").fill("");
  await press("Firing");
  await page.locator("tbody:has(tr:nth-child(3):last-child)").waitFor();
  assert.deepEqual(await page.locator("tbody a").allTextContents(), ["r0", "r1", "r2"]);
});

test("a wrong token is refused, and the read-only one cannot edit", async (context) => {
  const { page, see, open, press } = await visit(context, { token: "not-the-token" });
  await see("That is not this server's token.");
  await page.getByLabel("Token").fill(READ_TOKEN);
  await press("Sign in");
  await open("Rules");
  await open("drain");
  await see("This token can only read.");
  assert.ok(await page.getByRole("textbox", { name: "drain.threshold" }).isDisabled());
  await press("Sign out");
  assert.equal(await page.evaluate(() => sessionStorage.length), 0);
});
