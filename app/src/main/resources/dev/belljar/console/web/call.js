// One streamed call. How it ended is only ever the server's word: a closed connection may stop nothing.

import { isRefusal, Refusal, segment } from "./api.js";

/** @import {Api} from "./api.js" */
/** @import {Result, Run} from "./types.js" */
/** @typedef {{state: "answered" | "refused" | "stopping" | "unknown", run_id: string | null}} Ending */

/** How long the result may trail the server's word that the call has ended. */
const GRACE_MS = 1500;

const UNKNOWN =
  "The server has not said how this call ended, so it may have run and changed files. Runs lists it if it did.";

export class Call {
  wasStopped = false;
  #api;
  #id = crypto.getRandomValues(new Uint32Array(4)).join("-");
  #connection = new AbortController();
  /** @type {Ending | undefined} */
  #ending;

  /** @param {Api} api */
  constructor(api) {
    this.#api = api;
  }

  /**
   * Gives the result or, if that does not come through, the run's record.
   * @param {string} tool
   * @param {object} values
   * @param {(channel: string, text: string) => void} onOutput
   * @returns {Promise<Result | Run>}
   */
  async make(tool, values, onOutput) {
    const { signal } = this.#connection;
    const withTheTab = () => this.#api.cancel(this.#id).catch(() => {});
    addEventListener("pagehide", withTheTab);
    try {
      return await this.#api.stream(tool, values, this.#id, onOutput, signal);
    } catch (problem) {
      if (!signal.aborted && !isRefusal(problem, "unreachable") && !isRefusal(problem, "proxy")) throw problem;
      if (!signal.aborted) await this.#cancel().catch(() => {});
      return await this.#record(signal.aborted ? "" : "The connection broke. ");
    } finally {
      removeEventListener("pagehide", withTheTab);
    }
  }

  /** Fails if the server does not confirm it. */
  async stop() {
    this.wasStopped = true;
    await this.#cancel();
    setTimeout(() => this.abandon(), GRACE_MS);
  }

  /** Waits no longer for the result. */
  abandon() {
    this.#connection.abort();
  }

  async #cancel() {
    do this.#ending = await this.#api.cancel(this.#id);
    while (this.#ending?.state === "stopping");
  }

  /** @param {string} why */
  async #record(why) {
    const { state, run_id: id } = this.#ending ?? {};
    if (id) {
      return this.#api.get(`runs/${segment(id)}`).catch(() => {
        throw new Refusal("unknown", `${why}The call has ended, but its result did not arrive. Runs has it as ${id}.`);
      });
    }
    if (state === "refused") throw new Refusal("ended", `${why}The call ended without a result, and changed no file.`);
    throw new Refusal(
      "unknown",
      state === "unknown"
        ? `${why}The server does not have this call, and will refuse it from now on. Unless the server was restarted meanwhile, nothing ran.`
        : why + UNKNOWN,
    );
  }
}
