// One call that waits for a person. All that is shown of it comes from the server's own listing, which marks what could hide.

import { segment } from "./api.js";
import { fill, h } from "./dom.js";
import { clockTime, name } from "./format.js";
import { badge, button, facts, notice } from "./widgets.js";

/** @import {Api} from "./api.js" */
/** @import {Approval, Fate} from "./types.js" */

/** Longer code is one piece of text. It is never cut or paged. */
const MAX_DRAWN_LINES = 2000;
const MAX_DRAWN_MARKS = 2000;

const TITLES = new Map([
  ["execute_shell_command", "Shell command"],
  ["execute_python", "Python"],
]);

/** @type {Record<Fate, [string, import("./widgets.js").Tone]>} */
const FATES = {
  pending: ["Waiting", "warn"],
  once: ["Approved once", "good"],
  session: ["Approved for the session", "good"],
  used: ["Used", "plain"],
  denied: ["Denied", "bad"],
  expired: ["Expired", "plain"],
};

/** @type {Map<string, string>} what this tab has shown. The server drops a call's code once it is answered. */
const texts = new Map();

/**
 * Those that wait, oldest first, and then the others, newest first.
 * @param {Api} api
 */
export async function fetchApprovals(api) {
  // In this order, one that is answered meanwhile is in both lists, never in neither.
  /** @type {Approval[]} */
  const waiting = (await api.get("approvals")).approvals;
  /** @type {Approval[]} */
  const settled = (await api.get("approvals/settled")).approvals;
  const pending = waiting.map((each) => /** @type {Approval} */ ({ ...each, state: "pending" }));
  return new Map([...pending, ...settled].map((each) => [each.approval_id, each]));
}

/** @param {string} text */
function withMarks(text) {
  return text.split(/(⟦[^⟧]*⟧)/).map((part, at) => (at % 2 ? h("mark", {}, part) : part));
}

/** @param {string} text lines of `name: value`, then notes, then the numbered code between two sentences */
function shown(text) {
  const lines = text.split("\n");
  const start = lines.findIndex((line) => line.startsWith("The code, "));
  if (start < 0) return [h("pre", "code exact pad", text)];
  const code = lines.slice(start + 1, -1);
  const pairs = lines.slice(0, start).map((line) => /^([^:]*):? ?(.*)$/s.exec(line)?.slice(1) ?? []);
  const hasMarks = text.includes("⟦");
  const draw = (/** @type {string} */ line) => {
    const bar = line.indexOf(" | ");
    return h("div", {}, h("span", "gutter", line.slice(0, bar).trim()), h("span", {}, withMarks(line.slice(bar + 3))));
  };
  const isModest = code.length <= MAX_DRAWN_LINES && text.split("⟦").length <= MAX_DRAWN_MARKS;
  return [
    facts(
      pairs
        .filter(([term]) => term !== "Note" && term !== "tool")
        .map(([term, value]) => [term, h("span", "mono exact", withMarks(value))]),
    ),
    ...pairs
      .filter(([term]) => term === "Note")
      .map(([, note]) => notice("warn", note[0].toUpperCase() + note.slice(1))),
    hasMarks && notice("warn", "Each mark in ⟦ ⟧ stands for characters or space that you could not otherwise see."),
    isModest ? h("div", "code exact proposed", code.map(draw)) : h("pre", "code exact pad", code.join("\n")),
    h("p", "tally", lines.at(-1)),
  ];
}

/**
 * @param {Api} api
 * @param {Approval} approval
 * @param {(isApproved: boolean) => unknown} onAnswer
 */
export function approvalCard(api, approval, onAnswer) {
  const id = approval.approval_id;
  const text = approval.text ?? texts.get(id);
  if (text) texts.set(id, text);
  const status = h("div", { class: "row", role: "status", tabindex: -1 });
  const actions = h("div", "row");
  const footer = h("footer", {}, status, actions);
  /** @type {Fate | undefined | null} */
  let drawn = null;

  /**
   * @param {string} verb
   * @param {object} [body]
   */
  async function answer(verb, body) {
    const reply = await api.post(`approvals/${segment(id)}/${verb}`, body);
    const isApproved = reply.answer !== "no";
    update({ state: isApproved ? reply.answer : "denied" });
    status.focus();
    onAnswer(isApproved);
  }

  /** @param {{state: Fate, expires_at?: string}} [now] absent if the server no longer lists it */
  function update(now) {
    const { state, expires_at: end } = now ?? {};
    // A list that was fetched before the answer.
    if (state === "pending" && drawn !== null && drawn !== state) return;
    const isApproved = state === "once" || state === "session";
    const time = end && clockTime(end);
    const hint = isApproved
      ? `It runs when the caller repeats the call${time ? `, until ${time}` : ""}.`
      : state === "pending" && `until ${time}`;
    const told = h(
      "span",
      "row",
      state ? badge(...FATES[state]) : badge("No longer listed"),
      hint && h("span", "muted", hint),
    );
    // So that the cards beneath do not move up.
    footer.style.minHeight = footer.offsetHeight ? `${footer.offsetHeight}px` : "";
    if (told.textContent !== status.textContent) fill(status, told);
    if (state === drawn) return;
    drawn = state;
    fill(
      actions,
      isApproved && button("Take back", () => answer("deny")),
      state === "pending" && [
        button("Deny", () => answer("deny"), { icon: "close" }),
        approval.in_session && button("Approve for the session", () => answer("approve", { session: true })),
        button("Approve once", () => answer("approve"), { icon: "check", style: "primary" }),
      ],
    );
  }

  update(approval);
  const title = TITLES.get(approval.tool) ?? approval.tool;
  const element = h(
    "article",
    { class: "card approval", "aria-label": `${title} ${id}` },
    h(
      "header",
      {},
      h("h2", {}, title, approval.user !== null && [" for ", name(approval.user)]),
      h("span", "muted small mono", id),
    ),
    text ? shown(text) : h("p", "tally", "The server keeps a call's code only while it waits. Runs has it if it ran."),
    approval.in_session &&
      h(
        "p",
        "tally",
        "Approving for the session also covers its later calls, unseen, in full mode and on any of the caller's projects.",
      ),
    // Below the code, so that all of it has passed the eye.
    footer,
  );

  return { element, update };
}
