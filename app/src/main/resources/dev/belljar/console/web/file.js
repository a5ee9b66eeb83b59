// One file: a version's content or changes, and its history.

import { Refusal } from "./api.js";
import { ask } from "./dialog.js";
import { diffView, fetchDiff } from "./diff.js";
import { h, save } from "./dom.js";
import { filesLink, trail } from "./files.js";
import { ago, baseName, bytes, count, name } from "./format.js";
import { fetched, paged, sliced } from "./lists.js";
import { preview } from "./preview.js";
import { badge, button, card, empty, failure, heading, select, toast } from "./widgets.js";

/** @import {FileEntry, Version, View, Written} from "./types.js" */
/** @import {Batch} from "./lists.js" */

const MAX_VERSIONS = 5000;
const MAX_TO_COMPARE_WITH = 200;

/**
 * Newest first.
 * @param {View} view
 * @param {string} path
 */
async function historyOf({ api, project, left }, path) {
  /** @type {Batch<Version>} */
  let batch = await fetched("versions", (cursor) => api.tool("file_versions", { project, path, cursor }));
  let versions = batch.items;
  while (batch.next && !left.aborted) {
    batch = await batch.next();
    versions = versions.concat(batch.items).slice(-MAX_VERSIONS);
  }
  return versions.reverse();
}

/** @param {Version} version */
function sizeOf({ size, link_target: target }) {
  return target ? "symbolic link" : bytes(size);
}

/**
 * Where a link points, as far as its text tells. Null if that is outside the project.
 * @param {string} path
 * @param {string} target
 */
function resolve(path, target) {
  const whole = target.startsWith("/") ? target : `/work/${path}/../${target}`;
  /** @type {string[]} */
  const parts = [];
  for (const part of whole.split("/")) {
    if (part === "..") parts.pop();
    else if (part && part !== ".") parts.push(part);
  }
  return parts.shift() === "work" ? parts.join("/") : null;
}

/**
 * @param {View} view
 * @param {string} path
 * @param {string} target
 */
async function linkPreview(view, path, target) {
  const to = resolve(path, target);
  /** @type {FileEntry[]} */
  const [found] =
    to === null ? [] : (await view.api.tool("file_list", { project: view.project, path: to || null })).files;
  const href = found && filesLink(view, found.path === to ? { path: to } : { folder: to });
  return empty(
    "link",
    "A symbolic link",
    [
      "It points to ",
      h("code", {}, name(target)),
      href ? "." : to === null ? ", outside the project." : ", where the project lists no file.",
    ],
    href && h("a", { class: "button", href }, "Open the target"),
  );
}

