import { segment } from "./api.js";
import { clipped } from "./code.js";
import { h } from "./dom.js";
import { encodingChoice, knownEncoding, undecodedNotice } from "./encoding.js";
import { bytes, count } from "./format.js";
import { paged, sliced } from "./lists.js";
import { notice } from "./widgets.js";

/** @import {Diff, View} from "./types.js" */
/** @typedef {{kind: string, older?: number, newer?: number, text: string}} Row */

const ROWS_AT_A_TIME = 500;

/**
 * @param {View} view
 * @param {{path: string, from: number, to: number}} versions
 * @param {string | null} [encoding]
 * @returns {Promise<Diff>}
 */
export function fetchDiff({ api, project }, versions, encoding) {
  return api.get(`projects/${segment(project)}/diff`, { ...versions, encoding: knownEncoding(encoding) });
}

/** @param {string} hunks */
function parse(hunks) {
  let older = 0;
  let newer = 0;
  const lines = hunks.replace(/\n$/, "").split("\n");
  return lines.map(
    /** @returns {Row} */ (line) => {
      const start = /^@@ -(\d+)(?:,\d+)? \+(\d+)/.exec(line);
      if (start) [older, newer] = [Number(start[1]), Number(start[2])];
      const text = line.slice(1);
      if (line[0] === "+") return { kind: "added", newer: newer++, text };
      if (line[0] === "-") return { kind: "removed", older: older++, text };
      return line[0] === " " ? { kind: "kept", older: older++, newer: newer++, text } : { kind: "about", text: line };
    },
  );
}

/**
 * @param {Diff} diff
 * @param {string | null | undefined} asked the encoding that it was fetched in
 * @param {(encoding: string) => void} onEncoding
 */
export function diffView({ kind, hunks, truncated, from, to }, asked, onEncoding) {
  const encoding = knownEncoding(asked);
  const bar = (/** @type {string} */ text) => h("div", "tally spread", text, encodingChoice(encoding, onEncoding));
  if (!hunks) {
    const sizes = `${from ? bytes(from.size) : "no file"} before, ${to ? bytes(to.size) : "no file"} after`;
    const reason = new Map([
      ["same", "The content is the same."],
      ["binary", `This is not text, so it has no lines to compare: ${sizes}.`],
      ["too_large", `It is too large to compare: ${sizes}.`],
    ]);
    return bar(reason.get(kind) ?? (from && to ? "The text is the same, in other bytes." : "The file is empty."));
  }
  const rows = parse(hunks);
  const ofKind = (/** @type {string} */ wanted) => rows.filter((row) => row.kind === wanted).length;
  const content = rows.filter((row) => row.kind !== "about");
  // Where only some lines end in CRLF, that may be the very change.
  const isAllCrlf = content.slice(0, -1).every((row) => row.text.endsWith("\r")) && content.length > 2;
  const list = h("div", "code diff");
  const draw = (/** @type {Row} */ row) =>
    h(
      "div",
      row.kind,
      [row.older, row.newer].map((line) => h("span", { class: "gutter", "aria-hidden": "true" }, line?.toString())),
      h("span", "sign", row.kind === "added" ? "+" : row.kind === "removed" && "−"),
      h("span", {}, clipped(isAllCrlf ? row.text.replace(/\r$/, "") : row.text)),
    );
  return h(
    "div",
    {},
    bar(`${count(ofKind("added"), "line")} added, ${count(ofKind("removed"), "line")} removed`),
    hunks.includes("⟦\\x") && undecodedNotice(encoding, onEncoding),
    (from?.link_target || to?.link_target) && notice("plain", "A symbolic link is compared by where it points."),
    truncated &&
      notice(
        "warn",
        "This is only the start of a long diff. ",
        h("code", {}, "belljar files diff"),
        " gives all of it.",
      ),
    list,
    paged(list, sliced(rows, ROWS_AT_A_TIME), draw),
  );
}
