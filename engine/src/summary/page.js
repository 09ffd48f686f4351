// Draws the report's plots, which zoom together, and lists the episodes of the period that they show.

/** @typedef {(number | null)[]} Column */
/** @typedef {[tick: number, time: string]} Moment */
/** @typedef {{instance: string | number | null, began: Moment, ended: Moment | null}} Episode */
/** @typedef {{name: string, kind: string, shares: number[], episodes: Episode[], is_cut: boolean}} Timeline */
/** @typedef {{line: Column, measured: Column | null} & Record<"band" | "all" | "usual", Column[] | null>} Series */

/**
 * @type {{first_tick: number, ticks: number, stride: number, times: string[], clock: number[] | null,
 *   series: Series[], timelines: Timeline[]}}
 */
const data = JSON.parse(document.getElementById("data")?.textContent ?? "");

const ROWS = 200;
const NUMBER = new Intl.NumberFormat("en", { maximumSignificantDigits: 12, signDisplay: "negative" });
const [SECOND, DAY] = [1000, 86_400_000];
/** For marks that are at least so far apart: their format, and then one for where a year, a month or a day begins. */
const DATES = [
  [365 * DAY, "{YYYY}", null, null, null, null, null, null, 1],
  [28 * DAY, "{YYYY}-{MM}", null, null, null, null, null, null, 1],
  [DAY, "{MM}-{DD}", "\n{YYYY}", null, null, null, null, null, 1],
  [60 * SECOND, "{HH}:{mm}", "\n{YYYY}-{MM}-{DD}", null, "\n{MM}-{DD}", null, null, null, 1],
  [SECOND, "{HH}:{mm}:{ss}", "\n{YYYY}-{MM}-{DD}", null, "\n{MM}-{DD}", null, null, null, 1],
  [0, "{ss}.{fff}", "\n{MM}-{DD} {HH}:{mm}", null, "\n{MM}-{DD} {HH}:{mm}", null, "\n{HH}:{mm}", null, 1],
];

/**
 * @param {string} english
 * @param {string} chinese
 */
const t = (english, chinese) => (document.documentElement.lang === "en" ? english : chinese);

/**
 * Text stays text here.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {object} properties
 * @param {...(Node | string)} children
 */
function h(tag, properties, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, properties).append(...children);
  return element;
}

const figure = (/** @type {number | null | undefined} */ value) =>
  typeof value === "number" ? NUMBER.format(value) : "–";
const tickOf = (/** @type {number} */ point) => data.first_tick + point * data.stride;
const pointOf = (/** @type {number} */ tick) => Math.floor((tick - data.first_tick) / data.stride);
const spell = (/** @type {Moment} */ [tick, time]) => time || `Tick ${figure(tick)}`;

const xs = data.clock ?? data.times.map((_, point) => tickOf(point));
const last = xs.length - 1;
/** Where the last point ends. */
const end = xs[last] + (last > 0 ? xs[last] - xs[last - 1] : 1);
/** The first and the last point in view. */
let view = [0, last];
/** @type {uPlot[]} */
const charts = [];

/** @param {number[]} points */
function zoom([from, to]) {
  view = [Math.max(0, from), Math.min(last, to)];
  for (const chart of charts) chart.setScale("x", { min: xs[view[0]], max: xs[view[1] + 1] ?? end });
  const ends = view.map((point) => spell([tickOf(point), data.times[point]]));
  const isWhole = view[0] === 0 && view[1] === last;
  period.textContent = isWhole ? t("Drag across a plot to zoom in.", "在图上拖动可以放大。") : ends.join(" – ");
  zoomOut.hidden = isWhole;
  listEpisodes();
}

/**
 * @param {HTMLElement} node
 * @param {Column[]} columns
 * @param {Pick<uPlot.Options, "series" | "bands"> & {range?: [number, number], hasAxis: boolean}} options
 * @param {(point: number) => string} describe
 */
