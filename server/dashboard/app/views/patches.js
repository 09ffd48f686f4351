// The whole patch table to edit, and who changed what.

import { h } from "../dom.js";
import { editor, revert } from "../editor.js";
import { figure, label, locale, t, word } from "../language.js";
import { feed, ofKinds, pagedList } from "../list.js";
import { badge, card, note, outcome } from "../widgets.js";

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
 * @property {{key: string, from: number, to: number}[]} changes Of a patch.
 */

/** @type {Record<string, [string, string]>} */
const KINDS = { patch: ["patch", "补丁"], reload: ["reload", "重载"], freeze: ["evolution", "演化"] };

const MOST_CHANGES = 8;

/** @type {import("../session.js").View} */
export function patches({ readOnly }, signal) {
  const changed = () => [list, history].forEach(({ refresh }) => refresh());
  const [numbers, result] = [editor(readOnly, "", changed), outcome()];
  /** @type {[import("../api.js").Query, string][]} */
  const choices = [
    [{}, t("All", "全部")],
    [{ patched: true }, t("Patched", "已修改")],
  ];
  const options = { limit: 15, search: t("Search keys", "搜索键"), choices };
  const list = pagedList(signal, "params", options, (/** @type {{params: import("../api.js").Parameter[]}} */ page) => {
    numbers.update(page.params);
    return numbers.node;
  });

  /** @param {Entry} entry */
  function audited(entry) {
    const { tick, kind, time, by, version, reverts } = entry;
    const changes = kind === "patch" ? entry.changes : [];
    const shifts = changes
      .slice(0, MOST_CHANGES)
      .map(({ key, from, to }) => `${label(key)}  ${figure(from)} → ${figure(to)}`);
    if (changes.length > MOST_CHANGES) shifts.push(`… +${figure(changes.length - MOST_CHANGES)}`);
    const title =
      kind !== "freeze"
        ? t(`Version ${version}`, `版本 ${version}`)
        : entry.to
          ? t("Frozen", "冻结")
          : t("Resumed", "恢复");
    const remarks = [
      by,
      new Date(time).toLocaleString(locale()),
      `Tick ${figure(tick)}`,
      reverts && t(`undoes ${reverts}`, `撤销 ${reverts}`),
      entry.note,
    ];
    const onclick = () => result.attempt(() => revert(version, changed));
    return [
      badge(word(KINDS, kind), kind === "patch" ? "warn" : "info"),
      h(
        "div",
        {},
        h("b", {}, title),
        ...shifts.map((shift) => h("code", { class: "change" }, shift)),
        note(remarks.filter(Boolean).join(" · ")),
      ),
      kind === "patch" && !readOnly && h("button", { onclick }, t("Undo", "撤销")),
    ];
  }
  const ifEmpty = t("Nothing has been changed yet.", "还没有任何更改。");
  const history = feed(signal, { route: "audit", where: ofKinds(KINDS), ifEmpty }, audited);
  const past = h("div", { class: "pane" }, card(t("History", "更改记录"), [], result.node, history.node));
  return { node: h("div", { class: "split" }, card(t("Patch table", "补丁表"), list.tools, list.node), past) };
}
