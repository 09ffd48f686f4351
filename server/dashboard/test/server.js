// A real `ws serve` on a free port of 127.0.0.1, whose Ticks run on request unless they are given a length.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export const TOKEN = "full-token-for-the-dashboard-test";
export const READ_TOKEN = "read-token-for-the-dashboard-test";

export async function serve(source, { instances: [state, table] = [], tick = "manual", more = [] } = {}) {
  const folder = mkdtempSync(join(tmpdir(), "dashboard-"));
  const program = join(folder, "<i id=planted>.ws");
  writeFileSync(program, source);
  const options = ["--listen", "127.0.0.1:0", "--tick", tick, ...more];
  if (state) {
    writeFileSync(join(folder, "instances.csv"), table);
    options.push("--instances", `${state}=${join(folder, "instances.csv")}`);
  }
  const env = { ...process.env, WS_TOKEN: TOKEN, WS_READ_TOKEN: READ_TOKEN };
  const child = spawn(process.env.WS, ["serve", program, ...options], { env });
  const exited = once(child, "exit");

  let log = "";
  const url = await new Promise((resolve, reject) => {
    const read = (text) => {
      log += text;
      const found = /http:\/\/127\.0\.0\.1:\d+(?=\D)/.exec(log);
      if (found) resolve(found[0]);
    };
    [child.stdout, child.stderr].forEach((stream) => stream.on("data", read));
    exited.then(() => reject(new Error(log)), reject);
  });

  async function call(route, body, method = body === undefined ? "GET" : "POST") {
    const options = { method, body, headers: { authorization: `Bearer ${TOKEN}` } };
    const response = await fetch(`${url}/v1/${route}`, options);
    if (!response.ok) throw new Error(await response.text());
    return response.json();
  }

  async function stop() {
    child.kill("SIGCONT");
    child.kill();
    await exited;
    rmSync(folder, { recursive: true, force: true });
  }

  return {
    url,
    call,
    stop,
    log: () => log,
    signal: (name) => child.kill(name),
    tick: (count) => call("tick", JSON.stringify({ count })),
    feed: (readings) => call("inputs", JSON.stringify(readings)),
    patch: (set) => call("patches", JSON.stringify({ set })),
    reload: (source) => call("program?allow_drop=true", source, "PUT"),
    valueOf: async (key) => (await call(`params?filter=${key}`)).params[0].value,
    version: async () => (await call("status")).version,
  };
}
