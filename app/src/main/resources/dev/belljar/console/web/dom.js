// Builds elements. A string only ever becomes a text node or an attribute's value, never markup.

/** @typedef {Node | string | null | undefined | false} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => void)>} Attributes */

/**
 * A function among the attributes listens for the event of its name.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes | string} [attributes] or only the class
 * @param {(Child | Child[])[]} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(typeof attributes === "string" ? { class: attributes } : attributes)) {
    if (typeof value === "function") {
      element.addEventListener(name, value);
    } else if (value !== false && value !== null && value !== undefined) {
      element.setAttribute(name, value === true ? "" : String(value));
    }
  }
  return fill(element, ...children);
}

/**
 * Replaces what an element holds.
 * @template {Element} Parent
 * @param {Parent} parent
 * @param {(Child | Child[])[]} children
 */
export function fill(parent, ...children) {
  parent.replaceChildren();
  for (const child of children.flat()) {
    if (child) parent.append(child);
  }
  return parent;
}

const RING = "M21 12a9 9 0 1 1-18 0 9 9 0 0 1 18 0";

/** Strokes on a grid of 24. */
const ICONS = {
  play: "M7 5v14l12-7z",
  pause: "M8 5v14M16 5v14",
  box: "M12 3l8 4.5v9L12 21l-8-4.5v-9zM4 7.5l8 4.5 8-4.5M12 12v9",
  stop: "M6 6h12v12H6z",
  code: "M3 5h18v14H3zM7 10l3 2.5L7 15M13 15h4",
  clock: `${RING}M12 7v5l3 2`,
  folder: "M3 6h6l2 2.5h10V19H3z",
  file: "M6 3h8l5 5v13H6zM14 3v5h5",
  shield: "M12 3l8 3v6c0 4-3 7.5-8 9-5-1.5-8-5-8-9V6zM9 12l2 2 4-4",
  layers: "M12 4l9 5-9 5-9-5zM3 14.5l9 5 9-5",
  key: "M12 16a4 4 0 1 1-8 0 4 4 0 0 1 8 0M11 13l9-9M16 8l3 3",
  chart: "M5 20v-7M12 20V5M19 20V10",
  pulse: "M3 12h4l3-7 4 14 3-7h4",
  lock: "M5 11h14v9H5zM8 11V8a4 4 0 0 1 8 0v3",
  upload: "M12 15V4M7 9l5-5 5 5M4 16v4h16v-4",
  download: "M12 4v11M7 10l5 5 5-5M4 16v4h16v-4",
  undo: "M8 5L4 9l4 4M4 9h11a5 5 0 0 1 0 10h-4",
  redo: "M16 5l4 4-4 4M20 9H9a5 5 0 0 0 0 10h4",
  link: "M14 4h6v6M20 4l-9 9M10 5H5v14h14v-5",
  refresh: "M20 5v5h-5M19.5 10A8 8 0 1 0 19 16",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
  check: "M5 12.5l4.5 4.5L19 7",
  close: "M6 6l12 12M18 6L6 18",
  plus: "M12 5v14M5 12h14",
  alert: "M12 4l9.5 16h-19zM12 10v4M12 17v.1",
  info: `${RING}M12 11v5M12 8v.1`,
  user: "M16 8a4 4 0 1 1-8 0 4 4 0 0 1 8 0M4 20c1-6 15-6 16 0",
  theme: `${RING}M12 3v18M12 8h4M12 12h6M12 16h4`,
  keyboard: "M3 6h18v12H3zM7 10h.1M12 10h.1M17 10h.1M8 14h8",
  leave: "M10 4H5v16h5M15 8l4 4-4 4M19 12H10",
  down: "M7 10l5 5 5-5",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
};

/** @typedef {keyof typeof ICONS} IconName */

/** @param {IconName} name */
export function icon(name) {
  const namespace = "http://www.w3.org/2000/svg";
  const svg = document.createElementNS(namespace, "svg");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("class", "icon");
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(document.createElementNS(namespace, "path")).setAttribute("d", ICONS[name]);
  return svg;
}

/**
 * @param {Record<string, string | number | null | undefined>} values those that are absent or empty are left out
 */
export function query(values) {
  const given = Object.entries(values).filter(([, value]) => (value ?? "") !== "");
  return given.length === 0 ? "" : `?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}`;
}

/**
 * Repeats a task, a pause after each end of it, while the tab is in view.
 * @param {() => Promise<unknown>} task must not fail
 * @param {number} pauseMs
 * @param {AbortSignal} [until]
 */
export function keepPolling(task, pauseMs, until) {
  setTimeout(async () => {
    if (until?.aborted) return;
    if (!document.hidden) await task();
    keepPolling(task, pauseMs, until);
  }, pauseMs);
}

/**
 * Saves as a file. The type is never the content's own: a blob: URL has the console's origin.
 * @param {BlobPart} content
 * @param {string} name
 */
export function save(content, name) {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 10_000);
}

/** @type {Set<() => void>} a way to lift each guard that holds */
export const unloadGuards = new Set();

/**
 * Has the browser ask before the tab is closed, until the returned function is called.
 */
export function guardUnload() {
  const done = new AbortController();
  addEventListener("beforeunload", (event) => event.preventDefault(), { signal: done.signal });
  const lift = () => {
    done.abort();
    unloadGuards.delete(lift);
  };
  unloadGuards.add(lift);
  return lift;
}
