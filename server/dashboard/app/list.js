// Lists that the server searches and pages, so that the page never holds more than a screenful.

import { get } from "./api.js";
import { h } from "./dom.js";
import { figure, t } from "./language.js";
import { live } from "./live.js";
import { empty, segments } from "./widgets.js";

/** @typedef {import("./dom.js").Child} Child */
/** @typedef {import("./api.js").Query} Query */

const TYPING_PAUSE = 200;
const FEED_PAGE = 30;

/**
 * A route that is paged by offset.
 * @template Page
 * @param {AbortSignal} signal
 * @param {string} route
 * @param {{limit: number, search?: string, choices?: [Query, string][]}} options
 * @param {(page: Page) => Child} render
 */
export function pagedList(signal, route, { limit, search, choices }, render) {
  /** @type {Query} */
  let choice = {};
  let [offset, typing] = [0, 0];
  /** @param {number} to */
  const go = (to) => {
    offset = Math.max(0, to);
    refresh();
  };
  const oninput = () => {
    clearTimeout(typing);
    typing = setTimeout(() => go(0), TYPING_PAUSE);
  };
  const box = h("input", { type: "search", placeholder: search, "aria-label": search, oninput });
  /** @param {Query} query */
  const choose = (query) => {
    choice = query;
    go(0);
  };

  /** @param {import("./api.js").Paging} paging */
  function pager({ next, more, total }) {
    const shown = `${figure(Math.min(offset + 1, next))}–${figure(next)}`;
    const place = total === undefined ? shown : t(`${shown} of ${figure(total)}`, `${shown}，共 ${figure(total)}`);
    const back = h("button", { disabled: offset === 0, onclick: () => go(offset - limit) }, t("Previous", "上一页"));
    const on = h("button", { disabled: !more, onclick: () => go(next) }, t("Next", "下一页"));
    return (more || offset > 0) && h("footer", {}, h("small", {}, place), back, on);
  }

  const ask = () => get(route, { ...choice, filter: box.value, offset, limit });
  const { node, refresh } = live(signal, ask, (page) => [render(page), pager(page)]);
  return { node, refresh, tools: [search && box, choices && segments(choices, choose)] };
}

/**
 * The condition that an entry's kind is one of this table's keys.
 * @param {object} kinds
 */
export const ofKinds = (kinds) =>
  Object.keys(kinds)
    .map((kind) => `kind == "${kind}"`)
    .join(" or ");

/**
 * The newest entries that meet a condition in the event stream or the audit. Each entry is searched for only once.
 * @template {{id: number}} Entry
 * @param {AbortSignal} signal
 * @param {{route: "events" | "audit", where: string, ifEmpty: string}} options
 * @param {(entry: Entry) => Child[]} render
 */
export function feed(signal, { route, where, ifEmpty }, render) {
  /** @typedef {{entries: Entry[], latest: number, older: number | null}} Held The ids that have been searched. */
  /** @type {Held} */
  let held = { entries: [], latest: 0, older: null };
  let wanted = FEED_PAGE;

  /**
   * @param {Query} query
   * @returns {Promise<{entries: Entry[], older: number | null}>}
   */
  async function read(query) {
    const page = await get(route, { order: "newest", ...query });
    return { entries: page.entries ?? page.events, older: page.more ? page.next : null };
  }

  /** @returns {Promise<Held>} */
  async function ask() {
    let { entries, older } = held;
    const after = held.latest;
    const latest = (await read({ limit: 1 })).entries[0]?.id ?? 0;
    if (latest < after) return { entries: [], latest: 0, older: null };
    if (latest > after) {
      const news = await read({ where, after, before: latest + 1, limit: wanted });
      // After a gap, what was held no longer follows on.
      ({ entries, older } = news.older === null ? { entries: [...news.entries, ...entries], older } : news);
    }
    if (older !== null && entries.length < wanted && wanted > FEED_PAGE) {
      const past = await read({ where, before: older, limit: wanted - entries.length });
      [entries, older] = [[...entries, ...past.entries], past.older];
    }
    return {
      entries: entries.slice(0, wanted),
      latest,
      older: entries.length > wanted ? entries[wanted - 1].id : older,
    };
  }

  const onclick = () => {
    wanted += FEED_PAGE;
    refresh();
  };
  const { node, refresh } = live(
    signal,
    ask,
    (answer) => {
      held = answer;
      const items = held.entries.map((entry) => h("li", {}, ...render(entry)));
      return [
        items.length > 0 ? h("ol", { class: "feed" }, ...items) : held.older === null && empty(ifEmpty),
        held.older !== null && h("footer", {}, h("button", { onclick }, t("Show older", "显示更早的"))),
      ];
    },
    1000,
  );
  return { node, refresh };
}
