// Runs a JavaScript or TypeScript context's cells: see belljar_lasting/context.py.
// The inspector's REPL mode gives top-level await, and lets a later cell declare a name again.
(() => {
  "use strict";
  const fs = require("node:fs");
  const inspector = require("node:inspector");
  const modules = require("node:module");
  const net = require("node:net");
  const readline = require("node:readline");
  const util = require("node:util");
  const vm = require("node:vm");

  const [language, cells, events] = process.argv.splice(1);
  process.execArgv.length = 0;
  const session = new inspector.Session();
  session.connect();

  /** @type {(reason: Error) => void} */
  let interrupt = () => {};
  /** @type {unknown} */
  let handedOver;
  Object.defineProperties(globalThis, {
    __belljarImport: { value: load },
    __belljarKeep: { value: (/** @type {unknown} */ value) => void (handedOver = value) },
  });

  /** @param {string} name @param {ImportCallOptions} [options] */
  async function load(name, options) {
    try {
      return await import(name, options);
    } catch (error) {
      // The image's packages are on a path that only require looks at.
      if (/** @type {NodeJS.ErrnoException} */ (error).code !== "ERR_MODULE_NOT_FOUND") throw error;
      return import(require.resolve(name), options);
    }
  }

  /** @param {object} event */
  function send(event) {
    const escape = (/** @type {string} */ sign) => "\\u" + sign.charCodeAt(0).toString(16).padStart(4, "0");
    const bytes = Buffer.from(JSON.stringify(event).replace(/[\x85\u2028\u2029]/g, escape) + "\n");
    for (let done = 0; done < bytes.length; ) done += fs.writeSync(Number(events), bytes, done);
  }

  /** @param {string} code */
  function withoutTypes(code) {
    const warn = process.emitWarning;
    process.emitWarning = () => {};
    try {
      const strip = Reflect.get(modules, "stripTypeScriptTypes");
      if (!strip) throw new Error("TypeScript needs an image with Node 22.13 or later");
      return /** @type {string} */ (strip(code, { mode: "transform" }));
    } catch (error) {
      const message = /** @type {Error} */ (error).message;
      throw Object.assign(new Error(message), { name: "TypeScriptCompilerError", stack: message });
    } finally {
      process.emitWarning = warn;
    }
  }

  /** A module's syntax as a script's, on the same lines. @param {string} code */
  function asScript(code) {
    if (!/\b(?:import|export)\b/.test(code)) return code;
    const parser = "internal/deps/acorn/";
    const lenient = { allowAwaitOutsideFunction: true, allowImportExportEverywhere: true };
    const tree = require(parser + "acorn/dist/acorn").parse(code, { ecmaVersion: "latest", ...lenient });
    /** @type {[number, number, string][]} */
    const edits = [];
    require(parser + "acorn-walk/dist/walk").full(tree, (/** @type {any} */ node) => {
      if (node.type === "ImportExpression") edits.push([node.start, node.start + "import".length, "__belljarImport"]);
      if (node.type === "ImportDeclaration") edits.push([node.start, node.end, asAssignment(node)]);
      if (node.type.startsWith("Export")) edits.push([node.start, node.declaration?.start ?? node.end, ""]);
    });
    for (const [start, end, text] of edits.sort((one, other) => other[0] - one[0])) {
      code = code.slice(0, start) + text + code.slice(start, end).replace(/[^\n]/g, "") + code.slice(end);
    }
    return code;
  }

  /** @param {any} node */
  function asAssignment(node) {
    const attributes = (node.attributes ?? []).map((/** @type {any} */ each) => `${each.key.name}: ${each.value.raw}`);
    const loaded = `await __belljarImport(${node.source.raw}, { with: { ${attributes.join()} } })`;
    const bindings = node.specifiers.map((/** @type {any} */ each) => {
      const name = each.type === "ImportSpecifier" ? (each.imported.name ?? each.imported.value) : "default";
      const member = each.type === "ImportNamespaceSpecifier" ? "" : `[${JSON.stringify(name)}]`;
      return `var ${each.local.name} = (${loaded})${member};`;
    });
    return bindings.join(" ") || `void (${loaded});`;
  }

  /** @param {inspector.Runtime.RemoteObject} remote */
  function valueOf(remote) {
    const { value, unserializableValue, objectId } = remote;
    const given = objectId ? { objectId } : unserializableValue ? { unserializableValue } : { value };
    session.post("Runtime.evaluate", { expression: "__belljarKeep", objectGroup: "cell" }, (_, keep) =>
      session.post("Runtime.callFunctionOn", {
        objectId: keep.result.objectId,
        functionDeclaration: "function (value) { this(value); }",
        arguments: [given],
      }),
    );
    return handedOver;
  }

  /** @param {string} expression @returns {Promise<unknown>} */
  function evaluate(expression) {
    return new Promise((resolve, reject) => {
      const request = { expression, replMode: true, awaitPromise: true, objectGroup: "cell" };
      const start = () =>
        session.post("Runtime.evaluate", request, (failure, /** @type {any} */ answer) => {
          if (failure) reject(new Error("The cell was interrupted"));
          else if (answer.exceptionDetails) reject(valueOf(answer.exceptionDetails.exception ?? answer.result));
          else resolve(valueOf(answer.result));
        });
      // Only so can a signal end a loop that never waits.
      vm.runInNewContext("start()", { start }, { breakOnSigint: true });
    });
  }

  /** @param {unknown} value */
  function show(value) {
    const text = typeof value === "string" ? value : util.inspect(value, { depth: 4 });
    const result = { type: "result", is_main_result: true, text };
    try {
      const isData = Array.isArray(value) || value?.constructor === Object;
      send(isData ? { ...result, json: value } : result);
    } catch {
      send(result);
    }
  }

  /** @param {{code: string, variables: Record<string, string>}} cell */
  async function run({ code, variables }) {
    const before = Object.keys(variables).map((name) => /** @type {const} */ ([name, process.env[name]]));
    Object.assign(process.env, variables);
    try {
      const script = asScript(language === "typescript" ? withoutTypes(code) : code);
      const stopped = new Promise((_, reject) => (interrupt = reject));
      const value = await Promise.race([evaluate(script), stopped]);
      if (value !== undefined) show(value);
    } catch (thrown) {
      const error = util.types.isNativeError(thrown) ? thrown : { name: "Error", message: util.format(thrown), stack: "" };
      const traceback = String(error.stack).replace(/\n\s+at (?:Session\.post|start) [^]*/, "");
      send({ type: "error", name: String(error.name), value: String(error.message), traceback });
    }
    for (const [name, value] of before) {
      if (value === undefined) delete process.env[name];
      else process.env[name] = value;
    }
    session.post("Runtime.releaseObjectGroup", { objectGroup: "cell" });
    await new Promise(setImmediate);
    for (const stream of [process.stdout, process.stderr]) await new Promise((done) => stream.write("", done));
    send({ type: "end" });
  }

  process.on("SIGINT", () => interrupt(new Error("The cell was interrupted")));
  process.on("uncaughtException", (error) => console.error(error));
  const input = new net.Socket({ fd: Number(cells), writable: false });
  readline.createInterface({ input }).on("line", (line) => void run(JSON.parse(line)));
})();
