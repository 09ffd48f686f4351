// The small parts that views are made of.

import { describe } from "./api.js";
import { h, show } from "./dom.js";
import { figure, label, t } from "./language.js";

/** @typedef {import("./dom.js").Child} Child */

/**
 * @param {Child} title
 * @param {Child[]} tools Beside the title.
 * @param {...Child} body
 */
export const card = (title, tools, ...body) =>
  h("section", { class: "card" }, h("header", {}, h("h2", {}, title), ...tools), ...body);

/**
 * @param {string} text
 * @param {string} tone `good`, `warn`, `bad`, `info`, or none.
 */
export const badge = (text, tone = "") => h("span", { class: `badge ${tone}` }, text);

/** @param {...Child} children */
export const note = (...children) => h("small", {}, ...children);

/** @param {string} text */
export const empty = (text) => h("p", { class: "empty" }, text);

/**
 * @param {string} view
 * @param {string} name
 */
export const address = (view, name) => `#${view}?${new URLSearchParams({ name })}`;

/**
 * @param {"rules" | "fields"} view
 * @param {string} name
 */
export const link = (view, name) => h("a", { href: address(view, name) }, label(name));

/**
 * @param {string} name
 * @param {string | number | null} [instance]
 */
export const instanced = (name, instance) =>
  instance === null || instance === undefined ? name : `${name}[${instance}]`;

/**
 * A bar and its number.
 * @param {number | null} value
 * @param {{share?: number, mark?: number, tone?: string, text?: string}} options How full it is and what it says, if
 *   not its value, and a notch.
 */
export function meter(value, { share = value ?? 0, mark, tone = "", text = figure(value) } = {}) {
  const notch = mark !== undefined && h("i", { "--at": mark });
  const bar = h("span", { class: "bar", "--share": Math.max(0, Math.min(share, 1)) }, notch);
  return h("span", { class: `meter ${tone}` }, bar, h("b", {}, text));
}

/**
 * @param {string[]} headings
 * @param {HTMLTableRowElement[]} rows
 * @param {string} ifEmpty
 */
export function table(headings, rows, ifEmpty = t("Nothing matches.", "没有匹配项。")) {
  const head = h("thead", {}, h("tr", {}, ...headings.map((heading) => h("th", {}, heading))));
  return rows.length > 0 ? h("table", {}, head, h("tbody", {}, ...rows)) : empty(ifEmpty);
}

/**
 * @param {(Child | Child[])[]} cells
 * @param {import("./dom.js").Attributes} attributes
 */
export const row = (cells, attributes = {}) =>
  h("tr", attributes, ...cells.map((cell) => h("td", {}, ...[cell].flat())));

/**
 * Buttons of which one is pressed: at first, the first.
 * @template Value
 * @param {[Value, string][]} choices
 * @param {(value: Value) => void} choose
 */
export function segments(choices, choose) {
  const buttons = choices.map(([value, text], index) => {
    const onclick = () => {
      buttons.forEach((button, other) => button.setAttribute("aria-pressed", String(other === index)));
      choose(value);
    };
    return h("button", { onclick, "aria-pressed": String(index === 0) }, text);
  });
  return h("div", { class: "segments" }, ...buttons);
}

/** A line that tells what came of the last thing that the reader asked for. */
export function outcome() {
  const node = h("p", { class: "notice", role: "status" });
  /** @param {() => Promise<Child[]>} action */
  async function attempt(action) {
    const [result] = await Promise.allSettled([action()]);
    node.classList.toggle("bad", result.status === "rejected");
    show(node, result.status === "fulfilled" ? result.value : [describe(result.reason)]);
  }
  return { node, attempt };
}

/**
 * A place for whatever is selected. What it held before stops asking the server.
 * @param {AbortSignal} signal
 * @param {string} invitation
 * @param {(name: string, signal: AbortSignal) => Node[]} open
 */
export function pane(signal, invitation, open) {
  const node = h("div", { class: "stack pane" });
  let current = new AbortController();
  /** @param {string | null} name */
  function select(name) {
    current.abort();
    current = new AbortController();
    const none = () => [h("section", { class: "card" }, empty(invitation))];
    node.replaceChildren(...(name === null ? none() : open(name, AbortSignal.any([signal, current.signal]))));
  }
  return { node, select };
}
