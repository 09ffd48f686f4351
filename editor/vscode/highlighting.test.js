// Runs the grammar through the same engine as VS Code.

const assert = require("node:assert/strict");
const fs = require("node:fs");
const { test } = require("node:test");
const oniguruma = require("vscode-oniguruma");
const { Registry } = require("vscode-textmate");

const onigLib = oniguruma
  .loadWASM(fs.readFileSync(require.resolve("vscode-oniguruma/release/onig.wasm")))
  .then(() => oniguruma);
const registry = new Registry({ onigLib, loadGrammar: async () => require("./worldscript.tmLanguage.json") });

async function coloured(line, scope) {
  const { tokens } = (await registry.loadGrammar("source.worldscript")).tokenizeLine(line, null);
  const inScope = tokens.filter((token) => token.scopes.at(-1).startsWith(scope));
  return inScope.map((token) => line.slice(token.startIndex, token.endIndex));
}

test("a keyword is coloured only as a whole word", async () => {
  const line = "当 非机动车 > 在线率 且 非 温度偏差: 涌现 拥堵";
  assert.deepEqual(await coloured(line, "keyword.control"), ["当", "且", "非", "涌现"]);
  assert.deepEqual(await coloured("WHEN a not in b.set: Raise marker", "keyword.control"), ["WHEN", "not in", "Raise"]);
});

test("phrases are coloured where they run together", async () => {
  assert.deepEqual(await coloured("Track 水位 持续12个Tick:", "keyword.control"), ["Track", "持续", "个Tick"]);
  assert.deepEqual(await coloured("    沉淀省水的浇法到经验库", "keyword.control"), ["沉淀", "到经验库"]);
  assert.deepEqual(await coloured("    延迟-> 成本 -0.1", "keyword.control"), ["延迟->"]);
});

test("numbers, texts, attributes, functions and comments", async () => {
  const line = "When[a1, 阈值=0.7] 平滑(x, 3) > ３０℃: 标记 “当” // 若";
  assert.deepEqual(await coloured(line, "constant.numeric"), ["0.7", "3", "３０"]);
  assert.deepEqual(await coloured(line, "entity.other.attribute-name"), ["阈值"]);
  assert.deepEqual(await coloured(line, "support.function"), ["平滑"]);
  assert.deepEqual(await coloured(line, "string"), ["“当”"]);
  assert.deepEqual(await coloured(line, "comment"), ["// 若"]);
});
