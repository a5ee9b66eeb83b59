// Runs the console's suites: node [--test-name-pattern=PATTERN] app/src/test/browser/all.js [--firefox] [SUITE...]
"use strict";

const assert = require("node:assert/strict");
const { after, afterEach, before, describe } = require("node:test");
const { parseArgs } = require("node:util");
const { Rig } = require("./rig.js");

const { values, positionals } = parseArgs({ options: { firefox: { type: "boolean" } }, allowPositionals: true });
const rig = new Rig();
let started;

for (const suite of positionals.length > 0 ? positionals : ["work", "truthful", "access", "inert", "usable"]) {
  describe(suite, { timeout: 600_000 }, () => {
    before(() => (started ??= rig.start(values)));
    afterEach(async () => {
      await Promise.all(rig.browser.contexts().flatMap((context) => context.pages().map((page) => page.close())));
      assert.deepEqual(rig.complaints.splice(0), []);
    });
    require(`./${suite}.js`)(rig);
  });
}

after(() => rig.stop());
