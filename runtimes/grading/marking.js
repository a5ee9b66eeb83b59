// Finds the places at which tests can fail, and makes the tests say when they reach one. Node has no parser to offer, so
// this goes by tokens.
"use strict";

/** @type {(...patterns: RegExp[]) => RegExp} */
const anyOf = (...patterns) => new RegExp(patterns.map(({ source }) => source).join("|"), "g");

// Comments, strings, templates, and regular expressions where no division can stand.
const NO_CODE = anyOf(
  /\/\/.*|\/\*[^]*?\*\//,
  /"(?:\\[^]|[^"\\\n])*"|'(?:\\[^]|[^'\\\n])*'/,
  /`(?:\\[^]|\$\{(?:`[^`]*`|[^}`])*\}|[^`\\])*`/,
  /\/(?<=(?:^|[(,=:[!&|?{;>]|\breturn)\s*\/)(?:\\.|\[(?:\\.|[^\]\\\n])*\]|[^/\\\n[])+\//,
);
const CAN_FAIL = /\b(?:throw\b|exitCode\b|exit\s*\((?!\s*0?\s*\))|(?:reject|fail)\s*\(|done\(new|assert(?:\.ok)?\(false)/;
const CHECKING = /^(?:assert\w*|expect|should|exec(?:File)?Sync)$/;
const CHECKING_MODULE = /^(?:node:)?assert|^(?:chai|expect|should|tape|uvu)\b|^\..*(?:test|check|spec|assert|helper|harness)/;
const ONLY_REPORTS = /^\s*(?:\w+\s*(?:\+\+|\+= 1);?\s*)?console\s*\.(?![^]*(?:throw|exit|assert|expect|[^=!<>+]=[^=>]))/;

/**
 * The index after the bracket that closes the one at this index.
 * @param {string} bare
 * @param {number} from
 * @returns {number}
 */
function afterBracket(bare, from) {
  let at = from;
  for (let depth = 0; at < bare.length && (depth > 0 || at === from); at++) {
    depth += Number("([{".includes(bare[at])) - Number(")]}".includes(bare[at]));
  }
  return at;
}

/**
 * The names under which the tests have taken something from a library of assertions.
 * @param {string} tests
 * @returns {Set<string>}
 */
function importedCheckers(tests) {
  const imports = /\b(?:const|let|var|import)\b([\w$\s{},:*]*?)(?:=\s*(?:require|await import)\s*\(|\bfrom)\s*["']([^"']*)/g;
  const bindings = [...tests.matchAll(imports)].filter((found) => CHECKING_MODULE.test(found[2]));
  const parts = [...tests.matchAll(/\b(?:const|let|var)\b([\w$\s{},:]*)=\s*assert\b/g)];
  return new Set([...bindings, ...parts].flatMap((found) => found[1].match(/[\w$]+/g) ?? []));
}

/**
 * The functions at the top level that nothing mentions again, unless to export them.
 * @param {string} bare
 * @returns {{name: string, parameters: string}[]}
 */
function uncalled(bare) {
  const exported = /\b(?:exports\s*=|export)\s*\{[^}]*\}|\b(?:exports(?:\.\w+)?\s*=|export default)\s*\w+\s*(?:;|$)/gm;
  const used = bare.replace(exported, "");
  const definitions = anyOf(
    /[([{]/,
    /\bfunction\s+(test\w*|check)\s*\(([^)]*)\)/,
    /\b(?:const|let|var)\s+(test\w*|check)\s*=\s*(?:async\b\s*)?(?:function\s*\(([^)]*)\)|\(([^)]*)\)\s*=>|(\w+)\s*=>)/,
  );
  const found = [];
  for (let match; (match = definitions.exec(bare)); ) {
    const name = match[1] ?? match[3];
    if (!name) {
      definitions.lastIndex = afterBracket(bare, match.index);
    } else if (used.split(new RegExp(`\\b${name}\\b`)).length === 2) {
      found.push({ name, parameters: (match[2] ?? match[4] ?? match[5] ?? match[6]).trim() });
    }
  }
  return found;
}

/**
 * Whether the `require` at this index checks at once: it calls an assertion, or is there only to run a file of the job.
 * @param {string} tests
 * @param {number} index
 * @returns {boolean}
 */
function requiresChecks(tests, index) {
  const [, name = "", called] = /^require\s*\(\s*["'](.*?)["']\s*\)([.\w]*\()?/.exec(tests.slice(index)) ?? [];
  const isStatement = /(?:^|[;\n])[ \t]*$/.test(tests.slice(Math.max(0, index - 200), index));
  return (Boolean(called) && CHECKING_MODULE.test(name)) || (isStatement && name.startsWith("."));
}

/**
 * What to insert where, for calls of assertions. One that the tests define themselves is judged by what it does.
 * @param {string} tests
 * @param {string} bare
 * @returns {[number, string][]}
 */
function assertionMarks(tests, bare) {
  const imported = importedCheckers(tests);
  const definitions = bare.matchAll(/\bfunction\s+(\w+)|\b(\w+)\s*=\s*(?:async\s*)?(?:function\b|\([^()]*\)\s*=>|\w+\s*=>)/g);
  const own = new Set([...definitions].map((found) => found[1] ?? found[2]));
  /** @type {[number, string][]} */
  const marks = [];
  const calls = /(?<![.\w$#]|\bfunction |\bnew )[a-zA-Z_$][\w$]*(?=((?:\s*\.[\w$]+)*)\s*\((?![^()]*\)\s*\{))/g;
  for (const { 0: head, 1: rest, index } of bare.matchAll(calls)) {
    const named = imported.has(head) || (head + rest).split(/\s*\./).some((name) => CHECKING.test(name));
    if (head === "require" ? requiresChecks(tests, index) : named && !own.has(head)) {
      marks.push([index, "__belljar.check("], [index + head.length, ")"]);
    }
  }
  return marks;
}

/**
 * The same, for tests that fail by a `throw` or an exit code of their own.
 * @param {string} bare
 * @returns {[number, string][]}
 */
function branchMarks(bare) {
  /** @type {[number, string][]} */
  const marks = [];
  const branches = anyOf(
    /(?<![.\w$])(?:(?:if|switch)\s*\((?![^)]*\b(?:module|import|require)\b)|try\s*\{)/,
    /\bexit\s*\((?!\s*\d*\s*\))/,
    /\bexitCode\s*=(?!=|\s*\d+\s*(?:[;}\n]|$))/,
  );
  for (const { 0: text, index } of bare.matchAll(branches)) {
    const joint = text.startsWith("exit") ? " ? 0 : " : text.startsWith("try") ? ";" : ",";
    marks.push([index + text.length, `__belljar.check()${joint}`]);
  }
  return [...marks, ...shortCircuitMarks(bare)];
}

/**
 * The same, for `ok || process.exit(1)`. Where its statement begins cannot be told, so its block is marked.
 * @param {string} bare
 * @returns {[number, string][]}
 */
function shortCircuitMarks(bare) {
  const tokens = anyOf(
    /(?:\|\||&&|[?:])\s*(?=(?:process\.exit|fail|reject)\s*\(|done\(new)/,
    /(?:=>|(?<!\bswitch\s*\([^{;]{0,200})\))\s*\{|=>|[([{}\]);]|\n(?=\s*\w)/,
  );
  /** @type {Set<number>} */
  const starts = new Set();
  // For each open bracket: where its block starts, and where the body of an arrow function without one does.
  const open = [{ block: 0, body: 0 }];
  for (const { 0: text, index } of bare.matchAll(tokens)) {
    if (/^[)}\]]/.test(text) && open.length > 1) {
      open.pop();
    }
    const inner = open[open.length - 1];
    if (/^[|&?:]/.test(text)) {
      starts.add(inner.body);
    } else if (text === "=>") {
      inner.body = index + text.length;
    } else if (/^[;\n]/.test(text) && index > inner.body) {
      inner.body = inner.block;
    } else if (/[([{]$/.test(text)) {
      const start = text.length > 1 ? index + text.length : inner.body;
      open.push({ block: start, body: start });
    }
  }
  return [...starts].map((at) => [at, bare[at - 1] === ">" ? " __belljar.check() ? 0 :" : "__belljar.check();"]);
}

/**
 * The same, for handlers that print a failure and go on.
 * @param {string} tests
 * @param {string} bare
 * @returns {[number, string][]}
 */
function handlerMarks(tests, bare) {
  /** @type {[number, string][]} */
  const marks = [];
  for (const { 0: text, 1: name, index } of bare.matchAll(/(?<!\.)\bcatch\s*\(\s*(\w+)\s*\)\s*\{|\.catch\s*\(/g)) {
    const start = index + text.length;
    const handler = bare.slice(start, afterBracket(bare, start - 1) - 1);
    if (ONLY_REPORTS.test(name ? handler : handler.replace(/^\s*\(?\w*\)?\s*=>\s*\{?/, ""))) {
      const saysFailed = /^(?![^]*(?:as expected|correctly|expected fail))[^]*(?:fail|✗|❌)/i.test(tests.slice(start, start + handler.length));
      marks.push(name ? [start, `__belljar.caught(${name}, ${saysFailed});`] : [index, ".catch(__belljar.passOn)"]);
    }
  }
  return marks;
}

/**
 * @param {string} tests
 * @returns {{marked: string, leavesCandidate: boolean}} with every line in its place. The test functions that nothing
 *   calls are called at the end, by a declaration, since the value of the last statement is awaited.
 */
function markChecks(tests) {
  const bare = tests.replace(NO_CODE, (text) => text.replace(/./g, /^\/[/*]/.test(text) ? " " : '"'));
  const marks = [
    ...assertionMarks(tests, bare),
    ...(CAN_FAIL.test(bare) ? branchMarks(bare) : []),
    ...handlerMarks(tests, bare),
  ].sort(([one], [other]) => one - other);
  const pieces = marks.map(([at, mark], index) => tests.slice(marks[index - 1]?.[0] ?? 0, at) + mark);
  const idle = uncalled(bare);
  const names = idle.filter(({ name, parameters }) => name !== "check" && !parameters).map(({ name }) => name);
  const calls = names.length ? `\n;var __belljarRest = __belljar.run([${names}]);` : "";
  return {
    marked: pieces.join("") + tests.slice(marks.at(-1)?.[0] ?? 0) + calls,
    leavesCandidate: idle.some(({ name, parameters }) => name === "check" && parameters === "candidate"),
  };
}

module.exports = { markChecks };
