// One run, from the record.

import { isRefusal, segment } from "./api.js";
import { changesOf } from "./changes.js";
import { listing } from "./code.js";
import { h, save } from "./dom.js";
import { bytes, duration, exactTime, name } from "./format.js";
import { KINDS } from "./kinds.js";
import { ending, Output, warningsOf } from "./output.js";
import { whose } from "./place.js";
import { sendToPlayground } from "./playground.js";
import { button, card, eventually, facts, heading, loading, notice, prose, warnings } from "./widgets.js";

/** @import {Api} from "./api.js" */
/** @import {Network, Run, View} from "./types.js" */

/** A run that changed nothing is recorded a moment after its reply. */
const RECORDING_MS = 500;

/** @param {View} view */
export async function runPage(view) {
  const { api, params, link } = view;
  const route = `runs/${segment(params.get("id") ?? "")}`;
  /** @type {Run} */
  const run = await api.get(route).catch(async (problem) => {
    if (!isRefusal(problem, "not_found")) throw problem;
    await new Promise((resolve) => setTimeout(resolve, RECORDING_MS));
    return api.get(route).catch((again) => {
      const why = `There is no such run in the record of ${whose(view.place)}. If it is another account's or user's, choose them in the bar above. Otherwise it has expired or was erased.`;
      throw isRefusal(again, "not_found") ? new Error(why) : again;
    });
  });
  const { code, project, files } = run;
  if (project !== null && project !== view.project) {
    // The bar must name the project that Undo acts on.
    if (!view.left.aborted) location.replace(link("runs", { project, id: run.run_id }));
    return [loading()];
  }
  const changes = project !== null && changesOf(view, run.run_id, files, run.changed);
  if (changes) await changes.refresh();
  return [
    heading(
      [h("a", { href: link("runs") }, "Runs"), h("span", "slash", " / "), h("span", "mono", run.run_id.slice(0, 12))],
      [exactTime(run.created_at), ` · ${run.tool}`],
      code !== null &&
        KINDS.some((kind) => kind.tool === run.tool) &&
        button("Open in the playground", () => sendToPlayground({ ...run, code }, view), { icon: "code" }),
      button("Save as JSON", () => save(JSON.stringify(run, null, 2), `${run.run_id}.json`), { icon: "download" }),
    ),
    h(
      "div",
      "card",
      facts([
        ["Outcome", ending(run)],
        ["Time", duration(run.duration_ms)],
        ["CPU", duration(run.cpu_ms)],
        ["Peak memory", bytes(run.peak_memory_bytes)],
        ["Project", project === null ? "none" : h("a", { href: link("files") }, name(project))],
        ["Id", h("span", "mono", run.run_id)],
        ["Back end", run.backend],
        ["Image", name(run.image)],
      ]),
    ),
    warnings(warningsOf(run)),
    code !== "" &&
      card("Code", code === null ? h("p", "pad muted", "The operator keeps no code.") : listing(code, run.language)),
    card("Output", printed(run)),
    changes && changes.element,
    run.network && networkCard(run.network),
    card(
      "Receipt",
      run.attested
        ? eventually(receipt(api, route), "Checking the receipt…")
        : h(
            "p",
            "pad muted",
            prose(
              "This run has none. A run gets a signed receipt with `attest: true`, or with “Sign a receipt” in the playground.",
            ),
          ),
    ),
  ];
}

/** @param {Network} network */
function networkCard({ packages, egress, reached }) {
  const listed = (/** @type {string[]} */ hosts) =>
    hosts.length > 0 ? hosts.map((host) => h("div", "mono", name(host))) : "none";
  return card(
    "Network",
    facts([
      ["Hosts reached", listed(reached)],
      ["Hosts allowed", listed(egress)],
      ["Registries allowed", listed(packages)],
    ]),
  );
}

/** @param {Run} run */
function printed(run) {
  if (run.stdout === null) return h("p", "pad muted", "The operator keeps no output.");
  const output = new Output();
  output.showRecord(run);
  return [
    output.isEmpty ? h("p", "pad muted", "It printed nothing.") : output.element,
    run.abridged && notice("plain", "The record has only the start of this run's output or files."),
  ];
}

/**
 * @param {Api} api
 * @param {string} route
 */
async function receipt(api, route) {
  /** @type {{verified: boolean, key_id: string | null, index: number | null, abridged: boolean, differences: string[]}} */
  const check = await api.get(`${route}/check`);
  const differences = h(
    "ul",
    {},
    check.differences.map((sentence) => h("li", {}, prose(sentence))),
  );
  let verdict = notice("bad", h("strong", {}, "Not verified. "), "The record is not what was signed.", differences);
  if (check.verified) {
    verdict = notice(
      "good",
      h("strong", {}, "Verified. "),
      "The signature holds, and the record's code, output, files and usage are what was signed.",
    );
  } else if (check.abridged && check.key_id) {
    verdict = notice(
      "warn",
      h("strong", {}, "Not verified. "),
      "The signature holds, but the record lacks part of the result. Only the caller's own copy can agree with it.",
      differences,
    );
  }
  return [
    verdict,
    check.key_id !== null &&
      facts([
        ["Signed by", h("span", "mono", check.key_id)],
        ["Index in the account's chain", String(check.index)],
      ]),
    h(
      "p",
      "tally",
      prose(
        "The server made this check. To check without trusting it, save the run as JSON and give it to `belljar verify`.",
      ),
    ),
  ];
}
