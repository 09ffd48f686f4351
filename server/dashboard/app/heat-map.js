// One field of a grid as a picture. A click on a cell chooses it.

import { get } from "./api.js";
import { h } from "./dom.js";
import { exact, figure, t } from "./language.js";
import { poll } from "./live.js";
import { address, card, note } from "./widgets.js";

/**
 * @typedef {object} Raster
 * @property {number} columns Of the grid.
 * @property {number} side The cells along a pixel's side.
 * @property {[rows: number, columns: number]} size In pixels.
 * @property {(number | null)[]} values By pixel, row after row.
 * @property {string[]} colours From the least to the most.
 */

/**
 * @param {AbortSignal} signal
 * @param {string} field
 */
export function heatMap(signal, field) {
  const canvas = h("canvas", { class: "heat-map", role: "img", "aria-label": field });
  const [low, legend, high, caption] = [note(), h("i", { class: "legend" }), note(), note("\u00a0")];

  /** @param {Raster} raster */
  function draw({ columns, side, size: [height, width], values, colours }) {
    const known = values.filter((value) => value !== null).toSorted((one, other) => one - other);
    const [least = null, most = null] = [known.at(0), known.at(-1)];
    [low.textContent, high.textContent] = [figure(least), figure(most)];
    legend.style.background = `linear-gradient(90deg, ${colours})`;
    const pen = /** @type {CanvasRenderingContext2D} */ (Object.assign(canvas, { width, height }).getContext("2d"));
    canvas.style.setProperty("--ratio", String(width / height));
    for (const [at, value] of values.entries()) {
      if (value === null || least === null || most === null) continue;
      pen.fillStyle = colours[Math.round(((value - least) / (most - least || 1)) * (colours.length - 1))];
      pen.fillRect(at % width, Math.floor(at / width), 1, 1);
    }

    /** @param {MouseEvent} event */
    function under({ offsetX, offsetY }) {
      const place = (/** @type {number} */ share, /** @type {number} */ count) =>
        Math.max(0, Math.min(Math.floor(share * count), count - 1));
      const [y, x] = [place(offsetY / canvas.clientHeight, height), place(offsetX / canvas.clientWidth, width)];
      return { value: values[y * width + x], row: y * side, column: x * side };
    }
    canvas.onpointermove = (event) => {
      const { value, row, column } = under(event);
      const mean = side > 1 ? t(`, mean of ${side}×${side}`, `，${side}×${side} 格的均值`) : "";
      caption.textContent = `${t(`row ${row}, column ${column}`, `第 ${row} 行，第 ${column} 列`)}${mean}: ${exact(value)}`;
    };
    canvas.onclick = (event) => {
      const { row, column } = under(event);
      location.hash = address("fields", field, row * columns + column);
    };
  }

  poll(signal, 1000, () => get("grid", { field }), draw);
  return card(t("Grid", "网格"), [low, legend, high], canvas, caption);
}
