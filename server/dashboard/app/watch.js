// The names that are plotted on the overview.

import { get } from "./api.js";
import { h } from "./dom.js";
import { t } from "./language.js";

/**
 * @typedef {object} Field
 * @property {string} name
 * @property {string} [role] With the unit and the range, only a declared field has one.
 * @property {string | null} [unit]
 * @property {number | null} [low] An open end is null.
 * @property {number | null} [high]
 * @property {string} [field] Its name with no instance.
 * @property {string | null} [instance] If the name has one.
 * @property {boolean} has_history
 * @property {Population | null} population If it stands for all instances.
 * @property {number} instances
 * @property {number} waiting How many of them have no value.
 * @property {number | null} value The mean over the others.
 * @property {number | null} least
 * @property {number | null} most
 */

/**
 * @typedef {object} Population
 * @property {string} name
 * @property {string} member What it calls the field.
 * @property {string | null} parent
 * @property {boolean} is_grid
 * @property {string | null} least The ids of the instances that have the least and the most.
 * @property {string | null} most
 */

export const MOST_PLOTS = 24;
const FIRST_PLOTS = 6;

export class Watch extends EventTarget {
  #key;

  /**
   * @param {string} key
   * @param {string[]} names
   */
  constructor(key, names) {
    super();
    this.#key = key;
    /** @type {Map<string, import("./past.js").Point[]>} Each with the page's own samples, if it needs them. */
    this.names = new Map(names.map((name) => [name, []]));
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
    if (!this.names.delete(name) && this.names.size < MOST_PLOTS) this.names.set(name, []);
    localStorage.setItem(this.#key, JSON.stringify([...this.names.keys()]));
    this.dispatchEvent(new Event("change"));
  }

  /** @param {string} name */
  button(name) {
    const isPlotted = this.names.has(name);
    const disabled = !isPlotted && this.names.size >= MOST_PLOTS;
    return h(
      "button",
      { "aria-pressed": String(isPlotted), disabled, onclick: () => this.toggle(name) },
      t("Plot", "绘图"),
    );
  }
}
