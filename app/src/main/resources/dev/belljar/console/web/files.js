// A project's files, folder by folder.

import { fill, h, icon } from "./dom.js";
import { bytes, count, name, number } from "./format.js";
import { fetched, sliced, table } from "./lists.js";
import { uploadsFor } from "./uploads.js";
import { badge, button, checkbox, empty, heading, notice, searchBox } from "./widgets.js";

/** @import {FileEntry, View} from "./types.js" */
/** @import {Batch, Column} from "./lists.js" */
/** @typedef {{label: string, path: string, size: number, files: number, file?: FileEntry}} Row */

/** The server lists all that is beneath a folder, 1,000 files a page. */
const PAGES_AT_A_TIME = 5;

/**
 * An address among the files, where deleted ones stay shown or hidden.
 * @param {View} view
 * @param {Parameters<View["link"]>[1]} values
 */
export function filesLink({ link, params }, values) {
  return link("files", { deleted: params.get("deleted"), ...values });
}

/**
 * The path as links, for a heading.
 * @param {View} view
 * @param {string} path
 */
export function trail(view, path) {
  const parts = path ? path.split("/") : [];
  const steps = ["Files", ...parts.map(name)];
  return steps.flatMap((step, at) =>
    at === parts.length
      ? [step]
      : [h("a", { href: filesLink(view, { folder: parts.slice(0, at).join("/") }) }, step), h("span", "slash", " / ")],
  );
}

/**
 * @param {FileEntry[]} files
 * @param {string} prefix the folder, with its slash
 * @param {string} filter with one, files of all depths are listed
 */
function rowsOf(files, prefix, filter) {
  /** @type {Map<string, Row>} */
  const folders = new Map();
  /** @type {Row[]} */
  const rows = [];
  for (const file of files) {
    const label = file.path.startsWith(prefix) ? file.path.slice(prefix.length) : file.path;
    const [first, second] = label.split("/");
    if (filter || second === undefined) {
      if (label.normalize().toLowerCase().includes(filter))
        rows.push({ label, path: file.path, size: file.size, files: 1, file });
    } else {
      const folder = folders.get(first) ?? { label: first, path: prefix + first, size: 0, files: 0 };
      folders.set(first, { ...folder, size: folder.size + file.size, files: folder.files + 1 });
    }
  }
  return [...folders.values(), ...rows];
}

/**
 * @param {View} view
 * @returns {Column<Row>[]}
 */
function columns(view) {
  const link = (/** @type {Row} */ { file, path, label }) =>
    h(
      "a",
      { class: "entry", href: filesLink(view, file ? { path } : { folder: path }) },
      icon(file?.link_target ? "link" : file ? "file" : "folder"),
      name(label),
    );
  return [
    [
      "Name",
      (row) =>
        h(
          "div",
          "row",
          link(row),
          row.file?.link_target && h("span", "muted small", "→ ", name(row.file.link_target)),
          row.file?.deleted && badge("deleted", "bad"),
        ),
      "grow",
    ],
    [
      "Version",
      ({ file, files }) => (file ? file.version > 0 && `v${file.version}` : count(files, "file")),
      "number muted",
    ],
    ["Size", (row) => !row.file?.deleted && (row.file?.link_target ? "link" : bytes(row.size)), "number muted"],
  ];
}

/** @param {View} view */
export async function filesPage(view) {
  const { api, project, params, isFolder } = view;
  const folder = (params.get("folder") ?? "").replace(/\/+$/, "");
  const withDeleted = params.has("deleted");
  const list = h("div");
  const filter = searchBox("Filter by name", () => draw());
  /** @type {FileEntry[]} */
  let files = [];
  /** @type {Batch<FileEntry>["next"]} */
  let next;

  function load() {
    return extend([], () =>
      fetched("files", (cursor) =>
        api.tool("file_list", { project, path: folder || null, include_deleted: withDeleted, cursor }),
      ),
    );
  }

  /**
   * If the server does not answer, the list stays as it was.
   * @param {FileEntry[]} known
   * @param {Batch<FileEntry>["next"]} rest
   */
  async function extend(known, rest) {
    for (let page = 0; rest && page < PAGES_AT_A_TIME; page++) {
      const batch = await rest();
      known = known.concat(batch.items);
      rest = batch.next;
    }
    [files, next] = [known, rest];
    draw();
  }

  function draw() {
    const rows = rowsOf(files, folder && `${folder}/`, filter.value.trim().normalize().toLowerCase());
    const nothing = filter.value
      ? h("p", "pad muted", "No file has that in its name.")
      : empty(
          "upload",
          "No files here yet",
          "Drop files or folders on this page. Runs on this project see them in /work, and each change is kept as a version.",
        );
    fill(
      list,
      next &&
        notice(
          "plain",
          h(
            "p",
            {},
            `These are the first ${number(files.length)} files beneath this folder, so later ones are missing from the list and the filter.`,
          ),
          button("Load more files", () => extend(files, next)),
        ),
      rows.length > 0 ? table("Files", columns(view), sliced(rows, 200)) : nothing,
    );
  }

  await load();
  view.left.throwIfAborted();
  const uploads = uploadsFor(view, folder, load);
  const showDeleted = (/** @type {boolean} */ deleted) =>
    (location.hash = filesLink(view, { folder, deleted: deleted ? 1 : null }));
  return [
    heading(
      trail(view, folder),
      isFolder
        ? "A real folder on the server. What is replaced or deleted here is first kept as a version. The list leaves out .git, .env*, node_modules and .venv."
        : "Drop files or folders on this page to upload them. What they replace is kept as a version.",
      ...uploads.buttons,
    ),
    uploads.element,
    h(
      "section",
      { class: "card", "aria-label": "Files" },
      h(
        "header",
        {},
        filter,
        h(
          "div",
          "row",
          checkbox("Show deleted", withDeleted, showDeleted),
          button("", load, { icon: "refresh", style: "quiet", title: "Refresh" }),
        ),
      ),
      list,
    ),
  ];
}