/** @param {View} view */
export async function filePage(view) {
  const { api, project, params } = view;
  const path = params.get("path") ?? "";
  const versions = await historyOf(view, path);
  const [newest] = versions;
  const shown = params.has("version")
    ? versions.find((each) => each.version === Number(params.get("version")))
    : newest;
  if (!shown) throw new Refusal("not_found", "The file has no such version, or it was pruned.");
  const isDiff = params.has("from");
  const encoding = params.get("encoding");
  const link = (
    /** @type {Version} */ { version },
    withDiff = isDiff,
    from = versions.find((each) => each.version < version)?.version ?? 0,
  ) => filesLink(view, { path, version, from: withDiff ? from : null, encoding, delimiter: params.get("delimiter") });
  const choose = (/** @type {Record<string, string>} */ choice) =>
    (location.hash = filesLink(view, { ...Object.fromEntries(params), ...choice }));
  const tab = (/** @type {string} */ label, /** @type {boolean} */ withDiff) =>
    h("a", { href: link(shown, withDiff), "aria-current": withDiff === isDiff && "true", "data-focus": label }, label);

  const from = Number(params.get("from"));
  const others = versions.filter((each, at) => each !== shown && (at < MAX_TO_COMPARE_WITH || each.version === from));
  const against = select(
    "Compare with",
    [
      ...others.map(
        (each) => /** @type {[string, string]} */ ([String(each.version), `since version ${each.version}`]),
      ),
      ["0", "since no file"],
    ],
    String(from),
    (chosen) => (location.hash = link(shown, true, Number(chosen))),
  );
  const draw = async () => {
    if (isDiff) {
      const diff = await fetchDiff(view, { path, from, to: shown.version }, encoding);
      return diffView(diff, encoding, (other) => choose({ encoding: other }));
    }
    if (shown.deleted) {
      return empty(
        "trash",
        "The file was deleted here",
        "Its earlier versions are kept. Choose one to see or restore it.",
      );
    }
    return shown.link_target ? linkPreview(view, path, shown.link_target) : preview(view, path, shown, choose);
  };
  const content = await draw().catch(failure);

  const list = h("ol", "versions");
  const more = paged(list, sliced(versions, 50), (each) =>
    h(
      "li",
      { class: each === shown && "shown" },
      h(
        "a",
        { href: link(each), "aria-current": each === shown && "true", "data-focus": `version ${each.version}` },
        h(
          "span",
          "row tight",
          h("strong", {}, `Version ${each.version}`),
          each.deleted ? badge("deleted", "bad") : each === newest && badge("current", "good"),
        ),
        h("span", "muted small", ago(each.created_at), !each.deleted && ` · ${sizeOf(each)}`),
      ),
      each.run_id &&
        h(
          "a",
          {
            class: "small",
            href: view.link("runs", { id: each.run_id }),
            "aria-label": `The run that made version ${each.version}`,
          },
          "run",
        ),
    ),
  );

  // A deleted file offers what it last held.
  const restorable = shown.deleted
    ? shown === newest && versions.find((each) => !each.deleted)
    : shown !== newest && shown;
  const download = async () => save(await api.read(project, path, shown.version), baseName(path));
  return [
    heading(
      trail(view, path),
      `Version ${shown.version}${shown === newest ? "" : ` of ${newest.version}`} · ${shown.deleted ? "deleted" : sizeOf(shown)}`,
      restorable &&
        button(`Restore version ${restorable.version}`, () => restore(view, path, restorable.version), {
          icon: "undo",
          style: "primary",
        }),
      !shown.deleted && !shown.link_target && button("Download", download, { icon: "download" }),
      shown === newest && !shown.deleted && button("Delete", () => askToDelete(view, path), { icon: "trash" }),
    ),
    h(
      "div",
      "file",
      h(
        "section",
        { class: "card", "aria-label": "Content" },
        h(
          "header",
          {},
          h("nav", { class: "tabs", "aria-label": "View" }, tab("Preview", false), tab("Changes", true)),
          isDiff && against,
        ),
        content,
      ),
      card(count(versions.length, "version"), [list, more]),
    ),
  ];
}

/**
 * Shows the file as it now is, unless the person has gone on to something else.
 * @param {View} view
 * @param {string} path
 */
function showNewest(view, path) {
  if (!view.left.aborted) history.replaceState(null, "", filesLink(view, { path }));
  view.reload();
}

/**
 * @param {View} view
 * @param {string} path
 * @param {number} version
 */
async function restore(view, path, version) {
  /** @type {Written} */
  const written = await view.api.tool("file_version_restore", { project: view.project, path, version });
  toast(
    [`Restored version ${version} of `, name(path), ` as version ${written.version}. Every earlier version is kept.`],
    written,
  );
  showNewest(view, path);
}

/**
 * @param {View} view
 * @param {string} path
 */
function askToDelete(view, path) {
  ask({
    title: "Delete this file?",
    content: [
      h(
        "p",
        {},
        name(path),
        view.isFolder ? " is removed from the real folder." : " is removed from the project.",
        " Its versions are kept, and any of them can be restored.",
      ),
    ],
    confirm: "Delete the file",
    danger: true,
    action: async () => {
      /** @type {Written} */
      const written = await view.api.tool("file_delete", { project: view.project, path });
      toast(["Deleted ", name(path), ". “Show deleted” in Files finds it again."], written);
      showNewest(view, path);
    },
  });
}
