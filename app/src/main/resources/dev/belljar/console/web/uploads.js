// Uploads by a drop or a button, one file after another. They go on while other pages are shown.

import { isRefusal } from "./api.js";
import { fill, guardUnload, h } from "./dom.js";
import { bytes, count, name, number, plainName } from "./format.js";
import { paged, sliced } from "./lists.js";
import { idOf } from "./place.js";
import { button, failure, messageOf, names, notice, toast, warnings } from "./widgets.js";

/** @import {View} from "./types.js" */
/** @typedef {{path: string, open: () => Promise<File>}} Source */
/** @typedef {{source: Source, why: unknown}} Failure */
/** @typedef {{view: View, folder: string, onStored: () => Promise<void>}} List */

const MAX_FILES = 10_000;
const MAX_WARNINGS = 10;

/** After one of these, the other files would fail too. */
const FATAL = ["unauthorized", "quota_exceeded", "unavailable"];
const BUSY_TRIES = 30;

/**
 * @param {FileSystemEntry} entry
 * @param {Source[]} found
 */
async function gather(entry, found) {
  if (found.length > MAX_FILES) return;
  if (entry.isFile) {
    const open = () =>
      new Promise((resolve, reject) => /** @type {FileSystemFileEntry} */ (entry).file(resolve, reject));
    found.push({ path: entry.fullPath.slice(1), open });
    return;
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  // Each call gives only the next hundred or so.
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const entries = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (entries.length === 0) return;
    for (const each of entries) await gather(each, found);
  }
}

/** @param {File} file */
function sourceOf(file) {
  return { path: file.webkitRelativePath || file.name, open: async () => file };
}

/** @param {DataTransfer} dropped */
async function sourcesOf(dropped) {
  // The browser takes the items away once the event is over.
  const items = [...dropped.items].map((item) => ({ entry: item.webkitGetAsEntry(), file: item.getAsFile() }));
  /** @type {Source[]} */
  const found = [];
  for (const { entry, file } of items) {
    if (entry?.isDirectory) await gather(entry, found);
    else if (file) found.push(sourceOf(file));
  }
  return found;
}

/** @type {Map<string, Uploads>} by place */
const all = new Map();

/**
 * Has a folder's list take uploads, and show the one that is under way.
 * @param {View} view
 * @param {string} folder
 * @param {() => Promise<void>} onStored
 */
export function uploadsFor(view, folder, onStored) {
  const list = { view, folder, onStored };
  const uploads = all.get(idOf(view.place)) ?? new Uploads(list);
  all.set(idOf(view.place), uploads);
  return uploads.show(list);
}

class Uploads {
  #element = h("div", { class: "stack", role: "status" });
  #isBusy = false;
  /** Whether the last upload has failures to retry, or ended while no list was shown. */
  #isKept = false;
  #hasFailures = false;

  /** @param {List} list */
  constructor(list) {
    /** The one that was shown last. */
    this.list = list;
  }

