// Runs a job's code and then its tests, and tells the host how the tests ended: see Harness.java.
"use strict";

const fs = require("node:fs");
const vm = require("node:vm");
const { markChecks } = require("./marking.js"); // The host puts the module itself here.

// By name, since the code may declare or replace any of these.
const { process, Error, Object, Promise } = globalThis;
const { writeSync } = fs;
const { apply } = Reflect;

const CODE = "/tmp/.main.js";
const TESTS = "/tmp/.test.js";
const MODULE = "/tmp/.main.mjs";
const INPUT = "/tmp/.test.in";
const SUITE_NAMES = ["describe", "it", "test", "before", "after", "beforeEach", "afterEach", "beforeAll", "afterAll"];

/**
 * @param {number} count
 * @returns {string}
 */
function take(count) {
  const bytes = Buffer.alloc(count);
  for (let at = 0; at < count; ) {
    at += fs.readSync(0, bytes, at, count - at, null) || process.exit(126);
  }
  return bytes.toString();
}

const head = take(52);
const given = take(Number(head.slice(32, 42))).replace(/^#!/, "//");
const { marked: tests, leavesCandidate } = markChecks(given);
const code = take(Number(head.slice(42)));
const linesOfCode = code.split("\n").length;

const state = { settled: false, drained: false, checked: false, failed: false, crashed: false, running: false };

/** @param {string} word */
function tell(word) {
  writeSync(2, `${head.slice(0, 32)}:${word}\n`);
}

/** What the tests call, at the places that marking.js marks. */
const hooks = {
  /** @type {<T>(value: T) => T} */
  check(value) {
    if (!state.checked) {
      state.checked = true;
      tell("checked");
    }
    return value;
  },
  /**
   * @param {Partial<Error> | undefined} error that the tests only print. Another than an assertion's may be one they expect
   * @param {boolean} isUnexpected
   */
  caught(error, isUnexpected) {
    const origin = /^ +at (?!.*node:).*/m.exec(String(error?.stack))?.[0] ?? "";
    const line = Number(/\.main\.mjs:(\d+)/.exec(origin)?.[1]);
    const fromTests = origin.includes(TESTS) || line > linesOfCode;
    state.failed ||= isUnexpected || (fromTests && error?.name === "AssertionError");
  },
  /** @param {Error} error */
  passOn(error) {
    hooks.caught(error, false);
    throw error;
  },
  /** @param {(() => unknown)[]} functions tests that nothing has called */
  async run(functions) {
    state.running = true;
    for (const each of functions) {
      try {
        await each();
      } catch (error) {
        state.failed = true;
        process.exitCode = 1;
        console.error(error);
      }
    }
    state.running = false;
  },
};

/**
 * @param {string} source
 * @param {vm.ScriptOptions} [options]
 * @returns {vm.Script | undefined}
 */
function compile(source, options) {
  try {
    return new vm.Script(source, options);
  } catch {
    return undefined;
  }
}

/**
 * The frames, from this function's own outwards.
 * @returns {NodeJS.CallSite[]}
 */
function stack() {
  const { prepareStackTrace, stackTraceLimit } = Error;
  /** @type {{stack?: NodeJS.CallSite[]}} */
  const trace = {};
  Error.stackTraceLimit = Infinity;
  Error.prepareStackTrace = (_, sites) => sites;
  Error.captureStackTrace(trace);
  const sites = trace.stack ?? [];
  Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  return sites;
}

/**
 * The program's frames, innermost first, each with its place in the tests: -1 for one that is elsewhere.
 * @returns {{place: number, inFunction: boolean}[]}
 */
function frames() {
  const lines = tests.split("\n");
  const sites = stack();
  // The code has taken this file's name.
  const own = sites[0].getScriptHash();
  return sites
    .filter((site) => site.isEval() || !(site.getFileName() ?? "node:").startsWith("node:"))
    .filter((site) => !site.isAsync() && site.getScriptHash() !== own)
    .map((site) => {
      const before = { [TESTS]: 0, [`file://${MODULE}`]: linesOfCode + 1 }[site.getFileName() ?? ""] ?? Infinity;
      const line = (site.getLineNumber() ?? 0) - before;
      const place = [...lines.slice(0, line - 1), ""].join("\n").length + (site.getColumnNumber() ?? 1) - 1;
      return { place: line < 1 ? -1 : place, inFunction: (site.getEnclosingLineNumber() ?? 0) > before };
    });
}

/**
 * Whether a statement of the tests' top level begins after this place.
 * @param {number} place
 * @returns {boolean}
 */
function isFollowed(place) {
  for (const { index } of tests.slice(place).matchAll(/[;\n]/g)) {
    const rest = tests.slice(place + index + 1);
    if (!rest.replace(/\/\/.*|\/\*[^]*?\*\/|[\s;]/g, "")) {
      return false;
    }
    // Any part of a statement that is still open would lack its start.
    if (compile(`async () => {\n${rest}\n}`) && !/^\s*[.([}]/.test(rest)) {
      return true;
    }
  }
  return false;
}

/** The tests may end the program themselves, if they say so in their last statement or in a callback. */
function watchExit() {
  const original = process.exit;
  /** @type {(code?: number) => never} */
  const exit = (...status) => {
    const callers = frames();
    const outermost = callers.at(-1);
    state.settled = state.drained =
      outermost !== undefined &&
      callers.every(({ place }) => place >= 0) &&
      tests.startsWith("exit", callers[0].place) &&
      (Boolean(status[0] ?? process.exitCode) || outermost.inFunction || !isFollowed(outermost.place));
    return apply(original, process, status);
  };
  process.exit = /** @type {typeof process.exit} */ (exit);
}

/** Through `emit`, so that no listener of the code's can come first, or hide a failure by handling it. */
function watchEvents() {
  const { emit } = process;
  /**
   * @param {string} name
   * @param {unknown[]} rest
   * @returns {boolean}
   */
  const watching = (name, ...rest) => {
    if (name === "uncaughtExceptionMonitor" || name === "unhandledRejection") {
      const { name: kind } = /** @type {Partial<Error>} */ (rest[0] ?? {});
      state[kind === "AssertionError" ? "failed" : "crashed"] = true;
    } else if (name === "beforeExit") {
      state.drained = true;
    } else if (name === "exit") {
      const finished = state.settled && state.drained && !state.crashed && !state.running;
      if (state.failed || finished) {
        tell(state.failed || rest[0] ? "failed" : "passed");
      }
    }
    return apply(emit, process, [name, ...rest]);
  };
  Object.assign(process, { emit: watching });
}

/** It prints its failure and goes on, and the exit code stays 0. */
function watchConsoleAssert() {
  const original = console.assert;
  /** @type {typeof console.assert} */
  const assert = (holds, ...rest) => {
    state.failed ||= !holds;
    original(holds, ...rest);
  };
  Object.defineProperty(console, "assert", { get: () => assert, set: () => {}, configurable: false });
}

/** A script's `var` is a property of the global object, and these have no setter. In a file of its own it hides them. */
function freeNames() {
  for (const name of ["crypto", "navigator"].filter((each) => each in globalThis)) {
    Object.defineProperty(globalThis, name, {
      set: (value) => Object.defineProperty(globalThis, name, { value, writable: true }),
    });
  }
}

/** Tests that were written for Mocha or Jest take these for granted. node:test runs them. */
function offerSuiteNames() {
  const expect = () => {
    tell("needs_jest");
    throw new Error("expect is not defined");
  };
  Object.assign(globalThis, /(?<![.\w])expect\(/.test(given) ? { expect } : {});
  for (const name of SUITE_NAMES.filter((each) => new RegExp(`(?<![.\\w])${each}[.(]`).test(given))) {
    /** @type {(...values: unknown[]) => unknown} */
    const original = Reflect.get(require("node:test"), name.replace("All", ""));
    /** @type {(value: unknown) => unknown} Mocha gives `done` as the first argument, and node:test as the second. */
    const adapt = (value) =>
      typeof value === "function" && /^[^(=]*\(?\s*\bdone\b/.test(String(value))
        ? (/** @type {unknown} */ _, /** @type {unknown} */ done) => value(done)
        : value;
    const offered = (/** @type {unknown[]} */ ...values) => original(...values.map(adapt));
    Object.assign(globalThis, { [name]: Object.assign(offered, original) });
  }
}

/**
 * As two scripts, the second in a block: the tests see all that the code declares, and may declare it again. What their
 * last statement gives is awaited. Code that needs to be a module is joined with its tests.
 */
function start() {
  Object.assign(globalThis, { require, module, exports, __filename, __dirname });
  Object.defineProperty(globalThis, "__belljar", { value: Object.freeze(hooks) });
  // Before Node 20.12, only a module can call import().
  const importModuleDynamically = Reflect.get(vm, "constants")?.USE_MAIN_CONTEXT_DEFAULT_LOADER;
  const options = { filename: TESTS, lineOffset: -1, importModuleDynamically };
  // A directive means nothing in a block.
  const mode = /^["']use strict["']/m.test(given) ? '"use strict";' : "";
  const checks = compile(`${mode}{\n${tests}\n}`, options) ?? compile(`(async () => {\n${tests}\n})()`, options);
  const program = compile(code, { filename: CODE, importModuleDynamically });
  const both = `${code}\n;\n${tests}`;
  const settle = () => (state.settled = true);
  if (program && checks && (importModuleDynamically || !/\bimport\s*\(/.test(both))) {
    const run = checks.runInThisContext.bind(checks);
    const resolve = Promise.resolve.bind(Promise);
    program.runInThisContext();
    resolve(run()).then(settle);
  } else {
    fs.writeFileSync(MODULE, both);
    process.argv[1] = MODULE;
    import(MODULE).then(settle);
  }
}

fs.writeFileSync(CODE, code);
fs.closeSync(0);
fs.openSync(INPUT, fs.constants.O_RDONLY | fs.constants.O_CREAT); // It takes the lowest free number.
if (leavesCandidate) {
  tell("check_defined");
}
if (/\b(?:describe|it|test)(?:\.\w+)?\(/.test(given.replaceAll(".test(", ""))) {
  offerSuiteNames();
}
freeNames();
watchExit();
watchEvents();
watchConsoleAssert();
start();
