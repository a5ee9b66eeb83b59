// The parts that pages are made of.

import { fill, h, icon } from "./dom.js";
import { name, number, visible } from "./format.js";
import { reworded } from "./wording.js";

/** @import {Child, IconName} from "./dom.js" */
/** @typedef {"good" | "warn" | "bad" | "plain"} Tone */

/**
 * @param {Child | Child[]} title
 * @param {Child | Child[]} about
 * @param {Child[]} actions
 */
export function heading(title, about, ...actions) {
  return h(
    "header",
    "heading",
    h("div", {}, h("h1", { tabindex: -1 }, title), about && h("p", "muted", about)),
    h("div", "row", actions),
  );
}

/**
 * @param {Child | Child[]} title
 * @param {Child | Child[]} content
 * @param {Child[]} actions
 */
export function card(title, content, ...actions) {
  return h("section", "card", h("header", {}, h("h2", {}, title), h("div", "row", actions)), content);
}

/**
 * A button that takes no second press while its action goes on, and shows the action's failure.
 * @param {Child | Child[]} label
 * @param {() => unknown} action
 * @param {{icon?: IconName, style?: string, title?: string}} [options]
 */
export function button(label, action, options = {}) {
  const { style, title } = options;
  const element = h(
    "button",
    { type: "button", class: style, title, "aria-label": title },
    options.icon && icon(options.icon),
    label,
  );
  let wasPressed = false;
  element.addEventListener("click", async (event) => {
    // The rest of a double click on a button whose place this one has taken.
    if (event.detail > 1 && !wasPressed) return;
    wasPressed = true;
    // Not disabled, which would drop the keyboard's focus.
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    try {
      await action();
    } catch (problem) {
      toast(messageOf(problem), { tone: "bad" });
    } finally {
      element.ariaBusy = null;
    }
  });
  return element;
}

/**
 * @param {Child | Child[]} text
 * @param {Tone} [tone]
 */
export function badge(text, tone = "plain") {
  return h("span", `badge ${tone}`, text);
}

/**
 * @param {Tone} tone
 * @param {(Child | Child[])[]} content
 */
export function notice(tone, ...content) {
  const sign = /** @type {const} */ ({ good: "check", warn: "alert", bad: "alert", plain: "info" })[tone];
  return h("div", { class: `notice ${tone}`, role: tone === "bad" && "alert" }, icon(sign), h("div", {}, ...content));
}

/** @param {unknown} problem */
export function messageOf(problem) {
  return prose(problem instanceof Error ? problem.message : String(problem));
}

/**
 * One of the server's sentences, whose commands are in backticks.
 * @param {string} text
 */
export function prose(text) {
  return reworded(text)
    .split(/`([^`\n]+)`/)
    .flatMap((part, at) => (at % 2 ? [h("code", {}, visible(part))] : visible(part)));
}

/** @param {unknown} problem */
export function failure(problem) {
  return notice("bad", messageOf(problem));
}

/** @param {string[]} sentences */
export function warnings(sentences) {
  return (
    sentences.length > 0 &&
    notice(
      "warn",
      sentences.map((sentence) => h("p", {}, prose(sentence))),
    )
  );
}

/**
 * @param {IconName} sign
 * @param {string} title
 * @param {Child | Child[]} text
 * @param {Child[]} actions
 */
export function empty(sign, title, text, ...actions) {
  return h("div", "empty", icon(sign), h("h2", {}, title), h("p", {}, text), h("div", "row", actions));
}

/** @param {string} [text] */
export function loading(text = "Loading…") {
  return h("p", { class: "loading", role: "status" }, text);
}

/**
 * A place that shows what the promise gives, or its failure.
 * @param {Promise<Child | Child[]>} content
 * @param {string} [meanwhile]
 */
export function eventually(content, meanwhile) {
  const place = h("div", "eventually", loading(meanwhile));
  content.then(
    (made) => fill(place, made),
    (problem) => fill(place, failure(problem)),
  );
  return place;
}

/**
 * @param {string} label
 * @param {HTMLElement} control
 * @param {Child | Child[]} [hint]
 */
export function field(label, control, hint) {
  const about = hint ? h("small", { id: `hint-${++hints}` }, hint) : null;
  if (about) control.setAttribute("aria-describedby", about.id);
  return h("div", "field", h("label", {}, h("span", {}, label), control), about);
}
let hints = 0;

/**
 * @param {string} label
 * @param {boolean} checked
 * @param {(checked: boolean) => void} onChange
 */
export function checkbox(label, checked, onChange) {
  const box = h("input", { type: "checkbox", checked, "data-focus": label, change: () => onChange(box.checked) });
  return h("label", "check", box, label);
}

/**
 * @param {string} label for screen readers
 * @param {[value: string, text: string][]} options
 * @param {string} chosen
 * @param {(value: string) => void} [onChange]
 */
export function select(label, options, chosen, onChange) {
  const element = h(
    "select",
    { "aria-label": label, "data-focus": label, change: () => onChange?.(element.value) },
    options.map(([value, text]) => h("option", { value, selected: value === chosen }, text)),
  );
  return element;
}

/** @param {([string, Child | Child[]] | false)[]} pairs */
export function facts(pairs) {
  return h(
    "dl",
    "facts",
    pairs.filter((pair) => pair !== false).map(([term, value]) => h("div", {}, h("dt", {}, term), h("dd", {}, value))),
  );
}

/** @param {string} text that only a screen reader gives */
export function unseen(text) {
  return h("span", "unseen", text);
}

/**
 * @param {string[]} paths
 * @param {number} [total] if the paths are only the first of them
 */
export function names(paths, total = paths.length) {
  const most = Math.min(paths.length, 8);
  const rest = total > most && h("li", {}, `${most > 0 ? "and " : ""}${number(total - most)} more`);
  return h(
    "ul",
    "names",
    paths.slice(0, most).map((path) => h("li", {}, name(path))),
    rest,
  );
}

/**
 * Says what happened. Good news goes by itself; the rest stays until it is closed.
 * @param {Child | Child[]} text
 * @param {{tone?: Tone, warnings?: string[]}} [options]
 */
export function toast(text, { tone = "good", warnings: sentences = [] } = {}) {
  /** @type {() => void} */
  const close = () => element.remove();
  const element = h(
    "div",
    `toast ${tone}`,
    notice(
      sentences.length > 0 ? "warn" : tone,
      h("p", {}, text),
      sentences.map((each) => h("p", {}, prose(each))),
    ),
    button("", close, { icon: "close", style: "quiet", title: "Dismiss" }),
  );
  const all = /** @type {HTMLElement} */ (document.getElementById("toasts"));
  [...all.children].find((each) => each.textContent === element.textContent)?.remove();
  all.append(element);
  if (all.children.length > 3) all.firstElementChild?.remove();
  if (tone === "good" && sentences.length === 0) {
    setTimeout(() => element.matches(":hover, :focus-within") || close(), 8000);
  }
}

export function clearFailures() {
  document.querySelectorAll(".toast.bad").forEach((each) => each.remove());
}

/**
 * @param {string} label
 * @param {() => void} onInput
 */
export function searchBox(label, onInput) {
  return h("input", { type: "search", "aria-label": label, placeholder: label, input: onInput });
}
