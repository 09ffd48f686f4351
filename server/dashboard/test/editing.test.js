// Edits under two operators, reloads, double clicks and a bad network.

import assert from "node:assert/strict";
import { test } from "node:test";
import { join, visit } from "./visit.js";

const boiler = (condition = "all(temp > 100, pressure > 1500)") => `Param least = 3 [0, 9]
State boiler [temp[0,300] = 20, pressure[0,3000] = 900, a = 1, b = 0, c = 0]
When[vent] ${condition}: emerge venting
When[vote] a > 0.5 & b > 0.5 & c > 0.5: emerge carried
When[warm] temp > least: emerge warm`;

const [VENT, VOTE] = ["vent", "vote"].map((name) => ({ at: `#rules?name=${name}` }));
const LIMIT = "vent.constant[1]";
const isPatch = (request) => request.method() === "POST" && !request.postDataJSON().dry_run;

test("an edit is refused once a reload has given its key to another comparison", async (context) => {
  const { server, page, see, press, box } = await visit(context, boiler(), VENT);
  await box(LIMIT).fill("110");
  await server.reload(boiler("all(pressure > 1500, temp > 100)"));
  await press("Apply");
  await see("is no longer the number that this change was meant for");
  await see("another part of the program, where it is 1,500");
  assert.equal(await server.valueOf(LIMIT), 1500);

  await page.reload();
  assert.equal(await box(LIMIT).inputValue(), "110");
  await press("Drop mine");
  assert.equal(await box(LIMIT).inputValue(), "1500");
});

test("two operators merge unrelated edits, and never overwrite each other unasked", async (context) => {
  const day = await visit(context, boiler(), { ...VOTE, user: "day shift" });
  const [{ server }, night] = [day, await join(context, day.server, VOTE)];
  await day.box("vote.weight[1]").fill("0.6");
  await night.box("vote.threshold").fill("0.3");
  await night.box("vote.weight[2]").fill("0.8");
  await day.press("Apply");
  await day.see("Applied as version 1.");
  await night.press("Apply");
  await night.see("and has since become");
  assert.equal(await server.valueOf("vote.weight[1]"), 0.6);

  await night.press("Drop mine");
  await night.press("Apply");
  await night.see("Applied as version 2.");
  await day.see("threshold=0.3");
  await day.box("vote.threshold").fill("0.9");
  await server.patch({ "vote.threshold": 0.4 });
  await day.press("Keep mine");
  await day.press("Apply");
  await day.see("Applied as version 4.");
  const { entries } = await server.call('audit?where=kind == "patch"');
  assert.deepEqual(
    entries.map(({ by }) => by),
    ["day shift", "night shift", "token", "day shift"],
  );
});

test("a double click does one thing once", async (context) => {
  const { server, page, see, open, box } = await visit(context, boiler(), VENT);
  const twice = (name, within = page) => within.getByRole("button", { name }).first().dblclick({ delay: 120 });
  await box(LIMIT).fill("110");
  await twice("Apply");
  await see("Applied as version 1.");
  await open("Patches");
  await twice("Undo version 1");
  assert.equal(await server.version(), 1);
  await twice("Undo", page.getByRole("dialog"));
  await see("undone by 2");
  await open("Evolution");
  await twice("Freeze evolution");
  await see(/^frozen$/);
  const { version, frozen } = await server.call("status");
  assert.deepEqual([version, frozen, await server.valueOf(LIMIT)], [2, true, 100]);
});

test("Undo keeps to its patch, asks before it overrides, and never claims what it did not do", async (context) => {
  const { server, page, see, press, agree } = await visit(context, boiler(), { at: "#patches" });
  await server.patch({ "vent.constant[2]": 1500.25 });
  await see("1,500 → 1,500.25");
  const mine = await page.getByRole("button", { name: "Undo version 1" }).elementHandle();
  await server.patch({ "vent.constant[2]": 1600 });
  await see("Version 2");
  await mine.click();
  await see("Undo version 1?");
  await see("1,600 → 1,500");
  await agree("Undo anyway");
  await see("Version 1 has been undone.");

  await server.patch({ [LIMIT]: 110 });
  await server.reload(boiler("all(temp > 110, pressure > 1500)"));
  await see("vent.constant[1]: the source's new number replaces 110");
  await press("Undo version 4");
  await see("undoing that patch would change nothing");
  assert.equal(await server.version(), 5);
});

test("edits outlast an Apply and a change of rule, and only those on screen are sent", async (context) => {
  const { server, page, see, open, press, box } = await visit(context, boiler(), VENT);
  await box(LIMIT).fill("110");
  await open("warm");
  await see("Not on screen, and so not applied: vent.constant[1]");
  await box("least").fill("4");
  let typed;
  const typing = new Promise((resolve) => (typed = resolve));
  await page.route(/patches$/, async (route) => {
    if (isPatch(route.request())) await typing;
    await route.continue();
  });
  await press("Apply");
  await box("least").fill("5");
  typed();
  await see("Applied as version 1.");
  assert.deepEqual([await server.valueOf("least"), await server.valueOf(LIMIT)], [4, 100]);
  await press("Apply (1)");
  await see("Applied as version 2.");
  assert.equal(await server.valueOf("least"), 5);
  await open(LIMIT);
  assert.equal(await box(LIMIT).inputValue(), "110");
});

test("resetting one weight shows what it does to the others", async (context) => {
  const { server, page, see, press, box } = await visit(context, boiler(), VOTE);
  await server.patch({ "vote.weight[1]": 0.6 });
  await page.getByRole("button", { name: /↺/ }).last().click();
  await see("vote.weight[1] 0.6 → 0.3333");
  assert.equal(await box("vote.weight[1]").inputValue(), "0.333333");
  await press("Apply");
  await see("Applied as version 2.");
  assert.equal((await server.valueOf("vote.weight[1]")).toFixed(6), "0.333333");
});

test("when an answer is lost, the page finds out whether the patch landed", async (context) => {
  const { server, page, see, press, box } = await visit(context, boiler(), VENT);
  let arrives = false;
  await page.route(/patches$/, async (route) => {
    if (!isPatch(route.request())) return route.continue();
    if (arrives) await route.fetch();
    await route.fulfill({ status: 502, body: "<h1>Bad Gateway</h1>" });
  });
  await box(LIMIT).fill("110");
  await press("Apply");
  await see("The change did not reach the server.");
  arrives = true;
  await press("Apply");
  await see("Applied as version 1.");
  assert.equal(await server.valueOf(LIMIT), 110);
});

test("a refusal comes into view", async (context) => {
  const { page, box } = await visit(context, boiler(), { at: "#patches", viewport: { width: 360, height: 400 } });
  await box("least").fill("77");
  await page.keyboard.press("Enter");
  const { y, height } = await page.locator(".editor .notice.bad").boundingBox();
  assert.ok(y >= 0 && y + height <= 400, `it is at ${y}`);
});