function plot(node, columns, { series, bands, range, hasAxis }, describe) {
  const caption = h("div", { className: "caption" });
  const axis = { stroke: colour(node, "caret-color"), font: "11px system-ui", ticks: { show: false }, gap: 2 };
  const grid = { stroke: colour(node, "border-color"), width: 1 };
  /** @type {uPlot.Axis.DynamicValues} */
  const ticks = (_, marks) =>
    marks.map((tick) => (Number.isInteger(tick) ? spell([tick, data.times[pointOf(tick)]]) : ""));
  const space = data.clock ? 64 : Math.max(90, 7 * data.times[0].length);
  /** @type {uPlot.Options} */
  const options = {
    width: node.clientWidth,
    height: node.clientHeight,
    ms: 1,
    tzDate: (time) => uPlot.tzDate(new Date(time), "Etc/UTC"),
    padding: [range ? 2 : 8, 32, 0, 0],
    legend: { show: false },
    cursor: {
      y: false,
      points: { show: false },
      sync: { key: "all", filters: { pub: (type) => type === "mousemove" } },
      drag: { setScale: false, dist: 4 },
      bind: { dblclick: () => null },
    },
    scales: {
      x: { time: data.clock !== null, range: () => [xs[view[0]], xs[view[1] + 1] ?? end] },
      y: { range: range ?? roomy },
    },
    axes: [
      { ...axis, grid, size: hasAxis ? 36 : 1, space, values: hasAxis ? (data.clock ? DATES : ticks) : () => [] },
      {
        ...axis,
        grid: { ...grid, show: !range },
        size: 64,
        space: 26,
        values: (_, marks) => (range ? [] : marks.map(figure)),
      },
    ],
    series: [{}, ...series],
    bands,
    hooks: {
      setCursor: [
        ({ cursor: { idx }, over }) => {
          const when = (/** @type {number} */ point) =>
            [data.times[point], `Tick ${figure(tickOf(point))}`].filter(Boolean);
          const isHere = typeof idx === "number" && over.matches(":hover");
          caption.textContent = isHere ? [describe(idx), ...when(idx)].join(" · ") : "";
        },
      ],
      setSelect: [
        (chart) => {
          const { left, width } = chart.select;
          charts.forEach((each) => each.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false));
          if (width > 0) zoom([chart.posToIdx(left), chart.posToIdx(left + width)]);
        },
      ],
    },
  };
  const chart = new uPlot(options, [xs, ...columns.map((column) => xs.map((_, point) => column[point] ?? null))], node);
  node.append(caption);
  node.ondblclick = () => zoom([0, last]);
  node.onmouseleave = () => charts.forEach((each) => each.setCursor({ left: -10, top: -10 }));
  new ResizeObserver(([{ contentRect }]) => chart.setSize(contentRect)).observe(node);
  charts.push(chart);
}

/**
 * @param {Element} node
 * @param {string} property
 */
const colour =
  (node, property, opacity = "100%") =>
  () =>
    `color-mix(in srgb, ${getComputedStyle(node).getPropertyValue(property)} ${opacity}, transparent)`;

/** @type {uPlot.Range.Function} */
function roomy(_, low, high) {
  const room = (high - low) * 0.05 || Math.abs(high) * 0.05 || 1;
  return [low - room, high + room];
}

/**
 * @param {HTMLElement} node
 * @param {Series} series
 */
function plotSeries(node, { line, band, all, usual, measured }) {
  const [edges, lines] = [[all, usual, band].filter((it) => it !== null), measured ? [measured, line] : [line]];
  const series = [
    ...edges.flat().map(() => ({ stroke: colour(node, "color", "25%"), points: { show: false } })),
    ...lines.map((own) => ({
      stroke: colour(node, own === line ? "color" : "outline-color"),
      width: 1.3,
      points: { size: 3 },
    })),
  ];
  /** @type {uPlot.Band[]} */
  const bands = edges.map((own, nth) => ({
    series: [2 * nth + 2, 2 * nth + 1],
    fill: colour(node, "color", own === band ? "30%" : "14%"),
  }));
  plot(node, [...edges.flat(), ...lines], { series, bands, hasAxis: true }, (point) => {
    const spread = (all ?? band)?.map((edge) => figure(edge[point])).join(" – ");
    const truth = measured ? `, ${t("measured", "测量值")} ${figure(measured[point])}` : "";
    return figure(line[point]) + (spread ? ` (${spread})` : "") + truth;
  });
}

/**
 * A bar wherever it was present, the taller the more of that point's Ticks.
 * @param {HTMLElement} node
 * @param {Timeline} timeline
 * @param {boolean} hasAxis
 */
function plotTimeline(node, { kind, shares }, hasAxis) {
  node.classList.add(kind, ...(hasAxis ? ["has-axis"] : []));
  const paths = uPlot.paths.bars?.({ size: [1, Infinity, 1], align: 1 });
  const series = [{ paths, fill: colour(node, "color"), width: 0, points: { show: false } }];
  const describe = (/** @type {number} */ point) =>
    figure(Math.round(100 * (shares[point] ?? 0))) + t("% of Ticks", "% 的 Tick");
  plot(node, [shares.map((share) => share || null)], { series, range: [-0.5, 1], hasAxis }, describe);
}

