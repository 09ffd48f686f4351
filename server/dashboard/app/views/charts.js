// The plots that the reader has chosen, each under its present value.

import { get } from "../api.js";
import { h, show } from "../dom.js";
import { exact, figure, t } from "../language.js";
import { poll } from "../live.js";
import { label } from "../names.js";
import { marksOf, remember } from "../past.js";
import { Plot } from "../plot.js";
import { MOST_PLOTS } from "../watch.js";
import { badge, link, note, outcome } from "../widgets.js";

/** @typedef {import("../watch.js").Field} Field */
/** @typedef {import("../watch.js").Watch} Watch */

/**
 * @param {import("../session.js").Session} session
 * @param {AbortSignal} signal
 */
export function charts({ watch, period }, signal) {
  const grid = h("div", { class: "plots" });
  /** @type {Map<string, {life: AbortController, node: Element, heading: Element, plot: Plot, field?: Field}>} */
  const shown = new Map();

  function arrange() {
    for (const [name, { life, node }] of shown) {
      if (watch.names.has(name)) continue;
      life.abort();
      node.remove();
      shown.delete(name);
    }
    for (const name of [...watch.names.keys()].filter((name) => !shown.has(name))) {
      const life = new AbortController();
      const [heading, plot] = [h("header"), new Plot(AbortSignal.any([signal, life.signal]), period.zoom)];
      const node = grid.appendChild(h("section", { class: "card chart" }, heading, plot.node));
      shown.set(name, { life, node, heading, plot });
    }
    resample();
  }

  /** @param {{tick: number, fields: Field[]}} answer */
  function sample({ tick, fields }) {
    for (const [name, chart] of shown) {
      const [field, before] = [fields.find((field) => field.name === name), chart.field];
      chart.field = field;
      chart.node.classList.toggle("gone", !field);
      show(
        chart.heading,
        headline(name, field, () => watch.toggle(name)),
      );
      if (field?.has_history && !before) redraw();
      if (!field || field.has_history) continue;
      const samples = watch.names.get(name) ?? [];
      remember(samples, { tick, value: field.value, least: field.least, most: field.most });
      chart.plot.draw(samples, { span: period.span });
    }
  }
  const resample = poll(
    signal,
    250,
    async () => shown.size > 0 && get("fields", { names: [...shown.keys()].join() }),
    (answer) => answer && sample(answer),
  );

  const kept = () => [...shown].flatMap(([name, { field }]) => (field?.has_history ? [name] : []));
  const redraw = poll(
    signal,
    1000,
    async () => (kept().length > 0 ? period.read(kept()) : null),
    (past) =>
      past?.points.forEach((points, name) => {
        const chart = shown.get(name);
        chart?.plot.draw(points, { span: period.span, marks: marksOf(past.incidents, chart.field?.instance ?? null) });
      }),
  );

  watch.addEventListener("change", arrange, { signal });
  period.addEventListener("change", redraw, { signal });
  arrange();
  const result = outcome();
  return h(
    "div",
    { class: "stack" },
    h("div", { class: "tools" }, adder(watch, result), period.picker(signal)),
    result.node,
    grid,
  );
}

/**
 * @param {Watch} watch
 * @param {ReturnType<typeof outcome>} result
 */
function adder(watch, result) {
  const placeholder = t("Plot any readable name", "输入任意可读的名字来绘图");
  const box = h("input", { type: "search", placeholder, "aria-label": placeholder, required: true });
  /** @param {Event} event */
  function onsubmit(event) {
    event.preventDefault();
    result.attempt(async () => {
      if (watch.names.size >= MOST_PLOTS)
        return [t(`There is room for ${MOST_PLOTS} plots.`, `最多只能有 ${MOST_PLOTS} 张图。`)];
      /** @type {{fields: Field[]}} */
      const { fields } = await get("fields", { names: box.value });
      // This route's refusal says what is wrong with the name, and offers a near one.
      if (fields.length === 0) await get("state", { fields: box.value });
      for (const { name } of fields) if (!watch.names.has(name)) watch.toggle(name);
      box.value = "";
      return [];
    });
  }
  return h("form", { onsubmit }, box);
}

/**
 * @param {string} name
 * @param {Field | undefined} field
 * @param {() => void} remove
 */
function headline(name, field, remove) {
  const close = h(
    "button",
    { class: "quiet", "aria-label": t(`Remove ${name}`, `移除 ${name}`), onclick: remove },
    "×",
  );
  if (!field) return [h("h2", {}, label(name)), badge(t("no longer in the world", "已不存在"), "warn"), close];
  const count = figure(field.instances - field.waiting);
  const remarks = [
    field.population && note(t(`mean of ${count}`, `${count} 个实例的均值`)),
    !field.has_history && note(t("as seen by this page", "仅本页所见")),
  ];
  return [
    h("h2", {}, field.field ? link("fields", field.field, field.instance, label(name)) : name, ...remarks),
    h("strong", {}, exact(field.value), field.unit && note(field.unit)),
    close,
  ];
}
