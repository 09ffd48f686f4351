// The alarms that stand and the deviations that are active.

import { h } from "../dom.js";
import { figure, t, word } from "../language.js";
import { feed, ofKinds, pagedList } from "../list.js";
import { badge, card, instanced, link, meter, note, row, table } from "../widgets.js";

/** @typedef {{name: string, rule?: string | null, instance?: string | number | null}} Alarm */

/**
 * @typedef {object} Record
 * @property {string} type
 * @property {string} level
 * @property {string} status
 * @property {number} intensity
 * @property {number} opened
 * @property {string[]} sources
 */

/**
 * The server gives levels, statuses and the names of automatic deviations in Chinese.
 * @type {{[chinese: string]: string}}
 */
const ENGLISH = {
  低: "low",
  中: "medium",
  高: "high",
  最高: "highest",
  观测中: "observed",
  收敛中: "converging",
  已收敛: "converged",
  已消除: "eliminated",
  状态跳变: "state_jump",
  因果失效: "no_effect",
  趋势异常: "trend_anomaly",
  因果对抗: "opposition",
  量纲偏差: "unit_clash",
  输入异常: "bad_input",
  算术饱和: "saturation",
  层级失配: "level_mismatch",
  演化震荡: "oscillation",
  系统临界: "critical",
  超出量程: "out_of_range",
  传感器静默: "sensor_silent",
};

/** @type {{[level: string]: string}} */
const TONES = { 低: "info", 中: "warn", 高: "bad", 最高: "bad" };

/** @type {{[kind: string]: [string, string]}} */
const KINDS = { alarm: ["raised", "告警"], alarm_end: ["ended", "解除"] };

/** @param {string} chinese */
const builtIn = (chinese) => t(Object.hasOwn(ENGLISH, chinese) ? ENGLISH[chinese] : chinese, chinese);

/** @param {Alarm} alarm */
const title = ({ name, rule, instance }) => h("b", {}, instanced(rule ? name : builtIn(name), instance));

/** @type {import("../session.js").View} */
export function deviations(session, signal) {
  const standing = pagedList(signal, "alarms", { limit: 10 }, (/** @type {{alarms: Alarm[]}} */ { alarms }) => {
    const own = session.status.alarms.map((alarm) =>
      row([title(alarm), t(alarm.message, alarm.message_zh)], { class: "alarm" }),
    );
    const rows = alarms.map((alarm) =>
      row([title(alarm), alarm.rule && link("rules", alarm.rule)], { class: "alarm" }),
    );
    return table([t("Alarm", "告警"), t("Cause", "起因")], [...own, ...rows], t("No alarm stands.", "当前没有告警。"));
  });
  const active = pagedList(
    signal,
    "deviations",
    { limit: 25 },
    (/** @type {{deviations: (Alarm & Record)[]}} */ page) => {
      const headings = [
        t("Deviation", "偏差"),
        t("Level", "等级"),
        t("Status", "状态"),
        t("Since Tick", "起始 Tick"),
        t("Intensity", "强度"),
      ];
      return table(headings, page.deviations.map(deviationRow), t("No deviation is active.", "当前没有活跃的偏差。"));
    },
  );
  const options = { where: ofKinds(KINDS), ifEmpty: t("There has been no alarm.", "还没有出现过告警。") };
  const past = feed(
    signal,
    { route: "events", ...options },
    (/** @type {Alarm & {id: number, kind: string, tick: number}} */ entry) => [
      badge(word(KINDS, entry.kind), entry.kind === "alarm" ? "bad" : ""),
      h("div", {}, title(entry), entry.rule && note(link("rules", entry.rule))),
      note(figure(entry.tick)),
    ],
  );
  const now = h(
    "div",
    { class: "stack" },
    card(t("Alarms", "告警"), [], standing.node),
    card(t("Active deviations", "活跃偏差"), [], active.node),
  );
  return {
    node: h(
      "div",
      { class: "split wide" },
      now,
      h("div", { class: "pane" }, card(t("Alarm history", "告警记录"), [], past.node)),
    ),
  };
}

/** @param {Alarm & Record} deviation */
function deviationRow(deviation) {
  const { name, type, rule, level, status, intensity, opened, sources } = deviation;
  const causes = [...(rule ? [link("rules", rule)] : []), ...sources.map((source) => link("fields", source))];
  return row([
    [
      title(deviation),
      type !== name && badge(type),
      note(...causes.flatMap((cause, index) => [index > 0 && " · ", cause])),
    ],
    badge(builtIn(level), TONES[level]),
    builtIn(status),
    figure(opened),
    meter(intensity, { tone: TONES[level] }),
  ]);
}
