// Why a rule fires and why a field moves, from `/v1/explain`.

import { get } from "./api.js";
import { h, show } from "./dom.js";
import { exact, figure, signed, t, word } from "./language.js";
import { live } from "./live.js";
import { builtIn, instanced, label } from "./names.js";
import { address, badge, card, joined, link, meter, note, row, table } from "./widgets.js";

/** @typedef {{kind: "rule" | "field", name: string, instance: string | null}} Cause */
/** @typedef {{words: string, value: number | null, cause: Cause | null}} Named */

/**
 * @typedef {object} Term
 * @property {number} depth
 * @property {string} words
 * @property {Named[]} values
 * @property {number | null} result
 * @property {number | null} weight
 * @property {string | null} firing_point
 * @property {{heaviest: number, any: number, of: number} | null} parts
 */

/**
 * @typedef {object} Explained
 * @property {number} tick
 * @property {{population: string, row: number, id: string | null} | null} instance
 * @property {string} text
 * @property {string} text_zh
 */

/**
 * @typedef {object} RuleAccount
 * @property {"rule"} kind
 * @property {string} verdict
 * @property {number | null} strength
 * @property {number} threshold
 * @property {Term[]} terms
 * @property {number | null} otherwise
 * @property {{words: string, amount: number | null, causes: Cause[]}[]} actions
 */

/**
 * @typedef {object} Contribution
 * @property {string} rule
 * @property {string} words
 * @property {number} instances
 * @property {string | null} instance The one that brings the most.
 * @property {number} strength
 * @property {number} amount
 * @property {string} fate
 */

/**
 * @typedef {object} Merge
 * @property {Contribution[]} contributions
 * @property {Cause[]} idle_causes
 * @property {{goal: number}} next
 * @property {{deviation: string, factor: number}[]} restraints
 * @property {number | null} net
 * @property {number} pull
 * @property {boolean} opposed
 * @property {boolean} clamped
 */

/**
 * @typedef {object} FieldAccount
 * @property {"field"} kind
 * @property {number | null} before
 * @property {number | null} value
 * @property {number | null} reading
 * @property {string[]} waiting
 * @property {{goal: number, held_back: number} | null} step
 * @property {Term[]} formula
 * @property {Named[]} links
 * @property {Named[]} flows
 * @property {Merge | null} merge
 */

/** @type {Record<string, [string, string]>} */
const FATES = {
  outranked: ["outranked", "被更高优先级排除"],
  weakened: ["weakened", "被削弱"],
  dropped: ["dropped", "被丢弃"],
};

/**
 * A card that explains the last Tick of a rule or a field, under a plot. It has a box to choose an instance once it turns
 * out that there are several.
 * @param {AbortSignal} signal
 * @param {"rules" | "fields"} view
 * @param {string} name
 * @param {Node} plot
 * @param {(account: Explained & RuleAccount) => void} [observe] Sees each account of a rule.
 */
export function explanation(signal, view, name, plot, observe) {
  const [heading, when] = [h("span"), note()];
  const onchange = () => (location.hash = address(view, name, box.value.trim() || null));
  /** @type {HTMLInputElement} */
  const box = h("input", { class: "instance", hidden: true, "aria-label": t("Instance", "实例"), onchange });
  /** @type {string | null} */
  let chosen = null;

  /** @param {Explained & (RuleAccount | FieldAccount)} account */
  function render(account) {
    const { tick, instance } = account;
    when.textContent = `Tick ${figure(tick)}`;
    box.hidden = !instance;
    box.placeholder = `${t("instance", "实例")} ${instance?.id ?? instance?.row}`;
    if (account.kind === "field") return whyItMoves(account);
    observe?.(account);
    return whyItFires(account);
  }

  const { node, refresh } = live(signal, () => get("explain", { name: instanced(name, chosen) }), render);
  /** @param {string | null} instance */
  function choose(instance) {
    [chosen, box.value, box.hidden] = [instance, instance ?? "", box.hidden && instance === null];
    show(heading, [instanced(label(name), instance)]);
    show(node, []);
    refresh();
  }
  return { node: card(heading, [box, when], plot, node), refresh, choose };
}

/**
 * @param {Cause} cause
 * @param {string} [text]
 */
const linkTo = ({ kind, name, instance }, text) => link(`${kind}s`, name, instance, text);

/** @param {Named} named */
const leading = ({ words, cause }) => (cause ? linkTo(cause, words) : words);

/** @param {RuleAccount & Explained} account */
function whyItFires({ text, text_zh, verdict, threshold, terms, otherwise, actions }) {
  // The text has a title, and then the verdict.
  const sentence = t(text, text_zh).split("\n")[1];
  const deeds = actions.map(({ words, amount, causes }) =>
    row([
      [h("code", {}, words), note(...joined(causes.map((cause) => linkTo(cause))))],
      amount !== null && signed(amount),
    ]),
  );
  const doer = otherwise === null ? t("It does", "动作") : t("Its else does", "“否则”的动作");
  return [
    h("p", { class: `notice verdict ${["fired", "lingering", "latched"].includes(verdict) ? "good" : ""}` }, sentence),
    verdict === "flowed" ? termTable(t("Amount", "流量"), terms) : termTable(t("Condition", "条件"), terms, threshold),
    deeds.length > 0 && table([doer, t("Amount", "幅度")], deeds),
  ];
}

