import { segment } from "./api.js";
import { ask } from "./dialog.js";
import { h } from "./dom.js";
import { ago, name, plainName } from "./format.js";
import { sliced, table } from "./lists.js";
import { badge, button, empty, heading, prose, toast, unseen } from "./widgets.js";

/** @import {View} from "./types.js" */
/** @import {Column} from "./lists.js" */
/** @typedef {{session_id: string, user: string | null, mode: string, project: string | null, created_at: string, last_used_at: string, busy: boolean, trusted: boolean}} Session */

/** @param {View} view */
export async function sessionsPage({ api, key, place, reload }) {
  /** @type {Session[]} */
  const sessions = (await api.get("sessions")).sessions;

  /** @param {Session} session */
  function askToClose({ session_id: id, user }) {
    ask({
      title: "Close this session?",
      content: [
        h(
          "p",
          {},
          "The variables of ",
          name(id),
          user !== null && [", a session of the user ", name(user), ","],
          " are lost, and a call that is going is cancelled. The project's files stay.",
        ),
      ],
      confirm: "Close the session",
      danger: true,
      action: async () => {
        await api.as({ account: place.account, user: user ?? "" }).post(`sessions/${segment(id)}/close`);
        toast(["Closed the session ", name(id), "."]);
        reload();
      },
    });
  }

  /** @type {Column<Session>[]} */
  const columns = [
    [
      "Session",
      (session) => [
        h("strong", {}, name(session.session_id)),
        session.user !== null && h("div", "muted small", "user ", name(session.user)),
      ],
    ],
    [
      "State",
      (session) =>
        h(
          "div",
          "row",
          session.busy ? badge("Busy", "warn") : badge("Idle"),
          session.trusted && badge("Approved", "good"),
        ),
    ],
    ["Mode", (session) => session.mode, "optional"],
    ["Project", (session) => session.project !== null && name(session.project), "optional"],
    ["Began", (session) => ago(session.created_at), "number optional"],
    ["Last used", (session) => ago(session.last_used_at), "number optional"],
    [
      unseen("Actions"),
      (session) =>
        button("Close", () => askToClose(session), {
          title: `Close ${plainName(session.session_id)}${session.user === null ? "" : ` of ${session.user}`}`,
        }),
      "number",
    ],
  ];
  return [
    heading(
      "Sessions",
      `Live Python processes of ${place.user ? "this user" : "this account and all its users"}, which keep their variables between calls.${key.confirm === "ask" ? " In an approved one, calls run unasked." : ""}`,
      button("Refresh", reload, { icon: "refresh" }),
    ),
    sessions.length > 0
      ? h("div", "card", table("Sessions", columns, sliced(sessions)))
      : empty(
          "layers",
          "No open Python sessions",
          prose(
            "A call of `execute_python` opens one, and so does “Python session” in the playground. Those of `belljar mcp` and `belljar repl` live in their own process, and are not listed. Nor are shell sessions.",
          ),
        ),
  ];
}
