// Whose work a page shows. It is in the page's address and nowhere else, so Back, a reload and a link all bring it along.

import { query } from "./dom.js";

/** @typedef {{account: string, user: string, project: string}} Place */

/**
 * @param {string} page
 * @param {Place} place
 * @param {Parameters<typeof query>[0]} [values] the page's own, and any part of the place that is to differ
 */
export function address(page, place, values = {}) {
  return `#/${page}${query({ ...place, ...values })}`;
}

/** @param {Place} last stands in where an address that was typed names no account */
export function readAddress(last) {
  const [, id, search] = /^#\/([a-z]*)(?:\?(.*))?$/s.exec(location.hash) ?? [];
  const params = new URLSearchParams(search);
  const account = params.get("account");
  const usual = account ? { account, user: "", project: "default" } : last;
  const place = {
    account: usual.account,
    user: params.get("user") ?? usual.user,
    project: params.get("project") || usual.project,
  };
  Object.keys(place).forEach((part) => params.delete(part));
  return { id, place, params };
}

/**
 * A text that is the same only for the same place.
 * @param {Place} place
 */
export function idOf({ account, user, project }) {
  return JSON.stringify([account, user, project]);
}

/**
 * They travel in headers, where a browser would refuse or trim anything else.
 * @param {Place} place
 */
export function requireSendable({ account, user }) {
  if (!/^[A-Za-z0-9][\w.@+-]{0,63}$/.test(account)) {
    throw new Error(
      "An account's name has 1 to 64 ASCII letters, digits and . _ @ + -, and begins with a letter or digit.",
    );
  }
  if (!/^[ -~]{0,256}$/.test(user) || user !== user.trim()) {
    throw new Error("A user's id has at most 256 printable ASCII characters, and no space at either end.");
  }
}

/** @param {Place} place */
export function whose({ account, user }) {
  return user ? `the user ${user} of the account ${account}` : `the account ${account}`;
}
