// The alarms that stand, the deviations that are active, and those of the past.

import { h } from "../dom.js";
import { feed, ofKinds, stamp } from "../feed.js";
import { t, word } from "../language.js";
import { pagedList, pagesOf } from "../list.js";
import { builtIn, title } from "../names.js";
import { badge, card, joined, link, meter, note, pane, row, segments, table } from "../widgets.js";

/** @typedef {import("../names.js").Subject} Subject */

/**
 * @typedef {object} Record
 * @property {string} type
 * @property {string} level
 * @property {string} status
 * @property {number} intensity
 * @property {number} opened
 * @property {string | null} since
 * @property {string[]} sources
 */

/** @type {{[level: string]: string}} */
const TONES = { 低: "info", 中: "warn", 高: "bad", 最高: "bad" };

/** @type {{[kind: string]: [string, string]}} */
const KINDS = { alarm: ["raised", "告警"], alarm_end: ["ended", "解除"] };

/** @param {Subject} subject */
const cause = ({ rule, instance }) => rule && link("rules", rule, instance);

/** @type {import("../session.js").View} */
export function deviations(session, signal) {
  const standing = pagedList(signal, { limit: 10 }, pagesOf("alarms"), (/** @type {Subject[]} */ alarms) => {
    const own = session.status.alarms.map((alarm) =>
      row([h("b", {}, title(alarm)), t(alarm.message, alarm.message_zh)], { class: "alarm" }),
    );
    const rows = alarms.map((alarm) => row([h("b", {}, title(alarm)), cause(alarm)], { class: "alarm" }));
    return table([t("Alarm", "告警"), t("Cause", "起因")], [...own, ...rows], t("No alarm stands.", "当前没有告警。"));
  });
  const headings = [
    t("Deviation", "偏差"),
    t("Level", "等级"),
    t("Status", "状态"),
    t("Since", "始于"),
    t("Intensity", "强度"),
  ];
  const active = pagedList(signal, { limit: 25 }, pagesOf("deviations"), (all) =>
    table(headings, all.map(deviationRow), t("No deviation is active.", "当前没有活跃的偏差。")),
  );

  const ifEmpty = t("There has been none.", "还没有出现过。");
  const past = pane(signal, "", (where, signal) => ({
    nodes: [feed(signal, { route: "events", where, ifEmpty }, entry).node],
  }));
  /** @type {[string, string][]} */
  const choices = [
    [ofKinds(KINDS), t("Alarms", "告警")],
    ['kind == "deviation"', t("Deviations", "偏差")],
  ];
  past.select(choices[0][0]);
  const now = [card(t("Alarms", "告警"), [], standing.node), card(t("Active deviations", "活跃偏差"), [], active.node)];
  const history = h("div", { class: "pane" }, card(t("History", "记录"), [segments(choices, past.select)], past.node));
  return { node: h("div", { class: "split wide" }, h("div", { class: "stack" }, ...now), history) };
}

/** @param {import("../feed.js").Stamped & Subject & Record & {kind: string}} entry */
function entry(entry) {
  const { kind, status, level } = entry;
  const what =
    kind === "deviation"
      ? badge(builtIn(status), status === "观测中" ? TONES[level] : "")
      : badge(word(KINDS, kind), kind === "alarm" ? "bad" : "");
  return [what, h("div", {}, h("b", {}, title(entry)), note(cause(entry)))];
}

/** @param {Subject & Record} deviation */
function deviationRow(deviation) {
  const { name, type, level, status, intensity, opened, since, sources } = deviation;
  const causes = joined([cause(deviation), ...sources.map((source) => link("fields", source))]);
  return row([
    [h("b", {}, title(deviation)), type !== name && badge(builtIn(type)), note(...causes)],
    badge(builtIn(level), TONES[level]),
    builtIn(status),
    stamp({ tick: opened, time: since }),
    meter(intensity, { tone: TONES[level] }),
  ]);
}
