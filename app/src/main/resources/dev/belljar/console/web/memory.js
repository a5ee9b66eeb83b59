// What the browser remembers. The key and drafts belong to one tab; only the theme outlives it.

const PREFIX = "belljar.";

/**
 * @param {string} name
 * @param {"sessionStorage" | "localStorage"} [store]
 * @returns {any}
 */
export function recall(name, store = "sessionStorage") {
  try {
    return JSON.parse(window[store].getItem(PREFIX + name) ?? "null");
  } catch {
    return null;
  }
}

/**
 * @param {string} name
 * @param {unknown} value
 * @param {"sessionStorage" | "localStorage"} [store]
 */
export function remember(name, value, store = "sessionStorage") {
  try {
    window[store].setItem(PREFIX + name, JSON.stringify(value));
  } catch {
    // Storage is off or full. The page goes on from what it holds.
  }
}

export function forgetTab() {
  try {
    sessionStorage.clear();
  } catch {
    // Storage is off, so it holds nothing.
  }
}
