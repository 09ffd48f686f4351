// Starts `ws lsp`, and starts it again when its settings change.

const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

/** @type {LanguageClient | undefined} */
let client;

async function start() {
  const settings = vscode.workspace.getConfiguration("worldscript");
  const command = settings.get("path", "ws");
  const language = vscode.env.language.startsWith("zh") ? "zh" : "en";
  const server = {
    command,
    args: ["lsp", ...settings.get("arguments", [])],
    options: { env: { WS_LANG: language, ...process.env } },
  };
  client = new LanguageClient("worldscript", "WorldScript", server, { documentSelector: [{ language: "worldscript" }] });
  try {
    await client.start();
  } catch {
    vscode.window.showErrorMessage(`Cannot start "${command} lsp". Install ws, or say where it is in worldscript.path.`);
  }
}

/** @param {vscode.ExtensionContext} context */
async function activate(context) {
  const watcher = vscode.workspace.onDidChangeConfiguration(async (change) => {
    if (change.affectsConfiguration("worldscript")) {
      await deactivate();
      await start();
    }
  });
  context.subscriptions.push(watcher);
  await start();
}

async function deactivate() {
  if (client?.isRunning()) {
    await client.stop();
  }
}

module.exports = { activate, deactivate };
