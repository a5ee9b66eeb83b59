import { h, save } from "./dom.js";
import { baseName, fromBase64, name, plainName } from "./format.js";
import { button } from "./widgets.js";

/** @import {Child} from "./dom.js" */

/**
 * An image element runs no script and loads nothing. In a tab of its own, a data: URL has no origin.
 * @param {string} src a data: URL
 * @param {string} alt
 * @param {Child[]} [caption]
 */
export function picture(src, alt, caption) {
  const image = h("img", {
    src,
    alt,
    error: () => image.replaceWith(h("p", "muted", "The browser cannot show this as a picture.")),
  });
  return h("figure", {}, image, caption && h("figcaption", "row", caption));
}

/**
 * One of a result's pictures. One that was only shown is kept nowhere else.
 * @param {{mime_type: string, data: string, path: string | null}} image
 * @param {number} at
 */
export function figure({ mime_type: type, data, path }, at) {
  const title = path === null ? `Figure ${at + 1}` : plainName(path);
  const file = `${path === null ? `figure-${at + 1}` : baseName(path).replace(/\.\w+$/, "")}.${/\/(\w+)/.exec(type)?.[1]}`;
  const download = () => save(fromBase64(data), file);
  return picture(`data:${type};base64,${data}`, title, [
    path === null ? `${title}, not in the project` : name(path),
    button("Save", download, { icon: "download", style: "quiet", title: `Save ${title}` }),
  ]);
}
