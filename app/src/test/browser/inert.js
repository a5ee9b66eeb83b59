// What a sandbox or another site wrote never runs as the console.
"use strict";

const assert = require("node:assert/strict");
const { once } = require("node:events");
const http = require("node:http");
const { it } = require("node:test");
const { follow, press, run, sees, visit } = require("./rig.js");

const MARKUP = "<img id=planted src=x onerror=localStorage.ran=1>";
const SVG = `<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><script>localStorage.ran=1</script></svg>`;

async function assertInert(page) {
  assert.deepEqual(await page.evaluate(() => [localStorage.ran, document.getElementById("planted")]), [
    undefined,
    null,
  ]);
}

module.exports = (rig) => {
  it("markup in code, output, names, cells and labels stays text on every page", async () => {
    const { key } = await rig.post(rig.adminKey, "admin/keys", { account: "local", label: MARKUP });
    await rig.post(key, "tools/execute_shell_command", { command: MARKUP, project: MARKUP });
    const page = await rig.signIn(rig.adminKey);
    const shows = async (selector) => {
      await page.locator(selector, { hasText: MARKUP }).first().waitFor();
      await assertInert(page);
    };
    await press(page, "New project");
    await page.getByLabel("Name").fill(MARKUP);
    await press(page, "Open");
    await page.locator("dialog").waitFor({ state: "detached" });
    await run(
      page,
      `import os\nm = "${MARKUP}"\nprint(m)\nos.mkfifo(m)\nos.symlink(m, "link")\nfor end in ".csv", ".html", "\\u202egnp": open(m + end, "w").write(m + "\\n" + m)\nraise Exception(m)`,
    );
    for (const selector of [".editor .line", ".stdout", ".stderr", ".notice", "summary"]) await shows(selector);
    await follow(page, "Details");
    await shows(".facts");
    await page.locator("summary").first().click();
    await shows(".diff");
    await press(page, "Undo this run");
    await shows("dialog");
    await page.keyboard.press("Escape");
    const pages = { runs: "td", keys: "td", approvals: ".proposed", files: "td" };
    for (const [address, selector] of Object.entries(pages)) {
      await visit(page, address);
      await shows(selector);
    }
    await sees(page, `${MARKUP}⟦\\u202e⟧gnp`);
    for (const [ending, selector] of [
      [".csv", "td"],
      [".html", ".line"],
      [".none", ".notice"],
    ]) {
      await visit(page, `files?path=${encodeURIComponent(MARKUP + ending)}`);
      await shows(selector);
    }
  });

  it("names that differ only by what cannot be seen look different", async () => {
    const { key } = await rig.newKey();
    const shown = {
      " ": "⟦\\u0020⟧",
      "a b": "a b",
      "a b ": "a b⟦\\u0020⟧",
      "a\u034f\ufe0f": "a⟦\\u034f⟧⟦\\ufe0f⟧",
      "\u2764\ufe0f": "\u2764\ufe0f",
    };
    for (const file of Object.keys(shown)) await rig.put(key, file, "a\u3164\u{e0100} \u2764\ufe0f");
    const page = await rig.signIn(key);
    await visit(page, "files");
    assert.deepEqual(await page.locator(".entry").allTextContents(), Object.values(shown));
    await follow(page, "a b");
    assert.equal(await page.locator(".line").textContent(), "a⟦\\u3164⟧⟦\\U000e0100⟧ \u2764\ufe0f");
  });

  it("an SVG runs neither as a preview, nor in a tab of its own, nor as a download or a raw file", async () => {
    const { key } = await rig.newKey();
    await rig.put(key, "a.svg", SVG);
    const page = await rig.signIn(key);
    await visit(page, "files?path=a.svg");
    const image = page.getByRole("img", { name: "a.svg" });
    assert.equal(await image.evaluate((shown) => shown.decode().then(() => shown.naturalWidth)), 9);
    const tab = await page.context().newPage();
    await tab.goto(await image.getAttribute("src"));
    assert.equal(await tab.evaluate(() => origin), "null");

    const saving = page.waitForEvent("download");
    await press(page, "Download");
    const saved = await saving;
    assert.equal(saved.suggestedFilename(), "a.svg");
    await assert.rejects(tab.goto(saved.url()), /Download is starting/);
    await tab.setExtraHTTPHeaders({ Authorization: `Bearer ${key}` });
    await assert.rejects(tab.goto(`${rig.url}/v1/projects/default/files/a.svg`), /Download is starting/);
    await assertInert(page);
  });

  it("the policy stops a string that would become markup or code", async () => {
    const page = await rig.open();
    await assert.rejects(
      page.evaluate((markup) => (document.body.innerHTML = markup), MARKUP),
      /TrustedHTML/,
    );
    await assert.rejects(
      page.evaluate(() => trustedTypes.createPolicy("default", {})),
      /disallowed/,
    );
    await page.close();
    rig.complaints.length = 0;
  });

  it("a link cannot aim the key at another route", async () => {
    const page = await rig.signIn((await rig.newKey()).key);
    await visit(page, "runs?id=..");
    await sees(page, 'cannot address anything by the name ".."');
  });

  it("a page on another port can neither frame the console nor call the server", async (test) => {
    const other = http.createServer((_, response) => response.setHeader("Content-Type", "text/html").end("<body>"));
    test.after(() => other.close().closeAllConnections());
    await once(other.listen(0, "127.0.0.1"), "listening");
    const page = await rig.open({ url: `http://127.0.0.1:${other.address().port}/` });
    const { key, account } = await rig.newKey();
    const put = (request) =>
      fetch(request.url, { method: "PUT", headers: request.headers }).then(
        () => "sent",
        () => "stopped",
      );
    assert.equal(
      await page.evaluate(put, {
        url: `${rig.url}/v1/projects/default/files/${account}`,
        headers: { Authorization: `Bearer ${key}` },
      }),
      "stopped",
    );
    assert.deepEqual((await rig.post(key, "tools/file_list", {})).files, []);
    const answer = page.waitForResponse(`${rig.url}/console/`);
    await page.evaluate(
      (src) => document.body.append(Object.assign(document.createElement("iframe"), { src })),
      `${rig.url}/console/`,
    );
    assert.equal((await answer).status(), 403);
  });
};
