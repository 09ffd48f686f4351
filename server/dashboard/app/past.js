// What plots show: a period of the server's history, with the incidents that began in it.

import { get } from "./api.js";
import { h, show } from "./dom.js";
import { tail } from "./feed.js";
import { duration, moment, t } from "./language.js";
import { title } from "./names.js";
import { segments } from "./widgets.js";

/**
 * A point with no value leaves a gap. Its time is in milliseconds.
 * @typedef {{time: number, tick: number, value: number | null, least: number | null, most: number | null}} Point
 */

/** @typedef {import("./feed.js").Stamped & import("./names.js").Subject & {kind: string, since: string}} Beginning */

/** In seconds, and 0 for all that is kept. */
const LENGTHS = [300, 3600, 86_400, 7 * 86_400, 0];
const POINTS = 400;
const MOST_MARKS = 500;
const MOST_SAMPLES = 3000;
const BEGAN = 'stage == "began"';

/** @param {Point} point */
const gapAfter = (point) => ({ ...point, time: point.time + 1e-3, value: null, least: null, most: null });

/**
 * The first Tick of the history's next point, if it has one yet.
 * @param {string} name
 * @param {string} time
 * @returns {Promise<number | undefined>}
 */
const tickAfter = async (name, time) => (await get("history", { fields: name, from: time, points: 1 })).ticks[0];

/** The period that all plots share: a length before now, unless the reader has zoomed in. */
export class Period extends EventTarget {
  length = Number(localStorage.getItem("period") ?? LENGTHS[1]);
  /** @type {[number, number] | null} */
  span = null;
  /** @type {{where: string, newest: ReturnType<typeof tail<Beginning>>} | undefined} */
  #incidents;

  /** @param {[number, number] | null} span */
  zoom = (span) => {
    this.span = span;
    this.dispatchEvent(new Event("change"));
  };

  /** @param {AbortSignal} signal */
  picker(signal) {
    /** @param {number} length */
    const choose = (length) => {
      localStorage.setItem("period", String((this.length = length)));
      this.zoom(null);
    };
    const lengths = segments(
      LENGTHS.map((length) => [length, length > 0 ? duration(length) : t("All", "全部")]),
      choose,
      this.length,
    );
    const out = h("span");
    const update = () => {
      const options = { title: t("Zoom out", "还原"), "aria-pressed": "true", onclick: () => this.zoom(null) };
      show(out, [this.span && h("button", options, `${this.span.map(moment).join(" – ")} ×`)]);
    };
    this.addEventListener("change", update, { signal });
    update();
    return h("div", { class: "period" }, out, lengths);
  }

  /** @param {string[]} names Of fields whose past is kept. */
  async read(names) {
    const [from, to] = this.span?.map((time) => new Date(time).toISOString()) ?? [
      this.length > 0 ? `-${this.length}s` : "",
    ];
    /** @typedef {Record<"min" | "mean" | "max", (number | null)[]>} Values */
    /** @type {{ticks: number[], times: string[], end: string, gaps: {after: number, from: string}[], values: Record<string, Values>}} */
    const { ticks, times, end, gaps, values } = await get("history", {
      fields: names.join(),
      from,
      to,
      points: POINTS,
    });
    /** @param {Values} values */
    const points = ({ min, mean, max }) =>
      ticks.flatMap((tick, at) => {
        const point = { time: Date.parse(times[at]), tick, value: mean[at], least: min[at], most: max[at] };
        // A point of a large fleet may be minutes long, so one that has no successor is drawn to its end.
        const gap = gaps.find(({ after }) => after === at);
        const time = Date.parse(at === ticks.length - 1 ? end : (gap?.from ?? times[at]));
        const whole = time > point.time ? [point, { ...point, time }] : [point];
        return gap ? [...whole, gapAfter({ ...point, time })] : whole;
      });

    const first = this.span && end ? await tickAfter(names[0], end) : undefined;
    const where = first === undefined ? BEGAN : `${BEGAN} and tick <= ${first}`;
    if (this.#incidents?.where !== where) this.#incidents = { where, newest: tail("events", where) };
    const { entries } = await this.#incidents.newest(MOST_MARKS, this.span !== null);
    return { points: new Map(Object.entries(values).map(([name, own]) => [name, points(own)])), incidents: entries };
  }
}

/**
 * Those of the world, and of this instance or else of all.
 * @param {Beginning[]} incidents
 * @param {string | null} instance
 * @returns {import("./plot.js").Mark[]}
 */
export const marksOf = (incidents, instance) =>
  incidents
    .filter((it) => instance === null || String(it.instance ?? instance) === instance)
    .map((it) => ({ time: Date.parse(it.since), text: title(it), isAlarm: it.kind === "alarm" }));

/**
 * Adds what the page has seen of a value whose past the server does not keep. Ticks that it missed leave a gap.
 * @param {Point[]} points
 * @param {Omit<Point, "time">} sample
 */
export function remember(points, sample) {
  if (points.at(-1)?.tick === sample.tick) return;
  // A server that was started afresh counts from 0 again.
  points.length = points.findLastIndex(({ tick }) => tick < sample.tick) + 1;
  const last = points.at(-1);
  if (last && last.tick + 1 < sample.tick) points.push(gapAfter(last));
  points.push({ ...sample, time: Date.now() });
  points.splice(0, points.length - MOST_SAMPLES);
}
