// A run's changes to files, as they stand on the server, and the ways to take them back or apply them.

import { isRefusal, segment } from "./api.js";
import { ask } from "./dialog.js";
import { diffView, fetchDiff } from "./diff.js";
import { fill, h } from "./dom.js";
import { bytes, count, name, number, plainName } from "./format.js";
import { paged, sliced } from "./lists.js";
import { badge, button, card, checkbox, eventually, failure, names, notice, prose, toast } from "./widgets.js";

/** @import {Child} from "./dom.js" */
/** @import {Change, View} from "./types.js" */
/** @typedef {{created: number, modified: number, deleted: number, files: Change[]}} Group */
/** @typedef {{undone: boolean, committed: Group, set_aside: Group}} State */
/** @typedef {{view: View, runId: string, onDone: () => Promise<void>}} Target */

const ELSEWHERE =
  "This server's project does not have this run's versions. They were pruned, or the run was on a real folder: " +
  "`belljar serve --project DIR` shows that folder, and `belljar files undo --project DIR` takes its runs back.";

/** @param {Group} group */
function sizeOf({ created, modified, deleted }) {
  return created + modified + deleted;
}

/** @param {unknown} problem */
function explained(problem) {
  return isRefusal(problem, "not_found") ? new Error(ELSEWHERE) : problem;
}

/**
 * @param {View} view of the run's own project
 * @param {string} runId
 * @param {Change[]} files as its result or record has them
 * @param {number} total
 */
export function changesOf(view, runId, files, total) {
  const element = h("div", "stack");
  const listOf = (/** @type {Change[]} */ some, /** @type {number} */ all) =>
    fileList(some, all, (file) => changedFile(view, runId, file));
  const recorded = listOf(files, total);
  /** @type {Target} */
  const target = {
    view,
    runId,
    onDone: async () => {
      await refresh();
      // Once the dialog has tried to give the focus back to a button that is gone.
      setTimeout(() => element.querySelector("button")?.focus());
    },
  };

  /** @param {Child} note */
  function drawRecorded(note) {
    fill(element, total > 0 ? card(`${count(total, "file")} changed`, [note, recorded]) : note);
  }

  /** @param {State} state */
  function draw(state) {
    const { undone, committed, set_aside: aside } = state;
    const isMore = sizeOf(committed) > total;
    const redo = (/** @type {string} */ label) => button(label, () => askToRedo(target, state), { icon: "redo" });
    fill(
      element,
      (isMore || total > 0) &&
        card(
          `${count(Math.max(total, sizeOf(committed)), "file")} changed`,
          [
            undone && notice("plain", "These changes were taken back. Their versions are kept."),
            isMore && !undone && notice("plain", "What was set aside has since been applied."),
            isMore ? listOf(committed.files, sizeOf(committed)) : recorded,
          ],
          undone && badge("Undone", "warn"),
          undone
            ? redo("Redo this run")
            : button("Undo this run", () => askToUndo(target, committed), { icon: "undo" }),
        ),
      sizeOf(aside) > 0 &&
        card(
          `${count(sizeOf(aside), "change")} set aside`,
          [
            h("p", "tally", "These are stored, but are not in the project."),
            fileList(aside.files, sizeOf(aside), (file) => h("div", "change", described(file))),
          ],
          redo("Apply the changes"),
        ),
    );
  }

  async function refresh() {
    try {
      draw(await view.api.get(`projects/${segment(view.project)}/runs/${segment(runId)}`));
    } catch (problem) {
      const again = h("div", {}, failure(problem), h("div", "more", button("Try again", refresh)));
      drawRecorded(isRefusal(problem, "not_found") ? total > 0 && notice("plain", prose(ELSEWHERE)) : again);
    }
  }

  drawRecorded(null);
  return { element, refresh };
}

/**
 * @param {Change[]} files
 * @param {number} total
 * @param {(file: Change) => HTMLElement} draw
 */
function fileList(files, total, draw) {
  const list = h("div", "changes");
  const more = paged(list, sliced(files, 50), draw);
  return h(
    "div",
    {},
    list,
    more,
    files.length < total && h("p", "tally", `The first ${number(files.length)} are listed.`),
  );
}

