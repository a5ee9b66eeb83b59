import { h } from "./dom.js";
import { ago, duration, name, number, plainName } from "./format.js";
import { fetched, table } from "./lists.js";
import { ending } from "./output.js";
import { whose } from "./place.js";
import { badge, button, checkbox, empty, heading } from "./widgets.js";

/** @import {ListedRun, View} from "./types.js" */
/** @import {Batch, Column} from "./lists.js" */

/** @type {(view: View) => Column<ListedRun>[]} */
const columns = ({ link, project }) => [
  [
    "Run",
    (run) =>
      h(
        "a",
        { class: "mono", href: link("runs", { project: run.project ?? project, id: run.run_id }) },
        run.run_id.slice(0, 12),
      ),
  ],
  [
    "Outcome",
    (run) =>
      h(
        "div",
        "row",
        ending(run),
        run.undone && badge("Undone", "warn"),
        run.set_aside && badge("Set aside", "warn"),
        run.attested && badge("Receipt"),
      ),
  ],
  ["Tool", (run) => [run.tool, h("span", "muted", ` · ${run.language}`)], "optional"],
  ["Project", (run) => run.project !== null && name(run.project), "optional"],
  ["Files", (run) => run.changed > 0 && number(run.changed), "number optional"],
  ["Time", (run) => duration(run.duration_ms), "number optional"],
  ["When", (run) => ago(run.created_at), "number"],
];

/** @param {View} view */
export async function runsPage(view) {
  const { api, place, project, params, link, reload } = view;
  const isNarrowed = params.has("only");
  /** @type {Batch<ListedRun>} */
  const first = await fetched("runs", (cursor) =>
    api.get("runs", { cursor, limit: 50, project: isNarrowed ? project : null }),
  );
  const narrow = (/** @type {boolean} */ only) => (location.hash = link("runs", { only: only ? 1 : null }));
  return [
    heading(
      "Runs",
      "Every run, by any tool and any way in, newest first.",
      checkbox(`Only on ${plainName(project)}`, isNarrowed, narrow),
      button("Refresh", reload, { icon: "refresh" }),
    ),
    first.items.length > 0
      ? h("div", "card", table("Runs", columns(view), first))
      : empty(
          "clock",
          "No runs yet",
          `Whatever ${whose(place)} runs is listed here, with its code, its output and a way to undo it.`,
          h("a", { class: "button primary", href: link("playground") }, "Open the playground"),
        ),
  ];
}
