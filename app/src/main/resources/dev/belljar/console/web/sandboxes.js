// The sandboxes that last, as E2B's control API lists them.

import { h, query } from "./dom.js";
import { ago, bytes, clockTime, name } from "./format.js";
import { fetched, table } from "./lists.js";
import { whose } from "./place.js";
import { badge, button, empty, heading, prose } from "./widgets.js";

/** @import {Sandbox, View} from "./types.js" */
/** @import {Batch, Column} from "./lists.js" */

/** @param {Sandbox} sandbox */
export function stateOf({ state }) {
  return state === "running" ? badge("Running", "good") : badge("Paused", "warn");
}

/** @param {View} view */
export async function sandboxesPage({ api, place, link, reload }) {
  /** @type {Batch<Sandbox>} */
  const first = await fetched("sandboxes", async (nextToken) => {
    const response = await api.request(`v2/sandboxes${query({ belljarUsers: "all", nextToken })}`);
    return { sandboxes: await response.json(), next_cursor: response.headers.get("X-Next-Token") };
  });
  /** @type {Column<Sandbox>[]} */
  const columns = [
    [
      "Sandbox",
      ({ sandboxID: id, belljarUser: user }) => [
        h("a", { class: "mono name", href: link("sandboxes", { id, user: user ?? "" }) }, id),
        user !== null && h("div", "muted small", "user ", name(user)),
      ],
    ],
    ["State", stateOf],
    ["Template", (sandbox) => name(sandbox.templateID), "optional"],
    ["Project", ({ metadata }) => "belljar.project" in metadata && name(metadata["belljar.project"]), "optional"],
    ["Memory limit", (sandbox) => bytes(sandbox.memoryMB * 2 ** 20), "number optional"],
    ["Began", (sandbox) => ago(sandbox.startedAt), "number optional"],
    ["Runs until", (sandbox) => sandbox.state === "running" && clockTime(sandbox.endAt), "number optional"],
  ];
  return [
    heading(
      "Sandboxes",
      `Of ${place.user ? "this user" : "this account and all its users"}, newest first. Each keeps its files and processes between requests.`,
      button("Refresh", reload, { icon: "refresh" }),
    ),
    first.items.length > 0
      ? h("div", "card", table("Sandboxes", columns, first))
      : empty(
          "box",
          `No sandboxes of ${whose(place)}`,
          prose("E2B's SDKs make them, with the variables that `belljar e2b-env` prints."),
        ),
  ];
}
