// The whole patch table to edit, and who changed what.

import { undo } from "../changes.js";
import { h } from "../dom.js";
import { editor } from "../editor.js";
import { feed, ofKinds } from "../feed.js";
import { t, word } from "../language.js";
import { pagedList, pagesOf } from "../list.js";
import { label } from "../names.js";
import { badge, card, changeLines, codeLines, joined, note, outcome } from "../widgets.js";

/**
 * @typedef {object} Entry
 * @property {number} id
 * @property {number} tick
 * @property {string} kind
 * @property {string} time
 * @property {string} by
 * @property {string | null} [note]
 * @property {number} version
 * @property {unknown} [to] Of a freeze: whether evolution is frozen after it.
 * @property {number | null} [reverts]
 * @property {import("../api.js").Change[]} changes Of a patch.
 * @property {{kind: string, name: string, detail: string}[]} [patches] What a reload did to them.
 */

/** @type {Record<string, [string, string]>} */
const KINDS = { patch: ["patch", "补丁"], reload: ["reload", "重载"], freeze: ["evolution", "演化"] };

/** @type {Record<string, (detail: string) => string>} */
const FATES = {
  patch_replaced: (value) => t(`the source's new number replaces ${value}`, `源文件的新数字取代了 ${value}`),
  patch_moved: (key) => t(`its patch is now ${label(key)}`, `它的补丁现在是 ${label(key)}`),
  patch_dropped: (value) => t(`its patch, ${value}, is dropped`, `它的补丁 ${value} 被丢弃`),
};

/** @type {import("../session.js").View} */
export function patches(session, signal) {
  const changed = () => [list, history].forEach(({ refresh }) => refresh());
  const [numbers, result] = [editor(session, "", changed), outcome()];
  /** @type {[import("../api.js").Query, string][]} */
  const choices = [
    [{}, t("All", "全部")],
    [{ patched: true }, t("Patched", "已修改")],
  ];
  const options = { limit: 15, search: t("Search keys", "搜索键"), choices };
  const list = pagedList(signal, options, pagesOf("params"), (parameters) => {
    numbers.update(parameters);
    return numbers.node;
  });

  /**
   * @param {Entry} entry
   * @param {Entry[]} all
   */
  function audited(entry, all) {
    const { kind, by, version, reverts, patches = [] } = entry;
    const lines =
      kind === "patch"
        ? changeLines(entry.changes)
        : codeLines(patches.map(({ kind, name, detail }) => `${label(name)}: ${FATES[kind](detail)}`));
    const freezing = entry.to ? t("Frozen", "冻结") : t("Resumed", "恢复");
    const title = kind === "freeze" ? freezing : t(`Version ${version}`, `版本 ${version}`);
    const undoer = kind === "patch" && all.find((other) => other.reverts === version)?.version;
    const remarks = [
      by,
      typeof reverts === "number" && t(`undoes ${reverts}`, `撤销 ${reverts}`),
      typeof undoer === "number" && t(`undone by ${undoer}`, `已被 ${undoer} 撤销`),
      entry.note,
    ];
    const onclick = () => result.attempt(() => undo(version, changed));
    const attributes = { "aria-label": t(`Undo version ${version}`, `撤销版本 ${version}`), onclick };
    const button = kind === "patch" && !session.readOnly && h("button", attributes, t("Undo", "撤销"));
    return [
      badge(word(KINDS, kind), kind === "patch" ? "warn" : "info"),
      h("div", {}, button, h("b", {}, title), ...lines, note(...joined(remarks))),
    ];
  }
  const ifEmpty = t("Nothing has been changed yet.", "还没有任何更改。");
  const history = feed(signal, { route: "audit", where: ofKinds(KINDS), ifEmpty }, audited);
  const past = h("div", { class: "pane" }, card(t("History", "更改记录"), [], result.node, history.node));
  return { node: h("div", { class: "split" }, card(t("Patch table", "补丁表"), list.tools, list.node), past) };
}
