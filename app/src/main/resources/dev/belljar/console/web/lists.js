// Lists and tables, drawn part by part, so that none is too long for the page.

import { fill, h } from "./dom.js";
import { button } from "./widgets.js";

/** @import {Child} from "./dom.js" */

/**
 * @template Item
 * @typedef {{items: Item[], next?: () => Promise<Batch<Item>>}} Batch
 */

/**
 * A list that the server gives page by page.
 * @template Item
 * @param {string} list the reply's field that holds the items
 * @param {(cursor?: string) => Promise<any>} fetchPage
 * @param {string} [cursor]
 * @returns {Promise<Batch<Item>>}
 */
export async function fetched(list, fetchPage, cursor) {
  const page = await fetchPage(cursor);
  return { items: page[list], next: page.next_cursor ? () => fetched(list, fetchPage, page.next_cursor) : undefined };
}

/**
 * All pages of such a list.
 * @template Item
 * @param {string} list
 * @param {(cursor?: string) => Promise<any>} fetchPage
 * @returns {Promise<Item[]>}
 */
export async function fetchAll(list, fetchPage) {
  /** @type {Batch<Item> | undefined} */
  let batch = await fetched(list, fetchPage);
  const items = [];
  for (; batch; batch = await batch.next?.()) items.push(...batch.items);
  return items;
}

/**
 * A list that is all here, and is drawn part by part.
 * @template Item
 * @param {Item[]} items
 * @param {number} [size]
 * @returns {Batch<Item>}
 */
export function sliced(items, size = 100) {
  return {
    items: items.slice(0, size),
    next: items.length > size ? async () => sliced(items.slice(size), size) : undefined,
  };
}

/**
 * Draws a batch into the list, and returns the button that adds the next.
 * @template Item
 * @param {HTMLElement} list
 * @param {Batch<Item>} first
 * @param {(item: Item) => HTMLElement} draw
 */
export function paged(list, first, draw) {
  let batch = first;
  const more = h("div", "more");
  const add = () => {
    const drawn = batch.items.map(draw);
    list.append(...drawn);
    more.hidden = !batch.next;
    return drawn[0];
  };
  const addNext = async () => {
    batch = (await batch.next?.()) ?? { items: [] };
    const firstNew = add();
    firstNew?.setAttribute("tabindex", "-1");
    firstNew?.focus({ preventScroll: true });
  };
  add();
  return fill(more, button("Show more", addNext));
}

/**
 * @template Item
 * @typedef {[title: Child, cell: (item: Item) => Child | Child[], style?: string]} Column
 */

/**
 * @template Item
 * @param {string} label
 * @param {Column<Item>[]} columns
 * @param {Batch<Item>} first
 */
export function table(label, columns, first) {
  const body = h("tbody");
  const head = h(
    "thead",
    {},
    h(
      "tr",
      {},
      columns.map(([title, , style]) => h("th", { scope: "col", class: style }, title)),
    ),
  );
  const more = paged(body, first, (item) =>
    h(
      "tr",
      {},
      columns.map(([, cell, style]) => h("td", { class: style }, cell(item))),
    ),
  );
  return h(
    "div",
    {},
    h("div", { class: "scroll", role: "region", "aria-label": label }, h("table", {}, head, body)),
    more,
  );
}
