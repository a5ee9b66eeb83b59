// A sandbox's terminal. xterm.js draws it, in a frame of its own.

import { fill, h } from "./dom.js";
import { Shell } from "./shell.js";
import { button, card, failure, messageOf, notice, toast } from "./widgets.js";

/** @import {View} from "./types.js" */

const SCROLL_BAR = 16;

/**
 * @param {HTMLIFrameElement} frame
 * @param {() => void} leave moves the focus out, since Tab is the shell's
 * @returns {any} xterm.js's terminal, which keeps the frame's size
 */
function terminalIn(frame, leave) {
  const inside = /** @type {any} */ (frame.contentWindow);
  if (!inside?.Terminal) throw new Error("The terminal did not load. Check that the server is running.");
  // It sets styles and empties rows by innerHTML. Nothing with a tag in it gets through.
  inside.trustedTypes?.createPolicy("default", {
    createHTML: (/** @type {string} */ text) => (text.includes("<") ? null : text),
  });
  const fontFamily = getComputedStyle(frame).getPropertyValue("--mono");
  const terminal = new inside.Terminal({ rendererType: "dom", fontFamily, fontSize: 13 });
  terminal.open(inside.document.body);
  terminal.attachCustomKeyEventHandler((/** @type {KeyboardEvent} */ event) => {
    if (event.key !== "Tab" || !event.shiftKey) return true;
    event.preventDefault();
    if (event.type === "keydown") leave();
    return false;
  });
  const fit = () => {
    const { body } = inside.document;
    const { width, height } = body.querySelector(".xterm-screen").getBoundingClientRect();
    const cells = (/** @type {number} */ exact) => Math.max(2, Math.floor(exact));
    terminal.resize(
      cells(((body.clientWidth - SCROLL_BAR) * terminal.cols) / width),
      cells((body.clientHeight * terminal.rows) / height),
    );
  };
  fit();
  inside.addEventListener("resize", fit);
  terminal.focus();
  return terminal;
}

/**
 * @param {any} terminal
 * @param {(text: string) => void} send
 */
function onTyping(terminal, send) {
  terminal.onData(send);
  // xterm.js hears only keys, pasting and composing. Dictation and emoji pickers use none of them.
  let isKeyed = false;
  for (const kind of ["keydown", "keypress", "keyup"]) {
    terminal.textarea.addEventListener(kind, () => (isKeyed = kind !== "keyup"), true);
  }
  terminal.textarea.addEventListener("input", (/** @type {InputEvent} */ { inputType, data }) => {
    if (inputType === "insertText" && data && !isKeyed) send(data);
  });
}

/**
 * @param {View} view
 * @param {string} sandboxId
 * @param {string} token
 */
export function terminalCard({ api, left }, sandboxId, token) {
  const about = "Bash inside the sandbox, until you leave this page. Shift+Tab moves the focus out of it.";
  const screen = h("div", {}, h("p", "pad muted", about));
  const told = h("div");
  /** @type {Shell | undefined} */
  let shell;
  const close = async () => shell?.close();
  const opener = button("Open a terminal", open, { icon: "code" });
  const closer = button("Close the terminal", close);
  closer.hidden = true;
  left.addEventListener("abort", close);
  addEventListener("pagehide", close, { signal: left });

  async function open() {
    const frame = h("iframe", { class: "terminal", src: "terminal.html", title: "Terminal" });
    await new Promise((resolve) => {
      frame.addEventListener("load", resolve);
      fill(screen, frame);
    });
    const terminal = terminalIn(frame, () => (closer.hidden ? opener : closer).focus());
    const own = (shell = new Shell(api, sandboxId, token));
    const lost = (/** @type {unknown} */ problem) =>
      toast(["The terminal's input was lost. ", ...messageOf(problem)], { tone: "bad" });
    onTyping(terminal, (text) =>
      own.type(Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte)).join("")).catch(lost),
    );
    terminal.onBinary((/** @type {string} */ bytes) => own.type(bytes).catch(lost));
    terminal.onResize((/** @type {import("./shell.js").Size} */ size) => own.resize(size).catch(() => {}));
    fill(told);
    [opener.hidden, closer.hidden] = [true, false];
    own
      .run(
        { cols: terminal.cols, rows: terminal.rows },
        (output) => new Promise((done) => terminal.write(output, done)),
      )
      .then((ending) => notice("plain", ending), failure)
      .then((ending) => {
        fill(told, ending);
        [opener.hidden, closer.hidden] = [false, true];
      });
  }

  return { element: card("Terminal", [screen, told], opener, closer), close };
}
