#!/bin/bash
# Loads an npm package of the user's, unless it has only commands, types or subpaths. Its name comes on stdin.
exec node --input-type=module --eval '
import { existsSync, readFileSync } from "node:fs";
const name = readFileSync(0, "utf8");
const { main, exports } = JSON.parse(readFileSync("/node_modules/" + name + "/package.json", "utf8"));
const onlySubpaths = exports && Object.keys(exports).every((key) => key.startsWith("./"));
if (exports ? !onlySubpaths : main || existsSync("/node_modules/" + name + "/index.js")) await import(name);
process.exit();
'
