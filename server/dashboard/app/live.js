// Keeps parts of the page up to date, without ever asking the server faster than it can comfortably answer.

import { Fault } from "./api.js";
import { h, show } from "./dom.js";

/** A request is followed by a rest of at least this many times its own length. */
const RESTS = 4;

/**
 * Asks again and again until the signal is aborted, but not while the page is hidden. Only the answer to the latest
 * question is taken.
 * @template Answer
 * @param {AbortSignal} signal
 * @param {number} interval In milliseconds.
 * @param {() => Promise<Answer>} ask
 * @param {(answer: Answer) => void} take
 * @param {(error: unknown) => void} fail
 * @returns {() => void} Asks at once.
 */
export function poll(signal, interval, ask, take, fail = () => {}) {
  let [latest, timer, tookBefore] = [0, 0, 0];
  async function round() {
    clearTimeout(timer);
    if (signal.aborted || document.hidden) return;
    const [turn, start] = [++latest, performance.now()];
    const [outcome] = await Promise.allSettled([ask()]);
    if (turn !== latest || signal.aborted) return;
    // One slow answer is a stall, and only two in a row tell of a costly question.
    const took = outcome.status === "fulfilled" ? performance.now() - start : 0;
    timer = setTimeout(round, Math.max(interval, RESTS * Math.min(took, tookBefore)));
    tookBefore = took;
    if (outcome.status === "fulfilled") take(outcome.value);
    else fail(outcome.reason);
  }
  document.addEventListener("visibilitychange", round, { signal });
  queueMicrotask(round);
  return round;
}

/**
 * An element that shows the latest answer, or the server's refusal. While the server is away it stays as it was.
 * @template Answer
 * @param {AbortSignal} signal
 * @param {() => Promise<Answer>} ask
 * @param {(answer: Answer) => import("./dom.js").Child[]} render
 * @returns {{node: HTMLElement, refresh: () => void}}
 */
export function live(signal, ask, render, interval = 500) {
  const node = h("div", { class: "live" });
  /** @param {unknown} error */
  const fail = (error) =>
    error instanceof Fault && show(node, [h("p", { class: "notice bad", "data-key": "fault" }, error.message)]);
  return { node, refresh: poll(signal, interval, ask, (answer) => show(node, render(answer)), fail) };
}
