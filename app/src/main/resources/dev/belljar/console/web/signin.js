import { Api, isRefusal } from "./api.js";
import { fill, h } from "./dom.js";
import { failure, field, notice } from "./widgets.js";

/** @import {Identity} from "./types.js" */

/**
 * @param {string} secret
 * @returns {Promise<Identity>}
 */
export async function identify(secret) {
  if (/^key_[0-9a-f]+$/.test(secret)) {
    throw new Error("That is a key's id. The key itself begins with `belljar_`.");
  }
  if (!/^[!-~]{1,200}$/.test(secret)) {
    throw new Error("That is not a key. A key is one word that begins with `belljar_`.");
  }
  const key = await new Api(secret, {}).get("whoami").catch((problem) => {
    throw isRefusal(problem, "unauthorized")
      ? new Error("This server does not know that key, or it has been revoked.")
      : problem;
  });
  if (key.scope === "metrics") {
    throw new Error("That key only reads `/metrics`. Use one with the scope admin, tools or approve.");
  }
  return key;
}

/**
 * @param {(secret: string) => Promise<void>} enter
 * @param {unknown} [reason] why the last sign-in ended
 */
export function signInPage(enter, reason) {
  const secret = h("input", {
    type: "password",
    required: true,
    autocomplete: "current-password",
    placeholder: "belljar_…",
  });
  const problem = h("div", {}, reason ? failure(reason) : null);
  const go = h("button", { type: "submit", class: "primary" }, "Sign in");

  /** @param {SubmitEvent} event */
  async function submit(event) {
    event.preventDefault();
    if (go.ariaBusy) return;
    go.ariaBusy = "true";
    try {
      await enter(secret.value.trim().replace(/^Bearer\s+/i, ""));
    } catch (cause) {
      fill(problem, failure(cause));
      secret.select();
      go.ariaBusy = null;
    }
  }

  return h(
    "main",
    "sign-in",
    h("img", { src: "icon.svg", alt: "", width: 52, height: 52 }),
    h("h1", {}, "Sign in to Belljar"),
    h("p", "muted", "See what your agents run, and take it back."),
    h(
      "form",
      { class: "card", submit },
      !isSecureContext && notice("warn", "This page came over plain HTTP, so the network can read your key."),
      field("Key", secret, "It stays in this tab until you sign out or close it."),
      problem,
      go,
    ),
    h(
      "p",
      "muted small",
      ["The first ", h("code", {}, "belljar serve"), " prints an admin key, or leaves it in "],
      [h("code", {}, "first-admin-key"), " in the data directory. To make another, run "],
      h("code", {}, "belljar keys create --scope admin"),
    ),
  );
}