/** @param {Change} file */
function described({ path, version, size, change, link_target: target }) {
  const facts = [version > 0 && `v${version}`, change !== "deleted" && (target ? "link" : bytes(size))];
  return [
    badge(change, change === "created" ? "good" : change === "deleted" ? "bad" : "warn"),
    name(path),
    h("span", "muted small", facts.filter(Boolean).join(" · ")),
  ];
}

/**
 * @param {View} view
 * @param {string} runId
 * @param {Change} file
 */
function changedFile(view, runId, file) {
  const { path, version, change } = file;
  const content = h("div");

  /** @param {string} [encoding] */
  async function compare(encoding) {
    const from = change === "created" ? 0 : version - 1;
    const diff = await fetchDiff(view, { path, from, to: version }, encoding).catch((problem) => {
      throw explained(problem);
    });
    // A project of the same name can hold another file at that path and version.
    if (diff.to && diff.to.run_id !== runId) throw new Error(ELSEWHERE);
    const href = view.link("files", { path, version, encoding });
    return [
      diffView(diff, encoding, show),
      h("p", "pad", h("a", { href, "aria-label": `Open ${plainName(path)}` }, "Open the file")),
    ];
  }

  /** @param {string} [encoding] */
  function show(encoding) {
    fill(content, eventually(compare(encoding)));
  }

  return h(
    "details",
    { toggle: () => content.hasChildNodes() || show() },
    h("summary", "change", described(file)),
    content,
  );
}

/**
 * @param {Group} group
 * @param {Change["change"][]} kinds
 * @param {string} fate
 */
function affected(group, kinds, fate) {
  const all = kinds.reduce((sum, kind) => sum + group[kind], 0);
  const paths = group.files.filter((file) => kinds.includes(file.change)).map((file) => file.path);
  return all > 0 && h("div", {}, `${count(all, "file")} ${fate}:`, names(paths, all));
}

/**
 * @param {Target} target
 * @param {string} tool
 * @param {object} values
 * @param {(written: string, deleted: string) => string} say
 */
async function replay({ view, runId, onDone }, tool, values, say) {
  try {
    /** @type {{files: Change[], warnings: string[]}} */
    const done = await view.api.tool(tool, { project: view.project, run_id: runId, ...values });
    const deleted = done.files.filter((file) => file.change === "deleted").length;
    toast(say(count(done.files.length - deleted, "file"), count(deleted, "file")), done);
  } catch (problem) {
    throw explained(problem);
  } finally {
    // Also after a refusal, since someone else may have done it first.
    await onDone();
  }
}

/**
 * @param {Target} target
 * @param {Group} committed
 */
function askToUndo(target, committed) {
  ask({
    title: "Undo this run?",
    content: [
      h("p", {}, "In the project ", h("strong", {}, name(target.view.project)), ":"),
      affected(committed, ["modified", "deleted"], "will be put back"),
      affected(committed, ["created"], "that the run created will be deleted"),
      h(
        "p",
        "muted",
        "Nothing is lost: the run can be redone. If any of these files has changed since, nothing is undone.",
      ),
    ],
    confirm: "Undo the run",
    action: () => replay(target, "run_undo", {}, (back, deleted) => `Undone: ${back} put back, ${deleted} deleted.`),
  });
}

/**
 * @param {Target} target
 * @param {State} state
 */
function askToRedo(target, { undone, committed, set_aside: aside }) {
  let force = false;
  ask({
    title: undone ? "Redo this run?" : "Apply these changes?",
    content: [
      h("p", {}, "In the project ", h("strong", {}, name(target.view.project)), ":"),
      ...(undone ? [committed, aside] : [aside]).flatMap((group) => [
        affected(group, ["created", "modified"], "will be written"),
        affected(group, ["deleted"], "will be deleted"),
      ]),
      checkbox("Replace later changes", false, (checked) => (force = checked)),
      h(
        "p",
        "muted",
        "Without that, nothing is applied if any of these files has changed since. No code runs, and what is replaced stays as a version.",
      ),
    ],
    confirm: undone ? "Redo the run" : "Apply",
    action: () =>
      replay(target, "run_redo", { force }, (written, deleted) => `Applied: ${written} written, ${deleted} deleted.`),
  });
}
