// A shell in a sandbox, by the protocol that E2B's SDKs speak: Connect's RPC, with JSON.

import { Refusal } from "./api.js";
import { fromBase64 } from "./format.js";

/** @import {Api} from "./api.js" */
/** @typedef {{cols: number, rows: number}} Size */

const HEADER = 5;
const PROCESS = { cmd: "/bin/bash", args: ["-i", "-l"], envs: { TERM: "xterm-256color" } };

/** A proxy closes a connection that is quiet for long. */
const KEEP_ALIVE_SECONDS = "5";

/**
 * A stream's message is a flag, a length of four bytes, and the JSON.
 * @param {object} message
 */
function framed(message) {
  const json = new TextEncoder().encode(JSON.stringify(message));
  const header = new DataView(new ArrayBuffer(HEADER));
  header.setUint32(1, json.length);
  return new Blob([header, json]);
}

/** @param {Response} response */
async function* messagesOf(response) {
  const reader = /** @type {NonNullable<typeof response.body>} */ (response.body).getReader();
  let rest = new Uint8Array();
  for (;;) {
    const end = rest.length < HEADER ? Infinity : HEADER + new DataView(rest.buffer, rest.byteOffset).getUint32(1);
    if (rest.length >= end) {
      yield JSON.parse(new TextDecoder().decode(rest.subarray(HEADER, end)));
      rest = rest.subarray(end);
      continue;
    }
    const { value } = await reader.read().catch(() => ({ value: undefined }));
    if (!value) return;
    rest = new Uint8Array(await new Blob([rest, value]).arrayBuffer());
  }
}

export class Shell {
  #api;
  #headers;
  #connection = new AbortController();
  /** @type {(pid: number) => void} */
  #onStart = () => {};
  /** @type {Promise<number>} */
  #pid = new Promise((resolve) => (this.#onStart = resolve));
  /** Requests could overtake one another, so each waits for the one before. */
  #sent = Promise.resolve();
  #typed = "";
  #isOver = false;

  /**
   * @param {Api} api
   * @param {string} sandboxId
   * @param {string} token
   */
  constructor(api, sandboxId, token) {
    this.#api = api;
    this.#headers = { "E2b-Sandbox-Id": sandboxId, "X-Access-Token": token };
  }

  /**
   * Gives a sentence on how it ended.
   * @param {Size} size
   * @param {(output: Uint8Array) => Promise<void>} show no more is read until it has returned
   */
  async run(size, show) {
    try {
      const response = await this.#api.request("process.Process/Start", {
        method: "POST",
        headers: {
          ...this.#headers,
          "Content-Type": "application/connect+json",
          "Keepalive-Ping-Interval": KEEP_ALIVE_SECONDS,
        },
        body: framed({ process: PROCESS, pty: { size } }),
        signal: this.#connection.signal,
      });
      for await (const { event, error } of messagesOf(response)) {
        if (error) throw new Refusal(error.code, error.message);
        if (event?.start) this.#onStart(event.start.pid);
        if (event?.data) await show(fromBase64(event.data.pty));
        if (event?.end) return `The shell has ended (${event.end.status}).`;
      }
      return "The connection to the shell has ended.";
    } finally {
      this.#isOver = true;
      // In case it never began.
      this.#onStart(0);
    }
  }

  /** @param {string} bytes a character for each */
  type(bytes) {
    this.#typed += bytes;
    return this.#inTurn(async () => {
      const pty = btoa(this.#typed);
      this.#typed = "";
      if (pty) await this.#call("SendInput", { input: { pty } });
    });
  }

  /** @param {Size} size */
  resize(size) {
    return this.#inTurn(() => this.#call("Update", { pty: { size } }));
  }

  /** A shell that merely lost its connection would live on. */
  async close() {
    await this.#call("SendSignal", { signal: "SIGNAL_SIGKILL" }, true).catch(() => {});
    this.#connection.abort();
  }

  /** @param {() => Promise<void>} request */
  #inTurn(request) {
    const done = this.#sent.then(request);
    this.#sent = done.catch(() => {});
    return done;
  }

  /**
   * @param {string} method
   * @param {object} values
   * @param {boolean} [keepalive] whether it is sent even if the tab is closing
   */
  async #call(method, values, keepalive = false) {
    const pid = await this.#pid;
    // A request would wake a sandbox that has been paused and resumes by itself.
    if (this.#isOver) return;
    const body = JSON.stringify({ process: { pid }, ...values });
    const headers = { ...this.#headers, "Content-Type": "application/json" };
    await this.#api.request(`process.Process/${method}`, { method: "POST", headers, body, keepalive });
  }
}
