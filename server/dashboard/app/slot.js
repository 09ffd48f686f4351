// One row of an editor: a number as a slider and a box, and what has become of it since it was edited.

import { h, show } from "./dom.js";
import { exact, t } from "./language.js";
import { label } from "./names.js";

/** @typedef {import("./api.js").Parameter} Parameter */
/** @typedef {{edit: (text: string | null) => void, keep: () => void, drop: () => void}} Actions */

/** Wider bounds than this are no use on a slider. */
const WIDEST_SLIDER = 1e4;

/**
 * @param {Parameter} parameter
 * @param {string} prefix Of the key, which its label leaves out.
 * @param {Actions} actions
 */
export function slot({ key, low, high }, prefix, { edit, keep, drop }) {
  const isSwitch = /\.(enabled|启用)$/.test(key);
  /** @type {HTMLInputElement} */
  const box = h("input", {
    inputmode: "decimal",
    class: isSwitch && "unused",
    "aria-label": key,
    oninput: () => edit(box.value),
  });
  const step = 10 ** Math.round(Math.log10((high - low) / 200));
  /** @type {HTMLInputElement} */
  const handle = h("input", {
    ...(isSwitch ? { type: "checkbox" } : { type: "range", min: Math.ceil(low / step) * step, max: high, step }),
    "aria-label": key,
    hidden: high - low > WIDEST_SLIDER || high === low,
    oninput: () => edit(String(Number(isSwitch ? handle.checked : handle.valueAsNumber.toPrecision(9)))),
  });
  const title = t("Go back to what the program says", "恢复为程序里的值");
  const reset = h("button", { type: "button", class: "quiet", title, onclick: () => edit(null) });
  const name = h("code", { title: key }, label(key.startsWith(prefix) ? key.slice(prefix.length) : key));
  const warning = h("p", { class: "notice warn" });
  const node = h("div", { class: "slot" }, name, h("span", {}, handle), box, reset, warning);

  /**
   * @param {Parameter} parameter
   * @param {{text?: string | null, next?: number, conflict?: "context" | "value"}} pending What was typed, and what
   *   applying would make of the number.
   */
  function update({ value, original }, { text, next, conflict }) {
    const number = next ?? (text === null ? original : value);
    const shown = text ?? String(Number(number.toPrecision(10)) === number ? number : Number(number.toPrecision(6)));
    if (box.value !== shown) box.value = shown;
    Object.assign(handle, isSwitch ? { checked: Number(shown) !== 0 } : { value: shown });
    node.classList.toggle("drafted", text !== undefined || number !== value);
    reset.textContent = `↺ ${exact(original)}`;
    reset.hidden = value === original || text === null;

    const cause =
      conflict === "context"
        ? t(
            `A reload has given this key to another part of the program, where it is ${exact(value)}.`,
            `重载之后，这个键指的是程序的另一处，那里的值是 ${exact(value)}。`,
          )
        : t(
            `It has changed since you began, and is now ${exact(value)}.`,
            `你开始编辑之后它已被修改，现在是 ${exact(value)}。`,
          );
    const buttons = [
      conflict === "value" && h("button", { type: "button", onclick: keep }, t("Keep mine", "保留我的")),
      h("button", { type: "button", onclick: drop }, t("Drop mine", "放弃我的")),
    ];
    show(warning, conflict ? [h("span", {}, cause), ...buttons] : []);
  }
  return { node, update };
}
