// Edits slots of the patch table. Nothing changes until the reader applies, and then all edits land as one patch.

import { post } from "./api.js";
import { h } from "./dom.js";
import { figure, label, t } from "./language.js";
import { empty, outcome } from "./widgets.js";

/** @typedef {import("./api.js").Parameter} Parameter */

/** Wider bounds than this are no use on a slider. */
const WIDEST_SLIDER = 1e4;

/**
 * @param {boolean} readOnly
 * @param {string} prefix Of the keys, which labels leave out.
 * @param {() => void} changed
 */
export function editor(readOnly, prefix, changed) {
  /** @type {Map<string, string | null>} As typed, for the server to read; `null` goes back to the source. */
  const drafts = new Map();
  /** @type {Map<string, ReturnType<typeof slot>>} */
  let slots = new Map();
  /** @type {Parameter[]} */
  let latest = [];

  const result = outcome();
  const rows = h("fieldset", { class: "slots", disabled: readOnly });
  const why = h("input", { placeholder: t("Note for the audit", "审计备注"), "aria-label": t("Note", "备注") });
  const discard = h("button", { type: "button", onclick: forget }, t("Discard", "放弃"));
  const apply = h("button", { class: "primary" }, t("Apply", "应用"));
  const footer = h(
    "footer",
    {},
    ...(readOnly ? [h("small", {}, t("This token can only read.", "这个令牌只能读取。"))] : [why, discard, apply]),
  );

  function forget() {
    drafts.clear();
    why.value = "";
    update(latest);
  }

  /** @param {Event} event */
  function onsubmit(event) {
    event.preventDefault();
    result.attempt(async () => {
      const { version } = await post("patches", { set: Object.fromEntries(drafts), note: why.value || undefined });
      forget();
      changed();
      const undo = h(
        "button",
        { type: "button", onclick: () => result.attempt(() => revert(version, changed)) },
        t("Undo", "撤销"),
      );
      return [t(`Applied as version ${version}.`, `已应用，版本 ${version}。`), undo];
    });
  }

  /** @param {Parameter[]} parameters */
  function update(parameters) {
    const keysOf = (/** @type {Parameter[]} */ list) => list.map(({ key, low, high }) => [key, low, high]).join();
    if (keysOf(parameters) !== keysOf(latest) || !rows.hasChildNodes()) {
      slots = new Map(parameters.map((parameter) => [parameter.key, slot(parameter, prefix, draft)]));
      rows.replaceChildren(...[...slots.values()].map(({ node }) => node));
      if (slots.size === 0) rows.append(empty(t("Nothing matches.", "没有匹配项。")));
    }
    latest = parameters;
    for (const parameter of parameters) slots.get(parameter.key)?.update(parameter, drafts.get(parameter.key));
    apply.disabled = discard.disabled = drafts.size === 0;
    apply.textContent = t("Apply", "应用") + (drafts.size > 0 ? ` (${drafts.size})` : "");
  }

  /**
   * @param {string} key
   * @param {string | null} text
   */
  function draft(key, text) {
    drafts.set(key, text);
    update(latest);
  }

  return { node: h("form", { class: "editor", onsubmit }, rows, footer, result.node), update };
}

/**
 * @param {number} version
 * @param {() => void} changed
 */
export async function revert(version, changed) {
  await post(`patches/${version}/revert`, {});
  changed();
  return [t(`Version ${version} has been undone.`, `已撤销版本 ${version}。`)];
}

/**
 * @param {Parameter} parameter
 * @param {string} prefix
 * @param {(key: string, text: string | null) => void} draft
 */
function slot({ key, low, high }, prefix, draft) {
  const isSwitch = /\.(enabled|启用)$/.test(key);
  /** @type {HTMLInputElement} */
  const box = h("input", {
    inputmode: "decimal",
    class: isSwitch && "unused",
    "aria-label": key,
    oninput: () => draft(key, box.value),
  });
  const step = 10 ** Math.round(Math.log10((high - low) / 200));
  /** @type {HTMLInputElement} */
  const handle = h("input", {
    ...(isSwitch ? { type: "checkbox" } : { type: "range", min: Math.ceil(low / step) * step, max: high, step }),
    "aria-label": key,
    hidden: high - low > WIDEST_SLIDER || high === low,
    oninput: () =>
      draft(key, isSwitch ? String(Number(handle.checked)) : String(Number(handle.valueAsNumber.toPrecision(9)))),
  });
  const title = t("Go back to what the program says", "恢复为程序里的值");
  const reset = h("button", { type: "button", class: "quiet", title, onclick: () => draft(key, null) });
  const name = h("code", { title: key }, label(key.startsWith(prefix) ? key.slice(prefix.length) : key));
  const node = h("div", { class: "slot" }, name, h("span", {}, handle), box, reset);

  /**
   * @param {Parameter} parameter
   * @param {string | null | undefined} drafted
   */
  function update({ value, original }, drafted) {
    const text =
      drafted ?? String(Number((drafted === null ? original : value).toPrecision(Number.isInteger(value) ? 15 : 6)));
    if (box.value !== text) box.value = text;
    Object.assign(handle, isSwitch ? { checked: Number(text) !== 0 } : { value: text });
    node.classList.toggle("drafted", drafted !== undefined);
    reset.textContent = `↺ ${figure(original)}`;
    reset.hidden = value === original || drafted === null;
  }
  return { node, update };
}
