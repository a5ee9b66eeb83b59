// Code in, a real run out. It lives on while other pages are shown, so that looking at a file stops no run.

import { fill, h, icon, keepPolling } from "./dom.js";
import { Editor } from "./editor.js";
import { CHART, GREETINGS, KINDS, LANGUAGES } from "./kinds.js";
import { recall, remember } from "./memory.js";
import { name } from "./format.js";
import { idOf, whose } from "./place.js";
import { Results } from "./results.js";
import { button, checkbox, empty, field, heading, notice, select } from "./widgets.js";

/** @import {View} from "./types.js" */

/**
 * @typedef {object} Draft
 * @property {string} tool
 * @property {string} language
 * @property {string} session
 * @property {string} mode a session's
 * @property {string} stdin
 * @property {string} inputs
 * @property {string} timeout
 * @property {boolean} attest
 * @property {Record<string, string>} code by language, as are the next two
 * @property {Record<string, string>} given what the console put in the editor; any other code is the person's own
 * @property {Record<string, string[]>} aside the person's own code, which that has replaced, oldest first
 */

const MAX_ASIDE = 10;
const POLL_MS = 2000;

/** @type {Playground | undefined} */
let current;

/** @param {View} view */
export async function playgroundPage(view) {
  current ??= new Playground(view);
  return current.show(view);
}

/**
 * Has the playground open with this code.
 * @param {{tool: string, language: string, code: string}} run
 * @param {View} view
 */
export function sendToPlayground(run, view) {
  sent = run;
  location.hash = view.link("playground");
}

/** @type {Parameters<typeof sendToPlayground>[0] | undefined} */
let sent;

