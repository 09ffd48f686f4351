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

/**
 * A name or a key of the server's, with the words that the toolchain puts there in the reader's language.
 * @param {string} name
 */
export const label = (name) =>
  t(name.replace(/^规则_(?=[0-9a-f]{12})/, "rule_").replace(/^外部输入(?=\.\w)/, "input"), name);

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