const episodes = data.timelines
  .flatMap((timeline, nth) => timeline.episodes.map((episode) => ({ ...episode, timeline, nth })))
  .sort((one, other) => one.began[0] - other.began[0]);
/** @type {Record<string, string>} */
const KINDS = { event: "事件", mark: "标记", deviation: "偏差", alarm: "告警" };
const title = (/** @type {Timeline} */ { name, kind }) => `${name} · ${t(kind, KINDS[kind])}`;

function listEpisodes(most = ROWS) {
  const [from, until, wanted] = [tickOf(view[0]), tickOf(view[1] + 1), instanceBox.value.trim().toLowerCase()];
  const found = episodes.filter(
    ({ began, ended, instance, nth }) =>
      began[0] < until &&
      (ended?.[0] ?? Infinity) > from &&
      (nameBox.value === "" || Number(nameBox.value) === nth) &&
      String(instance ?? "")
        .toLowerCase()
        .includes(wanted),
  );
  const rows = found.slice(0, most).map(({ timeline, instance, began, ended }) => {
    const length = (ended?.[0] ?? data.first_tick + data.ticks) - began[0];
    const cells = [
      title(timeline),
      String(instance ?? ""),
      spell(began),
      ended ? spell(ended) : t("still standing", "尚未结束"),
      figure(length),
    ];
    const room = Math.max(10, Math.ceil(length / data.stride));
    const onclick = () => zoom([pointOf(began[0]) - room, pointOf(began[0] + length) + room]);
    return h("tr", { onclick }, ...cells.map((cell) => h("td", {}, cell)));
  });
  const headings = t("What|Instance|Began|Ended|Ticks", "名称|实例|开始|结束|Tick 数").split("|");
  table.replaceChildren(h("tr", {}, ...headings.map((heading) => h("th", {}, heading))), ...rows);
  const [shown, all] = [rows.length, found.length].map(figure);
  const more = h(
    "button",
    { hidden: found.length <= most, onclick: () => listEpisodes(5 * most) },
    t("Show more", "显示更多"),
  );
  count.replaceChildren(
    t(`${shown} of ${all} in the period shown. `, `所示时段内共 ${all} 次，已列出 ${shown} 次。`),
    more,
  );
}

const period = h("span", { className: "note" });
const zoomOut = h("button", { onclick: () => zoom([0, last]) }, t("Zoom out", "还原"));
const [table, count] = [h("table", { className: "episodes" }), h("p", { className: "note" })];
const names = data.timelines.flatMap((timeline, nth) =>
  timeline.episodes.length > 0 ? [new Option(title(timeline), String(nth))] : [],
);
const nameBox = h(
  "select",
  { ariaLabel: t("Name", "名称"), onchange: () => listEpisodes() },
  new Option(t("All", "全部"), ""),
  ...names,
);
const instanceBox = h("input", {
  type: "search",
  placeholder: t("Instance", "实例"),
  hidden: episodes.every(({ instance }) => instance === null),
  oninput: () => listEpisodes(),
});

const nodesOf = (/** @type {string} */ kind) =>
  /** @type {HTMLElement[]} */ ([...document.querySelectorAll(`.plot.${kind}`)]);
nodesOf("series").forEach((node, nth) => plotSeries(node, data.series[nth]));
nodesOf("timeline").forEach((node, nth, all) =>
  plotTimeline(node, data.timelines[nth], nth % 8 === 7 || nth === all.length - 1),
);
document.querySelector("section:has(.plot)")?.before(h("p", { className: "zoom" }, period, zoomOut));
if (episodes.length > 0) {
  const cut = data.timelines
    .filter(({ is_cut }) => is_cut)
    .map(({ name }) => name)
    .join(", ");
  const warning = t(
    `Only the first episodes of ${cut} are listed; --events writes them all.`,
    `${cut} 只列出了最早的一部分；--events 会写出全部。`,
  );
  const parts = [
    h("div", { className: "tools" }, nameBox, instanceBox),
    table,
    count,
    h("p", { className: "note" }, cut && warning),
  ];
  document
    .querySelector("section:has(.timeline)")
    ?.after(h("section", {}, h("h2", {}, t("Episodes", "历次经过")), ...parts));
}
zoom(view);
