// A file as a picture, a table or text. HTML is only ever text.

import { listing } from "./code.js";
import { DELIMITERS, readTable } from "./csv.js";
import { fill, h } from "./dom.js";
import { decode, encodingChoice, undecodedNotice } from "./encoding.js";
import { baseName, bytes, count, plainName, visible } from "./format.js";
import { sliced, table } from "./lists.js";
import { picture } from "./picture.js";
import { checkbox, empty, notice, select } from "./widgets.js";

/** @import {Child} from "./dom.js" */
/** @import {Version, View} from "./types.js" */
/** @import {Column} from "./lists.js" */

const MAX_PICTURE = 16 << 20;
const MAX_TEXT = 1 << 20;
const MAX_COLUMNS = 100;
const MAX_CELL = 500;

const PICTURES = new Map(
  Object.entries({
    png: "png",
    jpg: "jpeg",
    jpeg: "jpeg",
    gif: "gif",
    webp: "webp",
    avif: "avif",
    bmp: "bmp",
    svg: "svg+xml",
  }),
);

/**
 * @param {View} view
 * @param {string} path
 * @param {Version} version
 * @param {(choice: {encoding?: string, delimiter?: string}) => void} choose has the file read another way
 * @returns {Promise<Child | Child[]>}
 */
export async function preview({ api, project, params }, path, { version, size }, choose) {
  if (size === 0) return h("p", "pad muted", "The file is empty.");
  const ending = /\.([^.]+)$/.exec(baseName(path))?.[1].toLowerCase() ?? "";
  const type = PICTURES.get(ending);
  if (type) {
    return size > MAX_PICTURE
      ? empty("file", "Too large to show", `Pictures are shown up to ${bytes(MAX_PICTURE)}. Download it instead.`)
      : picture(await dataUrl(await api.read(project, path, version), `image/${type}`), plainName(path));
  }
  const isCut = size > MAX_TEXT;
  const content = new Uint8Array(await (await api.read(project, path, version, MAX_TEXT)).arrayBuffer());
  const { text, encoding, isMarked } = decode(content, params.get("encoding"), isCut);
  const onEncoding = (/** @type {string} */ other) => choose({ encoding: other });
  const encodings = encodingChoice(encoding, onEncoding, isMarked);
  const bar = h("div", "tally spread", "Read as", encodings);
  if (text.includes("\0")) {
    return [bar, empty("file", "No preview", "This is neither text nor a picture. Download it to open it.")];
  }
  const named = Object.entries(DELIMITERS).find(([word]) => word === params.get("delimiter"))?.[1];
  const onDelimiter = (/** @type {string} */ delimiter) => choose({ delimiter });
  return [
    isCut && notice("plain", `This is the first ${bytes(MAX_TEXT)} of ${bytes(size)}. Download the file for the rest.`),
    ["html", "htm", "xhtml"].includes(ending) &&
      notice("plain", "HTML is shown as text, since it could hold a script."),
    !isMarked && text.includes("\ufffd") && undecodedNotice(encoding, onEncoding),
    ["csv", "tsv"].includes(ending)
      ? sheet(text, named ?? (ending === "tsv" ? "\t" : undefined), isCut, encodings, onDelimiter)
      : h("div", {}, bar, listing(text, ending)),
  ];
}

/**
 * @param {Blob} content
 * @param {string} type
 * @returns {Promise<string>}
 */
function dataUrl(content, type) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result));
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(new Blob([content], { type }));
  });
}

/**
 * @param {string} text
 * @param {string | undefined} named the delimiter, unless it is to be detected
 * @param {boolean} isCut
 * @param {HTMLElement} encodings
 * @param {(delimiter: string) => void} onDelimiter
 */
function sheet(text, named, isCut, encodings, onDelimiter) {
  const { delimiter, titles: above, data, hasStrayQuote } = readTable(text, named);
  const [word = ""] = Object.entries(DELIMITERS).find(([, sign]) => sign === delimiter) ?? [];
  /** @type {[string, string][]} */
  const options = Object.keys(DELIMITERS).map((each) => [each, each === "none" ? "One column" : `Split at ${each}s`]);
  const delimiters = select(
    "Delimiter",
    word ? options : [["", `Split at ${plainName(delimiter)}`], ...options],
    word,
    onDelimiter,
  );
  const [titles = [], ...rows] = isCut && data.length > 1 ? data.slice(0, -1) : data;
  const width = data.reduce((most, row) => Math.max(most, row.length), 0);
  const cell = (/** @type {string} */ value = "") =>
    visible(value.length > MAX_CELL ? `${value.slice(0, MAX_CELL)}…` : value);
  const isNumbers = (/** @type {number} */ at) =>
    rows.slice(0, 100).every((row) => /^[-+]?[\d.,]*%?$/.test(row[at] ?? ""));
  /** @type {Column<string[]>[]} */
  const columns = Array.from({ length: Math.min(width, MAX_COLUMNS) }, (_, at) => [
    h("span", {}, cell(titles[at])),
    (row) => cell(row[at]),
    isNumbers(at) ? "number" : "",
  ]);
  const grid = h(
    "div",
    "sheet",
    above.map((line) => h("p", "title", cell(line))),
    table("Table", columns, sliced(rows)),
  );
  const body = h("div", {}, grid);
  const size = `${count(rows.length, "row")}, ${count(width, "column")}${width > MAX_COLUMNS ? `; the first ${MAX_COLUMNS} are shown` : ""}`;
  return h(
    "div",
    {},
    h(
      "div",
      "tally spread",
      size,
      h(
        "div",
        "row",
        delimiters,
        encodings,
        checkbox("Show as text", false, (asText) => fill(body, asText ? listing(text, "") : grid)),
      ),
    ),
    !isCut && hasStrayQuote && notice("warn", "A quotation mark is out of place, so some cells may run together."),
    body,
  );
}
