// A line over Ticks, with a band from the least to the most of a population. Its colours come from the style sheet.

import { h } from "./dom.js";
import { exact, figure } from "./language.js";

/** @typedef {{tick: number, value: number | null, least: number | null, most: number | null}} Sample */
/** @typedef {{tick: number, value: number, least: number, most: number, follows: boolean}} Point */
/** @typedef {{range?: [number, number], level?: number}} Options A fixed scale, and a dashed line across. */
/** @typedef {{x: (tick: number) => number, y: (value: number) => number}} Scales */

const MARGIN = { top: 8, right: 10, bottom: 20 };

export class Plot {
  node = h("canvas", { class: "plot", "aria-hidden": "true" });
  #pen = /** @type {CanvasRenderingContext2D} */ (this.node.getContext("2d"));
  /** @type {Point[]} */
  #points = [];
  /** @type {Options} */
  #options = {};
  /** @type {number | null} */
  #pointer = null;

  constructor() {
    this.node.onpointermove = this.node.onpointerleave = ({ type, offsetX }) => {
      this.#pointer = type === "pointermove" ? offsetX : null;
      this.#paint();
    };
    new ResizeObserver(() => this.#paint()).observe(this.node);
  }

  /**
   * @param {Sample[]} samples Those with no value leave a gap.
   * @param {Options} options
   */
  draw(samples, options = {}) {
    const points = samples.flatMap(({ tick, value, least, most }, index) => {
      const follows = typeof samples[index - 1]?.value === "number";
      return value === null ? [] : [{ tick, value, least: least ?? value, most: most ?? value, follows }];
    });
    [this.#points, this.#options] = [points, options];
    this.#paint();
  }

  #paint() {
    const [pen, points, { clientWidth: width, clientHeight: height }] = [this.#pen, this.#points, this.node];
    Object.assign(this.node, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    const last = points.at(-1);
    if (!last || width === 0) return;
    const style = getComputedStyle(this.node);
    pen.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(pen, { font: `11px ${style.fontFamily}`, textBaseline: "middle", lineJoin: "round" });
    const scales = this.#axes(style, width, height, last.tick);
    const starts = points.flatMap(({ follows }, index) => (follows ? [] : [index]));
    for (const [nth, start] of starts.entries()) {
      this.#series(style, scales, height - MARGIN.bottom, points.slice(start, starts[nth + 1]));
    }

    const pointer = this.#pointer;
    const focus = pointer === null ? last : (points.find(({ tick }) => scales.x(tick) >= pointer) ?? last);
    const [x, y] = [scales.x(focus.tick), scales.y(focus.value)];
    pen.beginPath();
    pen.arc(x, y, 3.5, 0, 2 * Math.PI);
    pen.fill();
    if (pointer !== null) this.#caption(style, `${exact(focus.value)} · Tick ${figure(focus.tick)}`, x, width);
  }

  /**
   * @param {CSSStyleDeclaration} style
   * @param {number} width
   * @param {number} height
   * @param {number} lastTick
   * @returns {Scales}
   */
  #axes(style, width, height, lastTick) {
    const [pen, { range = extent(this.#points), level }] = [this.#pen, this.#options];
    const values = marks(...range, 3);
    const left = 10 + Math.max(20, ...values.map(({ label }) => pen.measureText(label).width));
    const [right, bottom] = [width - MARGIN.right, height - MARGIN.bottom];
    const firstTick = Math.min(this.#points[0].tick, lastTick - 1);
    const [x, y] = [scale([firstTick, lastTick], [left, right]), scale(range, [bottom, MARGIN.top])];

    Object.assign(pen, { strokeStyle: style.borderColor, fillStyle: style.caretColor, textAlign: "right" });
    for (const { at, label } of values) {
      this.#rule(left, right, y(at));
      pen.fillText(label, left - 8, y(at));
    }
    pen.textAlign = "center";
    for (const { at, label } of marks(firstTick, lastTick, width / 110)) {
      const fits = x(at) + pen.measureText(label).width / 2 < width;
      if (fits && at >= 0 && Number.isInteger(at)) pen.fillText(label, x(at), bottom + 13);
    }
    if (level !== undefined) {
      pen.strokeStyle = style.caretColor;
      pen.setLineDash([5, 4]);
      this.#rule(left, right, y(level));
      pen.setLineDash([]);
    }
    return { x, y };
  }

  /**
   * @param {CSSStyleDeclaration} style
   * @param {Scales} scales
   * @param {number} bottom
   * @param {Point[]} points
   */
  #series(style, { x, y }, bottom, points) {
    const pen = this.#pen;
    const hasBand = points.some(({ least, most }) => least < most);
    Object.assign(pen, { fillStyle: style.color, strokeStyle: style.color, lineWidth: 2, globalAlpha: 0.12 });
    pen.beginPath();
    for (const { tick, most } of points) pen.lineTo(x(tick), y(most));
    for (const { tick, least } of points.toReversed()) pen.lineTo(x(tick), hasBand ? y(least) : bottom);
    pen.fill();
    pen.globalAlpha = 1;
    pen.beginPath();
    for (const { tick, value } of points) pen.lineTo(x(tick), y(value));
    pen.stroke();
  }

  /**
   * @param {CSSStyleDeclaration} style
   * @param {string} text
   * @param {number} x
   * @param {number} width
   */
  #caption(style, text, x, width) {
    const pen = this.#pen;
    const half = pen.measureText(text).width / 2 + 7;
    const middle = Math.max(half, Math.min(x, width - half));
    pen.fillRect(x - 0.5, 0, 1, this.node.clientHeight - MARGIN.bottom);
    pen.beginPath();
    pen.roundRect(middle - half, 0, 2 * half, 20, 5);
    pen.fill();
    pen.fillStyle = style.backgroundColor;
    pen.fillText(text, middle, 10.5);
  }

  /**
   * @param {number} left
   * @param {number} right
   * @param {number} y
   */
  #rule(left, right, y) {
    this.#pen.stroke(new Path2D(`M${left} ${Math.round(y) + 0.5}H${right}`));
  }
}

/**
 * @param {[number, number]} from
 * @param {[number, number]} to
 * @returns {(value: number) => number}
 */
function scale([low, high], [start, end]) {
  return (value) => start + ((value - low) / (high - low)) * (end - start);
}

/**
 * What the points cover, and a little more: enough that a flat line has room, and rounding noise looks flat.
 * @param {Point[]} points
 * @returns {[number, number]}
 */
function extent(points) {
  const low = Math.min(...points.map(({ least }) => least));
  const high = Math.max(...points.map(({ most }) => most));
  const room = Math.max((high - low) * 0.08, Math.abs(high) * 0.005, high === low ? 0.01 : 1e-6);
  return [low - room, high + room];
}

/**
 * About so many round numbers between two others.
 * @param {number} low
 * @param {number} high
 * @param {number} count
 */
function marks(low, high, count) {
  const rough = (high - low) / count;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power * 1.5 >= rough) ?? 10);
  const first = Math.ceil(low / step);
  const values = Array.from({ length: Math.floor(high / step) - first + 1 }, (_, index) => (first + index) * step);
  return values.map((at) => ({ at, label: figure(at) }));
}
