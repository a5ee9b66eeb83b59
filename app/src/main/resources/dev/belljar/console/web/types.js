// The shapes of the server's replies, as far as the console reads them. Only the type checker loads this file.

/** @typedef {"tools" | "approve" | "admin" | "metrics"} Scope */
/** @typedef {{id: string, account: string, scope: Scope, label: string, created_at: string, revoked_at: string | null}} Key */
/** @typedef {Key & {version: string, confirm: "ask" | "off"}} Identity */
/** @typedef {{path: string, version: number, size: number, deleted: boolean, link_target: string | null}} FileEntry */
/** @typedef {{path: string, version: number, size: number, change: "created" | "modified" | "deleted", link_target?: string | null}} Change */
/** @typedef {Change & {warnings: string[]}} Written */
/** @typedef {{version: number, size: number, created_at: string, run_id: string | null, deleted: boolean, link_target: string | null}} Version */
/** @typedef {{from: Version | null, to: Version | null, kind: string, hunks: string, truncated: boolean}} Diff */
/** @typedef {"pending" | "once" | "session" | "used" | "denied" | "expired"} Fate */
/** @typedef {{approval_id: string, user: string | null, tool: string, state: Fate, in_session?: boolean, text?: string, expires_at: string}} Approval */
/** @typedef {{sandboxID: string, belljarUser: string | null, templateID: string, state: "running" | "paused", startedAt: string, endAt: string, expiresAt: string | null, cpuCount: number, memoryMB: number, metadata: Record<string, string>}} Sandbox */
/** @typedef {{account: string, waiting: number}} Waiting */
/** @typedef {{concurrency: number | null, rate: number | null, storage: number | null}} Limits */
/** @typedef {{name: string, keys: number, stored_bytes: number, limits: Limits, overrides: Limits}} Account */

/**
 * What every run has, as a result and in the record.
 * @typedef {object} Outcome
 * @property {string} run_id
 * @property {number} exit_code
 * @property {string} ended_by
 * @property {number} duration_ms
 * @property {number | null} cpu_ms
 * @property {number | null} peak_memory_bytes
 */

/**
 * @typedef {object} Printed
 * @property {string | null} stdout
 * @property {string | null} stderr
 * @property {boolean} stdout_truncated
 * @property {boolean} stderr_truncated
 * @property {string[]} warnings
 */

/**
 * @typedef {object} Extras
 * @property {Change[]} [files]
 * @property {{mime_type: string, data: string, path: string | null}[]} [images]
 * @property {string} [text]
 * @property {string | null} [result]
 * @property {string[]} [variables]
 * @property {{traceback: string} | null} [error]
 * @property {string} [state]
 */

/** @typedef {Outcome & Printed & Extras} Result */

/**
 * @typedef {object} Recorded
 * @property {string} created_at
 * @property {string} tool
 * @property {string} language
 * @property {string | null} project
 * @property {string} image
 * @property {string} backend
 * @property {number} changed
 * @property {boolean} attested
 */

/** @typedef {Outcome & Recorded} RunSummary */
/** @typedef {RunSummary & {undone: boolean, set_aside: boolean}} ListedRun */
/** @typedef {{packages: string[], egress: string[], reached: string[]}} Network */
/** @typedef {RunSummary & Printed & {network?: Network, code: string | null, closing: string | null, files: Change[], abridged: boolean}} Run */

/**
 * What a page is given.
 * @typedef {object} View
 * @property {import("./api.js").Api} api speaks for one account and user, whatever is chosen later
 * @property {Identity} key
 * @property {import("./place.js").Place} place
 * @property {string} project the place's
 * @property {boolean} isFolder whether the project is a real folder
 * @property {URLSearchParams} params
 * @property {AbortSignal} left fires when the page is no longer shown
 * @property {(page: string, values?: Parameters<typeof import("./dom.js").query>[0]) => string} link an address in the same place
 * @property {() => void} reload draws the page that is now shown again
 * @property {() => Promise<void>} recount has the menu ask again how many approvals wait
 */

export {};
