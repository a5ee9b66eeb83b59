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
 * @typedef {{_cache: Record<string, NodeJS.Module>, _nodeModulePaths(folder: string): string[], registerHooks?: Function}} Loader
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
  Object.assign(main, { filename: COMMONJS.seeming, path: "/work", paths: loader._nodeModulePaths("/work"), parent: null });
  Object.assign(process, { mainModule: main });
  loader._cache[main.filename] = main;
  process.argv[1] = main.filename;
  // On the next tick, so that no frame of this file is on the program's stack.
  process.nextTick(main._compile.bind(main), fs.readFileSync(COMMONJS.real, "utf8"), main.filename);
  process.nextTick(Object.assign, main, { loaded: true });
}

/**
 * Module hooks that swap the two names. On older Nodes their text is run in a thread of its own.
 * @param {typeof ES_MODULE} names
 * @param {string} source
 */
function hooks({ real, seeming }, source) {
  const url = `file://${seeming}`;
  return {
    /** @type {(specifier: string, context: object, next: Function) => unknown} */
    resolve: (specifier, context, next) =>
      specifier === `file://${real}` || specifier === url ? { url, shortCircuit: true } : next(specifier, context),
    /** @type {(address: string, context: object, next: Function) => unknown} */
    load: (address, context, next) =>
      address === url ? { format: "module", source, shortCircuit: true } : next(address, context),
  };
}

function startEsModule() {
  const source = fs.readFileSync(ES_MODULE.real, "utf8");
  if (loader.registerHooks) {
    loader.registerHooks(hooks(ES_MODULE, source));
  } else {
    const text = `import { readFileSync } from "node:fs";
      const names = ${JSON.stringify(ES_MODULE)};
      export const { resolve, load } = (${hooks})(names, readFileSync(names.real, "utf8"));`;
    Module.register(`data:text/javascript,${encodeURIComponent(text)}`);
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