  /** @param {List} list */
  show(list) {
    this.list = list;
    if (!this.#isBusy && !this.#isKept) fill(this.#element);
    this.#isKept = this.#hasFailures;
    this.#takeDrops(list.view.left);
    const buttons = [...this.#chooser("Upload a folder", true), ...this.#chooser("Upload files", false)];
    return { element: this.#element, buttons };
  }

  /**
   * @param {string} label
   * @param {boolean} ofFolder
   */
  #chooser(label, ofFolder) {
    const input = h("input", { type: "file", multiple: true, webkitdirectory: ofFolder, hidden: true });
    input.addEventListener("change", () => {
      this.#upload(Promise.resolve([...(input.files ?? [])].map(sourceOf)));
      input.value = "";
    });
    return [
      input,
      button(label, () => input.click(), ofFolder ? { icon: "folder" } : { icon: "upload", style: "primary" }),
    ];
  }

  /** @param {AbortSignal} signal */
  #takeDrops(signal) {
    const light = (/** @type {boolean} */ on) => document.body.classList.toggle("dropping", on);
    const hasFiles = (/** @type {DragEvent} */ event) => event.dataTransfer?.types.includes("Files") ?? false;
    addEventListener("dragover", (event) => light(hasFiles(event)), { signal });
    addEventListener("dragleave", (event) => event.relatedTarget || light(false), { signal });
    signal.addEventListener("abort", () => light(false));
    const drop = (/** @type {DragEvent} */ event) => {
      light(false);
      if (event.dataTransfer && hasFiles(event)) this.#upload(sourcesOf(event.dataTransfer));
    };
    addEventListener("drop", drop, { signal });
  }

  /**
   * @param {Promise<Source[]>} chosen
   * @param {List} [target] for a retry, the first try's
   */
  async #upload(chosen, target = this.list) {
    if (this.#isBusy) {
      toast("Those were not uploaded, since an upload is under way. Add them when it has ended.", { tone: "warn" });
      return;
    }
    this.#isBusy = true;
    const release = guardUnload();
    this.#hasFailures = false;
    fill(this.#element);
    try {
      const sources = await chosen;
      if (sources.length === 0) throw new Error("There was no file in that. An empty folder is not uploaded.");
      if (sources.length > MAX_FILES)
        throw new Error(`That is more than ${number(MAX_FILES)} files, so none was uploaded.`);
      await this.#sendAll(target, sources);
      if (!this.list.view.left.aborted) await this.list.onStored();
    } catch (problem) {
      this.#element.append(failure(problem));
    } finally {
      release();
      this.#isBusy = false;
      this.#isKept = this.#hasFailures || this.list.view.left.aborted;
    }
  }

  /**
   * @param {List} target
   * @param {Source[]} sources
   */
  async #sendAll(target, sources) {
    const { view, folder } = target;
    const pathOf = (/** @type {Source} */ { path }) => (folder ? `${folder}/${path}` : path);
    const stop = new AbortController();
    const sizes = await Promise.all(
      sources.map((source) =>
        source.open().then(
          (file) => file.size,
          () => 0,
        ),
      ),
    );
    const total = sizes.reduce((sum, size) => sum + size, 0);
    const progress = h("progress", { max: total || 1, "aria-label": "Bytes uploaded" });
    const label = h("span");
    const amount = h("span", "muted small");
    fill(
      this.#element,
      h(
        "div",
        "card progress",
        h("div", { "aria-hidden": "true" }, label, amount),
        progress,
        button("Cancel", () => stop.abort()),
      ),
    );
    const [stored, replaced, warned] = /** @type {string[][]} */ ([[], [], []]);
    /** @type {Failure[]} */
    const failed = [];
    let passed = 0;
    let isOver = false;
    for (const [at, source] of sources.entries()) {
      if (isOver) {
        failed.push({ source, why: "It was not sent." });
        continue;
      }
      const path = pathOf(source);
      const onSent = (/** @type {number} */ sent) => {
        progress.value = passed + sent;
        amount.textContent = `${bytes(passed + sent)} of ${bytes(total)}, file ${number(at + 1)} of ${number(sources.length)}`;
      };
      fill(label, "Uploading ", name(path));
      onSent(0);
      try {
        const written = await send(view, path, await source.open(), onSent, stop.signal);
        stored.push(path);
        if (written.change !== "created") replaced.push(path);
        warned.push(...written.warnings);
      } catch (problem) {
        const wasCancelled = stop.signal.aborted;
        failed.push({
          source,
          why: wasCancelled ? "It was cancelled, and is stored only if all of it had arrived." : problem,
        });
        isOver = wasCancelled || FATAL.some((code) => isRefusal(problem, code));
      }
      passed += sizes[at];
    }
    const isWhole = failed.length === 0;
    const where = view.left.aborted ? ` to the project ${plainName(view.project)}` : "";
    const summary = `Uploaded ${isWhole ? "" : `${number(stored.length)} of `}${count(sources.length, "file")}${where}${stop.signal.aborted ? ", then you cancelled" : ""}.`;
    this.#hasFailures = !isWhole;
    fill(
      this.#element,
      notice(
        isWhole ? "good" : "warn",
        summary,
        replaced.length > 0 && [" These were there already, and their earlier versions are kept:", names(replaced)],
      ),
      !isWhole && this.#failures(failed, target, pathOf),
      warnings([...new Set(warned)].slice(0, MAX_WARNINGS)),
    );
    if (this.list.view.left.aborted) toast(summary, { tone: isWhole ? "good" : "warn" });
  }

  /**
   * @param {Failure[]} failed
   * @param {List} target
   * @param {(source: Source) => string} pathOf
   */
  #failures(failed, target, pathOf) {
    const list = h("ul");
    const more = paged(list, sliced(failed), ({ source, why }) =>
      h("li", {}, name(pathOf(source)), ": ", messageOf(why)),
    );
    const retry = () => this.#upload(Promise.resolve(failed.map(({ source }) => source)), target);
    const dismiss = () => {
      this.#isKept = this.#hasFailures = false;
      fill(this.#element);
    };
    return notice(
      "bad",
      h(
        "div",
        "spread",
        `${count(failed.length, "file")} failed:`,
        h(
          "div",
          "row",
          button(`Retry ${count(failed.length, "file")}`, retry, { icon: "refresh" }),
          button("Dismiss", dismiss),
        ),
      ),
      list,
      more,
    );
  }
}

/**
 * An account's rate should slow a folder down, not leave holes in it.
 * @param {View} view
 * @param {string} path
 * @param {File} file
 * @param {(bytes: number) => void} onSent
 * @param {AbortSignal} signal
 */
async function send({ api, project }, path, file, onSent, signal) {
  for (let tries = 1; ; tries++) {
    try {
      return await api.write(project, path, file, onSent, signal);
    } catch (problem) {
      if (!isRefusal(problem, "busy") || tries === BUSY_TRIES) throw problem;
      await new Promise((resolve) => setTimeout(resolve, 2000));
    }
  }
}
