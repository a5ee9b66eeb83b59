// What accounts have used, and for an admin what they may use.

import { segment } from "./api.js";
import { ask } from "./dialog.js";
import { h } from "./dom.js";
import { bytes, duration, exactBytes, name, number } from "./format.js";
import { fetchAll, sliced, table } from "./lists.js";
import { button, card, empty, facts, field, heading, select, toast, unseen } from "./widgets.js";

/** @import {Account, Limits, View} from "./types.js" */
/** @import {Column} from "./lists.js" */
/** @typedef {{account: string, runs: number, cpu_ms: number, attested_runs: number, amount: number | null}} Line */

/** In UTC, as the server counts. */
function periods() {
  const now = new Date();
  const day = now.toISOString().slice(0, 10);
  const last = new Date(Date.UTC(now.getUTCFullYear(), now.getUTCMonth(), 0)).toISOString().slice(0, 7);
  return [
    { id: "month", title: "This month", since: day.slice(0, 7) },
    { id: "today", title: "Today", since: day },
    { id: "last", title: "Last month", since: last, until: last },
    { id: "all", title: "All time" },
  ];
}

/** @param {View} view */
export async function usagePage(view) {
  const { api, key, params } = view;
  const isAdmin = key.scope === "admin";
  if (!isAdmin && view.place.user) {
    return [
      heading("Usage", null),
      empty(
        "user",
        "Usage is the whole account's",
        "It is not counted for single users. Clear the user in the bar above to see it.",
      ),
    ];
  }
  const all = periods();
  const { id, since, until } = all.find((each) => each.id === params.get("period")) ?? all[0];
  /** @type {{accounts: Line[], attested_price: number | null}} */
  const { accounts, attested_price: price } = await api.get(isAdmin ? "admin/usage" : "usage", { since, until });
  const sum = (/** @type {"runs" | "cpu_ms" | "attested_runs" | "amount"} */ of) =>
    accounts.reduce((total, line) => total + (line[of] ?? 0), 0);
  const money = (/** @type {number | null} */ amount) =>
    (amount ?? 0).toLocaleString("en", { maximumFractionDigits: 8 });
  const total = {
    account: "",
    runs: sum("runs"),
    cpu_ms: sum("cpu_ms"),
    attested_runs: sum("attested_runs"),
    amount: sum("amount"),
  };
  /** @type {Column<Line>[]} */
  const columns = [
    ["Account", (line) => (line === total ? h("strong", {}, "Total") : name(line.account))],
    ["Runs", (line) => number(line.runs), "number"],
    ["CPU", (line) => duration(line.cpu_ms), "number"],
    ["With a receipt", (line) => number(line.attested_runs), "number"],
  ];
  if (price !== null) columns.push([`Amount, at ${price}`, (line) => money(line.amount), "number"]);
  return [
    heading(
      "Usage",
      `${isAdmin ? "Of every account" : "Of this account and all its users"}, by days in UTC.`,
      select(
        "Period",
        all.map((each) => [each.id, each.title]),
        id,
        (period) => (location.hash = view.link("usage", { period })),
      ),
    ),
    h(
      "div",
      "card totals",
      facts([
        ["Runs", number(total.runs)],
        ["CPU time", duration(total.cpu_ms)],
        ["With a receipt", number(total.attested_runs)],
        price !== null && ["Amount", money(total.amount)],
      ]),
    ),
    card(
      "By account",
      accounts.length > 0
        ? table("Usage by account", columns, sliced(accounts.length > 1 ? [total, ...accounts] : accounts))
        : h("p", "pad muted", "Nothing ran in this period."),
    ),
    await limitsCard(view),
  ];
}

/** @param {View} view */
async function limitsCard(view) {
  const isAdmin = view.key.scope === "admin";
  /**
   * @param {keyof Limits} limit
   * @param {(value: number) => string} show
   */
  const cell =
    (limit, show) =>
    (/** @type {Account} */ { limits, overrides }) => {
      const value = limits[limit];
      return h("span", overrides[limit] === null ? "muted" : "", value === null ? "no limit" : show(value));
    };
  /** @type {Column<Account>[]} */
  const columns = [
    ["Account", (account) => name(account.name)],
    ["Stored", (account) => bytes(account.stored_bytes), "number"],
    ["Quota", cell("storage", bytes), "number"],
    ["Runs at once", cell("concurrency", number), isAdmin ? "number optional" : "number"],
    ["Calls a minute", cell("rate", number), isAdmin ? "number optional" : "number"],
  ];
  if (isAdmin) {
    columns.push([
      unseen("Actions"),
      (account) => button("Limits", () => askForLimits(view, account), { title: `Limits of ${account.name}` }),
      "number",
    ]);
  }
  const accounts = isAdmin ? await allAccounts(view) : [await view.api.get("account")];
  return card("Storage and limits", table("Limits", columns, sliced(accounts)));
}

/**
 * The server lists `local` only once it has a key, a limit or a file.
 * @param {View} view
 */
async function allAccounts({ api }) {
  /** @type {Account[]} */
  const listed = await fetchAll("accounts", (cursor) => api.get("admin/accounts", { cursor }));
  return [await api.as({ account: "local" }).get("account"), ...listed.filter((each) => each.name !== "local")];
}

/**
 * @param {View} view
 * @param {Account} account
 */
function askForLimits({ api, reload }, { name, overrides }) {
  const input = (/** @type {string | number | null} */ value) =>
    h("input", { value, placeholder: "the server's setting" });
  const { storage, concurrency, rate } = overrides;
  const inputs = {
    storage: input(storage === null ? null : exactBytes(storage)),
    concurrency: input(concurrency),
    rate: input(rate),
  };
  ask({
    title: `Limits of ${name}`,
    content: [
      field("Quota", inputs.storage, "A size, such as 500MiB or 10GiB."),
      field("Runs at once", inputs.concurrency),
      field("Calls a minute", inputs.rate),
    ],
    confirm: "Save",
    action: async () => {
      const changed = Object.entries(inputs).filter(([, each]) => each.value !== each.defaultValue);
      await api.post(
        `admin/accounts/${segment(name)}`,
        Object.fromEntries(changed.map(([limit, each]) => [limit, each.value.trim() || null])),
        "PATCH",
      );
      toast(`Saved the limits of ${name}. They hold from its next call.`);
      reload();
    },
  });
}
