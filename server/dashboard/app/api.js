// Requests to the server. The token lives in this tab's session storage, and leaves it only as a header.

import { t } from "./language.js";

/** @typedef {Record<string, string | number | boolean | undefined>} Query */
/** @typedef {{next: number, more: boolean, total?: number}} Paging */
/** @typedef {{key: string, value: number, original: number, low: number, high: number, context: string}} Parameter */
/** @typedef {{key: string, from: number, to: number}} Change */

const PATIENCE = 60_000;

/** A refusal by the server, in the reader's language. It means that nothing has changed. */
export class Fault extends Error {
  /** @param {string} message */
  constructor(message, code = "") {
    super(message);
    this.code = code;
  }
}

/** An answer from something that stands before the server. */
class ProxyError extends Error {}

export const hasToken = () => sessionStorage.getItem("token") !== null;

/** What the audit calls the reader. */
export const userName = () => sessionStorage.getItem("user") ?? "";

/**
 * @param {string} token
 * @param {string} user
 */
export async function signIn(token, user) {
  const wrong = new Fault(t("That is not this server's token.", "这不是本服务器的令牌。"));
  if (!/^[ -~]+$/.test(token)) throw wrong;
  await request("access", {}, token).catch((error) => Promise.reject(error.code === "unauthorized" ? wrong : error));
  sessionStorage.setItem("token", token);
  sessionStorage.setItem("user", user);
  localStorage.setItem("user", user);
  dispatchEvent(new Event("restart"));
}

export function signOut() {
  sessionStorage.clear();
  dispatchEvent(new Event("restart"));
}

/**
 * @param {string} route
 * @param {Query} query
 */
export function get(route, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== "");
  return request(`${route}?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}`, {});
}

/**
 * @param {string} route
 * @param {object} body
 */
export const post = (route, body) => request(route, { method: "POST", body: JSON.stringify(body) });

/**
 * Addresses are relative, so that a proxy may serve the dashboard under any path.
 * @param {string} address
 * @param {RequestInit} options
 * @returns {Promise<any>} As `/openapi.json` describes it.
 */
async function request(address, options, token = sessionStorage.getItem("token")) {
  const headers = { authorization: `Bearer ${token}`, "x-actor": encodeURIComponent(userName()) };
  const response = await fetch(`v1/${address}`, { ...options, headers, signal: AbortSignal.timeout(PATIENCE) });
  const answer = await response.json().catch(() => null);
  if (response.ok && answer) return answer;
  if (!answer?.error?.message_zh) throw response.ok ? new Error() : new ProxyError(String(response.status));
  // The edits that wait stay, for when the reader has signed in again.
  if (response.status === 401 && hasToken()) {
    sessionStorage.removeItem("token");
    dispatchEvent(new Event("restart"));
  }
  throw new Fault(t(answer.error.message, answer.error.message_zh), answer.error.code);
}

/** @param {unknown} error */
export function describe(error) {
  if (error instanceof Fault) return error.message;
  return error instanceof ProxyError
    ? t(
        `A proxy answers in the server's place, with ${error.message}.`,
        `代理代替服务器作答，状态码 ${error.message}。`,
      )
    : t("The server does not answer.", "服务器没有响应。");
}