class Playground {
  /** @type {Draft} */
  #draft = {
    tool: KINDS[0].tool,
    language: "python",
    session: "console",
    mode: "restricted",
    stdin: "",
    inputs: "",
    timeout: "",
    attest: false,
    code: { ...GREETINGS },
    given: { ...GREETINGS },
    aside: {},
    ...recall("draft"),
  };
  #aside = h("div");
  #editor = new Editor();
  /** @type {Map<string, Results>} by place, so that a result is shown only under the names that it acts on */
  #all = new Map();
  #elsewhere = h("div", "stack");
  #timeout = this.#drafted("timeout", h("input", { inputmode: "decimal", placeholder: "default" }));
  #stdin = this.#drafted("stdin", h("textarea", { rows: 2, spellcheck: "false" }));
  #inputs = this.#drafted(
    "inputs",
    h("textarea", { rows: 2, spellcheck: "false", placeholder: "all", title: "A path, folder or glob on each line" }),
  );
  #session = this.#drafted("session", h("input", { spellcheck: "false", placeholder: "default" }));
  #mode = select(
    "Mode",
    [
      ["restricted", "Restricted"],
      ["full", "Full"],
      ["", "Unchanged"],
    ],
    this.#draft.mode,
    () => this.#keepDraft(),
  );
  #about = h("span");
  #options = h("div", "options");
  #kinds = select(
    "Kind of run",
    KINDS.map((kind) => [kind.tool, kind.title]),
    this.#draft.tool,
    (tool) => this.#choose(tool, this.#draft.language),
  );
  #languages = select("Language", [], "", (language) => this.#choose(this.#draft.tool, language));
  #go = h("button", {
    type: "button",
    class: "primary",
    // A double click would stop what it had begun, or begin anew what it had stopped.
    click: (event) => event.detail > 1 || (this.results.isRunning ? this.results.stop() : this.#run()),
  });

  /** @param {View} view */
  constructor(view) {
    this.results = this.#resultsOf(view);
    this.#editor.element.addEventListener("input", () => this.#keepDraft());
    this.#choose(this.#draft.tool, this.#draft.language);
    const toolbar = h("header", {}, h("div", "row", this.#kinds, this.#languages), this.#go);
    this.element = h(
      "div",
      "playground",
      h(
        "section",
        { class: "card", "aria-label": "Program" },
        toolbar,
        this.#aside,
        this.#editor.element,
        this.#options,
      ),
      this.results.element,
    );
  }

  /**
   * @param {"timeout" | "stdin" | "inputs" | "session"} part
   * @param {HTMLInputElement | HTMLTextAreaElement} control
   */
  #drafted(part, control) {
    control.value = this.#draft[part];
    control.addEventListener("input", () => {
      this.#draft[part] = control.value;
      this.#keepDraft();
    });
    return control;
  }

  /** @param {View} view */
  #resultsOf(view) {
    const results = this.#all.get(idOf(view.place)) ?? new Results(view, () => this.#showRunning(), this.#welcome());
    this.#all.set(idOf(view.place), results);
    return results;
  }

  /** @param {View} view */
  show(view) {
    const results = this.#resultsOf(view);
    if (results !== this.results) this.results.element.replaceWith(results.element);
    this.results = results;
    this.#showRunning();
    results.refresh();
    keepPolling(() => results.poll(), POLL_MS, view.left);
    addEventListener("keydown", (event) => this.#onKey(event), { signal: view.left });
    const run = sent;
    sent = undefined;
    if (run) {
      this.#choose(run.tool, run.language === "node" ? "javascript" : run.language);
      this.#give(run.code);
    }
    const folder =
      view.isFolder &&
      notice(
        "warn",
        "This project is a real folder. A run on it changes the files there, and each change can be undone.",
      );
    return [heading("Playground", this.#about), folder, this.#elsewhere, this.element];
  }

  #welcome() {
    const tryChart = () => {
      this.#choose("code_execute", "python");
      this.#give(CHART);
      this.#editor.focus();
    };
    return empty(
      "play",
      "Nothing has run yet",
      [
        "Press ",
        h("kbd", {}, "Ctrl"),
        " ",
        h("kbd", {}, "Enter"),
        " to run. Output appears here as it is written, then pictures and the files that changed.",
      ],
      button("Try a chart", tryChart, { icon: "chart" }),
    );
  }

  /**
   * @param {string} tool
   * @param {string} wanted the language, if that kind of run has it
   */
  #choose(tool, wanted) {
    const kind = KINDS.find((each) => each.tool === tool) ?? KINDS[0];
    const language = kind.languages.includes(wanted) ? wanted : kind.languages[0];
    Object.assign(this.#draft, { tool: kind.tool, language });
    this.#kinds.value = kind.tool;
    fill(
      this.#languages,
      kind.languages.map((value) => h("option", { value, selected: value === language }, LANGUAGES[value])),
    );
    this.#languages.hidden = kind.languages.length === 1;
    this.#about.textContent = kind.about;
    this.#editor.open(this.#draft.code[language], language);
    const isSession = kind.tool === "execute_python";
    fill(
      this.#options,
      isSession && field("Session", this.#session),
      isSession && field("Mode", this.#mode),
      kind.languages.length > 1 && field("Standard input", this.#stdin),
      kind.tool !== "iliad_code_sandbox" && field("Input files", this.#inputs),
      field("Timeout, seconds", this.#timeout),
      !isSession &&
        checkbox("Sign a receipt", this.#draft.attest, (checked) => {
          this.#draft.attest = checked;
          this.#keepDraft();
        }),
    );
    this.#showAside();
    this.#keepDraft();
  }

  /** @param {string} code */
  #give(code) {
    this.#replace(code);
    this.#draft.given[this.#draft.language] = this.#editor.value;
    this.#keepDraft();
  }

  /**
   * The browser's undo would not do here: it is lost with a look at another page.
   * @param {string} code
   */
  #replace(code) {
    const { language, given, aside } = this.#draft;
    const old = this.#editor.value;
    const own = old.trim() && old !== given[language] ? [old] : [];
    aside[language] = [...new Set([...(aside[language] ?? []), ...own])]
      .filter((each) => each !== code)
      .slice(-MAX_ASIDE);
    this.#editor.open(code, language);
    this.#showAside();
    this.#keepDraft();
  }

  #showAside() {
    const own = this.#draft.aside[this.#draft.language] ?? [];
    // The oldest, since what it replaces goes to the end. So each comes round in turn.
    const bringBack = () => {
      this.#replace(own[0]);
      this.#editor.focus();
    };
    fill(
      this.#aside,
      own.length > 0 &&
        h(
          "div",
          "cut",
          `The code that you wrote was set aside${own.length > 1 ? `, in ${own.length} drafts` : ""}.`,
          button("Bring it back", bringBack, { icon: "undo" }),
        ),
    );
  }

  #keepDraft() {
    this.#draft.mode = this.#mode.value;
    this.#draft.code[this.#draft.language] = this.#editor.value;
    remember("draft", this.#draft);
  }

  #showRunning() {
    const { isRunning } = this.results;
    fill(this.#go, icon(isRunning ? "stop" : "play"), isRunning ? "Stop" : "Run");
    this.#go.className = isRunning ? "danger" : "primary";
    this.#go.title = isRunning ? "Ctrl ." : "Ctrl Enter";
    fill(
      this.#elsewhere,
      [...this.#all.values()]
        .filter((each) => each.isRunning && each !== this.results)
        .map(({ view }) =>
          notice(
            "plain",
            h(
              "p",
              {},
              "A run is going on in ",
              h("a", { href: view.link("playground") }, "the project ", name(view.project), ` of ${whose(view.place)}`),
              ".",
            ),
          ),
        ),
    );
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    if (!(event.ctrlKey || event.metaKey) || !["Enter", "."].includes(event.key) || document.querySelector("dialog"))
      return;
    event.preventDefault();
    if (event.key === ".") this.results.stop();
    else if (!event.repeat) this.#run();
  }

  #run() {
    const { tool, language, attest } = this.#draft;
    const code = this.#editor.value;
    const inputs = this.#inputs.value.split("\n").filter((line) => line.trim());
    const files = { project: this.results.view.project, input_files: inputs.length > 0 ? inputs : null };
    const timeout = this.#timeout.value.trim() || null;
    const program = { language, code, stdin: this.#stdin.value, timeout, attest };
    const mode = this.#mode.value || null;
    /** @type {Record<string, object>} */
    const calls = {
      code_execute: { ...program, ...files },
      iliad_code_sandbox: program,
      execute_python: {
        code,
        timeout,
        session_id: this.#session.value || null,
        mode,
        ...(mode !== "restricted" && files),
      },
      execute_shell_command: { command: code, timeout, attest, ...files },
    };
    return this.results.run(tool, calls[tool]);
  }
}
