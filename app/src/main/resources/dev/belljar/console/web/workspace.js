// A signed-in tab. It draws the page that the address names.

import { Api, isRefusal } from "./api.js";
import { fill, h, keepPolling } from "./dom.js";
import { Frame } from "./frame.js";
import { closedPage, foreignPage, opens, PAGES } from "./pages.js";
import { address, idOf, readAddress, requireSendable } from "./place.js";
import { listenForShortcuts } from "./shortcuts.js";
import { button, clearFailures, failure, heading, loading } from "./widgets.js";

/** @import {Child} from "./dom.js" */
/** @import {Page} from "./pages.js" */
/** @import {Place} from "./place.js" */
/** @import {Identity, Waiting} from "./types.js" */

const POLL_MS = 5000;
const SLOW_MS = 250;

export class Workspace {
  #shown = new AbortController();
  #knownAccounts = new Set(["local"]);

  /**
   * @param {string} secret
   * @param {Identity} key
   * @param {(reason?: string) => void} leave
   */
  constructor(secret, key, leave) {
    this.key = key;
    this.leave = leave;
    /** The key's own, for no account or user in particular. */
    this.api = new Api(secret, {}, () => leave("That key has been revoked, so you were signed out."));
    /** @type {Place} */
    this.place = { account: key.scope === "admin" ? "local" : key.account, user: "", project: "default" };
    this.frame = new Frame(this);
    addEventListener("hashchange", () => {
      // What they ask and tell is about the page that was left.
      document.querySelectorAll("dialog").forEach((dialog) => dialog.close());
      clearFailures();
      this.show();
    });
    listenForShortcuts((page) => address(page, this.place));
    const count = () => this.#countWaiting().catch(() => {});
    keepPolling(count, POLL_MS);
    count();
  }

  /** This also finds out that the key has been revoked, while nothing is clicked. */
  async #countWaiting() {
    if (this.key.scope === "admin") {
      /** @type {Waiting[]} */
      const accounts = (await this.api.get("admin/approvals")).accounts;
      this.frame.noteWaiting(accounts.reduce((sum, each) => sum + each.waiting, 0));
    } else if (this.key.scope === "approve") {
      this.frame.noteWaiting((await this.api.get("approvals")).approvals.length);
    } else {
      await this.api.get("whoami");
    }
  }

  #route() {
    const { id, place, params } = readAddress(this.place);
    const page = PAGES.find((each) => each.id === id) ?? PAGES.find((each) => opens(this.key, each.needs)) ?? PAGES[0];
    return { page, place, params };
  }

  /**
   * An admin key may name any account, and its first run would make one of a mistyped name.
   * @param {Place} place
   */
  async requireReal(place) {
    requireSendable(place);
    const { account } = place;
    if (this.key.scope !== "admin" || this.#knownAccounts.has(account)) return;
    await this.api
      .as({ account })
      .get("account")
      .catch((problem) => {
        throw isRefusal(problem, "not_found")
          ? new Error(`There is no account ${account}. Check the spelling, or make a key for it under Keys.`)
          : problem;
      });
    this.#knownAccounts.add(account);
  }

  /** @param {Place} place */
  moveTo(place) {
    const { page, params } = this.#route();
    history.pushState(null, "", address(page.id, place, { only: params.get("only") }));
    return this.show(false);
  }

  /** @param {boolean} [isNew] whether the person went somewhere, and so the focus should follow */
  async show(isNew = true) {
    this.#shown.abort();
    const { signal } = (this.#shown = new AbortController());
    const { page, place, params } = this.#route();
    history.replaceState(null, "", address(page.id, place, Object.fromEntries(params)));
    const { main } = this.frame;
    const hadFocus = main.contains(document.activeElement);
    const focused = document.activeElement?.getAttribute("data-focus");
    // Never one place's page under another's name.
    if (idOf(place) !== idOf(this.place)) fill(main, loading());
    this.place = place;
    this.frame.markCurrent(page);
    const slow = setTimeout(() => isNew && !signal.aborted && fill(main, loading()), SLOW_MS);
    main.ariaBusy = "true";
    const content = await this.#draw(page, params, signal).catch((problem) => [
      heading(page.title, null),
      failure(problem),
      h(
        "div",
        "row",
        button("Try again", () => this.show()),
        params.size > 0 && h("a", { class: "button", href: address(page.id, place) }, `Back to ${page.title}`),
      ),
    ]);
    clearTimeout(slow);
    if (signal.aborted) return;
    fill(main, content);
    main.ariaBusy = null;
    main.dataset.page = page.id;
    if (isNew || hadFocus || document.activeElement === document.body) {
      const same = focused ? main.querySelector(`[data-focus="${CSS.escape(focused)}"]`) : null;
      /** @type {HTMLElement | null} */ (same ?? main.querySelector("h1"))?.focus({ preventScroll: true });
      if (isNew && !same) this.frame.element.parentElement?.scrollTo(0, 0);
    }
  }

  /**
   * @param {Page} page
   * @param {URLSearchParams} params
   * @param {AbortSignal} left
   * @returns {Promise<Child[]>}
   */
  async #draw(page, params, left) {
    const { key, place } = this;
    // The pages that can change a project must know whether it is a real folder.
    const usesProject = ["playground", "runs", "files"].includes(page.id) && opens(key, "tools");
    this.frame.showPlace(usesProject);
    if (!opens(key, page.needs)) return closedPage(page, key);
    if (key.scope !== "admin" && place.account !== key.account) return foreignPage(page, key, place);
    const isServerWide = page.needs === "admin";
    if (!isServerWide) await this.requireReal(place);
    const api = isServerWide ? this.api : this.api.as(place);
    const { projects, folders } = usesProject ? await api.get("projects") : { projects: [], folders: [] };
    left.throwIfAborted();
    const isFolder = folders.includes(place.project);
    if (usesProject) this.frame.showProjects(projects, isFolder);
    return page.draw({
      api,
      key,
      place,
      project: place.project,
      isFolder,
      params,
      left,
      link: (to, values) => address(to, place, values),
      reload: () => this.show(false),
      recount: () => this.#countWaiting(),
    });
  }
}
