// Every rule with its strength, and for one of them why it fires and its numbers to edit.

import { get } from "../api.js";
import { h } from "../dom.js";
import { editor } from "../editor.js";
import { explanation } from "../explanation.js";
import { figure, t } from "../language.js";
import { pagedList } from "../list.js";
import { live } from "../live.js";
import { address, badge, card, link, meter, note, pane, row, table } from "../widgets.js";

/**
 * @typedef {object} Rule
 * @property {string} name
 * @property {string} condition
 * @property {number} threshold
 * @property {boolean} enabled
 * @property {boolean} patched
 * @property {number} instances
 * @property {number} fired
 * @property {number} otherwise
 * @property {number | null} strength Null where only an explanation has it.
 */

/** @type {import("../session.js").View} */
export function rules({ readOnly }, signal) {
  /** @type {string | null} */
  let selected = null;
  /** @type {[import("../api.js").Query, string][]} */
  const choices = [
    [{}, t("All", "全部")],
    [{ only: "firing" }, t("Firing", "触发中")],
    [{ only: "patched" }, t("Patched", "已修改")],
  ];
  const search = t("Search rules", "搜索规则");
  const list = pagedList(signal, "rules", { limit: 25, search, choices }, (/** @type {{rules: Rule[]}} */ page) =>
    table(
      [t("Rule", "规则"), t("Fired with", "触发强度")],
      page.rules.map((rule) => ruleRow(rule, rule.name === selected)),
    ),
  );
  const invitation = t(
    "Choose a rule to see why it fires, and to change its numbers.",
    "选择一条规则，查看它为何触发，并修改它的数字。",
  );
  const detail = pane(signal, invitation, (name, signal) => ruleDetail(name, readOnly, signal));
  /** @param {string | null} name */
  function select(name) {
    selected = name;
    detail.select(name);
    list.refresh();
  }
  return {
    node: h("div", { class: "split rules" }, card(t("Rules", "规则"), list.tools, list.node), detail.node),
    select,
  };
}

/**
 * @param {Rule} rule
 * @param {boolean} isSelected
 */
function ruleRow({ name, condition, threshold, enabled, patched, instances, fired, otherwise, strength }, isSelected) {
  /** @param {number} count */
  const share = (count) => (instances > 1 ? ` ${figure(count)}/${figure(instances)}` : "");
  const state =
    (fired > 0 && badge(t("firing", "触发") + share(fired), "good")) ||
    (otherwise > 0 && badge(t("else", "否则") + share(otherwise), "info")) ||
    (!enabled && badge(t("off", "未启用")));
  const title = [
    link("rules", name),
    patched && badge(t("patched", "已修改"), "warn"),
    note(h("code", { title: condition }, condition)),
  ];
  const onclick = () => (location.hash = address("rules", name));
  const bar = strength !== null && meter(strength, { mark: threshold, tone: "good" });
  return row([title, [bar, state && h("div", {}, state)]], { "aria-current": String(isSelected), onclick });
}

/**
 * @param {string} name
 * @param {boolean} readOnly
 * @param {AbortSignal} signal
 */
function ruleDetail(name, readOnly, signal) {
  const why = explanation(signal, name);
  const numbers = editor(readOnly, `${name}.`, () => [why, source].forEach(({ refresh }) => refresh()));
  const source = live(
    signal,
    () => get("rule", { name }),
    ({ text, params }) => {
      numbers.update(params);
      return [numbers.node, h("pre", {}, text)];
    },
  );
  return [why.node, card(t("Numbers", "数字"), [], source.node)];
}
