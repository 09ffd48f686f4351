// Lists that the server searches and pages, so that the page never holds more than a screenful.

import { get } from "./api.js";
import { h } from "./dom.js";
import { figure, t } from "./language.js";
import { live } from "./live.js";
import { segments } from "./widgets.js";

/** @typedef {import("./dom.js").Child} Child */
/** @typedef {import("./api.js").Query} Query */
/** @typedef {import("./api.js").Paging} Paging */

const TYPING_PAUSE = 200;

/**
 * @template Item
 * @param {AbortSignal} signal
 * @param {{limit: number, search?: string, choices?: [Query, string][]}} options
 * @param {(query: Query & {filter: string, offset: number, limit: number}) => Promise<[Item[], Paging]>} read An
 *   `offset` is 0, or the `next` of the page before.
 * @param {(items: Item[]) => Child} render
 */
export function pagedList(signal, { limit, search, choices }, read, render) {
  /** @type {Query} */
  let choice = {};
  /** Where each page starts, up to the one that is shown. */
  let starts = [0];
  let typing = 0;
  /** @param {number[]} to */
  const go = (to) => {
    starts = to;
    refresh();
  };
  const oninput = () => {
    clearTimeout(typing);
    typing = setTimeout(() => go([0]), TYPING_PAUSE);
  };
  const box = h("input", { type: "search", placeholder: search, "aria-label": search, oninput });
  /** @param {Query} query */
  const choose = (query) => {
    choice = query;
    go([0]);
  };

  /** @returns {Promise<[Item[], Paging, number[]]>} */
  async function ask(path = starts) {
    const [items, paging] = await read({ ...choice, filter: box.value, offset: path[path.length - 1], limit });
    // The list has shrunk, and an empty page would say that there is nothing.
    return items.length === 0 && path.length > 1 ? ask(path.slice(0, -1)) : [items, paging, path];
  }

  /**
   * @param {number} count
   * @param {Paging} paging
   */
  function pager(count, { next, more, total }) {
    const before = (starts.length - 1) * limit;
    const shown = `${figure(before + 1)}–${figure(before + count)}`;
    const place = total === undefined ? shown : t(`${shown} of ${figure(total)}`, `${shown}，共 ${figure(total)}`);
    const [back, on] = [starts.slice(0, -1), [...starts, next]];
    const buttons = [
      h("button", { class: "repeats", disabled: before === 0, onclick: () => go(back) }, t("Previous", "上一页")),
      h("button", { class: "repeats", disabled: !more, onclick: () => go(on) }, t("Next", "下一页")),
    ];
    return (more || before > 0) && h("footer", {}, h("small", {}, place), ...buttons);
  }

  const { node, refresh } = live(signal, ask, ([items, paging, path]) => {
    starts = path;
    return [render(items), pager(items.length, paging)];
  });
  return { node, refresh, restart: () => go([0]), tools: [search && box, choices && segments(choices, choose)] };
}

/**
 * Reads the pages of a route that has its items under its own name.
 * @param {string} route
 * @returns {(query: Query) => Promise<[any[], Paging]>}
 */
export const pagesOf = (route) => async (query) => {
  const page = await get(route, query);
  return [page[route], page];
};
