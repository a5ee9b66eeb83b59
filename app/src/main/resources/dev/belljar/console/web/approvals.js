// The calls that wait, and what became of those that did. A card never moves or goes by itself, so a click cannot land on code that was not read.

import { approvalCard, fetchApprovals } from "./approval.js";
import { fill, h, keepPolling } from "./dom.js";
import { count, number } from "./format.js";
import { whose } from "./place.js";
import { button, empty, failure, heading, notice, prose } from "./widgets.js";

/** @import {Identity, View, Waiting} from "./types.js" */

const POLL_MS = 2000;
const AT_A_TIME = 20;
const TOOLS = "`execute_python` or `execute_shell_command`";

/** @param {View} view */
export async function approvalsPage(view) {
  const { api, key, place, left, reload, recount } = view;
  /** @type {[Identity, Awaited<ReturnType<typeof fetchApprovals>>]} */
  const [{ confirm }, first] = await Promise.all([api.get("whoami"), fetchApprovals(api)]);
  /** @type {Map<string, ReturnType<typeof approvalCard>>} */
  const cards = new Map();
  const list = h("div", "stack");
  const earlier = h("div", "stack");
  const others = h("div", "stack");
  const problems = h("div", "stack");
  const nothing = empty(
    "shield",
    "Nothing is waiting",
    confirm === "ask"
      ? prose(`When an agent of ${whose(place)} calls ${TOOLS}, its exact code appears here. Other tools run unasked.`)
      : "Only a process that shares this server's data and does ask, such as belljar mcp, can put a call here.",
  );
  let room = AT_A_TIME;
  const showMore = button("", () => {
    room += AT_A_TIME;
    return refresh();
  });
  const more = h("div", "more", showMore);
  let elsewhere = "";

  /**
   * @param {HTMLElement} parent
   * @param {import("./types.js").Approval} approval
   */
  function add(parent, approval) {
    const card = approvalCard(api, approval, () => Promise.all([refresh(), recount()]).catch(showFailure));
    cards.set(approval.approval_id, card);
    parent.append(card.element);
  }

  /** @param {typeof first} [known] */
  async function refresh(known) {
    const asked = [...cards];
    const all = known ?? (await fetchApprovals(api));
    /** @type {Waiting[]} */
    const accounts = key.scope === "admin" ? (await api.get("admin/approvals")).accounts : [];
    if (left.aborted) return;
    asked.forEach(([id, card]) => card.update(all.get(id)));
    const waiting = [...all.values()].filter((each) => each.state === "pending");
    const fresh = waiting.filter((each) => !cards.has(each.approval_id));
    fresh.splice(0, room - list.children.length).forEach((each) => add(list, each));
    nothing.hidden = list.hasChildNodes();
    more.hidden = fresh.length === 0;
    showMore.textContent = `Show more: ${number(fresh.length)} waiting`;
    showOthers(
      accounts.filter(
        ({ account, waiting: calls }) => account !== place.account || (place.user && calls > waiting.length),
      ),
    );
    fill(problems);
  }

  /** @param {Waiting[]} accounts */
  function showOthers(accounts) {
    if (elsewhere === (elsewhere = JSON.stringify(accounts))) return;
    const link = (/** @type {Waiting} */ { account, waiting }) =>
      h(
        "li",
        {},
        h(
          "a",
          { href: view.link("approvals", { account, user: "", project: "" }) },
          `${account}: ${count(waiting, "call")}`,
        ),
      );
    fill(
      others,
      accounts.length > 0 && notice("warn", "Calls are waiting elsewhere:", h("ul", {}, accounts.map(link))),
    );
  }

  /** @param {unknown} problem */
  function showFailure(problem) {
    if (!problems.hasChildNodes()) fill(problems, failure(problem));
  }

  const settled = [...first.values()].filter((each) => each.state !== "pending");
  const unused = settled.filter(({ state }) => state === "once" || state === "session");
  // An unused yes can be taken back. It goes first, so that no new card can take the place of that button.
  unused.forEach((each) => add(list, each));
  room += unused.length;
  settled
    .filter((each) => !unused.includes(each))
    .slice(0, AT_A_TIME)
    .forEach((each) => add(earlier, each));
  await refresh(first);
  keepPolling(() => refresh().catch(showFailure), POLL_MS, left);
  return [
    heading(
      "Approvals",
      "Code that waits for a person's yes, oldest first. Approved code still runs in the sandbox.",
      button("Refresh", reload, { icon: "refresh" }),
    ),
    confirm === "off" &&
      notice("warn", prose("This server was started with `--confirm off`, so it runs every call without asking.")),
    nothing,
    list,
    more,
    others,
    problems,
    earlier.hasChildNodes() && h("h2", "muted", "Earlier"),
    earlier,
  ];
}
