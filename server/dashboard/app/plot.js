// A line over time, in a band from the least to the most of each point. Its colours come from the style sheet.

import { h, show } from "./dom.js";
import { exact, figure, locale, moment } from "./language.js";

/** @typedef {import("./past.js").Point} Point */
/** @typedef {{time: number, text: string, isAlarm: boolean}} Mark */

/**
 * @typedef {object} Options
 * @property {[number, number] | null} [span] The times at its ends, if not those of the points.
 * @property {[number, number]} [range] A fixed scale.
 * @property {number} [level] A dashed line across.
 * @property {Mark[]} [marks]
 */

/** How near to a mark the pointer must be, in pixels. */
const REACH = 5;
const MOST_NAMED = 3;
const DAY = 86_400_000;

export class Plot {
  node = h("div", { class: "plot" });
  #caption = h("div", { class: "caption" });
  /** @type {Point[]} */
  #points = [];
  /** @type {Options} */
  #options = {};
  #chart;

  /**
   * @param {AbortSignal} signal
   * @param {(span: [number, number] | null) => void} [zoom] After a drag across it, or a double click.
   */
  constructor(signal, zoom) {
    const colour = (/** @type {string} */ property) => () => getComputedStyle(this.node).getPropertyValue(property);
    const [line, band] = [colour("color"), colour("outline-color")];
    const axis = { stroke: colour("caret-color"), font: "11px system-ui", ticks: { show: false }, gap: 3 };
    const edge = { stroke: band, width: 0.5, points: { show: false } };
    const settings = {
      width: 0,
      height: 0,
      ms: /** @type {const} */ (1),
      padding: /** @type {uPlot.Padding} */ ([8, 28, 0, 0]),
      legend: { show: false },
      cursor: { y: false, points: { show: false }, drag: { x: Boolean(zoom), setScale: false, dist: 5 } },
      bands: [{ series: /** @type {[number, number]} */ ([3, 2]), fill: band }],
    };
    this.#chart = new uPlot(
      {
        ...settings,
        scales: {
          x: { range: (_, low, high) => this.#options.span ?? [Math.min(low, high - 1000), high] },
          y: { range: (_, low, high) => this.#options.range ?? (low === null ? [null, null] : roomy(low, high)) },
        },
        axes: [
          {
            ...axis,
            size: 22,
            space: 85,
            grid: { show: false },
            values: (_, times, __, ___, step) => clock(times, step),
          },
          { ...axis, size: widthOf, space: 28, grid: { stroke: colour("border-color"), width: 1 }, values: scaleMarks },
        ],
        series: [
          {},
          { stroke: line, width: 2, points: { show: false, size: 4, fill: line, filter: lone } },
          edge,
          edge,
        ],
        hooks: {
          draw: [() => this.#overlay(colour)],
          setCursor: [() => this.#describe()],
          setSelect: [
            (chart) => {
              const { left, width } = chart.select;
              if (width > 0) zoom?.([chart.posToVal(left, "x"), chart.posToVal(left + width, "x")]);
              chart.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
            },
          ],
        },
      },
      [[], [], [], []],
      this.node,
    );
    this.node.append(this.#caption);
    this.node.ondblclick = () => zoom?.(null);
    const watcher = new ResizeObserver(
      ([{ contentRect }]) => contentRect.width > 0 && this.#chart.setSize(contentRect),
    );
    watcher.observe(this.node);
    signal.addEventListener("abort", () => {
      watcher.disconnect();
      this.#chart.destroy();
    });
  }

  /**
   * @param {Point[]} points
   * @param {Options} options
   */
  draw(points, options = {}) {
    [this.#points, this.#options] = [points, options];
    const column = (/** @type {"value" | "least" | "most"} */ part) => points.map((point) => point[part]);
    this.#chart.setData([points.map(({ time }) => time), column("value"), column("least"), column("most")]);
  }

  /** @param {(property: string) => () => string} colour */
  #overlay(colour) {
    const [chart, { level, marks = [] }] = [this.#chart, this.#options];
    const [pen, { left, top, width, height }, size] = [chart.ctx, chart.bbox, 4 * devicePixelRatio];
    pen.save();
    pen.lineWidth = devicePixelRatio;
    for (const { time, isAlarm } of marks.toSorted((one, other) => Number(one.isAlarm) - Number(other.isAlarm))) {
      const x = chart.valToPos(time, "x", true);
      if (!(x >= left && x <= left + width)) continue;
      pen.fillStyle = colour(isAlarm ? "text-decoration-color" : "column-rule-color")();
      pen.fill(new Path2D(`M${x} ${top + height - 2 * size}l${size} ${2 * size}h${-2 * size}`));
    }
    if (level !== undefined) {
      pen.strokeStyle = colour("caret-color")();
      pen.setLineDash([size, size]);
      pen.stroke(new Path2D(`M${left} ${chart.valToPos(level, "y", true)}h${width}`));
    }
    pen.restore();
  }

  #describe() {
    const [chart, { idx, left = 0 }] = [this.#chart, this.#chart.cursor];
    const point = this.#points[idx ?? -1];
    if (!point) return show(this.#caption, []);
    const { time, tick, value, least, most } = point;
    const near = this.#options.marks?.filter((mark) => Math.abs(chart.valToPos(mark.time, "x") - left) <= REACH) ?? [];
    const lines = near.slice(0, MOST_NAMED).map((mark) => `${mark.text} · ${moment(mark.time)}`);
    if (near.length > MOST_NAMED) lines.push(`… +${figure(near.length - MOST_NAMED)}`);
    const spread = least === most ? "" : ` (${exact(least)} – ${exact(most)})`;
    const text = ` ${spread} · ${moment(time)} · Tick ${figure(tick)}`;
    show(this.#caption, [h("b", {}, exact(value)), text, ...lines.map((line) => h("div", {}, line))]);
  }
}

/**
 * The points that no line would show, having a gap on both sides.
 * @param {uPlot} chart
 * @param {number} series
 */
function lone(chart, series) {
  const values = [...chart.data[series]];
  const has = (/** @type {number} */ index) => typeof values[index] === "number";
  return [...values.keys()].filter((index) => has(index) && !has(index - 1) && !has(index + 1));
}

/**
 * A little more than the values cover: enough that a flat line has room, and rounding noise looks flat.
 * @param {number} low
 * @param {number} high
 * @returns {[number, number]}
 */
function roomy(low, high) {
  const room = Math.max((high - low) * 0.08, Math.abs(high) * 0.005, high === low ? 0.01 : 1e-6);
  return [low - room, high + room];
}

/**
 * @param {uPlot} _
 * @param {number[]} values
 */
const scaleMarks = (_, values) => values.map((value) => exact(Number(value.toPrecision(10))));

/**
 * @param {uPlot} _
 * @param {string[] | null} labels
 */
const widthOf = (_, labels) => 12 + 6.5 * Math.max(3, ...(labels ?? []).map(({ length }) => length));

/**
 * Marks of the time axis, which are so many milliseconds apart. Midnight shows its date.
 * @param {number[]} times
 * @param {number} step
 */
function clock(times, step) {
  return times.map((time) => {
    const date = new Date(time);
    if (step >= DAY || new Date(time).setHours(0, 0, 0, 0) === time) {
      return date.toLocaleDateString(locale(), { month: "short", day: "numeric" });
    }
    const seconds = {
      second: step < 60_000 ? "2-digit" : undefined,
      fractionalSecondDigits: step < 1000 ? 3 : undefined,
    };
    const parts = /** @type {Intl.DateTimeFormatOptions} */ ({ hour: "2-digit", minute: "2-digit", ...seconds });
    return date.toLocaleTimeString(locale(), { ...parts, hourCycle: "h23" });
  });
}
