// A real server and a real browser, for the console's tests and its screenshot.
"use strict";

const { execFileSync, spawn } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const { createRequire } = require("node:module");
const os = require("node:os");
const path = require("node:path");

const ROOT = path.resolve(__dirname, "../../../..");
const library = createRequire(path.join(ROOT, ".cache/browser-node/"));

const FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--no-proxy-server",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

/** Firefox looks up no name either. */
const PREFERENCES = {
  "network.dns.disabled": true,
  "network.trr.mode": 5,
  "network.proxy.type": 0,
  "network.connectivity-service.enabled": false,
  "network.captive-portal-service.enabled": false,
};

function launch(isFirefox) {
  const { chromium, firefox } = library("playwright-core");
  const find = `command -v ${isFirefox ? "firefox-esr" : "chromium"}`;
  const executablePath = execFileSync("sh", ["-c", find], { encoding: "utf8" }).trim();
  // That channel drives an unpatched Firefox, over WebDriver BiDi.
  return isFirefox
    ? firefox.launch({ executablePath, channel: "moz-firefox", firefoxUserPrefs: PREFERENCES })
    : chromium.launch({ executablePath, args: FLAGS });
}

function addressOf(server) {
  return new Promise((resolve, reject) => {
    let log = "";
    server.stderr.on("data", (text) => {
      const found = /listening on (http:[^\s"]+)["\n]/.exec((log += text));
      if (found) resolve(found[1]);
    });
    server.on("exit", () => reject(new Error(`The server ended:\n${log}`)));
  });
}

class Rig {
  scratch = fs.mkdtempSync(path.join(os.tmpdir(), "belljar-browser-"));
  /** The project `default` of the account `desk`. */
  folder = path.join(this.scratch, "folder");
  /** What any page threw, or had refused by its policy. */
  complaints = [];
  #accounts = 0;
  #usualProfile;

  async start({ firefox = false } = {}) {
    if (!process.env.TEST_TOOLBOX) throw new Error("TEST_TOOLBOX is not set. Run the tests with ./test");
    fs.mkdirSync(this.folder);
    const flags = ["--port", "0", "--project", this.folder, "--project-account", "desk", "--max-file-size", "4MiB"];
    this.server = this.belljar("serve", ...flags);
    const listening = addressOf(this.server);
    const launching = launch(firefox);
    // Both are awaited even if one fails, since a browser that is not closed keeps this process alive.
    const [browser] = await Promise.allSettled([launching, listening]);
    this.browser = browser.value;
    [, this.url] = await Promise.all([launching, listening]);
    this.adminKey = fs.readFileSync(path.join(this.scratch, "data/first-admin-key"), "utf8").trim();
  }

  /** The address of another server on the same data, which ends with the test. */
  serve(test, ...flags) {
    const server = this.belljar("serve", "--port", "0", "--pool", "0", ...flags);
    test.after(() => server.kill() && once(server, "exit"));
    return addressOf(server);
  }

  /** Starts a command on the rig's own data, with no way to any Docker engine. */
  belljar(...command) {
    const env = Object.fromEntries(
      Object.entries(process.env).filter(([name]) => !/^(BELLJAR|AXIS|DOCKER)_/.test(name)),
    );
    return spawn(path.join(ROOT, "belljar"), command, {
      cwd: this.scratch,
      env: {
        ...env,
        BELLJAR_DATA: path.join(this.scratch, "data"),
        BELLJAR_BACKEND: "native",
        BELLJAR_IMAGE: process.env.TEST_TOOLBOX,
        DOCKER_HOST: `unix://${this.scratch}/no-docker.sock`,
        XDG_CONFIG_HOME: path.join(this.scratch, "config"),
      },
    });
  }

  async stop() {
    await this.browser?.close();
    if (this.server?.exitCode === null && this.server.signalCode === null) {
      this.server.kill();
      await once(this.server, "exit");
    }
    fs.rmSync(this.scratch, { recursive: true, force: true });
  }

  request(key, route, options = {}) {
    return fetch(`${this.url}/v1/${route}`, {
      ...options,
      headers: { Authorization: `Bearer ${key}`, ...options.headers },
    });
  }

  async post(key, route, body, headers) {
    return (await this.request(key, route, { method: "POST", body: JSON.stringify(body), headers })).json();
  }

  /** By default, of a new account. */
  newKey(scope = "tools", account = `account-${++this.#accounts}`) {
    return this.post(this.adminKey, "admin/keys", { account, scope });
  }

  async newSandbox(key, options = {}) {
    return (await this.post(key, "../v2/sandboxes", options)).sandboxID;
  }

  async put(key, file, body) {
    const route = `projects/default/files/${file.split("/").map(encodeURIComponent).join("/")}`;
    const response = await this.request(key, route, { method: "PUT", body });
    if (!response.ok) throw new Error(await response.text());
  }

  /** A file's content, or else the status. */
  async stored(key, file) {
    const response = await this.request(key, `projects/default/files/${file}`);
    return response.ok ? response.text() : response.status;
  }

  /** A new tab, at the sign-in. With options it has a browser profile of its own, which takes longer. */
  async open({ url = this.url, ...options } = {}) {
    const fresh = () => this.browser.newContext({ viewport: { width: 1280, height: 800 }, ...options });
    const context = Object.keys(options).length > 0 ? await fresh() : (this.#usualProfile ??= await fresh());
    context.setDefaultTimeout(60_000);
    const page = await context.newPage();
    page.on("pageerror", (error) => this.complaints.push(error.stack));
    page.on(
      "console",
      (line) => /Content Security Policy|Trusted/.test(line.text()) && this.complaints.push(line.text()),
    );
    await page.goto(url);
    return page;
  }

  async signIn(key, options) {
    const page = await this.open(options);
    await enter(page, key);
    await page.locator("main[data-page]").waitFor();
    return page;
  }
}

async function enter(page, key) {
  await page.getByLabel("Key", { exact: true }).fill(key);
  await page.keyboard.press("Enter");
}

/** Goes to a page by its address, and waits until it is drawn. */
async function visit(page, address) {
  const old = await page.locator("main h1").elementHandle();
  await page.evaluate((hash) => {
    if (location.hash === hash) dispatchEvent(new HashChangeEvent("hashchange"));
    else location.hash = hash;
  }, `#/${address}`);
  await page.waitForFunction(
    (heading) => !heading.isConnected && !document.querySelector(".loading, main[aria-busy]"),
    old,
  );
}

function press(page, name) {
  return page.getByRole("button", { name, exact: true }).click();
}

/** Its second half comes once the page has answered the first, as a person's does. */
async function doubleClick(page, name, answer) {
  await press(page, name);
  await sees(page, answer);
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
}

function follow(page, name) {
  return page.getByRole("link", { name }).first().click();
}

function sees(page, text) {
  return page.getByText(text).first().waitFor();
}

/** Runs code in the playground, and waits for its result. */
async function run(page, code) {
  await page.getByLabel("Code", { exact: true }).fill(code);
  await page.keyboard.press("Control+Enter");
  await page.getByRole("button", { name: "Run", exact: true }).waitFor();
}

/** Starts a long run in the playground, and waits for a sign of it. */
async function start(page, code, sign) {
  await page.getByLabel("Timeout").fill("600");
  await page.getByLabel("Code", { exact: true }).fill(code);
  await press(page, "Run");
  await sees(page, sign);
}

async function actAs(page, account, user = "") {
  await page.getByRole("button", { name: /^Account/ }).click();
  await page.getByLabel("Account", { exact: true }).fill(account);
  await page.getByLabel("User", { exact: true }).fill(user);
  await press(page, "Show");
}

function cells(page) {
  return page
    .locator("main tr")
    .evaluateAll((rows) => rows.map((row) => [...row.cells].map((cell) => cell.textContent)));
}

/** Drops real files and folders, as a desktop would. Only Chromium can be made to, so in Firefox they are chosen. */
async function drop(page, files) {
  if (page.context().browser().browserType().name() !== "chromium") {
    return page.locator("input[type=file]:not([webkitdirectory])").setInputFiles(files);
  }
  const devtools = await page.context().newCDPSession(page);
  for (const type of ["dragEnter", "dragOver", "drop"]) {
    await devtools.send("Input.dispatchDragEvent", {
      type,
      x: 600,
      y: 400,
      data: { items: [], files, dragOperationsMask: 1 },
    });
  }
}

module.exports = { actAs, cells, doubleClick, drop, enter, follow, library, press, Rig, ROOT, run, sees, start, visit };
