// The keyboard, screen readers, both themes and a narrow screen.
"use strict";

const assert = require("node:assert/strict");
const { it } = require("node:test");
const { library, press, run, sees, visit } = require("./rig.js");

function focused(page) {
  return page.evaluate(
    () => document.activeElement.ariaLabel ?? document.activeElement.closest("label, h1, button")?.textContent,
  );
}

module.exports = (rig) => {
  it("the editor indents, undoes and lets Tab go, and shortcuts move between pages", async () => {
    const page = await rig.signIn((await rig.newKey()).key);
    const editor = page.getByLabel("Code", { exact: true });
    const type = async (...keys) => {
      for (const each of keys) await page.keyboard.press(each);
    };
    await type("/", "Control+a");
    await page.keyboard.type("if g:\nf");
    assert.equal(await editor.inputValue(), "if g:\n    f");
    await type("Control+[");
    assert.equal(await editor.inputValue(), "if g:\nf");
    await type("Control+z");
    assert.equal(await editor.inputValue(), "if g:\n    f");
    await type("Tab");
    assert.equal(await focused(page), "Standard input");
    await type("Shift+Tab", "Shift+Tab");
    assert.equal(await focused(page), "Run");
    await type("g", "f");
    await sees(page, "No files here yet");
    assert.equal(await focused(page), "Files");
    await type("?");
    await page.getByRole("dialog", { name: "Keyboard shortcuts" }).waitFor();
    await type("Escape");
    assert.equal(await focused(page), "Files");
  });

  it("a failure's message covers nothing, and names what the console has", async () => {
    const page = await rig.signIn((await rig.newKey()).key);
    await visit(page, "files?path=file_list");
    await sees(page, 'The project has no file "file_list". Files shows what it has.');
    await visit(page, "files");
    await page.route("**/file_list", (route) => route.abort());
    await press(page, "Refresh");
    const [message, app] = [await page.locator(".toast").boundingBox(), await page.locator("#app").boundingBox()];
    assert.ok(message.y >= app.y + app.height);
  });

  it("the theme follows the system until one is chosen", async () => {
    const page = await rig.signIn((await rig.newKey()).key, { colorScheme: "dark" });
    const isDark = () =>
      page.evaluate(() => Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]) < 128);
    assert.equal(await isDark(), true);
    await press(page, "Theme: system");
    await page.reload();
    await page.getByRole("button", { name: "Theme: light" }).waitFor();
    assert.equal(await isDark(), false);
  });

  it("axe finds no fault on any page, light and wide or dark and narrow, and none scrolls sideways", async () => {
    const { key } = await rig.newKey("tools", "local");
    const { account } = await rig.post(rig.adminKey, "admin/keys", { account: "w".repeat(64), label: "w".repeat(64) });
    await rig.put(key, "axe.csv", "a,b\n1,2\n");
    await rig.post(key, "tools/execute_python", { code: "x = '\u200b'" });
    const page = await rig.signIn(rig.adminKey);
    await page.evaluate(library("axe-core").source);
    await page.getByLabel("Sign a receipt").check();
    await run(
      page,
      "import sys  # both\nprint(1); print('e', file=sys.stderr)\nopen('axe.csv', 'w').write('a,b\\n3,4\\n')",
    );
    const details = (await page.getByRole("link", { name: "Details" }).getAttribute("href")).slice("#/".length);
    const faults = [];
    const addresses = [
      "playground",
      "runs",
      details,
      "files?folder=none",
      "files?path=axe.csv",
      "files?path=axe.csv&from=1",
      "approvals",
      "sessions",
      "sandboxes",
      `sandboxes?id=${await rig.newSandbox(key, { metadata: { ["w".repeat(64)]: "w" } })}`,
      "usage",
      `keys?account=${account}&user=${"w".repeat(100)}&filter=www`,
      "doctor",
    ];
    for (const address of addresses) {
      await visit(page, address);
      for (const [colorScheme, width] of [
        ["light", 1280],
        ["dark", 360],
      ]) {
        await page.emulateMedia({ colorScheme });
        await page.setViewportSize({ width, height: 800 });
        const found = await page.evaluate(
          async (only) => {
            const { violations } = await window.axe.run({ resultTypes: ["violations"], preload: false, ...only });
            const { scrollWidth, clientWidth } = document.getElementById("app");
            return violations
              .map((each) => `${each.id}: ${each.nodes[0].html}`)
              .concat(scrollWidth > clientWidth ? "too wide" : []);
          },
          colorScheme === "dark" ? { runOnly: ["color-contrast", "scrollable-region-focusable"] } : {},
        );
        faults.push(...found.map((fault) => `${address}, ${colorScheme}: ${fault}`));
      }
    }
    assert.deepEqual(faults, []);
  });
};
