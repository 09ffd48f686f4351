// A population's instances, as a table to sort and search.

import { get } from "./api.js";
import { h } from "./dom.js";
import { exact, t } from "./language.js";
import { pagedList } from "./list.js";
import { card, link, row, table } from "./widgets.js";

/** @typedef {{id: string, [key: string]: string | number | null}} Instance */

const MOST_COLUMNS = 8;

/**
 * @param {AbortSignal} signal
 * @param {string} field It comes first, and each id leads to its explanation.
 * @param {import("./watch.js").Population} population
 * @param {() => string | null} chosen
 */
export function instanceTable(signal, field, { name, member, parent }, chosen) {
  let sort = `-${member}`;

  /** @param {string} key */
  function heading(key) {
    const onclick = () => {
      sort = sort === key ? `-${key}` : key;
      list.restart();
    };
    const arrow = sort === key ? " ↑" : sort === `-${key}` ? " ↓" : "";
    return key === parent ? key : h("button", { class: "quiet repeats", onclick }, key + arrow);
  }

  /** @param {Instance[]} instances */
  function render(instances) {
    const keys = [...new Set(["id", member, ...Object.keys(instances[0] ?? {})])].slice(0, MOST_COLUMNS);
    /** @param {Instance} instance */
    const cells = (instance) =>
      keys
        .slice(1)
        .map((key) => (key === parent ? String(instance[key] ?? "–") : exact(/** @type {number} */ (instance[key]))));
    const rows = instances.map((it) =>
      row([link("fields", field, it.id, it.id), ...cells(it)], {
        "data-key": it.id,
        class: it.id === chosen() && "chosen",
      }),
    );
    return table(keys.map(heading), rows);
  }

  const list = pagedList(
    signal,
    { limit: 10, search: t("Search ids", "搜索 id") },
    async ({ filter, offset, limit }) => {
      const page = await get(`instances/${encodeURIComponent(name)}`, { search: filter.trim(), sort, offset, limit });
      return [page.instances, { ...page, total: page.count }];
    },
    render,
  );
  return card(t("Instances", "实例"), list.tools, list.node);
}
