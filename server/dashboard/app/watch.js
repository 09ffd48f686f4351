// The names that are plotted, and what has been seen of them since the page was opened.

import { get } from "./api.js";

/**
 * @typedef {object} Field
 * @property {string} name
 * @property {string} [role] With the unit and the range, only a declared field has one.
 * @property {string | null} [unit]
 * @property {number | null} [low] An open end is null.
 * @property {number | null} [high]
 * @property {number} instances
 * @property {number} waiting How many of them have no value.
 * @property {number | null} value The mean over the others.
 * @property {number | null} least
 * @property {number | null} most
 */

/** @typedef {Field & {tick: number}} Sample */

export const MOST_PLOTS = 24;
export const MOST_SAMPLES = 3000;
const FIRST_PLOTS = 6;

/**
 * Adds a sample to a history, which has one for each Tick that was seen.
 * @template {{tick: number}} Sample
 * @param {Sample[]} history
 * @param {Sample} sample
 */
export function remember(history, sample) {
  // A server that was started afresh counts from 0 again.
  history.length = history.findLastIndex(({ tick }) => tick < sample.tick) + 1;
  if (history.push(sample) > MOST_SAMPLES) history.shift();
}

export class Watch extends EventTarget {
  #key;

  /**
   * @param {string} key
   * @param {string[]} names
   */
  constructor(key, names) {
    super();
    this.#key = key;
    /** @type {Map<string, Sample[]>} */
    this.histories = new Map(names.map((name) => [name, []]));
  }

  /**
   * With the names that were last chosen for this program, or else its first fields.
   * @param {string} program
   */
  static async open(program) {
    const key = `plots of ${program}`;
    const chosen = localStorage.getItem(key);
    if (chosen !== null) return new Watch(key, JSON.parse(chosen));
    /** @type {{fields: Field[]}} */
    const { fields } = await get("fields", { limit: FIRST_PLOTS });
    return new Watch(
      key,
      fields.map(({ name }) => name),
    );
  }

  /** @param {string} name */
  toggle(name) {
    if (!this.histories.delete(name) && this.histories.size < MOST_PLOTS) this.histories.set(name, []);
    localStorage.setItem(this.#key, JSON.stringify([...this.histories.keys()]));
    this.dispatchEvent(new Event("change"));
  }

  async sample() {
    if (this.histories.size === 0) return;
    /** @type {{tick: number, fields: Field[]}} */
    const { tick, fields } = await get("fields", { names: [...this.histories.keys()].join() });
    for (const field of fields) remember(this.histories.get(field.name) ?? [], { ...field, tick });
    this.dispatchEvent(new Event("change"));
  }
}
