// What a program printed, and how it ended.

import { fill, h, save } from "./dom.js";
import { count, visible } from "./format.js";
import { badge, button } from "./widgets.js";

/** @import {Outcome, Printed, Run} from "./types.js" */

const MAX_SHOWN = 100_000;
const MAX_SHOWN_PARTS = 1000;
const MAX_TABLE_LINE = 300;
const REDRAW_MS = 60;

// eslint-disable-next-line no-control-regex -- It finds a terminal's colours and cursor movements.
const TERMINAL_CODES = /\u001b\[[0-9;?]{0,40}[A-Za-z]/g;

/**
 * Whether it looks like a printed table, which would be unreadable if its lines were wrapped.
 * @param {string} text
 */
function hasColumns(text) {
  const lines = text.split("\n");
  return (
    lines.every((line) => line.length <= MAX_TABLE_LINE) &&
    lines.filter((line) => /\S(  +|\t| \| )\S/.test(line)).length > 1
  );
}

/** Shows the end of the output. The server bounds the whole, which can be saved. */
export class Output {
  /** @type {{channel: string, text: string}[]} */
  #parts = [];
  #length = 0;
  #isDue = false;
  #cut = h("div", { class: "cut", hidden: true });
  #text = h("pre", { class: "output", role: "region", tabindex: 0, "aria-label": "Printed text" });
  element = h("div", { hidden: true }, this.#cut, this.#text);

  get isEmpty() {
    return this.#length === 0;
  }

  /**
   * @param {string} channel
   * @param {string | null | undefined} text
   */
  add(channel, text) {
    if (!text) return;
    const last = this.#parts.at(-1);
    if (last?.channel === channel) last.text += text;
    else this.#parts.push({ channel, text });
    this.#length += text.length;
    if (!this.#isDue) setTimeout(() => this.#isDue && this.draw(), REDRAW_MS);
    this.#isDue = true;
  }

  /**
   * Adds text that begins on a line of its own.
   * @param {string} channel
   * @param {string | null | undefined} text
   */
  addLine(channel, text) {
    const isOpen = !(this.#parts.at(-1)?.text.endsWith("\n") ?? true);
    this.add(channel, text && (isOpen ? "\n" : "") + text);
  }

  /**
   * Replaces what it holds.
   * @param {Run} run
   */
  showRecord(run) {
    [this.#parts, this.#length] = [[], 0];
    this.add("stdout", run.stdout);
    this.addLine("stderr", run.stderr);
    // No receipt covers this, and no run with a receipt has one.
    if (!run.attested) this.addLine("value", run.closing);
    this.draw();
  }

  draw() {
    this.#isDue = false;
    const wasAtEnd = this.#text.scrollTop + this.#text.clientHeight >= this.#text.scrollHeight - 24;
    const spans = [];
    let room = MAX_SHOWN;
    for (const { channel, text } of this.#parts.slice(-MAX_SHOWN_PARTS).reverse()) {
      const tail = text.slice(Math.max(0, text.length - room));
      room -= tail.length;
      // A progress bar returns to the start of its line, and each state of it is shown on one of its own.
      const plain = tail.replace(TERMINAL_CODES, "").replace(/\r\n?/g, "\n");
      if (tail) spans.push(h("span", hasColumns(plain) ? `${channel} columns` : channel, visible(plain)));
    }
    fill(this.#text, spans.reverse());
    const shown = MAX_SHOWN - room;
    if (shown < this.#length && this.#cut.hidden) {
      const saveAll = () => save(this.#parts.map((part) => part.text).join(""), "output.txt");
      fill(
        this.#cut,
        `Only the last ${count(shown, "character")} are shown.`,
        button("Save all", saveAll, { icon: "download" }),
      );
      this.#cut.hidden = false;
    }
    this.element.hidden = this.isEmpty;
    if (wasAtEnd) this.#text.scrollTop = this.#text.scrollHeight;
  }
}

/** @param {Outcome} run */
export function ending({ ended_by: endedBy, exit_code: exitCode }) {
  if (endedBy === "exit") return badge(`Exit ${exitCode}`, exitCode === 0 ? "good" : "bad");
  const words = {
    timeout: "Timed out",
    memory: "Out of memory",
    cancel: "Cancelled",
    signal: `Signal ${exitCode - 128}`,
  };
  return badge(
    Object.entries(words).find(([name]) => name === endedBy)?.[1] ?? endedBy,
    endedBy === "cancel" ? "warn" : "bad",
  );
}

/** @param {Printed} run */
export function warningsOf(run) {
  const cut = [run.stdout_truncated && "stdout", run.stderr_truncated && "stderr"].filter(Boolean);
  return cut.length > 0
    ? [`The program wrote more to ${cut.join(" and ")} than Belljar keeps.`, ...run.warnings]
    : run.warnings;
}
