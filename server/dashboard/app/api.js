// Requests to the server. The token lives in this tab's session storage, and leaves it only as a header.

import { t } from "./language.js";

/** @typedef {Record<string, string | number | boolean | undefined>} Query */
/** @typedef {{next: number, more: boolean, total?: number}} Paging */
/** @typedef {{key: string, value: number, original: number, low: number, high: number}} Parameter */

/** A refusal by the server, in the reader's language. */
export class Fault extends Error {}

export const hasToken = () => sessionStorage.getItem("token") !== null;

/**
 * Starts the page afresh with another token, or with none.
 * @param {string | null} token
 */
export function useToken(token) {
  if (token === null) sessionStorage.removeItem("token");
  else sessionStorage.setItem("token", token);
  dispatchEvent(new Event("restart"));
}

/**
 * Whether the server takes this token.
 * @param {string} token
 */
export async function accepts(token) {
  const fitsHeader = /^[ -~]+$/.test(token);
  return fitsHeader && (await fetch("v1/access", { headers: { authorization: `Bearer ${token}` } })).ok;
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
async function request(address, options) {
  const headers = { authorization: `Bearer ${sessionStorage.getItem("token")}`, "x-actor": "dashboard" };
  const response = await fetch(`v1/${address}`, { ...options, headers, signal: AbortSignal.timeout(60_000) });
  if (response.status === 401 && hasToken()) useToken(null);
  const answer = await response.json();
  if (!response.ok) throw new Fault(t(answer.error.message, answer.error.message_zh));
  return answer;
}

/** @param {unknown} error */
export const describe = (error) =>
  error instanceof Fault ? error.message : t("The server does not answer.", "服务器没有响应。");
