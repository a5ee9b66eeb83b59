// The HTTP routes. The key goes in a header and there is no cookie, so no other site's page can ride on a sign-in.

import { query } from "./dom.js";

/** @import {Result} from "./types.js" */

export class Refusal extends Error {
  /**
   * @param {string} code
   * @param {string} message
   * @param {string} [approvalId]
   */
  constructor(code, message, approvalId) {
    super(message);
    this.code = code;
    this.approvalId = approvalId;
  }

  /**
   * @param {any} body
   * @param {number} status
   */
  static of(body, status) {
    if (body?._not_configured) {
      return new Refusal("not_configured", `No back end can run code. ${body.detail} ${body.remediation}`);
    }
    // As E2B's routes have it.
    if (body?.code && body.message) return new Refusal(status === 404 ? "not_found" : "e2b", body.message);
    return body?.error?.message
      ? new Refusal(body.error.code, body.error.message, body.error.approval_id)
      : new Refusal("proxy", `HTTP ${status} came back, and not from Belljar. Check the proxy in front of it.`);
  }
}

/**
 * @param {unknown} problem
 * @param {string} code
 * @returns {problem is Refusal}
 */
export function isRefusal(problem, code) {
  return problem instanceof Refusal && problem.code === code;
}

/**
 * One part of a route. Browsers resolve dots, so a link with ".." could else aim the key at another route.
 * @param {string} text
 */
export function segment(text) {
  if (text === "" || text === "." || text === "..") {
    throw new Refusal("invalid_argument", `A browser cannot address anything by the name "${text}".`);
  }
  return encodeURIComponent(text);
}

/**
 * @param {string} project
 * @param {string} path
 */
function fileRoute(project, path) {
  return `projects/${segment(project)}/files/${path.split("/").map(segment).join("/")}`;
}

const UNREACHABLE = "The server did not answer. Check that it is running, and try again.";

/** The server answers a cancel within 10 seconds. */
const CANCEL_MS = 15_000;

export class Api {
  #secret;
  #headers;
  #onUnauthorized;

