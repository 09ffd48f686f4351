// The state of the world at a glance: a few figures, the plots, and the latest events.

import { get } from "../api.js";
import { h, show } from "../dom.js";
import { exact, figure, label, t, word } from "../language.js";
import { feed, ofKinds } from "../list.js";
import { live } from "../live.js";
import { Plot } from "../plot.js";
import { MOST_PLOTS, MOST_SAMPLES } from "../watch.js";
import { badge, card, instanced, link, note, outcome, segments } from "../widgets.js";

/**
 * @typedef {object} Happening
 * @property {number} id
 * @property {number} tick
 * @property {string} kind
 * @property {string} [name]
 * @property {string | null} [rule]
 * @property {string | number | null} [instance]
 * @property {number} [version]
 * @property {Record<string, string | number>} [payload]
 * @property {Record<string, number>} [set]
 */

/** @type {Record<string, [string, string, tone: string]>} */
const KINDS = {
  event: ["event", "涌现", "good"],
  mark: ["mark", "标记", "info"],
  alarm: ["alarm", "告警", "bad"],
  alarm_end: ["all clear", "告警解除", ""],
  patch: ["patch", "补丁", "warn"],
  reload: ["reload", "重载", "warn"],
};

const SPANS = [150, 600, MOST_SAMPLES];
const MOST_DETAILS = 8;

/** @type {import("../session.js").View} */
export function overview(session, signal) {
  const ifEmpty = t("Nothing has emerged yet.", "还没有涌现任何事件。");
  const events = feed(signal, { route: "events", where: ofKinds(KINDS), ifEmpty }, happening);
  const below = h(
    "div",
    { class: "split wide" },
    plots(session.watch, signal),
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
        : t(`every ${duration(tick_seconds * 1000)}`, `每 ${duration(tick_seconds * 1000)} 一次`);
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
      ["overview", t("A Tick takes", "Tick 耗时"), duration(tick_ms.median), pace + late],
    ];
    return all.map(([view, title, value, remark, tone = ""]) =>
      h("a", { class: `card tile ${tone}`, href: `#${view}` }, note(title), h("strong", {}, value), note(remark)),
    );
  });
  node.className = "tiles";
  return node;
}

/** @param {number} milliseconds */
function duration(milliseconds) {
  if (milliseconds < 1) return `${figure(milliseconds * 1000)} µs`;
  return milliseconds < 1000 ? `${figure(milliseconds)} ms` : `${figure(milliseconds / 1000)} s`;
}

/**
 * @param {import("../watch.js").Watch} watch
 * @param {AbortSignal} signal
 */
function plots(watch, signal) {
  const grid = h("div", { class: "plots" });
  /** @type {Map<string, ReturnType<typeof chart>>} */
  const charts = new Map();
  let span = SPANS[0];

  function update() {
    for (const [name, { node }] of charts) if (!watch.histories.has(name) && charts.delete(name)) node.remove();
    for (const [name, history] of watch.histories) {
      const shown = charts.get(name) ?? chart(name, () => watch.toggle(name));
      if (!charts.has(name)) grid.append(shown.node);
      charts.set(name, shown);
      shown.update(history.slice(-span));
    }
    box.disabled = watch.histories.size >= MOST_PLOTS;
  }

  const placeholder = t("Plot any readable name", "输入任意可读的名字来绘图");
  const [box, result] = [
    h("input", { type: "search", placeholder, "aria-label": placeholder, required: true }),
    outcome(),
  ];
  /** @param {Event} event */
  function onsubmit(event) {
    event.preventDefault();
    result.attempt(async () => {
      /** @type {{fields: {name: string}[]}} */
      const { fields } = await get("fields", { names: box.value });
      // This route's refusal says what is wrong with the name, and offers a near one.
      if (fields.length === 0) await get("state", { fields: box.value });
      for (const { name } of fields) if (!watch.histories.has(name)) watch.toggle(name);
      box.value = "";
      return [];
    });
  }
  const spans = segments(
    SPANS.map((count) => [count, figure(count)]),
    (count) => {
      span = count;
      update();
    },
  );

  watch.addEventListener("change", update, { signal });
  update();
  const tools = h("div", { class: "tools" }, h("form", { onsubmit }, box), note(t("Samples", "采样数")), spans);
  return h("div", { class: "stack" }, tools, result.node, grid);
}

/**
 * @param {string} name
 * @param {() => void} remove
 */
function chart(name, remove) {
  const [plot, heading] = [new Plot(), h("header")];
  /** @param {import("../watch.js").Sample[]} samples */
  function update(samples) {
    const last = samples.at(-1);
    const mean =
      last &&
      last.instances > 1 &&
      note(
        t(`mean of ${figure(last.instances - last.waiting)}`, `${figure(last.instances - last.waiting)} 个实例的均值`),
      );
    show(heading, [
      h("h2", {}, last?.role ? link("fields", name) : name, mean),
      h("strong", {}, exact(last?.value ?? null), last?.unit && note(last.unit)),
      h("button", { class: "quiet", "aria-label": t(`Remove ${name}`, `移除 ${name}`), onclick: remove }, "×"),
    ]);
    plot.draw(samples);
  }
  return { node: h("section", { class: "card chart" }, heading, plot.node), update };
}

/** @param {Happening} entry */
function happening({ tick, kind, name, rule, instance, version, payload, set }) {
  const details = Object.entries(payload ?? set ?? {}).slice(0, MOST_DETAILS);
  const words = details.map(([key, value]) => `${label(key)} = ${typeof value === "number" ? exact(value) : value}`);
  const title = name === undefined ? t(`Version ${version}`, `版本 ${version}`) : instanced(name, instance);
  return [
    badge(word(KINDS, kind), KINDS[kind][2]),
    h(
      "div",
      {},
      h("b", {}, title),
      note(rule && link("rules", rule), rule && words.length > 0 && " · ", words.join(", ")),
    ),
    note(figure(tick)),
  ];
}
