// What is around every page: the menu, and the bar that says whose work is shown.

import { ask } from "./dialog.js";
import { fill, h, icon, unloadGuards } from "./dom.js";
import { name, plainName } from "./format.js";
import { opens, PAGES } from "./pages.js";
import { fetchAll } from "./lists.js";
import { address, idOf } from "./place.js";
import { showShortcuts } from "./shortcuts.js";
import { applyTheme, nextTheme } from "./theme.js";
import { badge, button, field, select, unseen } from "./widgets.js";

/** @import {Page} from "./pages.js" */
/** @import {Account} from "./types.js" */
/** @import {Workspace} from "./workspace.js" */

export class Frame {
  main = h("main");
  #workspace;
  #links;
  #title = "";
  #waiting = h("span", { class: "count", hidden: true });
  #whose = button("", () => this.#chooseAccount(), { style: "quiet" });
  #projects = select("Project", [], "", (project) => this.#workspace.moveTo({ ...this.#workspace.place, project }));
  #folder = badge("real folder", "warn");
  #project = h(
    "div",
    "row project",
    h("span", { class: "muted", "aria-hidden": "true" }, "Project"),
    this.#projects,
    this.#folder,
    button("", () => this.#nameProject(), { icon: "plus", style: "quiet", title: "New project" }),
  );

  /** @param {Workspace} workspace */
  constructor(workspace) {
    this.#workspace = workspace;
    const { key } = workspace;
    this.#links = PAGES.map((page) =>
      h(
        "a",
        {},
        icon(page.icon),
        page.title,
        page.id === "approvals" && this.#waiting,
        !opens(key, page.needs) && h("span", "closed", icon("lock"), unseen(" (closed to this key)")),
      ),
    );
    const theme = button("", () => nameTheme(nextTheme()), { icon: "theme", style: "quiet" });
    const nameTheme = (/** @type {string} */ chosen) => (theme.title = theme.ariaLabel = `Theme: ${chosen}`);
    nameTheme(applyTheme());
    this.element = h(
      "div",
      "frame",
      button("Skip to the page", () => this.main.querySelector("h1")?.focus(), { style: "skip" }),
      h(
        "aside",
        {},
        h(
          "div",
          "brand",
          h("img", { src: "icon.svg", alt: "", width: 28, height: 28 }),
          "Belljar",
          h("small", {}, key.version),
        ),
        h("nav", { "aria-label": "Pages" }, this.#links),
        h(
          "footer",
          {},
          h("p", { class: "muted small", title: key.id }, `Your key's scope: ${key.scope}`),
          h(
            "div",
            "row",
            button("Sign out", () => this.#signOut(), { icon: "leave", style: "quiet" }),
            theme,
            button("", showShortcuts, { icon: "keyboard", style: "quiet keys", title: "Keyboard shortcuts" }),
          ),
        ),
      ),
      h("header", "bar", this.#whose, this.#project),
      this.main,
    );
  }

  /** @param {Page} page */
  markCurrent(page) {
    this.#links.forEach((link, at) => {
      link.href = address(PAGES[at].id, this.#workspace.place);
      link.ariaCurrent = PAGES[at] === page ? "page" : null;
    });
    this.#title = `${page.title} · Belljar`;
    this.#showTitle();
  }

  /** @param {boolean} withProject */
  showPlace(withProject) {
    const { account, user, project } = this.#workspace.place;
    fill(
      this.#whose,
      icon("user"),
      h(
        "span",
        {},
        [h("span", "muted", "Account "), h("strong", {}, name(account))],
        user ? [h("span", "muted", " user "), h("strong", {}, name(user))] : null,
      ),
      icon("down"),
    );
    this.#project.hidden = !withProject;
    if (this.#projects.value !== project) this.showProjects([], false);
  }

  /**
   * @param {string[]} stored
   * @param {boolean} isFolder
   */
  showProjects(stored, isFolder) {
    const { project } = this.#workspace.place;
    const all = stored.includes(project) ? stored : [...stored, project];
    fill(
      this.#projects,
      all.map((value) => h("option", { value, selected: value === project }, plainName(value))),
    );
    this.#folder.hidden = !isFolder;
  }

  /** @param {number} count */
  noteWaiting(count) {
    fill(this.#waiting, String(count), unseen(" waiting")).hidden = count === 0;
    this.#showTitle();
  }

  #showTitle() {
    document.title = (this.#waiting.hidden ? "" : `(${this.#waiting.firstChild?.textContent}) `) + this.#title;
  }

  #signOut() {
    const action = () => this.#workspace.leave();
    if (unloadGuards.size === 0) return action();
    return ask({
      title: "Sign out now?",
      content: [h("p", {}, "A run or an upload is under way, and signing out cancels it.")],
      confirm: "Cancel it and sign out",
      danger: true,
      action,
    });
  }

  async #chooseAccount() {
    const { api, key, place } = this.#workspace;
    const isAdmin = key.scope === "admin";
    /** @type {Account[]} */
    const known = isAdmin ? await fetchAll("accounts", (cursor) => api.get("admin/accounts", { cursor })) : [];
    // An admin's begins empty, since a browser suggests only the names that match what a field holds.
    const account = h(
      "input",
      isAdmin
        ? { placeholder: place.account, list: "accounts", spellcheck: "false" }
        : { value: key.account, readonly: true },
    );
    const user = h("input", { value: place.user, spellcheck: "false" });
    const choices = new Set(["local", ...known.map((each) => each.name)]);
    ask({
      title: "Whose work to show",
      content: [
        field(
          "Account",
          account,
          isAdmin ? "The command line and belljar mcp act as local." : "Only an admin key can choose another.",
        ),
        isAdmin &&
          h(
            "datalist",
            { id: "accounts" },
            [...choices].map((value) => h("option", { value })),
          ),
        field(
          "User",
          user,
          "Empty for the account's own work. An application's users each have their own files, runs and sessions, under the id that it sends as Belljar-User.",
        ),
      ],
      confirm: "Show",
      action: async () => {
        const chosen = { account: account.value.trim() || place.account, user: user.value.trim(), project: "default" };
        await this.#workspace.requireReal(chosen);
        if (idOf({ ...chosen, project: place.project }) !== idOf(place)) await this.#workspace.moveTo(chosen);
      },
    });
  }

  #nameProject() {
    const input = h("input", { required: true, spellcheck: "false" });
    ask({
      title: "New project",
      content: [
        field("Name", input, "A project has its own files and versions. It is kept from its first file or run."),
      ],
      confirm: "Open",
      action: async () => {
        const { api, place } = this.#workspace;
        const project = input.value.trim() || "default";
        // So that the server judges the name.
        await api.as(place).tool("run_list", { project });
        await this.#workspace.moveTo({ ...place, project });
      },
    });
  }
}
