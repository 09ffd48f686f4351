// The frame: signing in, the tabs, and the view that the address names.

import { accepts, describe, Fault, get, hasToken, useToken } from "./api.js";
import { h, show } from "./dom.js";
import { figure, locale, switchLanguage, t } from "./language.js";
import { poll } from "./live.js";
import { openSession } from "./session.js";
import { deviations } from "./views/deviations.js";
import { evolution } from "./views/evolution.js";
import { fields } from "./views/fields.js";
import { overview } from "./views/overview.js";
import { patches } from "./views/patches.js";
import { rules } from "./views/rules.js";
import { badge, note, outcome } from "./widgets.js";

/** @typedef {import("./session.js").Session} Session */

/** @type {[key: string, view: import("./session.js").View, english: string, chinese: string][]} */
const VIEWS = [
  ["overview", overview, "Overview", "概览"],
  ["rules", rules, "Rules", "规则"],
  ["fields", fields, "Fields", "字段"],
  ["deviations", deviations, "Deviations", "偏差"],
  ["evolution", evolution, "Evolution", "演化"],
  ["patches", patches, "Patches", "补丁"],
];

const SAMPLE_INTERVAL = 200;

let page = new AbortController();
/** @type {Session | null} It outlasts a change of language, and so do the plots. */
let session = null;

function start() {
  page.abort();
  page = new AbortController();
  const { signal } = page;
  document.documentElement.lang = locale();
  if (!hasToken()) return signIn();
  if (session) return frame(session, signal);
  const opened = (/** @type {Session} */ value) => {
    session = value;
    start();
  };
  poll(signal, 1000, openSession, opened, (error) =>
    document.body.replaceChildren(h("p", { class: "empty" }, describe(error))),
  );
}

const brand = () =>
  h("span", { class: "brand" }, h("img", { src: "dashboard/icon.svg", alt: "" }), t("WorldScript", "元序"));

function languageButton() {
  const onclick = () => {
    switchLanguage();
    start();
  };
  return h("button", { type: "button", class: "quiet", onclick }, t("中文", "English"));
}

function signIn() {
  session = null;
  // With no name, the token could not reach an address even if the form were sent.
  const box = h("input", { type: "password", autocomplete: "current-password", required: true });
  const result = outcome();
  /** @param {Event} event */
  function onsubmit(event) {
    event.preventDefault();
    result.attempt(async () => {
      const token = box.value.trim();
      if (!(await accepts(token))) throw new Fault(t("That is not this server's token.", "这不是本服务器的令牌。"));
      useToken(token);
      return [];
    });
  }
  const help = t(
    "It is WS_TOKEN, or else the file “token” in the server's data folder. With “read-token” you can look but not change.",
    "令牌是 WS_TOKEN，或服务器数据文件夹里的 “token” 文件。用 “read-token” 则只能查看，不能修改。",
  );
  const submit = h("button", { class: "primary" }, t("Sign in", "登录"));
  const parts = [
    h("header", {}, brand(), languageButton()),
    h("label", {}, t("Token", "令牌"), box),
    note(help),
    result.node,
    submit,
  ];
  document.body.replaceChildren(h("form", { class: "card sign-in", onsubmit }, ...parts));
  box.focus();
}

/**
 * @param {Session} session
 * @param {AbortSignal} signal
 */
function frame(session, signal) {
  document.title = `${session.status.name} · ${t("WorldScript", "元序")}`;
  const [tabs, main] = [h("nav"), h("main")];
  const signOut = h("button", { class: "quiet", onclick: () => useToken(null) }, t("Sign out", "退出"));
  const bar = h("header", { class: "top" }, brand(), tabs, pulse(session, signal), languageButton(), signOut);
  document.body.replaceChildren(bar, main);
  poll(
    signal,
    SAMPLE_INTERVAL,
    () => session.watch.sample(),
    () => {},
  );

  /** @type {{key: string, life: AbortController, select?: (name: string | null) => void} | undefined} */
  let open;
  function route() {
    const [asked, query] = location.hash.slice(1).split("?");
    const [key, view] = VIEWS.find(([key]) => key === asked) ?? VIEWS[0];
    if (open?.key !== key) {
      open?.life.abort();
      const life = new AbortController();
      const { node, select } = view(session, AbortSignal.any([signal, life.signal]));
      main.replaceChildren(node);
      open = { key, life, select };
    }
    open.select?.(new URLSearchParams(query).get("name"));
    show(
      tabs,
      VIEWS.map(([own, , english, chinese]) =>
        h("a", { href: `#${own}`, "aria-current": own === key && "page" }, t(english, chinese)),
      ),
    );
  }
  addEventListener("hashchange", route, { signal });
  route();
}

/**
 * What must be seen from every view: the Tick, alarms, and whether the server still answers.
 * @param {Session} session
 * @param {AbortSignal} signal
 */
function pulse(session, signal) {
  const node = h("div", { class: "pulse" });
  const ask = () => Promise.all([get("status"), get("alarms", { limit: 1 })]);
  /** @param {[import("./session.js").Status, {total: number}]} answers */
  function take([status, { total }]) {
    session.status = status;
    const alarms = total + status.alarms.length;
    document.body.classList.remove("stale");
    show(node, [
      alarms > 0 && h("a", { href: "#deviations" }, badge(`${t("Alarms", "告警")} ${figure(alarms)}`, "bad")),
      session.readOnly && badge(t("Read only", "只读")),
      h("b", {}, status.name),
      h("span", { class: "tick" }, `Tick ${figure(status.tick)}`),
    ]);
  }
  poll(signal, 500, ask, take, (error) => {
    document.body.classList.add("stale");
    show(node, [badge(describe(error), "bad")]);
  });
  return node;
}

addEventListener("restart", start);
start();
