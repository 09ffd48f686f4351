// The small parts that views are made of.

import { describe } from "./api.js";
import { h, show } from "./dom.js";
import { figure, shift, t } from "./language.js";
import { label } from "./names.js";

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

/** @typedef {string | number | null} Instance */

/**
 * @param {string} view
 * @param {string} name It may have its instance in it.
 * @param {Instance} [instance]
 */
export function address(view, name, instance = null) {
  const [, state, own, member] = /^(.*?)\[(.*)\](.*)$/s.exec(name) ?? [];
  if (own !== undefined) [name, instance] = [state + member, own];
  return `#${view}?${new URLSearchParams(instance === null ? { name } : { name, instance: String(instance) })}`;
}

/**
 * @param {"rules" | "fields"} view
 * @param {string} name
 * @param {Instance} [instance]
 */
export const link = (view, name, instance, text = label(name)) => h("a", { href: address(view, name, instance) }, text);

/**
 * @param {Child[]} items
 * @param {string} separator
 */
export const joined = (items, separator = " · ") =>
  items.filter(Boolean).flatMap((item, index) => [index > 0 && separator, item]);

const MOST_LINES = 8;

/** @param {string[]} lines */
export function codeLines(lines) {
  const rest = lines.length > MOST_LINES ? [`… +${figure(lines.length - MOST_LINES)}`] : [];
  return [...lines.slice(0, MOST_LINES), ...rest].map((line) => h("code", { class: "change" }, line));
}

/** @param {import("./api.js").Change[]} changes */
export const changeLines = (changes) =>
  codeLines(changes.map(({ key, from, to }) => `${label(key)}  ${shift(from, to)}`));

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
 * @param {Child[]} headings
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
 * Buttons of which one is pressed.
 * @template Value
 * @param {[Value, string][]} choices
 * @param {(value: Value) => void} choose
 */
export function segments(choices, choose, pressed = choices[0][0]) {
  const buttons = choices.map(([value, text], index) => {
    const onclick = () => {
      buttons.forEach((button, other) => button.setAttribute("aria-pressed", String(other === index)));
      choose(value);
    };
    return h("button", { onclick, "aria-pressed": String(value === pressed) }, text);
  });
  return h("div", { class: "segments" }, ...buttons);
}

/** A line that tells what came of the last thing that the reader asked for. It takes one at a time. */
export function outcome() {
  const node = h("p", { class: "notice", role: "status" });
  /**
   * @param {Child[]} children
   * @param {boolean} isBad
   */
  function say(children, isBad = false) {
    node.classList.toggle("bad", isBad);
    node.replaceChildren();
    show(node, children);
    if (node.hasChildNodes()) node.scrollIntoView({ block: "nearest" });
  }
  /** @param {() => Promise<Child[]>} action */
  async function attempt(action) {
    if (node.ariaBusy) return;
    node.ariaBusy = "true";
    const slow = setTimeout(
      () => document.querySelector("dialog") || say([t("Waiting for the server…", "正在等待服务器…")]),
      1000,
    );
    const [result] = await Promise.allSettled([action()]);
    clearTimeout(slow);
    node.ariaBusy = null;
    say(result.status === "fulfilled" ? result.value : [describe(result.reason)], result.status === "rejected");
  }
  return { node, attempt };
}

/**
 * Asks in a modal dialog, and gives the value of the button that was pressed. Cancelling gives "".
 * @param {string} heading
 * @param {Child[]} body
 * @param {[value: string, text: string][]} choices
 * @returns {Promise<string>}
 */
export function confirm(heading, body, choices) {
  const button = (/** @type {[string, string]} */ [value, text]) =>
    h("button", { class: value !== "" && "primary", onclick: () => dialog.close(value) }, text);
  const footer = h("footer", {}, h("span"), button(["", t("Cancel", "取消")]), ...choices.map(button));
  /** @type {HTMLDialogElement} */
  const dialog = h("dialog", { class: "card", "aria-label": heading }, h("h2", {}, heading), ...body, footer);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue);
    };
  });
}

/** @typedef {{nodes: Node[], choose?: (instance: string | null) => void}} Opened */

/**
 * A place for whatever is selected. What it held before stops asking the server.
 * @param {AbortSignal} signal
 * @param {string} invitation
 * @param {(name: string, signal: AbortSignal) => Opened} open
 */
export function pane(signal, invitation, open) {
  const node = h("div", { class: "stack pane" });
  /** @type {Opened & {name: string | null, life: AbortController} | undefined} */
  let current;
  /**
   * @param {string | null} name
   * @param {string | null} instance
   */
  function select(name, instance = null) {
    if (current?.name !== name) {
      current?.life.abort();
      const life = new AbortController();
      const none = () => ({ nodes: [h("section", { class: "card invitation" }, empty(invitation))] });
      current = { name, life, ...(name === null ? none() : open(name, AbortSignal.any([signal, life.signal]))) };
      node.replaceChildren(...current.nodes);
    }
    current.choose?.(instance);
    // On a narrow screen the pane lies above its list.
    if (name !== null && node.getBoundingClientRect().top < 0) node.scrollIntoView();
    node.scrollTop = 0;
  }
  return { node, select };
}
