// The page of `ws run --report`.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { openPage, PHONE } from "./visit.js";

const SOURCE = "Settings [tick = 1d]\nState well ×2 [depth[0,99]]\nWhen[low] depth < 10: emerge dry";
const PLANTED = "</script><img id=planted src=x>";

/** Five years, in which the second well is dry for the first three days of each August. */
async function report(context, options, ...more) {
  const cwd = mkdtempSync(join(tmpdir(), "report-"));
  context.after(() => rmSync(cwd, { recursive: true }));
  const dates = Array.from({ length: 1826 }, (_, day) =>
    new Date(Date.UTC(2020, 0, 1 + day)).toISOString().slice(0, 10),
  );
  const rows = dates.flatMap((date) => [`${date},north,50`, `${date},${PLANTED},${/08-0[123]/.test(date) ? 4 : 40}`]);
  writeFileSync(join(cwd, "wells.ws"), SOURCE);
  writeFileSync(join(cwd, "ids.csv"), `id\nnorth\n${PLANTED}`);
  writeFileSync(join(cwd, "wells.csv"), ["date,id,depth", ...rows].join("\n"));
  const line = "run wells.ws --instances well=ids.csv --input wells.csv --time date --report wells.html";
  execFileSync(process.env.WS, [...line.split(" "), ...more], { cwd });
  const url = pathToFileURL(join(cwd, "wells.html")).href;
  const visitor = await openPage(context, (asked) => asked === url, options);
  await visitor.page.goto(url);
  return visitor;
}

test("episodes have their dates and instances, and follow the zoom", async (context) => {
  const { page, see, press, drag } = await report(context, {}, "--lang", "en");
  await see("5 of 5 in the period shown.");
  const cells = await page.locator(".episodes tr:nth-child(3) td").allTextContents();
  assert.deepEqual(cells, ["dry · event", PLANTED, "2021-08-01 00:00:00", "2021-08-04 00:00:00", "3"]);
  assert.equal(await page.locator("#planted").count(), 0);

  const plot = page.locator(".series .u-over");
  await drag(plot, 0.42, 0.58);
  await see("1 of 1 in the period shown.");
  await page.getByRole("cell", { name: "2022-08-01" }).click();
  await see("2022-07-22 00:00:00 – 2022-08-14");
  await plot.hover();
  await see(/^27 \(4 – 50\) · 2022-08-0\d 00:00:00 · Tick 94\d$/);
  await press("Zoom out");
  await page.getByPlaceholder("Instance").fill("north");
  await see("0 of 0");
});

test("it fits a phone, in Chinese too", async (context) => {
  const { see, fits } = await report(context, { viewport: PHONE }, "--lang", "zh");
  await see("所示时段内共 5 次");
  assert.ok(await fits());
});
