import { segment } from "./api.js";
import { ask } from "./dialog.js";
import { fill, h } from "./dom.js";
import { ago, name } from "./format.js";
import { fetchAll, sliced, table } from "./lists.js";
import { badge, button, field, heading, notice, searchBox, select, toast, unseen } from "./widgets.js";

/** @import {Key, View} from "./types.js" */
/** @import {Column} from "./lists.js" */

/** @type {[string, string][]} */
const SCOPES = [
  ["tools", "tools: run code, and reach the account's files"],
  ["approve", "approve: answer the account's approvals"],
  ["admin", "admin: everything, for every account"],
  ["metrics", "metrics: read /metrics"],
];

/** @param {View} view */
export async function keysPage(view) {
  const revoke = (/** @type {Key} */ key) =>
    button("Revoke", () => askToRevoke(view, key), { title: `Revoke ${key.id}` });
  /** @type {Column<Key>[]} */
  const columns = [
    [
      "Key",
      (key) => [
        h("div", "row", h("span", "mono", key.id), key.id === view.key.id && badge("yours", "good")),
        h("div", "narrow", `${key.scope} · `, name(key.account)),
        key.label && h("div", "muted small", name(key.label)),
      ],
    ],
    ["Account", (key) => name(key.account), "optional"],
    ["Scope", (key) => badge(key.scope, key.scope === "admin" ? "warn" : "plain"), "optional"],
    ["Made", (key) => ago(key.created_at), "number optional"],
    [
      unseen("Actions"),
      (key) => (key.revoked_at ? h("span", "muted", "Revoked ", ago(key.revoked_at)) : revoke(key)),
      "number",
    ],
  ];
  /** @type {Key[]} */
  const keys = await fetchAll("keys", (cursor) => view.api.get("admin/keys", { cursor }));
  const list = h("div");
  const filter = searchBox("Filter keys", draw);
  // In the address, so that it outlasts a revocation.
  filter.addEventListener(
    "change",
    () => view.left.aborted || history.replaceState(null, "", view.link("keys", { filter: filter.value })),
  );
  filter.value = view.params.get("filter") ?? "";

  function draw() {
    const words = filter.value.toLowerCase().split(/\s+/);
    const found = keys.filter((key) => {
      const text = [key.id, key.account, key.scope, key.label, key.revoked_at && "revoked"].join(" ").toLowerCase();
      return words.every((word) => text.includes(word));
    });
    fill(
      list,
      found.length > 0
        ? table("Keys", columns, sliced(found))
        : h("p", "pad muted", "No key has that in its id, account, scope or label."),
    );
  }

  draw();
  return [
    heading(
      "Keys",
      "Of every account. A key is shown once, when it is made; the server keeps only its hash.",
      button("New key", () => askToMake(view), { icon: "plus", style: "primary" }),
    ),
    h("div", "card", h("header", {}, filter), list),
  ];
}

/** @param {View} view */
function askToMake({ api, place, reload }) {
  const account = h("input", { value: place.account, required: true, spellcheck: "false" });
  const scope = select("Scope", SCOPES, "tools");
  const label = h("input", { placeholder: "What it is for" });
  ask({
    title: "New key",
    content: [
      field(
        "Account",
        account,
        "A new name makes a new account. A key for local reaches the command line's own files.",
      ),
      field("Scope", scope, "Give an agent's host only tools."),
      field("Label", label),
    ],
    confirm: "Make the key",
    action: async () => {
      const made = await api.post("admin/keys", {
        account: account.value.trim(),
        scope: scope.value,
        label: label.value.trim(),
      });
      reload();
      // Once this dialog has given back the focus.
      setTimeout(() => showOnce(made.key));
    },
  });
}

/** @param {string} secret */
function showOnce(secret) {
  const text = h("textarea", { class: "mono", readonly: true, rows: 2, focus: () => text.select() }, secret);
  const copied = h("span", { class: "muted", role: "status" });
  const copy = async () => {
    text.select();
    // Over plain HTTP there is no clipboard to write to.
    const isCopied = await navigator.clipboard?.writeText(secret).then(
      () => true,
      () => false,
    );
    copied.textContent = isCopied ? "Copied." : "It is selected: copy it with the keyboard.";
  };
  ask({
    title: "Your new key",
    content: [
      notice("warn", "Copy it now. It cannot be shown again."),
      field("Key", text),
      h("div", "row", button("Copy", copy, { icon: "copy" }), copied),
    ],
  });
}

/**
 * @param {View} view
 * @param {Key} key
 */
function askToRevoke({ api, key: own, reload }, key) {
  ask({
    title: "Revoke this key?",
    content: [
      h(
        "p",
        {},
        h("code", {}, key.id),
        ` of the account ${key.account} stops working at once, and its running calls are killed. This cannot be undone. The account's files stay, and its sandboxes answer to their own tokens until they are killed.`,
      ),
      key.id === own.id &&
        notice(
          "warn",
          "You are signed in with it. Without another admin key, you will need ",
          h("code", {}, "belljar keys create --scope admin"),
          " on the server.",
        ),
    ],
    confirm: "Revoke the key",
    danger: true,
    action: async () => {
      await api.post(`admin/keys/${segment(key.id)}/revoke`);
      toast(`Revoked ${key.id}.`);
      reload();
    },
  });
}
