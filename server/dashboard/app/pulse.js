// What must be seen from every view: the Tick, alarms, and whether what the page shows is current.

import { describe, get } from "./api.js";
import { h, show } from "./dom.js";
import { figure, moment, t } from "./language.js";
import { poll } from "./live.js";
import { badge } from "./widgets.js";

/** With no answer for so many milliseconds, the page is out of date. */
const STALE_AFTER = 2500;

/**
 * @param {import("./session.js").Session} session
 * @param {AbortSignal} signal
 */
export function pulse(session, signal) {
  const node = h("div", { class: "pulse" });
  let [answered, watchdog] = [Date.now(), 0];

  /** @param {string} cause */
  function fade(cause) {
    clearTimeout(watchdog);
    document.body.classList.add("stale");
    show(node, [badge(`${cause} ${t("As of", "截至")} ${moment(answered)}`, "bad")]);
  }

  /** @param {[import("./session.js").Status, {total: number}]} answers */
  function take([status, { total }]) {
    [session.status, answered] = [status, Date.now()];
    clearTimeout(watchdog);
    watchdog = setTimeout(() => fade(document.hidden ? t("Paused.", "已暂停。") : describe(null)), STALE_AFTER);
    const alarms = total + status.alarms.length;
    document.body.classList.remove("stale");
    show(node, [
      alarms > 0 && h("a", { href: "#deviations" }, badge(`${t("Alarms", "告警")} ${figure(alarms)}`, "bad")),
      session.readOnly && badge(t("Read only", "只读")),
      h("b", {}, status.name),
      h("span", { class: "tick" }, `Tick ${figure(status.tick)}`),
    ]);
  }

  const ask = () => Promise.all([get("status"), get("alarms", { limit: 1 })]);
  poll(signal, 500, ask, take, (error) => fade(describe(error)));
  signal.addEventListener("abort", () => clearTimeout(watchdog));
  return node;
}
