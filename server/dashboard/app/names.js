// The names that the toolchain gives to things, in the reader's language.

import { t, word } from "./language.js";

/**
 * Levels, statuses and automatic deviations, which the server gives in Chinese.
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

/** @type {Record<string, [string, string]>} */
const SERVER_ALARMS = {
  collapse: ["collapse", "系统崩溃"],
  not_durable: ["not_durable", "无法持久保存"],
  disk_low: ["disk_low", "磁盘将满"],
  disk_slow: ["disk_slow", "磁盘缓慢"],
  events_thinned: ["events_thinned", "事件被抽稀"],
  reload_refused: ["reload_refused", "重载被拒绝"],
  input_refused: ["input_refused", "输入被拒绝"],
  sink_down: ["sink_down", "输出端中断"],
  events_refused: ["events_refused", "事件被拒收"],
  outbox_overflow: ["outbox_overflow", "发件箱溢出"],
  instances_refused: ["instances_refused", "实例被拒绝"],
};

/** @typedef {{name: string, rule?: string | null, instance?: string | number | null}} Subject */

/** @param {string} chinese */
export const builtIn = (chinese) => t(Object.hasOwn(ENGLISH, chinese) ? ENGLISH[chinese] : chinese, chinese);

/**
 * A rule's or a field's name, or a key.
 * @param {string} name
 */
export const label = (name) =>
  name
    .replace(/^(规则|rule)_(?=[0-9a-f]{12})/, t("rule_", "规则_"))
    .replace(/^(外部输入|input)(?=\.)/, t("input", "外部输入"));

/**
 * @param {string} name
 * @param {string | number | null} [instance]
 */
export const instanced = (name, instance) =>
  instance === null || instance === undefined ? name : `${name}[${instance}]`;

/**
 * An event, a deviation or an alarm. What no rule raised has a name of the toolchain's.
 * @param {Subject} subject
 */
export const title = ({ name, rule, instance }) =>
  instanced(rule ? name : builtIn(word(SERVER_ALARMS, name)), instance);
