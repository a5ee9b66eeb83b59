// Runs the user's code as if it were a file in /work, where it never lies: relative names, node_modules, __dirname and
// import.meta then all lead to the project.
"use strict";

const childProcess = require("node:child_process");
const fs = require("node:fs");
const Module = require("node:module");
const workerThreads = require("node:worker_threads");

// With these endings, the "type" in a project's package.json has no say.
const COMMONJS = { real: "/tmp/.main.js", seeming: "/work/.main.cjs" };
const ES_MODULE = { real: "/tmp/.main.mjs", seeming: "/work/.main.mjs" };

/**
 * Node's own, which its type declarations leave out.
 * @typedef {NodeJS.Module & {_compile(code: string, filename: string): void}} Compilable
 * @typedef {object} Loader
 * @property {Record<string, NodeJS.Module>} _cache
 * @property {(folder: string) => string[]} _nodeModulePaths
 * @property {(hooks: object) => {deregister(): void}} [registerHooks]
 */
const loader = /** @type {Loader} */ (/** @type {unknown} */ (Module));

/**
 * A program that starts itself again, in a thread or a process, must be given a file that exists. This one will do.
 * @param {unknown[]} parameters
 * @returns {unknown[]}
 */
function restartable([target, ...rest]) {
  const path = String(target).replace(/^file:\/\//, "");
  return [path === COMMONJS.seeming || path === ES_MODULE.seeming ? __filename : target, ...rest];
}

Object.assign(childProcess, {
  fork: new Proxy(childProcess.fork, { apply: (fork, self, list) => Reflect.apply(fork, self, restartable(list)) }),
});
Object.assign(workerThreads, {
  Worker: new Proxy(workerThreads.Worker, {
    construct: (Worker, list, kind) => Reflect.construct(Worker, restartable(list), kind),
  }),
});

function startCommonJs() {
  const main = /** @type {Compilable} */ (new Module("."));
  const paths = loader._nodeModulePaths("/work");
  Object.assign(main, { filename: COMMONJS.seeming, path: "/work", paths, parent: null });
  Object.assign(process, { mainModule: main });
  loader._cache[main.filename] = main;
  process.argv[1] = main.filename;
  // On the next tick, so that no frame of this file is on the program's stack.
  process.nextTick(main._compile.bind(main), fs.readFileSync(COMMONJS.real, "utf8"), main.filename);
  process.nextTick(Object.assign, main, { loaded: true });
}

/**
 * Has Node load the code under its seeming name. No frame of a hook may show in the error for a missing import.
 */
function startEsModule() {
  const url = `file://${ES_MODULE.seeming}`;
  if (loader.registerHooks) {
    // The program is the first thing that Node loads, and the only one that needs them.
    const hooks = loader.registerHooks({
      resolve: () => ({ url, shortCircuit: true }),
      load: () => {
        hooks.deregister();
        return { format: "module", source: fs.readFileSync(ES_MODULE.real), shortCircuit: true };
      },
    });
  } else {
    // Before Node 22.15, hooks run in a thread of their own and stay for good.
    const hooks = `import { readFileSync } from "node:fs";
      const url = "${url}", real = "${ES_MODULE.real}";
      const pass = (next, ...all) => Promise.resolve().then(next.bind(null, ...all));
      export const resolve = (name, context, next) =>
        name === "file://" + real ? { url, shortCircuit: true } : pass(next, name, context);
      export const load = (name, context, next) =>
        name === url ? { format: "module", source: readFileSync(real), shortCircuit: true } : pass(next, name, context);`;
    Module.register(`data:text/javascript,${encodeURIComponent(hooks)}`);
  }
  process.argv[1] = ES_MODULE.seeming;
  process.nextTick(Module.runMain, ES_MODULE.real);
}

function start() {
  delete require.cache[__filename];
  if (fs.existsSync(COMMONJS.real)) {
    startCommonJs();
  } else {
    startEsModule();
  }
}

if (require.main === module) {
  start();
}
module.exports = { start, modulePath: ES_MODULE.seeming };
