// English and Chinese. Each text stands in both languages where it is used, as the server's messages do.

let chinese = (localStorage.getItem("language") ?? navigator.language).startsWith("zh");

export const locale = () => (chinese ? "zh-CN" : "en");

export function switchLanguage() {
  chinese = !chinese;
  localStorage.setItem("language", locale());
}

/**
 * @param {string} inEnglish
 * @param {string} inChinese
 */
export const t = (inEnglish, inChinese) => (chinese ? inChinese : inEnglish);

/**
 * Translates one of the server's own words. One that the table lacks stays as it is.
 * @param {Record<string, [english: string, chinese: string, ...string[]]>} table
 * @param {string} key
 */
export const word = (table, key) => (Object.hasOwn(table, key) ? t(table[key][0], table[key][1]) : key);

const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const FULL = new Intl.NumberFormat("en", { maximumSignificantDigits: 12, signDisplay: "negative" });
const BRIEF = new Intl.NumberFormat("en", { maximumSignificantDigits: 4, signDisplay: "negative" });

/**
 * A number for reading, with four digits or its whole part. A value that waits has none.
 * @param {number | null} value
 */
export function figure(value) {
  if (value === null) return "–";
  const size = Math.abs(value);
  if (size >= 1e15 || (size > 0 && size < 1e-4)) return value.toExponential(1);
  return (size >= 1000 ? WHOLE : BRIEF).format(value);
}

/**
 * A field's value. One of few digits is a reading, or as good as one, and shows them all.
 * @param {number | null} value
 */
export const exact = (value) =>
  value !== null && Number(value.toPrecision(10)) === value && Math.abs(value) >= 1
    ? FULL.format(value)
    : figure(value);

/** @param {number} value */
export const signed = (value) => (value > 0 ? "+" : "") + figure(value);

/**
 * With every digit, since a patch may change only the last.
 * @param {number} from
 * @param {number} to
 */
export function shift(from, to) {
  const isPlain = [from, to].every((value) => Number(value.toPrecision(10)) === value && Math.abs(value) < 1e15);
  const [before, after] = [from, to].map(figure);
  return isPlain || before === after ? `${FULL.format(from)} → ${FULL.format(to)}` : `${before} → ${after}`;
}

/**
 * On the browser's clock, with its date unless that is today's.
 * @param {string | number} time As JSON has it, or in milliseconds.
 */
export function moment(time) {
  const date = new Date(time);
  const isToday = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(locale(), {
    dateStyle: isToday ? undefined : "medium",
    timeStyle: "medium",
    hour12: false,
  });
}

/** @type {[seconds: number, english: string, chinese: string][]} */
const UNITS = [
  [86_400, "d", "天"],
  [3600, "h", "小时"],
  [60, "min", "分钟"],
  [1, "s", "秒"],
  [1e-3, "ms", "毫秒"],
  [1e-6, "µs", "微秒"],
];

/** @param {number} seconds */
export function duration(seconds) {
  const [size, english, chinese] = UNITS.find(([size]) => seconds >= size) ?? UNITS[UNITS.length - 1];
  return `${figure(Number((seconds / size).toPrecision(3)))} ${t(english, chinese)}`;
}
