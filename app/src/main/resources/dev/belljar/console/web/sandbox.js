// One sandbox that lasts: what goes on in it, a terminal, and the ways to pause and end it.

import { isRefusal, segment } from "./api.js";
import { ask } from "./dialog.js";
import { fill, h, keepPolling } from "./dom.js";
import { bytes, clockTime, exactTime, name, number } from "./format.js";
import { sliced, table } from "./lists.js";
import { stateOf } from "./sandboxes.js";
import { terminalCard } from "./terminal.js";
import { button, card, facts, failure, heading, notice, toast } from "./widgets.js";

/** @import {Sandbox, View} from "./types.js" */
/** @import {Column} from "./lists.js" */
/** @typedef {{pid: number, command: string, memory_bytes: number}} Process */
/** @typedef {{memory_bytes: number, process_count: number, processes: Process[], ports: {port: number, pid: number}[]}} Activity */
/** @typedef {Sandbox & {envdAccessToken: string, domain: string, lifecycle: {onTimeout: string}, network: {allowPublicTraffic: boolean}}} Detail */

const POLL_MS = 3000;

/** @type {Column<Process>[]} */
const PROCESSES = [
  ["PID", (process) => String(process.pid), "number"],
  ["Command", (process) => h("span", "mono", name(process.command)), "grow"],
  ["Resident memory", (process) => bytes(process.memory_bytes), "number"],
];

/** @param {View} view */
export async function sandboxPage(view) {
  const { api, params, link, left, reload } = view;
  const id = params.get("id") ?? "";
  const route = `sandboxes/${segment(id)}`;
  const describe = async () => /** @type {Detail} */ (await (await api.request(route)).json());
  const first = await describe();
  const isRunning = first.state === "running";
  const terminal = isRunning && terminalCard(view, id, first.envdAccessToken);
  const [summary, ports, processes, problems] = [h("div", "card"), h("div"), h("div"), h("div", "stack")];
  const gone = new AbortController();

  /** @param {Detail} sandbox */
  async function draw(sandbox) {
    redraw(summary, summaryOf(view, sandbox));
    if (!isRunning) return;
    /** @type {Activity} */
    const activity = await api.get(`${route}/activity`);
    redraw(ports, portsOf(sandbox, activity));
    redraw(processes, processesOf(sandbox, activity));
  }

  async function poll() {
    const sandbox = await describe();
    if (left.aborted) return;
    if (sandbox.state !== first.state) return reload();
    await draw(sandbox);
    fill(problems);
  }

  /** @param {unknown} problem */
  function showFailure(problem) {
    if (isRefusal(problem, "not_found")) {
      gone.abort();
      if (!left.aborted) reload();
    } else if (!problems.hasChildNodes()) {
      fill(problems, failure(problem), notice("warn", "What this page shows may be out of date."));
    }
  }

  /** @param {"pause" | "connect"} action */
  async function order(action) {
    if (terminal) await terminal.close();
    await api.request(`${route}/${action}`, { method: "POST", body: "{}" }).finally(reload);
  }

  function resume() {
    if (first.lifecycle.onTimeout === "pause") return order("connect");
    ask({
      title: "Resume this sandbox?",
      content: [
        h(
          "p",
          {},
          "It then has a deadline, which may be only minutes away. There it is killed and its own files are lost, unless it has been paused again.",
        ),
      ],
      confirm: "Resume the sandbox",
      action: () => order("connect"),
    });
  }

  function askToKill() {
    const project = "belljar.project" in first.metadata ? " The versions in its project stay." : "";
    ask({
      title: "Kill this sandbox?",
      content: [h("p", {}, h("code", {}, id), ` ends, and its own files are lost. This cannot be undone.${project}`)],
      confirm: "Kill the sandbox",
      danger: true,
      action: async () => {
        await api.request(route, { method: "DELETE" });
        toast(`Killed ${id}.`);
        location.replace(link("sandboxes"));
      },
    });
  }

  await draw(first).catch((problem) => fill(problems, failure(problem)));
  keepPolling(() => poll().catch(showFailure), POLL_MS, AbortSignal.any([left, gone.signal]));
  return [
    heading(
      [h("a", { href: link("sandboxes") }, "Sandboxes"), h("span", "slash", " / "), h("span", "mono", id)],
      `Began ${exactTime(first.startedAt)}`,
      isRunning
        ? button("Pause", () => order("pause"), { icon: "pause" })
        : button("Resume", resume, { icon: "play", style: "primary" }),
      button("Kill", askToKill, { icon: "trash" }),
    ),
    problems,
    summary,
    ...(terminal
      ? [terminal.element, card("Open ports", ports), card("Processes", processes)]
      : [
          notice(
            "plain",
            "Its files are stored. Its processes go on when it is resumed, unless its server has let go of them.",
          ),
        ]),
  ];
}

/**
 * Leaves what has not changed in place, and with it the focus and any selected text.
 * @param {HTMLElement} parent
 * @param {HTMLElement} content
 */
function redraw(parent, content) {
  if (parent.textContent !== content.textContent) fill(parent, content);
}

/**
 * @param {View} view
 * @param {Detail} sandbox
 */
function summaryOf({ link }, sandbox) {
  const { "belljar.project": project, ...metadata } = sandbox.metadata;
  return facts([
    ["State", stateOf(sandbox)],
    sandbox.state === "running" && [
      sandbox.lifecycle.onTimeout === "pause" ? "Pauses at" : "Is killed at",
      clockTime(sandbox.endAt),
    ],
    sandbox.expiresAt !== null && ["Kept until", exactTime(sandbox.expiresAt)],
    ["Template", name(sandbox.templateID)],
    ["Cores", number(sandbox.cpuCount)],
    ["Memory limit", bytes(sandbox.memoryMB * 2 ** 20)],
    project !== undefined && ["Project", h("a", { href: link("files", { project }) }, name(project))],
    Object.keys(metadata).length > 0 && [
      "Metadata",
      Object.entries(metadata).map(([key, value]) => h("div", "mono", name(key), "=", name(value))),
    ],
  ]);
}

/**
 * @param {Detail} sandbox
 * @param {Activity} activity
 */
function portsOf({ sandboxID: id, domain, network }, { ports }) {
  const address = (/** @type {{port: number}} */ { port }) => {
    const href = `${location.protocol}//${port}-${id}.${domain}/`;
    return network.allowPublicTraffic
      ? h("a", { class: "name", href, target: "_blank", rel: "noreferrer" }, href)
      : [name(href), h("span", "muted", ", with the sandbox's traffic token")];
  };
  /** @type {Column<Activity["ports"][0]>[]} */
  const columns = [
    ["Port", (each) => String(each.port), "number"],
    ["Address", address, "grow"],
    ["PID", (each) => String(each.pid), "number"],
  ];
  return ports.length > 0
    ? table("Open ports", columns, sliced(ports))
    : h("p", "pad muted", "Nothing listens on a TCP port.");
}

/**
 * @param {Detail} sandbox
 * @param {Activity} activity
 */
function processesOf(sandbox, { processes, process_count: all, memory_bytes: used }) {
  const part =
    all > processes.length ? ` These are the ${number(processes.length)} largest of ${number(all)} processes.` : "";
  return h(
    "div",
    {},
    h("p", "tally", `The sandbox uses ${bytes(used)} of ${bytes(sandbox.memoryMB * 2 ** 20)}.${part}`),
    processes.length > 0
      ? table("Processes", PROCESSES, sliced(processes))
      : h("p", "pad muted", "No process is running."),
  );
}
