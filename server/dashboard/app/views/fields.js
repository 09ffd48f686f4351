// Every field with its value, and for one of them its past, why it moves, and its instances.

import { Fault, get } from "../api.js";
import { h } from "../dom.js";
import { explanation } from "../explanation.js";
import { heatMap } from "../heat-map.js";
import { instanceTable } from "../instances.js";
import { exact, figure, t, word } from "../language.js";
import { pagedList, pagesOf } from "../list.js";
import { poll } from "../live.js";
import { instanced } from "../names.js";
import { marksOf } from "../past.js";
import { Plot } from "../plot.js";
import { card, joined, link, meter, note, pane, row, table } from "../widgets.js";

/** @typedef {Required<import("../watch.js").Field>} Field */

/** @type {Record<string, [string, string]>} */
const ROLES = {
  outside: ["outside input", "外部输入"],
  sensor: ["sensor", "传感器"],
  derived: ["derived", "派生"],
  aggregated: ["aggregated", "聚合"],
  flow: ["flow", "流动"],
};

/** @type {import("../session.js").View} */
export function fields(session, signal) {
  /** @param {Field} field */
  function fieldRow({ name, role, unit, low, high, population, instances, waiting, value, least, most }) {
    /**
     * @param {number | null} value
     * @param {string | null} id
     */
    const extreme = (value, id) => (id === null ? exact(value) : link("fields", name, id, `${exact(value)} [${id}]`));
    const extremes = population && [extreme(least, population.least), " – ", extreme(most, population.most)];
    const remarks = [
      `[${low === null ? "-∞" : exact(low)}, ${high === null ? "∞" : exact(high)}] ${unit ?? ""}`,
      role !== "plain" && word(ROLES, role),
      extremes && h("span", {}, `×${figure(instances)}: `, ...extremes),
      waiting > 0 &&
        (population ? t(`${figure(waiting)} waiting`, `${figure(waiting)} 个在等待`) : t("waiting", "等待中")),
    ];
    const cells = [
      [link("fields", name), note(...joined(remarks))],
      value === null || low === null || high === null
        ? h("b", {}, exact(value))
        : meter(value, { share: (value - low) / (high - low), text: exact(value) }),
      session.watch.button(name),
    ];
    return row(cells, { "data-key": name });
  }
  const list = pagedList(signal, { limit: 25, search: t("Search names", "搜索名字") }, pagesOf("fields"), (all) =>
    table([t("Field", "字段"), t("Value", "值"), ""], all.map(fieldRow)),
  );
  session.watch.addEventListener("change", list.refresh, { signal });
  const invitation = t("Choose a field to see why it moves.", "选择一个字段，查看它为何变化。");
  const { node, select } = pane(signal, invitation, (name, signal) => fieldDetail(session, name, signal));
  return { node: h("div", { class: "split" }, card(t("Fields", "字段"), list.tools, list.node), node), select };
}

/**
 * @param {import("../session.js").Session} session
 * @param {string} name
 * @param {AbortSignal} signal
 * @returns {import("../widgets.js").Opened}
 */
function fieldDetail({ period }, name, signal) {
  /** @type {string | null} */
  let chosen = null;
  const [plot, whose] = [new Plot(signal, period.zoom), note()];
  const past = h("div", {}, h("div", { class: "tools" }, whose, period.picker(signal)), plot.node);
  const why = explanation(signal, "fields", name, past);

  const redraw = poll(
    signal,
    1000,
    () => period.read([instanced(name, chosen)]),
    ({ points, incidents }) => {
      past.hidden = false;
      plot.draw([...points.values()][0], { span: period.span, marks: marksOf(incidents, chosen) });
    },
    (error) => (past.hidden ||= error instanceof Fault),
  );
  period.addEventListener("change", redraw, { signal });

  const members = h("div", { class: "stack" });
  let [life, shown] = [new AbortController(), ""];
  /** @param {{fields: Field[]}} answer */
  function follow({ fields: [field] }) {
    const population = field?.population;
    whose.textContent = population && chosen === null ? t("All instances", "全部实例") : "";
    // A reload may make it part of another population, or of none.
    const kind = JSON.stringify({ ...population, least: null, most: null });
    if (kind === shown) return;
    life.abort();
    [life, shown] = [new AbortController(), kind];
    const own = AbortSignal.any([signal, life.signal]);
    members.replaceChildren(...(population?.is_grid ? [heatMap(own, name)] : []));
    if (population) members.append(instanceTable(own, name, population, () => chosen));
  }
  const refollow = poll(signal, 2000, () => get("fields", { names: name }), follow);

  /** @param {string | null} instance */
  function choose(instance) {
    chosen = instance;
    plot.draw([]);
    [redraw, refollow].forEach((refresh) => refresh());
    why.choose(instance);
  }
  return { nodes: [why.node, members], choose };
}
