// What the views show.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { READ_TOKEN } from "./server.js";
import { PHONE, visit } from "./visit.js";

const LABELS = readFileSync(new URL("labels.ws", import.meta.url), "utf8");

test("a patched threshold makes a rule fire, and undoing it stops that", async (context) => {
  const { server, page, see, open, press, agree } = await visit(context, LABELS);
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
  await agree("Undo");
  await see("drain.threshold 0.4 → 0.7");
  await server.tick(1);
  assert.equal((await server.call("state?fields=draining")).values.draining, 0);
});

test("labels stay text in every view", async (context) => {
  const { server, page, see, open } = await visit(context, LABELS);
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
  const { server, page, see, open, press } = await visit(context, LABELS);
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
  const { server, page, see, open } = await visit(context, source, { instances: ["fridge", "id\n1\n2\n3"] });
  await server.tick(1);
  await open("Fields");
  await see("3 waiting");
  await server.call("inputs", JSON.stringify({ "fridge[1].temperature": 12.125, "fridge[2].temperature": -18 }));
  await server.tick(1);
  await see("-18 [2] – 12.125 [1] · 1 waiting");
  await open("fridge.temperature");
  await page.getByLabel("Instance", { exact: true }).fill("2");
  await page.keyboard.press("Enter");
  await see("– → -18");
  await open("Overview");
  await see("warm[1]");
  await see(/^rule_[0-9a-f]{12}$/);
});

