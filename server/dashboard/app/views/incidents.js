// What needs a person: the incidents that stand, and the sensors that say nothing.

import { get, post } from "../api.js";
import { h } from "../dom.js";
import { stamp } from "../feed.js";
import { duration, exact, figure, moment, t } from "../language.js";
import { pagedList } from "../list.js";
import { live } from "../live.js";
import { label, title } from "../names.js";
import { badge, card, confirm, joined, link, note, outcome } from "../widgets.js";

/** @typedef {{by: string, note: string | null, until?: string}} Remark */

/**
 * @typedef {object} Incident
 * @property {number} id
 * @property {string} kind
 * @property {string} name
 * @property {string | null} rule
 * @property {string | number | null} instance
 * @property {string} since
 * @property {number} tick
 * @property {number} seconds
 * @property {Record<string, string | number>} payload
 * @property {Remark | null} acknowledged
 * @property {Remark | null} silenced
 */

const SILENCES = [3600, 8 * 3600, 86_400];
const MOST_DETAILS = 8;
const MOST_SILENT = 10;

/** @param {Record<string, string | number>} values */
export const details = (values) =>
  Object.entries(values)
    .slice(0, MOST_DETAILS)
    .map(([key, value]) => `${label(key)} = ${typeof value === "number" ? exact(value) : value}`)
    .join(", ");

/**
 * @param {import("../session.js").Session} session
 * @param {AbortSignal} signal
 */
export function incidents(session, signal) {
  const result = outcome();

  /**
   * @param {string} text
   * @param {() => Promise<unknown>} action
   */
  function button(text, action) {
    const onclick = () =>
      result.attempt(() =>
        action()
          .finally(list.refresh)
          .then(() => []),
      );
    return h("button", { "data-key": text, onclick }, text);
  }

  /** @param {Incident} incident */
  async function silence(incident) {
    const why = h("input", { placeholder: t("Note for the audit", "审计备注"), "aria-label": t("Note", "备注") });
    const help = t(
      "No message goes out about it, even if it ends and begins again.",
      "在此期间不再为它发送消息，即使它结束后再次出现。",
    );
    const heading = t(`Silence ${title(incident)}`, `静音 ${title(incident)}`);
    const length = await confirm(
      heading,
      [note(help), why],
      SILENCES.map((length) => [`${length}s`, duration(length)]),
    );
    if (length) await post(`incidents/${incident.id}/silence`, { for: length, note: why.value || undefined });
  }

  /** @param {Incident} incident */
  function item(incident) {
    const { id, kind, rule, instance, since, tick, seconds, payload, acknowledged, silenced } = incident;
    const until = silenced?.until && moment(silenced.until);
    const remarks = [
      rule && link("rules", rule, instance),
      t(`for ${duration(Math.ceil(seconds))}`, `已持续 ${duration(Math.ceil(seconds))}`),
      "message" in payload && !rule ? t(String(payload.message), String(payload.message_zh)) : details(payload),
      acknowledged && t(`acknowledged by ${acknowledged.by}`, `${acknowledged.by} 已确认`),
      acknowledged?.note,
      silenced && t(`silenced by ${silenced.by} until ${until}`, `${silenced.by} 已静音至 ${until}`),
      silenced?.note,
    ];
    const buttons = [
      !acknowledged && button(t("Acknowledge", "确认"), () => post(`incidents/${id}/acknowledge`, {})),
      silenced
        ? button(t("Unsilence", "取消静音"), () => post(`incidents/${id}/silence`, { for: 0 }))
        : button(t("Silence", "静音"), () => silence(incident)),
    ];
    const [text, tone] = kind === "alarm" ? [t("alarm", "告警"), "bad"] : [t("event", "涌现"), "warn"];
    const tools = !session.readOnly && h("div", { class: "buttons" }, ...buttons);
    const body = h("div", {}, tools, h("b", {}, title(incident)), note(...joined(remarks)));
    return h(
      "li",
      { "data-key": id },
      badge(text, acknowledged || silenced ? "" : tone),
      body,
      stamp({ tick, time: since }),
    );
  }

  /** @type {[import("../api.js").Query, string][]} */
  const choices = [
    [{}, t("All", "全部")],
    [{ where: 'kind == "alarm"' }, t("Alarms", "告警")],
    [{ where: "acknowledged.by == null" }, t("Unacknowledged", "未确认")],
  ];
  /** @type {ReturnType<typeof pagedList>} */
  const list = pagedList(
    signal,
    { limit: 5, choices },
    async ({ where, offset, limit }) => {
      const page = await get("incidents", { where, after: offset, limit });
      return [page.incidents, { ...page, total: where ? undefined : session.status.incidents }];
    },
    (all) => (all.length > 0 ? h("ol", { class: "feed" }, ...all.map(item)) : note(t("None stands.", "当前没有。"))),
  );
  return card(t("Incidents", "事故"), list.tools, result.node, list.node, sensors(session, signal));
}

/**
 * @param {import("../session.js").Session} session
 * @param {AbortSignal} signal
 */
function sensors(session, signal) {
  // Silent sensors come first among the deviations.
  const ask = () => get("deviations", { where: 'name == "传感器静默"', limit: MOST_SILENT + 1 });
  /** @param {{deviations: {sources: string[]}[]}} page */
  function render({ deviations }) {
    const silent = deviations.slice(0, MOST_SILENT).map(({ sources: [sensor] }) => link("fields", sensor));
    const more = deviations.length > MOST_SILENT && h("a", { href: "#deviations" }, "…");
    const waiting = session.status.waiting.map(({ field, count, ids }) => {
      const few = [...ids.map((id) => link("fields", field, id, id)), count > ids.length && "…"];
      return h(
        "span",
        {},
        link("fields", field),
        ...(ids.length > 0 ? [` ×${figure(count)}: `, ...joined(few, ", ")] : []),
      );
    });
    /**
     * @param {string} heading
     * @param {import("../dom.js").Child[]} items
     */
    const line = (heading, items) =>
      items.some(Boolean) &&
      h("p", { class: "notice warn" }, h("span", {}, h("b", {}, heading), " ", ...joined(items)));
    return [
      line(t("Silent sensors", "静默的传感器"), [...silent, more]),
      line(t("Waiting for a first reading", "等待首个读数"), waiting),
    ];
  }
  return live(signal, ask, render, 1000).node;
}
