// Node starts on this file before the call arrives. It reads the user's code at the gate, puts that in the file's place,
// and runs it as its main module.
"use strict";

const fs = require("node:fs");
const Module = require("node:module");
const { dirname } = require("node:path");
const vm = require("node:vm");

const GATE = 3;
const COMMONJS_NAMES = ["exports", "require", "module", "__filename", "__dirname"];
const PROJECT_HELPER = "/tmp/.belljar/node_project.js";

/** @type {typeof import("./node_project.js") | undefined} */
const project = process.cwd() === "/work" ? require(PROJECT_HELPER) : undefined;

/**
 * Whether the code needs to be an ES module: it has `import`, `export` or a top-level `await`.
 * @param {string} code
 * @returns {boolean}
 */
function isModule(code) {
  if (!/\b(?:import|export|await)\b/.test(code)) {
    return false;
  }
  try {
    // Outside an async function `await (x)` would pass for a call. With `void` it can only be the operator.
    vm.compileFunction(code.replace(/(?<![.\w$#]|\bfor\s*)await(?=\s*[([`])/g, "await void "), COMMONJS_NAMES);
    return false;
  } catch {
    return true;
  }
}

/**
 * Makes the code an ES module that can still use `require`, as models often mix the two.
 * @returns {string} the module's file
 */
function prepareModule() {
  const file = __filename.replace(/\.js$/, ".mjs");
  fs.renameSync(__filename, file);
  const path = project?.modulePath ?? file;
  process.argv[1] = path;
  const main = new Module(path);
  const mainRequire = Object.assign(Module.createRequire(path), { main });
  const names = { require: mainRequire, module: main, exports: main.exports, __filename: path, __dirname: dirname(path) };
  Object.assign(globalThis, names);
  return file;
}

/**
 * @param {number} count
 * @returns {Buffer} so many bytes from the gate
 */
function receive(count) {
  const bytes = Buffer.alloc(count);
  for (let filled = 0; filled < count; ) {
    filled += fs.readSync(GATE, bytes, filled, count - filled, null) || process.exit(126);
  }
  return bytes;
}

// Else what a program printed could still be queued inside Node when it exits or is killed.
for (const stream of [process.stdout, process.stderr]) {
  /** @type {{_handle?: {setBlocking(on: boolean): void}}} */ (/** @type {unknown} */ (stream))._handle?.setBlocking(true);
}

const { now, timeOrigin } = performance;
const readyAt = performance.now();
fs.writeSync(GATE, "!");
const code = receive(receive(4).readUInt32BE());
fs.writeFileSync(__filename, code);
fs.closeSync(GATE);

// The wait is no part of the program's life, and a program may budget its time by these.
const waited = performance.now() - readyAt;
Object.defineProperties(performance, {
  now: { value: () => now.call(performance) - waited, writable: true, configurable: true },
  timeOrigin: { value: timeOrigin + waited, configurable: true },
});
process.uptime = () => performance.now() / 1000;

delete require.cache[__filename];
const file = isModule(code.toString()) ? prepareModule() : __filename;
if (project) {
  project.start();
} else {
  // On the next tick, so that no frame of this file is on the program's stack.
  process.nextTick(Module.runMain, file);
}
