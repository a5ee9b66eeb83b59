// A file's encoding is UTF-8, that of its byte-order mark, or the one that the person chooses. It is never guessed.

import { h } from "./dom.js";
import { button, notice, select } from "./widgets.js";

/** @type {[string, string][]} by names that both browsers and the server know */
const ENCODINGS = [
  ["utf-8", "UTF-8"],
  ["windows-1252", "Windows-1252 (Western)"],
  ["windows-1250", "Windows-1250 (Central European)"],
  ["windows-1251", "Windows-1251 (Cyrillic)"],
  ["windows-1253", "Windows-1253 (Greek)"],
  ["windows-1254", "Windows-1254 (Turkish)"],
  ["windows-1255", "Windows-1255 (Hebrew)"],
  ["windows-1256", "Windows-1256 (Arabic)"],
  ["windows-1257", "Windows-1257 (Baltic)"],
  ["iso-8859-2", "ISO 8859-2"],
  ["iso-8859-15", "ISO 8859-15"],
  ["koi8-r", "KOI8-R"],
  ["windows-31j", "Shift JIS"],
  ["gb18030", "GB 18030"],
  ["big5", "Big5"],
  ["euc-kr", "EUC-KR"],
  ["utf-16le", "UTF-16 LE"],
  ["utf-16be", "UTF-16 BE"],
];

const MARKS = { "utf-8": [0xef, 0xbb, 0xbf], "utf-16le": [0xff, 0xfe], "utf-16be": [0xfe, 0xff] };

/** @param {string | null | undefined} asked */
export function knownEncoding(asked) {
  return (ENCODINGS.find(([each]) => each === asked) ?? ENCODINGS[0])[0];
}

/**
 * @param {Uint8Array} content
 * @param {string | null} asked
 * @param {boolean} stream whether the last character may be cut
 */
export function decode(content, asked, stream) {
  const [marked] = Object.entries(MARKS).find(([, mark]) => mark.every((byte, at) => content[at] === byte)) ?? [];
  const encoding = marked ?? knownEncoding(asked);
  return { text: new TextDecoder(encoding).decode(content, { stream }), encoding, isMarked: marked !== undefined };
}

/**
 * @param {string} chosen
 * @param {(encoding: string) => void} onChange
 * @param {boolean} [isMarked] whether the file itself says so
 */
export function encodingChoice(chosen, onChange, isMarked = false) {
  const choice = select("Encoding", ENCODINGS, chosen, onChange);
  choice.disabled = isMarked;
  choice.title = isMarked ? "The file's byte-order mark names it." : "A byte-order mark overrules it.";
  return choice;
}

/**
 * @param {string} chosen
 * @param {(encoding: string) => void} onChange
 */
export function undecodedNotice(chosen, onChange) {
  return notice(
    "warn",
    h(
      "p",
      {},
      "Some bytes are not text in this encoding. The file is stored exactly; choose its encoding to read them.",
    ),
    chosen === "utf-8" && button("Read as Windows-1252", () => onChange("windows-1252")),
  );
}
