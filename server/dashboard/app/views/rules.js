// Every rule with its strength, and for one of them why it fires and its numbers to edit.

import { get } from "../api.js";
import { h } from "../dom.js";
import { editor } from "../editor.js";
import { explanation } from "../explanation.js";
import { figure, t } from "../language.js";
import { pagedList, pagesOf } from "../list.js";
import { live } from "../live.js";
import { remember } from "../past.js";
import { Plot } from "../plot.js";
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
export function rules(session, signal) {
  /** @type {string | null} */
  let selected = null;
  /** @type {[import("../api.js").Query, string][]} */
  const choices = [
    [{}, t("All", "全部")],
    [{ only: "firing" }, t("Firing", "触发中")],
    [{ only: "patched" }, t("Patched", "已修改")],
  ];
  const search = t("Search rules", "搜索规则");
  const list = pagedList(signal, { limit: 25, search, choices }, pagesOf("rules"), (/** @type {Rule[]} */ all) =>
    table(
      [t("Rule", "规则"), t("Fired with", "触发强度")],
      all.map((rule) => ruleRow(rule, rule.name === selected)),
    ),
  );
  const invitation = t(
    "Choose a rule to see why it fires, and to change its numbers.",
    "选择一条规则，查看它为何触发，并修改它的数字。",
  );
  const detail = pane(signal, invitation, (name, signal) => ruleDetail(session, name, signal));
  /** @type {import("../session.js").Select} */
  function select(name, instance) {
    selected = name;
    detail.select(name, instance);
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
  return row([title, [bar, state && h("div", {}, state)]], {
    "data-key": name,
    "aria-current": String(isSelected),
    onclick,
  });
}

/**
 * @param {import("../session.js").Session} session
 * @param {string} name
 * @param {AbortSignal} signal
 * @returns {import("../widgets.js").Opened}
 */
function ruleDetail(session, name, signal) {
  /** @type {import("../past.js").Point[]} */
  const strengths = [];
  const plot = new Plot(signal);
  const why = explanation(signal, "rules", name, plot.node, ({ tick, strength, threshold }) => {
    remember(strengths, { tick, value: strength, least: strength, most: strength });
    plot.draw(strengths, { range: [0, 1], level: threshold });
  });
  const numbers = editor(session, `${name}.`, () => [why, source].forEach(({ refresh }) => refresh()));
  const source = live(
    signal,
    () => get("rule", { name }),
    ({ text, params }) => {
      numbers.update(params);
      return [numbers.node, h("pre", {}, text)];
    },
  );
  /** @param {string | null} instance */
  function choose(instance) {
    strengths.length = 0;
    why.choose(instance);
  }
  return { nodes: [why.node, card(t("Numbers", "数字"), [], source.node)], choose };
}