  /**
   * @param {string} secret
   * @param {{account?: string, user?: string}} actingFor
   * @param {() => void} [onUnauthorized]
   */
  constructor(secret, { account, user }, onUnauthorized) {
    this.#secret = secret;
    this.#headers = {
      Authorization: `Bearer ${secret}`,
      ...(account && { "Belljar-Account": account }),
      ...(user && { "Belljar-User": user }),
    };
    this.#onUnauthorized = onUnauthorized;
  }

  /** @param {{account?: string, user?: string}} actingFor */
  as(actingFor) {
    return new Api(this.#secret, actingFor, this.#onUnauthorized);
  }

  /**
   * @param {string} route
   * @param {RequestInit} [options]
   */
  #send(route, options) {
    return this.request(`v1/${route}`, options);
  }

  /**
   * Any route. Those of E2B's SDKs are not beneath /v1.
   * @param {string} route
   * @param {RequestInit} [options]
   */
  async request(route, options = {}) {
    const headers = { ...this.#headers, ...options.headers };
    const response = await fetch(`../${route}`, { ...options, headers, redirect: "error" }).catch((problem) => {
      throw options.signal?.aborted ? problem : new Refusal("unreachable", UNREACHABLE);
    });
    if (response.ok) return response;
    throw this.#refusal(await response.json().catch(() => null), response.status);
  }

  /**
   * @param {unknown} body
   * @param {number} status
   */
  #refusal(body, status) {
    if (status === 401) this.#onUnauthorized?.();
    return Refusal.of(body, status);
  }

  /**
   * @param {string} route
   * @param {Parameters<typeof query>[0]} [values]
   * @returns {Promise<any>}
   */
  async get(route, values = {}) {
    return (await this.#send(route + query(values))).json();
  }

  /**
   * @param {string} route
   * @param {object} [body]
   * @param {string} [method]
   * @returns {Promise<any>}
   */
  async post(route, body, method = "POST") {
    const headers = { "Content-Type": "application/json" };
    return (await this.#send(route, { method, headers, body: JSON.stringify(body) })).json();
  }

  /**
   * @param {string} name
   * @param {object} values
   */
  tool(name, values) {
    return this.post(`tools/${name}`, values);
  }

  /**
   * A version's bytes, or the first of them.
   * @param {string} project
   * @param {string} path
   * @param {number | undefined} version
   * @param {number} [most]
   */
  async read(project, path, version, most = Infinity) {
    const response = await this.#send(fileRoute(project, path) + query({ version }));
    const reader = /** @type {NonNullable<typeof response.body>} */ (response.body).getReader();
    const chunks = [];
    for (let size = 0; size < most;) {
      const { value } = await reader.read();
      if (!value) break;
      chunks.push(value);
      size += value.length;
    }
    await reader.cancel();
    const content = new Blob(chunks);
    return content.slice(0, Math.min(most, content.size));
  }

  /**
   * By XMLHttpRequest, since fetch does not tell how much it has sent.
   * @param {string} project
   * @param {string} path
   * @param {Blob} body
   * @param {(bytes: number) => void} onSent
   * @param {AbortSignal} signal
   * @returns {Promise<import("./types.js").Written>}
   */
  async write(project, path, body, onSent, signal) {
    signal.throwIfAborted();
    const request = new XMLHttpRequest();
    request.open("PUT", `../v1/${fileRoute(project, path)}`);
    request.responseType = "json";
    Object.entries({ ...this.#headers, "Content-Type": "application/octet-stream" }).forEach(([name, value]) =>
      request.setRequestHeader(name, value),
    );
    request.upload.onprogress = (event) => onSent(event.loaded);
    const abort = () => request.abort();
    signal.addEventListener("abort", abort);
    await new Promise((resolve) => {
      request.onloadend = resolve;
      request.send(body);
    });
    signal.removeEventListener("abort", abort);
    if (request.response?.version) return request.response;
    signal.throwIfAborted();
    throw request.status ? this.#refusal(request.response, request.status) : new Refusal("unreachable", UNREACHABLE);
  }

  /**
   * It is sent even if the tab is closing.
   * @param {string} id
   */
  async cancel(id) {
    const options = { method: "POST", keepalive: true, signal: AbortSignal.timeout(CANCEL_MS) };
    return (await this.#send(`calls/${id}/cancel`, options)).json();
  }

  /**
   * Calls a tool, and passes on its output as it comes.
   * @param {string} name
   * @param {object} values
   * @param {string} id by which it can be cancelled
   * @param {(channel: string, text: string) => void} onOutput
   * @param {AbortSignal} signal
   * @returns {Promise<Result>}
   */
  async stream(name, values, id, onOutput, signal) {
    const headers = { "Content-Type": "application/json", Accept: "text/event-stream", "Belljar-Call": id };
    const response = await this.#send(`tools/${name}`, {
      method: "POST",
      headers,
      body: JSON.stringify(values),
      signal,
    });
    const reader = /** @type {NonNullable<typeof response.body>} */ (response.body)
      .pipeThrough(new TextDecoderStream())
      .getReader();
    let rest = "";
    for (;;) {
      const { value } = await reader.read().catch(() => ({ value: undefined }));
      signal.throwIfAborted();
      if (value === undefined) {
        throw new Refusal("unreachable", "The connection broke before the result came.");
      }
      const events = (rest + value).split("\n\n");
      rest = events.pop() ?? "";
      for (const event of events) {
        const [, kind, json] = /^event: (\w+)\ndata: (.*)$/s.exec(event) ?? [];
        if (kind === "result") return JSON.parse(json);
        if (kind === "error") throw Refusal.of(JSON.parse(json), response.status);
        if (kind) onOutput(kind, JSON.parse(json).text);
      }
    }
  }
}
