// The evolution log, with the evidence for each verdict, and the switch that freezes evolution.

import { get, post } from "../api.js";
import { h } from "../dom.js";
import { feed } from "../feed.js";
import { figure, t, word } from "../language.js";
import { live } from "../live.js";
import { builtIn, label } from "../names.js";
import { badge, card, changeLines, joined, note, outcome, pane, segments } from "../widgets.js";

/**
 * @typedef {object} Entry
 * @property {number} id
 * @property {number} tick
 * @property {string} time
 * @property {string | null} name
 * @property {string} outcome
 * @property {string} [reason]
 * @property {number} [trial]
 * @property {{key: string, old: number, new: number}[]} changes
 * @property {Record<string, any>[]} evidence Each with one key, which says what it is.
 */

/** @type {Record<string, [string, string, tone: string]>} */
const OUTCOMES = {
  proposed: ["proposed", "提议", "info"],
  adopted: ["adopted", "采纳", "good"],
  refused: ["refused", "拒绝", ""],
  kept: ["kept", "保留", "good"],
  rolled_back: ["rolled back", "回滚", "bad"],
  abandoned: ["abandoned", "放弃", ""],
  unchanged: ["unchanged", "维持不变", ""],
  stored: ["stored", "沉淀", "info"],
  switched: ["switched", "切换场景", "info"],
  paused: ["paused", "暂停", "warn"],
  resumed: ["resumed", "恢复", "warn"],
  eliminated: ["eliminated", "偏差消除", ""],
};

/** @type {Record<string, [string, string]>} */
const REASONS = {
  "higher deviation rate": ["higher deviation rate", "偏差率更高"],
  "higher intensity": ["higher intensity", "偏差强度更高"],
  "no effect": ["the numbers make no difference", "各候选值毫无差别"],
  "no evidence": ["no evidence", "没有证据"],
  alarm: ["an alarm stands", "存在告警"],
  "conservative mode": ["conservative mode", "保守模式"],
  frozen: ["frozen", "已冻结"],
  patched: ["patched by an operator", "被补丁修改"],
  "scenario changed": ["the scenario changed", "场景已变"],
  "program changed": ["the program changed", "程序已变"],
};

/** @param {{with: number, without: number}} twins */
const compared = (twins) =>
  t(
    `${figure(twins.with)} with the change, ${figure(twins.without)} without`,
    `改后 ${figure(twins.with)}，不改 ${figure(twins.without)}`,
  );

/** @type {Record<string, (evidence: any) => string>} */
const EVIDENCE = {
  condition: (words) => t(`${words} held`, `${words} 成立`),
  period: ({ ticks, rate }) =>
    t(`deviation rate ${figure(rate)} over ${ticks} Ticks`, `${ticks} 个 Tick 内偏差率 ${figure(rate)}`),
  search: (name) => t(`a search to lessen ${name}`, `为减小 ${name} 而搜索`),
  minimise: (loss) => EVIDENCE.search(loss),
  history: ({ ticks, candidates, present, best }) =>
    t(
      `${figure(present)} over the last ${figure(ticks)} Ticks, and ${figure(best)} with the best of ${candidates} candidates`,
      `最近 ${figure(ticks)} 个 Tick 为 ${figure(present)}，${candidates} 个候选中最好的为 ${figure(best)}`,
    ),
  excess: ({ present, best }) =>
    t(
      `${figure(present)} past the limits, and ${figure(best)} with that candidate`,
      `超出界限 ${figure(present)}，该候选为 ${figure(best)}`,
    ),
  experience: ({ name, score }) =>
    t(`experience ${name}, score ${figure(score)}`, `经验 ${name}，评分 ${figure(score)}`),
  rates: (twins) => `${t("deviation rate", "偏差率")} ${compared(twins)}`,
  intensities: (twins) => `${twins.deviation} ${compared(twins)}`,
  alarm: (name) => t(`alarm ${builtIn(name)}`, `告警 ${builtIn(name)}`),
  scenario: (name) => t(`scenario ${name}`, `场景 ${name}`),
  deviation: ({ name, opened }) =>
    t(`${builtIn(name)}, open since Tick ${figure(opened)}`, `${builtIn(name)}，始于 Tick ${figure(opened)}`),
};

/** @type {import("../session.js").View} */
export function evolution({ readOnly }, signal) {
  const result = outcome();
  /** @type {ReturnType<typeof live>} */
  const freezer = live(
    signal,
    () => get("status"),
    ({ frozen }) => {
      // Each button does one thing, whatever a colleague has done since it was drawn.
      const button = (/** @type {boolean} */ wanted, /** @type {string} */ text) => {
        const onclick = () =>
          result.attempt(() =>
            post("evolution", { frozen: wanted })
              .finally(freezer.refresh)
              .then(() => []),
          );
        return h("button", { "data-key": text, disabled: readOnly || frozen === wanted, onclick }, text);
      };
      return [
        frozen && badge(t("frozen", "已冻结"), "warn"),
        button(true, t("Freeze evolution", "冻结演化")),
        button(false, t("Resume evolution", "恢复演化")),
      ];
    },
  );
  const ifEmpty = t("Nothing has evolved yet.", "还没有发生演化。");
  const log = pane(signal, "", (where, signal) => ({
    nodes: [feed(signal, { route: "audit", where, ifEmpty }, logged).node],
  }));
  // A population's eliminated deviations would bury everything else.
  /** @type {[string, string][]} */
  const choices = [
    ['kind == "evolution" and outcome != "eliminated"', t("Decisions", "决策")],
    ['kind == "evolution"', t("Everything", "全部")],
  ];
  log.select(choices[0][0]);
  const tools = [segments(choices, log.select), freezer.node];
  return { node: h("div", { class: "narrow" }, card(t("Evolution log", "演化日志"), tools, result.node, log.node)) };
}

/** @param {Entry} entry */
function logged({ name, outcome, reason, trial, changes, evidence }) {
  const shifts = changeLines(changes.map((change) => ({ key: change.key, from: change.old, to: change.new })));
  const grounds = evidence.flatMap(Object.entries).map(([kind, facts]) => EVIDENCE[kind]?.(facts) ?? kind);
  const remarks = [
    trial !== undefined && t(`trial ${trial}`, `试验 ${trial}`),
    reason && word(REASONS, reason),
    ...grounds,
  ];
  return [
    badge(word(OUTCOMES, outcome), OUTCOMES[outcome]?.[2]),
    h("div", {}, name && h("b", {}, label(name)), ...shifts, note(...joined(remarks))),
  ];
}
