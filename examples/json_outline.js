// Lists every path in a JSON document, with the types found there.
//
//   ./belljar run examples/json_outline.js < response.json
"use strict";

const fs = require("node:fs");

/** @type {Map<string, Set<string>>} */
const types = new Map();

/**
 * @param {unknown} value
 * @param {string} path
 */
function visit(value, path) {
  const type = value === null ? "null" : Array.isArray(value) ? "array" : typeof value;
  types.set(path, (types.get(path) ?? new Set()).add(type));
  if (Array.isArray(value)) {
    value.forEach((item) => visit(item, `${path}[]`));
  } else if (value !== null && typeof value === "object") {
    Object.entries(value).forEach(([key, item]) => visit(item, `${path}.${key}`));
  }
}

visit(JSON.parse(fs.readFileSync(0, "utf8")), "$");
for (const [path, found] of types) {
  console.log(`${path}: ${[...found].join(" | ")}`);
}
