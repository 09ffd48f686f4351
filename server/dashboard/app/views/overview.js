// The state of the world at a glance: a few figures, what needs a person, the plots, and the latest events.

import { get } from "../api.js";
import { h } from "../dom.js";
import { feed, ofKinds } from "../feed.js";
import { duration, figure, t, word } from "../language.js";
import { live } from "../live.js";
import { title } from "../names.js";
import { badge, card, joined, link, note } from "../widgets.js";
import { charts } from "./charts.js";
import { details, incidents } from "./incidents.js";

/**
 * @typedef {object} Happening
 * @property {number} id
 * @property {number} tick
 * @property {string} time
 * @property {string} kind
 * @property {string} [name]
 * @property {string | null} [rule]
 * @property {string | number | null} [instance]
 * @property {number} [version]
 * @property {number} [seconds] Of an incident that has ended.
 * @property {string} [reason]
 * @property {Record<string, string | number>} [payload]
 * @property {Record<string, number>} [set]
 */

/** @type {Record<string, [string, string, tone: string]>} */
const KINDS = {
  event: ["event", "涌现", "good"],
  event_end: ["ended", "结束", ""],
  mark: ["mark", "标记", "info"],
  alarm: ["alarm", "告警", "bad"],
  alarm_end: ["all clear", "告警解除", ""],
  patch: ["patch", "补丁", "warn"],
  reload: ["reload", "重载", "warn"],
};

/** @type {Record<string, [string, string]>} */
const REASONS = {
  recovered: ["", ""],
  rule_disabled: ["its rule was switched off", "规则已停用"],
  retired: ["its instance was removed", "实例已移除"],
  reloaded: ["a reload dropped it", "重载后不再存在"],
  backlog_ended: ["the late readings ended", "迟到的读数已结束"],
};

/** @type {import("../session.js").View} */
export function overview(session, signal) {
  const ifEmpty = t("Nothing has emerged yet.", "还没有涌现任何事件。");
  const events = feed(signal, { route: "events", where: ofKinds(KINDS), ifEmpty }, happening);
  const below = h(
    "div",
    { class: "split wide" },
    h("div", { class: "stack" }, incidents(session, signal), charts(session, signal)),
    h("div", { class: "pane" }, card(t("Latest events", "最新事件"), [], events.node)),
  );
  return { node: h("div", { class: "stack" }, tiles(session, signal), below) };
}

/**
 * @param {import("../session.js").Session} session
 * @param {AbortSignal} signal
 */
function tiles(session, signal) {
  const ask = () => get("state", { fields: "偏差流.活跃偏差数,系统.演化次数" });
  const { node } = live(signal, ask, ({ values }) => {
    const [active, evolutions] = Object.values(values);
    const { stability, fired, rules, tick_ms, tick_seconds, overruns, frozen, version } = session.status;
    const pace =
      tick_seconds === null
        ? t("on request", "手动推进")
        : t(`every ${duration(tick_seconds)}`, `每 ${duration(tick_seconds)} 一次`);
    const late = overruns > 0 ? t(`, ${figure(overruns)} late`, `，超时 ${figure(overruns)} 次`) : "";
    const health =
      stability < 0.3
        ? ["bad", t("critical", "临界")]
        : stability < 0.7
          ? ["warn", t("strained", "吃紧")]
          : ["good", t("steady", "平稳")];
    const all = [
      ["deviations", t("Stability", "稳定性"), stability.toFixed(2), health[1], health[0]],
      [
        "rules",
        t("Firing", "正在触发"),
        figure(fired),
        t(`from ${figure(rules)} rules`, `来自 ${figure(rules)} 条规则`),
      ],
      ["deviations", t("Deviations", "偏差"), figure(active), t("active", "活跃")],
      [
        "evolution",
        t("Evolutions", "演化次数"),
        figure(evolutions),
        frozen ? t("frozen", "已冻结") : t("adopted", "已采纳"),
      ],
      ["patches", t("Version", "版本"), figure(version), t("patches and reloads", "补丁与重载")],
      ["overview", t("A Tick takes", "Tick 耗时"), duration(tick_ms.median / 1000), pace + late],
    ];
    return all.map(([view, title, value, remark, tone = ""]) =>
      h("a", { class: `card tile ${tone}`, href: `#${view}` }, note(title), h("strong", {}, value), note(remark)),
    );
  });
  node.className = "tiles";
  return node;
}

/** @param {Happening} entry */
function happening({ kind, name, rule, instance, version, payload, set, seconds, reason }) {
  const remarks = [
    rule && link("rules", rule, instance),
    seconds !== undefined && t(`after ${duration(seconds)}`, `持续了 ${duration(seconds)}`),
    reason && word(REASONS, reason),
    seconds === undefined && details(payload ?? set ?? {}),
  ];
  // The end of an event names no rule, though one raised it.
  const subject = name !== undefined && title({ name, instance, rule: kind === "event_end" ? name : rule });
  const heading = subject || t(`Version ${version}`, `版本 ${version}`);
  return [badge(word(KINDS, kind), KINDS[kind][2]), h("div", {}, h("b", {}, heading), note(...joined(remarks)))];
}