/** @param {FieldAccount & Explained} account */
function whyItMoves({ tick, instance, before, value, reading, waiting, step, formula, links, flows, merge }) {
  const own = (/** @type {string} */ field) =>
    instance && field.startsWith(`${instance.population}.`) ? (instance.id ?? instance.row) : null;
  const linked = links.map((named) => row([h("code", {}, leading(named)), exact(named.value)]));
  const flowing = flows.map((named) =>
    row([h("code", {}, leading(named)), named.value !== null && signed(named.value)]),
  );
  const linkTable = linked.length > 0 && table([t("Link", "联动"), t("Value", "值")], linked);
  const next = figure(tick + 1);
  return [
    facts([
      [t("Value", "值"), `${exact(before)} → ${exact(value)}`],
      [t("Reading", "读数"), reading !== null && exact(reading)],
      [t("Goal", "目标"), step && exact(step.goal)],
      [t("Held back by Δmax", "被 Δmax 限住"), step && step.held_back !== 0 && signed(step.held_back)],
      [
        t("Waits for", "正在等待"),
        ...joined(
          waiting.map((field) => link("fields", field, own(field))),
          ", ",
        ),
      ],
    ]),
    formula.length > 0 && termTable(t("Formula", "公式"), formula),
    !merge && linkTable,
    (merge || flowing.length > 0) && h("h3", {}, t(`For the next Tick, ${next}`, `下一个 Tick（${next}）`)),
    merge &&
      facts([
        [t("Net change", "净变化"), merge.net !== null && signed(merge.net)],
        [t("Pull of constraints", "约束的拉力"), merge.pull !== 0 && signed(merge.pull)],
        [t("New goal", "新目标"), exact(merge.next.goal)],
      ]),
    flowing.length > 0 && table([t("Flow", "流动"), t("Adds", "变化")], flowing),
    ...(merge ? [linkTable, ...merged(merge)] : []),
  ];
}

/** @param {[string, ...import("./dom.js").Child[]][]} all Those with nothing to say are left out. */
function facts(all) {
  const known = all.filter(([, ...text]) => text.some(Boolean));
  return h("dl", {}, ...known.map(([term, ...text]) => h("div", {}, h("dt", {}, term), h("dd", {}, ...text))));
}

/** @param {Merge} merge */
function merged({ contributions, idle_causes, restraints, opposed, clamped }) {
  const rows = contributions.map(({ rule, words, instances, instance, strength, amount, fate }) =>
    row([
      [
        link("rules", rule, instance),
        instances > 1 && ` ×${figure(instances)}`,
        fate !== "counted" && badge(word(FATES, fate), "warn"),
        note(h("code", {}, words)),
      ],
      figure(strength),
      signed(amount),
    ]),
  );
  const idle = idle_causes.map((cause) => linkTo(cause));
  const remarks = [
    opposed && t("Rises and falls were so even that the net change was halved.", "升降几乎相抵，净变化减半。"),
    clamped && t("An end of the range cut the change short.", "变化被范围的端点截断。"),
    ...restraints.map(({ deviation, factor }) =>
      t(
        `${builtIn(deviation)} scales worsening changes by ${figure(factor)}.`,
        `${builtIn(deviation)} 把恶化方向的变化乘以 ${figure(factor)}。`,
      ),
    ),
  ];
  return [
    table(
      [t("Rule", "规则"), t("Strength", "强度"), t("Amount", "幅度")],
      rows,
      t("No rule acted on it.", "没有规则作用于它。"),
    ),
    idle.length > 0 && note(t("Nothing comes from ", "没有贡献的规则："), ...joined(idle, ", ")),
    ...remarks.map((remark) => remark && h("p", { class: "notice" }, remark)),
  ];
}

/**
 * @param {string} heading
 * @param {Term[]} terms
 * @param {number} [threshold] Of a rule. A formula's results are on any scale, and get no bars.
 */
function termTable(heading, terms, threshold) {
  const rows = terms.map(({ depth, words, values, result, weight, firing_point, parts }) => {
    const remarks = [
      ...values.map((read) => note(leading(read), ` = ${exact(read.value)}`)),
      firing_point && note(t(`firing point ${firing_point}`, `触发点 ${firing_point}`)),
      parts && note(suffice(parts)),
    ];
    const term = h("div", { class: "term", "--depth": depth }, h("code", {}, words), ...remarks);
    const options = depth === 0 ? { mark: threshold, tone: "good" } : {};
    return row([
      term,
      weight !== null && `×${figure(weight)}`,
      threshold === undefined ? exact(result) : meter(result, options),
    ]);
  });
  const weighted = terms.some(({ weight }) => weight !== null);
  return table(
    [
      heading,
      weighted ? t("Weight", "权重") : "",
      threshold === undefined ? t("Value", "值") : t("Satisfaction", "满足度"),
    ],
    rows,
  );
}

/** @param {NonNullable<Term["parts"]>} parts */
function suffice({ heaviest, any, of }) {
  if (heaviest === of) return t(`it takes all ${of} parts`, `需要全部 ${of} 项成立`);
  if (heaviest === any) return t(`it takes any ${any} of ${of} parts`, `需要 ${of} 项中的任意 ${any} 项成立`);
  const [english, chinese] = any === of ? ["", ""] : [`, or any ${any}`, `，或任意 ${any} 项`];
  return t(
    `it takes the heaviest ${heaviest} of ${of} parts${english}`,
    `需要 ${of} 项中最重的 ${heaviest} 项${chinese}`,
  );
}
