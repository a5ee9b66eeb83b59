"use strict";

const js = require("@eslint/js");
const globals = require("globals");
const typescript = require("@typescript-eslint/parser");

const CONSOLE = "app/src/main/resources/dev/belljar/console/web/*.js";

module.exports = [
  { ignores: [".cache/", "**/target/"] },
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" } },
  { ignores: [CONSOLE], languageOptions: { globals: globals.node } },
  { files: ["**/*.js"], languageOptions: { sourceType: "commonjs" } },
  { files: [CONSOLE], languageOptions: { sourceType: "module", globals: globals.browser } },
  { files: ["**/*.mts"], languageOptions: { parser: typescript } },
  // They hand functions to the page.
  { files: ["app/src/test/browser/*.js"], languageOptions: { globals: globals.browser } },
];
