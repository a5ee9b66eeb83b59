// Numbers, times and strangers' text, as people read them.

import { h } from "./dom.js";

/** Whatever is drawn as nothing, breaks the line, or turns the direction of writing. */
const UNSEEN = String.raw`[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]`;

/** A selector is seen where it chooses the shape of an emoji, a keycap or an ideograph. */
const SHAPE = String.raw`(?<=[\p{Extended_Pictographic}\p{Ideographic}])\p{Variation_Selector}|\ufe0f\u20e3`;

/** In a name, a space at either end cannot be seen either. */
const UNSEEN_IN_NAME = new RegExp(String.raw`((?:(?!${SHAPE})${UNSEEN}|\u2800|(?<=^|/)\p{Zs}|\p{Zs}(?=/|$))+)`, "u");

/** In longer text, tabs and line ends are layout, and joiners belong to scripts and emoji. */
const UNSEEN_IN_TEXT = new RegExp(String.raw`((?:(?![\t\n\u200c\u200d]|\r\n|${SHAPE})${UNSEEN})+)`, "u");

/** Past this many, marks are plain text, so that binary output cannot make a million elements. */
const MAX_MARK_ELEMENTS = 200;

/** @param {string} unseen */
function marks(unseen) {
  return unseen.replace(/(.)\1*/gsu, (run, character) => {
    const times = run.length / character.length;
    const code = character.codePointAt(0);
    const escape = code > 0xffff ? `U${code.toString(16).padStart(8, "0")}` : `u${code.toString(16).padStart(4, "0")}`;
    return `⟦\\${escape}${times > 1 ? ` x${times}` : ""}⟧`;
  });
}

/**
 * @param {string} text
 * @param {RegExp} unseen
 */
function marked(text, unseen) {
  const parts = text.split(unseen).map((part, at) => (at % 2 ? marks(part) : part));
  return parts.length > 2 * MAX_MARK_ELEMENTS
    ? [parts.join("")]
    : parts.map((part, at) => (at % 2 ? h("mark", {}, part) : part));
}

/**
 * Output, code or a cell, with a mark for each character that could not be seen.
 * @param {string} text
 */
export function visible(text) {
  return marked(text, UNSEEN_IN_TEXT);
}

/**
 * A name that someone else chose. It cannot reorder the sentence around it.
 * @param {string} text
 */
export function name(text) {
  return h("bdi", { class: "name", dir: "ltr" }, marked(text, UNSEEN_IN_NAME));
}

/**
 * The same, where only a string will do.
 * @param {string} text
 */
export function plainName(text) {
  return name(text).textContent ?? "";
}

/** @param {string} path */
export function baseName(path) {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** @param {number} value */
export function number(value) {
  return value.toLocaleString("en");
}

/**
 * @param {number} value
 * @param {string} thing
 */
export function count(value, thing) {
  return `${number(value)} ${thing}${value === 1 ? "" : "s"}`;
}

const UNITS = ["B", "KiB", "MiB", "GiB", "TiB"];

/**
 * In the largest unit that loses nothing, as the server reads it.
 * @param {number} size
 */
export function exactBytes(size) {
  const power = size > 0 ? UNITS.findLastIndex((_, at) => size % 1024 ** at === 0) : 0;
  return power > 0 ? `${size / 1024 ** power}${UNITS[power]}` : String(size);
}

/** @param {number | null} size */
export function bytes(size) {
  if (size === null) return "not measured";
  const power = Math.min(4, Math.floor(Math.log2(Math.max(1, size)) / 10));
  const scaled = size / 1024 ** power;
  return `${Number(scaled.toFixed(scaled < 100 ? 1 : 0))} ${UNITS[power]}`;
}

/** @param {number | null} ms */
export function duration(ms) {
  if (ms === null) return "not measured";
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < 120_000) return `${Number((ms / 1000).toFixed(1))} s`;
  const [whole, large, small] =
    ms < 3_599_500 ? [Math.round(ms / 1000), "min", "s"] : [Math.round(ms / 60_000), "h", "min"];
  return `${number(Math.floor(whole / 60))} ${large}${whole % 60 ? ` ${whole % 60} ${small}` : ""}`;
}

/** @param {string} instant */
export function exactTime(instant) {
  return new Date(instant).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });
}

/** @param {string} instant */
export function ago(instant) {
  const minutes = Math.floor((Date.now() - Date.parse(instant)) / 60_000);
  let text = new Date(instant).toLocaleDateString(undefined, { dateStyle: "medium" });
  if (minutes < 1) text = "just now";
  else if (minutes < 60) text = `${minutes} min ago`;
  else if (minutes < 24 * 60) text = `${Math.floor(minutes / 60)} h ago`;
  return h("time", { datetime: instant, title: exactTime(instant) }, text);
}

/**
 * The time alone, if it is today's.
 * @param {string} instant
 */
export function clockTime(instant) {
  const time = new Date(instant);
  const isToday = time.toDateString() === new Date().toDateString();
  return time.toLocaleString(undefined, { dateStyle: isToday ? undefined : "medium", timeStyle: "short" });
}

/** @param {string} text */
export function fromBase64(text) {
  return Uint8Array.from(atob(text), (byte) => byte.charCodeAt(0));
}
