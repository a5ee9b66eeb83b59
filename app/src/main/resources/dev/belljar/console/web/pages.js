// The menu, and which key opens what.

import { approvalsPage } from "./approvals.js";
import { doctorPage } from "./doctor.js";
import { h } from "./dom.js";
import { filePage } from "./file.js";
import { filesPage } from "./files.js";
import { name } from "./format.js";
import { keysPage } from "./keys.js";
import { address } from "./place.js";
import { playgroundPage } from "./playground.js";
import { runPage } from "./run.js";
import { runsPage } from "./runs.js";
import { sandboxPage } from "./sandbox.js";
import { sandboxesPage } from "./sandboxes.js";
import { sessionsPage } from "./sessions.js";
import { usagePage } from "./usage.js";
import { empty, heading } from "./widgets.js";

/** @import {Child, IconName} from "./dom.js" */
/** @import {Key, Scope, View} from "./types.js" */

/**
 * @typedef {object} Page
 * @property {string} id
 * @property {string} title
 * @property {IconName} icon
 * @property {string} letter what follows g on the keyboard
 * @property {Scope} needs
 * @property {(view: View) => Promise<Child[]>} draw
 */

/** @type {Page[]} */
export const PAGES = [
  { id: "playground", title: "Playground", icon: "code", letter: "p", needs: "tools", draw: playgroundPage },
  {
    id: "runs",
    title: "Runs",
    icon: "clock",
    letter: "r",
    needs: "tools",
    draw: (view) => (view.params.has("id") ? runPage : runsPage)(view),
  },
  {
    id: "files",
    title: "Files",
    icon: "folder",
    letter: "f",
    needs: "tools",
    draw: (view) => (view.params.has("path") ? filePage : filesPage)(view),
  },
  { id: "approvals", title: "Approvals", icon: "shield", letter: "a", needs: "approve", draw: approvalsPage },
  { id: "sessions", title: "Sessions", icon: "layers", letter: "s", needs: "tools", draw: sessionsPage },
  {
    id: "sandboxes",
    title: "Sandboxes",
    icon: "box",
    letter: "b",
    needs: "tools",
    draw: (view) => (view.params.has("id") ? sandboxPage : sandboxesPage)(view),
  },
  { id: "usage", title: "Usage", icon: "chart", letter: "u", needs: "tools", draw: usagePage },
  { id: "keys", title: "Keys", icon: "key", letter: "k", needs: "admin", draw: keysPage },
  { id: "doctor", title: "Doctor", icon: "pulse", letter: "d", needs: "admin", draw: doctorPage },
];

/**
 * Only for what is shown. The server decides.
 * @param {Key} key
 * @param {Scope} needed
 */
export function opens(key, needed) {
  return key.scope === "admin" || key.scope === needed;
}

/**
 * @param {Page} page
 * @param {Key} key
 */
export function closedPage(page, key) {
  const reasons = {
    approve: "A key that calls tools can never approve, or an agent could confirm its own code.",
    tools: "This key only answers approvals. It cannot run code or read the account's work.",
    admin: "This page concerns the whole server.",
    metrics: "",
  };
  const flags = page.needs === "admin" ? "" : ` --account ${key.account}`;
  return [
    heading(page.title, null),
    empty("lock", `Closed to a key with the scope ${key.scope}`, [
      `${reasons[page.needs]} Sign in with an admin key${flags && `, or one with the scope ${page.needs}`}:`,
      h("code", "command", `belljar keys create${flags} --scope ${page.needs}`),
    ]),
  ];
}

/**
 * @param {Page} page
 * @param {Key} key
 * @param {import("./place.js").Place} place
 */
export function foreignPage(page, key, place) {
  const own = address(page.id, { account: key.account, user: "", project: "default" });
  return [
    heading(page.title, null),
    empty(
      "lock",
      "This link is for another account",
      [
        "It shows the work of ",
        name(place.account),
        `, and your key is for ${key.account}. Sign in with a key of that account, or with an admin key.`,
      ],
      h("a", { class: "button", href: own }, "Show my own"),
    ),
  ];
}
