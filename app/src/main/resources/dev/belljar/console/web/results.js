// The playground's right half: one call, from its first output to its result.

import { isRefusal } from "./api.js";
import { approvalCard, fetchApprovals } from "./approval.js";
import { Call } from "./call.js";
import { changesOf } from "./changes.js";
import { fill, guardUnload, h } from "./dom.js";
import { bytes, duration, name } from "./format.js";
import { ending, Output, warningsOf } from "./output.js";
import { figure } from "./picture.js";
import { badge, button, card, failure, notice, warnings } from "./widgets.js";
import { reworded } from "./wording.js";

/** @import {Child} from "./dom.js" */
/** @import {Result, Run, View} from "./types.js" */
/** @typedef {{code?: string, project?: string | null, approval_id?: string}} Values */

/** A Stop that takes longer than this says that it is not confirmed yet. */
const PATIENCE_MS = 3000;

export class Results {
  /** Asks the server again what became of the shown changes. */
  refresh = async () => {};
  /** The same, for an approval that is waited for. */
  poll = async () => {};
  #onChange;
  /** @type {Call | undefined} */
  #running;
  #state = h("div", { class: "row", role: "status" });
  #body = h("div");
  #below = h("div", "stack");
  element = h("div", "stack", card("Output", this.#body, this.#state), this.#below);

  /**
   * @param {View} view of the place that all its calls are for
   * @param {() => void} onChange is told when a run begins or ends
   * @param {Child} welcome
   */
  constructor(view, onChange, welcome) {
    this.view = view;
    this.#onChange = onChange;
    fill(this.#body, welcome);
  }

  get isRunning() {
    return this.#running !== undefined;
  }

  async stop() {
    const call = this.#running;
    if (!call) return;
    fill(this.#state, badge("Stopping…", "warn"));
    const warn = () =>
      call === this.#running &&
      fill(
        this.#below,
        notice(
          "warn",
          h("p", {}, "The server has not confirmed the stop, so the run may still go on. Stop asks it again."),
          button("Wait no longer", () => call.abandon()),
        ),
      );
    setTimeout(warn, PATIENCE_MS);
    await call.stop().catch(warn);
  }

  /**
   * @param {string} tool
   * @param {Values} values
   */
  async run(tool, values) {
    if (this.#running) return;
    const call = (this.#running = new Call(this.view.api));
    const release = guardUnload();
    const output = new Output();
    this.refresh = this.poll = async () => {};
    fill(this.#state, badge("Running…", "warn"));
    fill(this.#body, output.element);
    fill(this.#below);
    this.#onChange();
    // On a narrow screen it is below the editor.
    this.element.scrollIntoView({ block: "nearest" });
    try {
      const result = await call.make(tool, values, (channel, text) => output.add(channel, text));
      this.#complete(output, result, tool === "execute_python" ? (values.code?.trim() ?? "") : "");
      this.#show(result, output, call.wasStopped, Boolean(values.project));
    } catch (problem) {
      fill(this.#below);
      if (isRefusal(problem, "confirmation_required") && problem.approvalId) {
        const id = problem.approvalId;
        await this.#askForApproval(id, () => this.run(tool, { ...values, approval_id: id }));
      } else {
        fill(this.#state, badge(isRefusal(problem, "unknown") ? "Outcome unknown" : "No result", "bad"));
        this.#body.append(failure(problem));
      }
    } finally {
      output.draw();
      release();
      this.#running = undefined;
      this.#onChange();
    }
  }

  /**
   * Adds what was not streamed.
   * @param {Output} output
   * @param {Result | Run} result
   * @param {string} cell the code, if it went to a session
   */
  #complete(output, result, cell) {
    if ("closing" in result) {
      if (result.stdout !== null) output.showRecord(result);
      const whence = `The reply did not arrive, so this is the run's record${result.abridged ? ", which is abridged" : ""}.`;
      this.#body.prepend(notice("plain", whence));
      return;
    }
    // A session's % command answers only in the text for a model.
    if (cell.startsWith("%") && output.isEmpty && !result.error) {
      output.add("stdout", cell === "%undo" ? reworded(result.text ?? "") : result.text);
    }
    output.addLine("stderr", result.error?.traceback);
    output.addLine("value", result.result);
  }

  /**
   * @param {Result} result
   * @param {Output} output
   * @param {boolean} wasStopped
   * @param {boolean} hasProject
   */
  #show(result, output, wasStopped, hasProject) {
    const { run_id: runId, files = [], images = [], variables = [] } = result;
    const usage = [duration(result.duration_ms), result.peak_memory_bytes && bytes(result.peak_memory_bytes)];
    fill(
      this.#state,
      ending(result),
      h("span", "muted small", usage.filter(Boolean).join(" · ")),
      h("a", { class: "small", href: this.view.link("runs", { id: runId }) }, "Details"),
    );
    const late = `Stop came too late: the run had already ended${files.length > 0 ? ", and its changes were saved" : ""}.`;
    // The output stays in place, and so keeps how far it was scrolled.
    const rest = h(
      "div",
      {},
      output.isEmpty && images.length === 0 && h("p", "pad muted", "It printed nothing."),
      wasStopped && (result.ended_by === "cancel" ? notice("plain", "You stopped it.") : notice("warn", late)),
      images.map(figure),
      variables.length > 0 && h("p", "tally", "Variables: ", name(variables.join(", "))),
      result.state === "rolled_back" && notice("plain", "The session is back to where it was before this call."),
      warnings(warningsOf(result)),
    );
    this.#body.append(rest);
    const changes = hasProject && changesOf(this.view, runId, files, files.length);
    fill(this.#below, changes && changes.element);
    if (changes) (this.refresh = changes.refresh)();
  }

  /**
   * @param {string} id
   * @param {() => unknown} repeat
   */
  async #askForApproval(id, repeat) {
    const { api, key } = this.view;
    fill(this.#state, badge("Needs approval", "warn"));
    const why = "Nothing has run. This kind of call waits until a person says yes. ";
    const runIt = h("div", "pad", button("It is approved: run it", repeat, { icon: "play" }));
    const known = key.scope === "admin" ? await fetchApprovals(api).catch(() => null) : null;
    const approval = known?.get(id);
    if (!approval) {
      const where = "Someone with a key that approves finds it under Approvals. Or, on the server:";
      fill(this.#body, notice("plain", why, where, h("code", "command", `belljar approve ${id}`)), runIt);
      return;
    }
    const shown = approvalCard(api, approval, (isApproved) => (isApproved ? repeat() : this.poll()));
    const poll = async () => {
      const now = await fetchApprovals(api).catch(() => null);
      if (!now || this.poll !== poll) return;
      const state = now.get(id)?.state;
      shown.update(now.get(id));
      runIt.hidden = state !== "once" && state !== "session";
      if (state === "pending") return;
      fill(this.#state, runIt.hidden ? badge("Not run", "bad") : badge("Approved", "good"));
      fill(told, runIt.hidden ? "This call has not run from here. Run asks anew." : "Nothing has run yet.");
    };
    const told = h("p", "pad muted", why);
    runIt.hidden = true;
    fill(this.#body, told, runIt);
    fill(this.#below, shown.element);
    this.refresh = this.poll = poll;
  }
}