test("the server searches and pages a large program", async (context) => {
  const rule = (_, index) => `When[r${index}] x > ${index < 3 ? 0.1 : 0.9}: emerge e${index}`;
  const source = ["State x = 0.5", ...Array.from({ length: 3000 }, rule)].join("\n");
  const { server, page, see, open, press } = await visit(context, source);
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
  const { page, see, open, press } = await visit(context, LABELS, { token: "not-the-token" });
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

const ROADS = `State city [limit[0,100] = 30]
State road ×300 [speed[0,100], slowness[0,100] = 100 - speed]
When[jam] road.speed < city.limit: emerge jammed
When[divert] all(jammed, slowness > 50): emerge diverted`;
const ROAD_IDS = ["road", ["id", ...Array.from({ length: 300 }, (_, nth) => `R${nth}`)].join("\n")];
const speeds = (slowest) =>
  Object.fromEntries(
    Array.from({ length: 300 }, (_, nth) => [`road[R${nth}].speed`, nth === slowest ? 5 : 40 + nth / 10]),
  );

test("the slowest instance is found by sorting, and names lead on to their causes", async (context) => {
  const { server, page, see, open, press } = await visit(context, ROADS, { instances: ROAD_IDS });
  await server.feed(speeds(217));
  await server.tick(3);
  await open("Fields");
  await see("5 [R217] – 69.9 [R299]");
  await open("road.speed");
  await press("speed ↓");
  await page.locator(".pane tbody tr:first-child", { hasText: "R217" }).waitFor();
  await page.getByLabel("Search ids").fill("r21");
  await see("1–10 of 11");

  await open("Overview");
  await open("divert");
  await page.getByRole("heading", { name: "divert[R217]" }).waitFor();
  await open("emerge.jammed");
  await page.getByRole("heading", { name: "jam[R217]" }).waitFor();
  await open("road.speed");
  await page.getByRole("heading", { name: "road.speed[R217]" }).waitFor();
  await see("5 → 5");
});

test("a grid is a heat map, whose cells can be chosen", async (context) => {
  const { server, page, see } = await visit(context, "State cell ×2×4 [x[0,99] = 10 * cell.row + cell.column]", {
    at: "#fields?name=cell.x",
  });
  await server.tick(1);
  await see("0 [0] – 13 [7]");
  const map = page.getByRole("img", { name: "cell.x" });
  await page.locator(".legend + small", { hasText: "13" }).waitFor();
  const { width, height } = await map.boundingBox();
  await map.click({ position: { x: 0.6 * width, y: 0.9 * height } });
  await see("row 1, column 2: 12");
  await page.getByRole("heading", { name: "cell.x[6]" }).waitFor();
});

test("incidents are acknowledged and silenced by name, beside the sensors that say nothing", async (context) => {
  const source = "State pump ×2 [heat[0,200], oil[0,9]]\nWhen[hot] heat > 90: emerge overheated(heat)";
  const { server, page, see, lose, press, agree } = await visit(context, source, {
    tick: "50ms",
    more: ["--silence", "300ms"],
    user: "夜班",
  });
  await server.feed({ "pump[1].heat": 95 });
  await see(/Silent sensors pump\[1\]\.heat/);
  await see(/Waiting for a first reading pump\.heat ×1: 0 · pump\.oil ×2: 0, 1/);
  await press(/^Acknowledge/);
  await see("acknowledged by 夜班");
  await press("Silence");
  await agree("8 h");
  await see("silenced by 夜班 until");
  const [incident] = (await server.call("incidents")).incidents;
  assert.equal(Math.round((Date.parse(incident.silenced.until) - Date.now()) / 3.6e6), 8);
  await press("Unsilence");
  await lose("silenced by");
  await press("Unacknowledged");
  await see("None stands.");
  await press("All");
  await see("acknowledged by");

  await server.feed({ "pump[1].heat": 20 });
  await see("None stands.");
  await page.locator("li:has(time)", { hasText: /ended.*overheated\[1\].*after/ }).waitFor();
});

test("a plot has the past from before the page, with its incidents, and zooms", async (context) => {
  const source = "State tank [level[0,100]]\nWhen[high] level > 80: emerge brimming";
  const { server, page, see, lose, press, drag } = await visit(context, source, { tick: "20ms" });
  await server.feed({ "tank.level": 97.5 });
  await see("97.5");
  await page.waitForTimeout(1000);
  await server.feed({ "tank.level": 12 });
  await page.waitForTimeout(1500);
  await page.reload();
  const plot = page.locator(".chart .u-over");
  const seen = new Set();
  await page.waitForResponse(/history/);
  await page.waitForResponse(/history/);
  const { x, y, width } = await plot.boundingBox();
  for (let along = 1; along < width; along += 4) {
    await page.mouse.move(x + along, y + 40);
    seen.add(await page.locator(".caption").innerText());
  }
  assert.match([...seen].join("|"), /97\.5 · \d\d:\d\d:\d\d · Tick \d+/);
  assert.match([...seen].join("|"), /brimming · \d\d:/);

  const asked = page.waitForRequest(/history.*from=\d{4}.*to=\d{4}/);
  await drag(plot, 0.2, 0.6);
  await asked;
  await press(/ – .* ×/);
  await lose(/ – .* ×/);

  await server.reload("State tank [depth[0,100] = 3]");
  await see("no longer in the world");
});

test("a list that shrinks under its second page still shows what stands", async (context) => {
  const source = "State pump ×13 [heat[0,200]]\nWhen[hot] heat > 90: deviation[overheated] level=highest";
  const { server, page, press } = await visit(context, source, { at: "#deviations" });
  const heat = (hot) =>
    Object.fromEntries(Array.from({ length: 13 }, (_, nth) => [`pump[${nth}].heat`, nth < hot ? 99 : 0]));
  await server.feed(heat(13));
  await server.tick(20);
  await press("Next");
  await page.locator(".alarm", { hasText: "overheated[12]" }).waitFor();
  await server.feed(heat(3));
  await server.tick(40);
  await page.locator(".alarm", { hasText: "overheated[0]" }).waitFor();
  assert.equal(await page.locator(".alarm", { hasText: "overheated" }).count(), 3);
  await page.locator("td time").first().waitFor();
});

test("explanations say which parts suffice, and which Tick a number is of", async (context) => {
  const source = "State s [a = 1, b = 0, c = 0, x = 0.2]\nWhen[vote] a > 0.5 & b > 0.5 & c > 0.5: x + 0.01";
  const { server, see, open } = await visit(context, source, { at: "#rules?name=vote" });
  await server.patch({ "vote.weight[1]": 0.9 });
  await server.tick(1);
  await see("it takes the heaviest 1 of 3 parts");
  await open("Fields");
  await open("s.x");
  await see(/For the next Tick, 2Net change\+0\.01New goal0\.21/);
});

test("the toolchain's own names are in the reader's language", async (context) => {
  const source = "State s [x = 0.5, twice[0,1] = x * 4]\nWhen x > 0.1: emerge e\nWhen x > 0.2: deviation[d] level=high";
  const { server, page, see, open, press } = await visit(context, source);
  await server.tick(20);
  for (const [view, last] of [
    ["Overview", /rule_/],
    ["Deviations", "out_of_range"],
    ["Rules", /rule_/],
    ["Patches", /threshold/],
  ]) {
    await open(view);
    await see(last);
    assert.doesNotMatch(await page.locator("main").innerText(), /\p{Script=Han}/u);
  }
  await press("中文");
  await open("偏差");
  await see("超出量程");
  await see(/规则_/);
});

test("on a phone, a tapped row's pane comes into view and nothing is cut off", async (context) => {
  const rule = (_, nth) =>
    `When[a_rule_with_quite_a_long_name_of_its_own_${nth}] boiler.pressure > ${nth}: emerge e${nth}`;
  const source = ["State boiler [pressure:kPa[-100000,2500000] = 9]", ...Array.from({ length: 25 }, rule)].join("\n");
  const { server, page, see, open, fits } = await visit(context, source, { viewport: PHONE });
  await server.tick(1);
  await open("Rules");
  await open("a_rule_with_quite_a_long_name_of_its_own_24");
  await see("It does not fire");
  const { y } = await page.locator(".verdict").boundingBox();
  assert.ok(y > 0 && y < PHONE.height, `it is at ${y}`);
  for (const [view, last] of [
    ["Overview", /^Acknowledge$/],
    ["Fields", "2,500,000] kPa"],
    ["Patches", "own_0.threshold"],
  ]) {
    await open(view);
    await see(last);
    const cut = (all) =>
      all.filter((it) => it.clientWidth > 0 && it.scrollWidth > it.clientWidth + 1).map((it) => it.textContent);
    assert.deepEqual(await page.locator("main :is(small, code, .live)").evaluateAll(cut), []);
    assert.ok(await fits(), view);
  }
});
