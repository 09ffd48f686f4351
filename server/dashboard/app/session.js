// What every view may know of the server.

import { get } from "./api.js";
import { Drafts } from "./drafts.js";
import { Period } from "./past.js";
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
 * @property {number} incidents
 * @property {{field: string, count: number, ids: string[]}[]} waiting Sensors that have had no reading.
 * @property {{median: number, p99: number}} tick_ms
 * @property {{name: string, message: string, message_zh: string}[]} alarms About the server itself.
 */

/**
 * @typedef {object} Session
 * @property {boolean} readOnly
 * @property {Status} status Kept up to date.
 * @property {Watch} watch
 * @property {Period} period
 * @property {Drafts} drafts
 */

/**
 * A view lives until its signal is aborted. `select` gets the name and the instance in the address, at first and whenever
 * they change.
 * @typedef {(name: string | null, instance: string | null) => void} Select
 * @typedef {(session: Session, signal: AbortSignal) => {node: Node, select?: Select}} View
 */

/** @returns {Promise<Session>} */
export async function openSession() {
  const [access, status] = await Promise.all([get("access"), get("status")]);
  const watch = await Watch.open(status.name);
  return { readOnly: access.read_only, status, watch, period: new Period(), drafts: new Drafts() };
}
