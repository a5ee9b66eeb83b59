import { ask } from "./dialog.js";
import { h } from "./dom.js";
import { PAGES } from "./pages.js";

/** @param {(page: string) => string} addressOf */
export function listenForShortcuts(addressOf) {
  let goingUntil = 0;
  addEventListener("keydown", (event) => {
    const isTyping =
      event.target instanceof Element && event.target.closest("input:not([type=checkbox]), textarea, select");
    if (isTyping || event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog")) return;
    const page = event.timeStamp < goingUntil && PAGES.find((each) => each.letter === event.key);
    goingUntil = event.key === "g" ? event.timeStamp + 1500 : 0;
    const input = document.querySelector("main [type=search], main .editor textarea");
    if (page) {
      location.hash = addressOf(page.id);
    } else if (event.key === "?") {
      showShortcuts();
    } else if (event.key === "/" && input instanceof HTMLElement) {
      event.preventDefault();
      input.focus();
    }
  });
}

export function showShortcuts() {
  const shortcuts = [
    ["Run the playground's code", "Ctrl Enter"],
    ["Stop it", "Ctrl ."],
    ["Indent in the editor", "Ctrl ]"],
    ["Outdent", "Ctrl ["],
    ["Go to the editor or the filter", "/"],
    ...PAGES.map((page) => [`Go to ${page.title}`, `g ${page.letter}`]),
    ["Show this list", "?"],
  ];
  const row = (/** @type {string[]} */ [does, keys]) =>
    h(
      "div",
      {},
      h("dt", {}, does),
      h(
        "dd",
        {},
        keys.split(" ").map((key) => h("kbd", {}, key)),
      ),
    );
  ask({
    title: "Keyboard shortcuts",
    content: [
      h("dl", "shortcuts", shortcuts.map(row)),
      h("p", "muted small", "On a Mac, ⌘ works as Ctrl does. Tab always moves on, in the editor too."),
    ],
  });
}
