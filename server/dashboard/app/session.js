// What every view may know of the server.

import { get } from "./api.js";
import { Watch } from "./watch.js";

/**
 * @typedef {object} Status
 * @property {string} name
 * @property {string} program
 * @property {number} tick
 * @property {number | null} tick_seconds
 * @property {number} rules
 * @property {number} fired
 * @property {number} version
 * @property {number} stability
 * @property {number} overruns
 * @property {boolean} frozen
 * @property {{median: number, p99: number}} tick_ms
 * @property {{name: string, message: string, message_zh: string}[]} alarms About the server itself.
 */

/**
 * @typedef {object} Session
 * @property {boolean} readOnly
 * @property {Status} status Kept up to date.
 * @property {Watch} watch
 */

/**
 * A view lives until its signal is aborted. `select` gets the name in the address, at first and whenever it changes.
 * @typedef {(session: Session, signal: AbortSignal) => {node: Node, select?: (name: string | null) => void}} View
 */

/** @returns {Promise<Session>} */
export async function openSession() {
  const [access, status] = await Promise.all([get("access"), get("status")]);
  return { readOnly: access.read_only, status, watch: await Watch.open(status.name) };
}
