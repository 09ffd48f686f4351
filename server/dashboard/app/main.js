// The frame: signing in, the tabs, and the view that the address names.

import { describe, hasToken, signIn, signOut, userName } from "./api.js";
import { h, show } from "./dom.js";
import { locale, switchLanguage, t } from "./language.js";
import { poll } from "./live.js";
import { pulse } from "./pulse.js";
import { openSession } from "./session.js";
import { deviations } from "./views/deviations.js";
import { evolution } from "./views/evolution.js";
import { fields } from "./views/fields.js";
import { overview } from "./views/overview.js";
import { patches } from "./views/patches.js";
import { rules } from "./views/rules.js";
import { note, outcome } from "./widgets.js";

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

let page = new AbortController();
/** @type {Session | null} It outlasts a change of language. */
let session = null;

function start() {
  page.abort();
  page = new AbortController();
  const { signal } = page;
  document.documentElement.lang = locale();
  if (!hasToken()) return signInForm();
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

function signInForm() {
  session = null;
  // With no name, the token could not reach an address even if the form were sent.
  const box = h("input", { type: "password", autocomplete: "current-password", required: true });
  const known = localStorage.getItem("user") ?? "";
  const user = h("input", {
    autocomplete: "username",
    required: true,
    pattern: ".*\\S.*",
    maxlength: 64,
    value: known,
  });
  const result = outcome();
  /** @param {Event} event */
  function onsubmit(event) {
    event.preventDefault();
    result.attempt(async () => {
      await signIn(box.value.trim(), user.value.trim());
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
    h("label", {}, t("Your name, for the audit", "你的名字（记入审计）"), user),
    h("label", {}, t("Token", "令牌"), box),
    note(help),
    result.node,
    submit,
  ];
  document.body.replaceChildren(h("form", { class: "card sign-in", onsubmit }, ...parts));
  (known ? box : user).focus();
}

/**
 * @param {Session} session
 * @param {AbortSignal} signal
 */
function frame(session, signal) {
  document.title = `${session.status.name} · ${t("WorldScript", "元序")}`;
  const [tabs, main] = [h("nav"), h("main")];
  const leave = h("button", { class: "quiet", title: userName(), onclick: signOut }, t("Sign out", "退出"));
  const bar = h("header", { class: "top" }, brand(), tabs, pulse(session, signal), languageButton(), leave);
  document.body.replaceChildren(bar, main);

  /** @type {{key: string, life: AbortController, select?: import("./session.js").Select} | undefined} */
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
    const named = new URLSearchParams(query);
    open.select?.(named.get("name"), named.get("instance"));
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
 * By the second click of a double click, another button may have taken the place of the first.
 * @param {MouseEvent} event
 */
function ignoreSecondClick(event) {
  if (event.detail < 2 || !(event.target instanceof Element && event.target.closest("button:not(.repeats)"))) return;
  event.preventDefault();
  event.stopPropagation();
}

addEventListener("click", ignoreSecondClick, { capture: true });
addEventListener("restart", start);
start();
