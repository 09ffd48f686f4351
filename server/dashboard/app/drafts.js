// Edits that have not been applied. They belong to the tab, and outlast a change of view and a reload of the page.

/** @typedef {import("./api.js").Parameter} Parameter */

/**
 * @typedef {object} Draft
 * @property {string | null} text As typed, for the server to read; `null` goes back to the source.
 * @property {import("./changes.js").Expected} basis What the reader saw on starting it.
 * @property {string} home The address at which it was typed.
 */

/** @param {string} key */
const chainOf = (key) => key.replace(/(?<=\.(weight|权重))\[\d+\]$/, "");

/** @extends {Map<string, Draft>} */
export class Drafts extends Map {
  #store = `drafts at ${location.pathname}`;

  constructor() {
    super();
    for (const [key, draft] of JSON.parse(sessionStorage.getItem(this.#store) ?? "[]")) this.set(key, draft);
  }

  /**
   * A weight rests on all those of its chain, since they move with it.
   * @param {string} key
   * @param {string | null} text
   * @param {Parameter[]} seen
   */
  edit(key, text, seen) {
    const tied = seen.filter((other) => chainOf(other.key) === chainOf(key));
    const basis =
      this.get(key)?.basis ?? Object.fromEntries(tied.map(({ key, context, value }) => [key, { context, value }]));
    this.set(key, { text, basis, home: location.hash });
    this.#save();
  }

  /** @param {Iterable<string>} keys */
  drop(keys) {
    for (const key of [...keys]) this.delete(key);
    this.#save();
  }

  /**
   * Forgets what has landed. What was typed meanwhile stays, and rests on the new numbers.
   * @param {[string, Draft][]} sent
   * @param {import("./api.js").Change[]} changes
   */
  settle(sent, changes) {
    for (const { basis } of this.values()) {
      for (const { key, to } of changes) if (Object.hasOwn(basis, key)) basis[key].value = to;
    }
    this.drop(sent.flatMap(([key, draft]) => (this.get(key) === draft ? [key] : [])));
  }

  #save() {
    sessionStorage.setItem(this.#store, JSON.stringify([...this]));
  }
}

/**
 * How the numbers have left a draft behind, if they have.
 * @param {Draft} draft
 * @param {Parameter[]} seen
 * @returns {"context" | "value" | undefined}
 */
export function conflictOf({ basis }, seen) {
  const own = seen.filter(({ key }) => Object.hasOwn(basis, key));
  if (own.some(({ key, context }) => context !== basis[key].context)) return "context";
  return own.some(({ key, value }) => value !== Number(basis[key].value.toPrecision(12))) ? "value" : undefined;
}
