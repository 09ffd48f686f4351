// Patches and their undoing. Either ends in knowing whether it landed, even if its answer is lost.

import { Fault, get, post, userName } from "./api.js";
import { h } from "./dom.js";
import { t } from "./language.js";
import { changeLines, confirm, note } from "./widgets.js";

/** @typedef {import("./api.js").Change} Change */
/** @typedef {{version: number, changes: Change[], reverts?: number | null, by?: string}} Landed */
/** @typedef {Record<string, {context: string, value: number}>} Expected */

const PAUSE = 1000;

const pause = () => new Promise((resolve) => setTimeout(resolve, PAUSE));

/**
 * @param {string} route
 * @param {object} body
 * @param {(entry: Landed) => boolean} isThis Knows its entry in the audit.
 * @returns {Promise<Landed>}
 */
async function land(route, body, isThis) {
  const { version } = await get("status");
  try {
    return await post(route, body);
  } catch (error) {
    if (error instanceof Fault) throw error;
  }
  const entry = (await patchesSince(version)).find((entry) => entry.by === userName() && isThis(entry));
  if (entry) return entry;
  throw new Fault(
    t("The change did not reach the server. It is safe to try again.", "更改没有送达服务器，可以放心重试。"),
  );
}

/**
 * Waits until the server answers, and has had time for whatever it had been sent.
 * @param {number} version
 * @returns {Promise<Landed[]>}
 */
async function patchesSince(version) {
  try {
    await get("status");
    await pause();
    return (await get("audit", { where: `kind == "patch" and version > ${version}`, order: "newest" })).entries;
  } catch {
    await pause();
    return patchesSince(version);
  }
}

/**
 * @param {Record<string, string | null>} set
 * @param {Expected} expect
 * @param {string} why
 */
export function patch(set, expect, why) {
  const isThis = (/** @type {Landed} */ { changes }) =>
    Object.keys(set).every((key) => changes.some((it) => it.key === key));
  return land("patches", { set, expect, note: why || undefined }, isThis);
}

/**
 * Shows what undoing a patch would do, and does that if the reader agrees.
 * @param {number} version
 * @param {() => void} changed
 */
export async function undo(version, changed) {
  const route = `patches/${version}/revert`;
  /** @type {Landed | null} */
  const plain = await post(route, { dry_run: true }).catch((error) =>
    error.code === "changed_since" ? null : Promise.reject(error),
  );
  const conflict = plain === null;
  /** @type {Landed} */
  const { changes, version: seen } = plain ?? (await post(route, { dry_run: true, force: true }));
  const warning = t(
    "These numbers have changed again since. Undoing it undoes that as well.",
    "这些数字此后又被改过，撤销它会一并撤销那些更改。",
  );
  const body = [conflict && h("p", { class: "notice warn" }, warning), note(...changeLines(changes))];
  const action = conflict ? t("Undo anyway", "仍然撤销") : t("Undo", "撤销");
  if (!(await confirm(t(`Undo version ${version}?`, `撤销版本 ${version}？`), body, [["undo", action]]))) return [];
  // Force covers only what the reader has been shown.
  await land(route, conflict ? { force: true, base_version: seen } : {}, ({ reverts }) => reverts === version);
  changed();
  return [t(`Version ${version} has been undone.`, `已撤销版本 ${version}。`)];
}
