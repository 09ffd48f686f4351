// The newest entries of the event stream or the audit that meet a condition.

import { get } from "./api.js";
import { h } from "./dom.js";
import { figure, moment, t } from "./language.js";
import { live } from "./live.js";
import { empty, note } from "./widgets.js";

/** @typedef {{id: number, tick: number, time: string}} Stamped */

const PAGE = 30;

/**
 * The condition that an entry's kind is one of this table's keys.
 * @param {object} kinds
 */
export const ofKinds = (kinds) =>
  Object.keys(kinds)
    .map((kind) => `kind == "${kind}"`)
    .join(" or ");

/**
 * Gives a function that reads so many of the newest. Each entry is searched for only once, and older ones only when they
 * are asked for.
 * @template {Stamped} Entry
 * @param {"events" | "audit"} route
 * @param {string} where
 */
export function tail(route, where) {
  /** @type {{entries: Entry[], latest: number, older: number | null}} With the ids that have been searched. */
  let held = { entries: [], latest: 0, older: null };

  /**
   * @param {import("./api.js").Query} query
   * @returns {Promise<{entries: Entry[], older: number | null}>}
   */
  async function read(query) {
    const page = await get(route, { order: "newest", ...query });
    return { entries: page.entries ?? page.events, older: page.more ? page.next : null };
  }

  return async (/** @type {number} */ wanted, searchesOlder = false) => {
    let { entries, older } = held;
    const after = held.latest;
    const latest = (await read({ limit: 1 })).entries[0]?.id ?? 0;
    if (latest < after) return (held = { entries: [], latest: 0, older: null });
    if (latest > after) {
      const news = await read({ where, after, before: latest + 1, limit: wanted });
      // After a gap, what was held no longer follows on.
      ({ entries, older } = news.older === null ? { entries: [...news.entries, ...entries], older } : news);
    }
    if (older !== null && entries.length < wanted && searchesOlder) {
      const past = await read({ where, before: older, limit: wanted - entries.length });
      [entries, older] = [[...entries, ...past.entries], past.older];
    }
    older = entries.length > wanted ? entries[wanted - 1].id : older;
    return (held = { entries: entries.slice(0, wanted), latest, older });
  };
}

/**
 * @template {Stamped} Entry
 * @param {AbortSignal} signal
 * @param {{route: "events" | "audit", where: string, ifEmpty: string}} options
 * @param {(entry: Entry, all: Entry[]) => import("./dom.js").Child[]} render
 */
export function feed(signal, { route, where, ifEmpty }, render) {
  const newest = /** @type {ReturnType<typeof tail<Entry>>} */ (tail(route, where));
  let wanted = PAGE;
  const onclick = () => {
    wanted += PAGE;
    refresh();
  };
  const { node, refresh } = live(
    signal,
    () => newest(wanted, wanted > PAGE),
    ({ entries, older }) => {
      const items = entries.map((entry) => h("li", { "data-key": entry.id }, ...render(entry, entries), stamp(entry)));
      return [
        items.length > 0 ? h("ol", { class: "feed" }, ...items) : older === null && empty(ifEmpty),
        older !== null && h("footer", {}, h("button", { class: "repeats", onclick }, t("Show older", "显示更早的"))),
      ];
    },
    1000,
  );
  return { node, refresh };
}

/** @param {{tick: number, time?: string | null}} entry */
export const stamp = ({ tick, time }) =>
  h("div", { class: "stamp" }, time && h("time", { datetime: time }, moment(time)), note(`Tick ${figure(tick)}`));
