// Edits slots of the patch table. Nothing changes until the reader applies, and then the edits on screen land as one patch.

import { Fault, post } from "./api.js";
import { patch, undo } from "./changes.js";
import { h, show } from "./dom.js";
import { conflictOf } from "./drafts.js";
import { t } from "./language.js";
import { label } from "./names.js";
import { slot } from "./slot.js";
import { changeLines, empty, joined, note, outcome } from "./widgets.js";

/** @typedef {import("./api.js").Parameter} Parameter */
/** @typedef {import("./api.js").Change} Change */

const TYPING_PAUSE = 200;

/**
 * @param {import("./session.js").Session} session
 * @param {string} prefix Of the keys, which labels leave out.
 * @param {() => void} changed
 */
export function editor({ readOnly, drafts }, prefix, changed) {
  /** @type {Map<string, ReturnType<typeof slot>>} */
  let slots = new Map();
  /** @type {Parameter[]} */
  let latest = [];

  const [result, rehearsal] = [outcome(), dryRun(update)];
  const rows = h("fieldset", { class: "slots", disabled: readOnly });
  const why = h("input", { placeholder: t("Note for the audit", "审计备注"), "aria-label": t("Note", "备注") });
  const discard = h("button", { type: "button", onclick: () => drop(slots.keys()) }, t("Discard", "放弃"));
  const apply = h("button", { class: "primary" });
  const tools = readOnly ? [note(t("This token can only read.", "这个令牌只能读取。"))] : [why, discard, apply];
  const [effect, elsewhere] = [note(), h("p", { class: "notice" })];

  const onScreen = () => [...drafts].filter(([key]) => slots.has(key));
  const edits = () => Object.fromEntries(onScreen().map(([key, { text }]) => [key, text]));

  /** @param {Iterable<string>} keys */
  function drop(keys) {
    drafts.drop(keys);
    update();
  }

  /** @param {Event} event */
  function onsubmit(event) {
    event.preventDefault();
    result.attempt(async () => {
      const [sent, said] = [onScreen(), why.value];
      // Of two drafts that rest on one number, the older has the last word.
      const basis = Object.assign({}, ...sent.map(([, { basis }]) => basis).toReversed());
      const { version, changes } = await patch(edits(), basis, said).catch(advise).finally(changed);
      drafts.settle(sent, changes);
      if (why.value === said) why.value = "";
      update(latest.map((it) => ({ ...it, value: changes.find(({ key }) => key === it.key)?.to ?? it.value })));
      const onclick = () => result.attempt(() => undo(version, changed));
      const button = h("button", { type: "button", onclick }, t("Undo", "撤销"));
      return [t(`Applied as version ${version}.`, `已应用，版本 ${version}。`), button];
    });
  }

  /** @param {Parameter} parameter */
  function newSlot(parameter) {
    const { key } = parameter;
    /** @param {string | null} text */
    const edit = (text) => {
      drafts.edit(key, text, latest);
      update();
    };
    const keep = () => {
      const text = drafts.get(key)?.text ?? null;
      drafts.drop([key]);
      edit(text);
    };
    return slot(parameter, prefix, { edit, keep, drop: () => drop([key]) });
  }

  function update(parameters = latest) {
    const keysOf = (/** @type {Parameter[]} */ list) => list.map(({ key, low, high }) => [key, low, high]).join();
    if (keysOf(parameters) !== keysOf(latest) || !rows.hasChildNodes()) {
      slots = new Map(parameters.map((parameter) => [parameter.key, newSlot(parameter)]));
      rows.replaceChildren(...[...slots.values()].map(({ node }) => node));
      if (slots.size === 0) rows.append(empty(t("Nothing matches.", "没有匹配项。")));
    }
    latest = parameters;
    const [count, changes] = [onScreen().length, rehearsal(edits(), latest)];
    for (const parameter of latest) {
      const [draft, next] = [drafts.get(parameter.key), changes.find(({ key }) => key === parameter.key)?.to];
      slots
        .get(parameter.key)
        ?.update(parameter, { text: draft?.text, next, conflict: draft && conflictOf(draft, latest) });
    }
    apply.disabled = discard.disabled = count === 0;
    apply.textContent = t("Apply", "应用") + (count > 0 ? ` (${count})` : "");
    show(effect, changeLines(changes));

    const others = [...drafts].filter(([key]) => !slots.has(key));
    const links = others.map(([key, { home }]) => h("a", { href: home }, label(key)));
    const onclick = () => drop(others.map(([key]) => key));
    const parts = [
      h(
        "span",
        {},
        t("Not on screen, and so not applied: ", "以下编辑不在屏幕上，不会被应用："),
        ...joined(links, ", "),
      ),
      h("button", { type: "button", onclick }, t("Discard them", "放弃它们")),
    ];
    show(elsewhere, others.length > 0 ? parts : []);
  }

  const parts = [rows, h("footer", {}, ...tools), result.node, effect, elsewhere];
  return { node: h("form", { class: "editor", "data-key": "editor", onsubmit }, ...parts), update };
}

/**
 * @param {unknown} error
 * @returns {never}
 */
function advise(error) {
  if (!(error instanceof Fault && ["changed_since", "key_moved"].includes(error.code))) throw error;
  throw new Fault(
    error.message + t(". Nothing was applied: see the marked edits.", "。未应用任何更改：请查看标出的编辑。"),
  );
}

/**
 * Only the server knows what some edits come to, as when weights are rescaled. The function that this gives has its
 * answer, or nothing until that has come.
 * @param {() => void} answered
 */
function dryRun(answered) {
  /** @type {Change[]} */
  let changes = [];
  let [asked, timer] = ["", 0];
  /**
   * @param {Record<string, string | null>} set
   * @param {Parameter[]} parameters
   */
  return (set, parameters) => {
    const question = JSON.stringify([set, parameters.map(({ value }) => value)]);
    async function ask() {
      const answer = await post("patches", { set, dry_run: true }).catch((error) => {
        // Apply tells of a refusal, which half-typed text would only flash.
        if (!(error instanceof Fault)) asked = "";
      });
      if (question !== asked) return;
      changes = answer?.changes ?? [];
      answered();
    }
    if (question !== asked) {
      [asked, changes] = [question, []];
      clearTimeout(timer);
      if (Object.keys(set).length > 0) timer = setTimeout(ask, TYPING_PAUSE);
    }
    return changes;
  };
}
