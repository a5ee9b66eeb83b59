// The page says what happened on the server, and whose work it shows.
"use strict";

const assert = require("node:assert/strict");
const { once } = require("node:events");
const http = require("node:http");
const { it } = require("node:test");
const { actAs, cells, follow, press, run, sees, start, visit } = require("./rig.js");

const SLEEPER = "import time\nopen('half', 'w')\nprint('be' + 'gun')\ntime.sleep(600)";

module.exports = (rig) => {
  const runsOf = async (key) => (await (await rig.request(key, "runs")).json()).runs;

  it("a double click on Sign in makes one workspace", async () => {
    const { key } = await rig.newKey();
    const page = await rig.open();
    const asked = [];
    page.on("request", (request) => asked.push(request.url().split("/").pop()));
    await page.getByLabel("Key", { exact: true }).fill(key);
    await page.getByRole("button", { name: "Sign in" }).evaluate((button) => [button.click(), button.click()]);
    await run(page, "print('on' + 'ce')");
    await sees(page, "once");
    assert.equal(asked.filter((route) => route === "projects").length, 1);
    assert.equal((await runsOf(key)).length, 1);
  });

  it("Stop sets a run's changes aside, and its page applies them", async () => {
    const { key } = await rig.newKey();
    const page = await rig.signIn(key);
    await start(page, SLEEPER, "begun");
    await press(page, "Stop");
    await sees(page, "You stopped it");
    await sees(page, "1 change set aside");
    assert.doesNotMatch(await page.locator("main").textContent(), /run_redo/);
    assert.equal(await rig.stored(key, "half"), 404);

    await rig.put(key, "half", "later");
    await follow(page, "Runs");
    await page.getByRole("row", { name: "Cancelled Set aside" }).getByRole("link").click();
    await press(page, "Apply the changes");
    await press(page, "Apply");
    await sees(page, "With “Replace later changes”");
    await page.getByLabel("Replace later changes").check();
    await press(page, "Apply");
    await sees(page, "has since been applied");
    assert.equal(await rig.stored(key, "half"), "");
  });

  it("Stop tells the truth when a proxy holds back the reply, the call or the stop", async () => {
    const { key } = await rig.newKey();
    const page = await rig.signIn(key);
    const hold = async (pattern, act) => {
      let resolve;
      const promise = new Promise((done) => (resolve = done));
      await page.route(pattern, resolve, { times: 1 });
      await act();
      return promise;
    };
    const call = (code) => hold("**/code_execute", () => start(page, code, "Running…"));

    await (await call("open('saved', 'w'); print('do' + 'ne')")).fetch();
    await press(page, "Stop");
    await sees(page, "Stop came too late: the run had already ended, and its changes were saved.");
    await sees(page, "done");
    await page.getByRole("button", { name: "Undo this run" }).waitFor();

    const late = (await call("open('never', 'w')")).request();
    await press(page, "Stop");
    await sees(page, "The server does not have this call");
    const headers = { "Belljar-Call": late.headers()["belljar-call"] };
    assert.equal((await rig.post(key, "tools/code_execute", late.postDataJSON(), headers)).error.code, "conflict");

    await start(page, SLEEPER, "begun");
    await (await hold("**/cancel", () => press(page, "Stop"))).abort();
    await sees(page, "has not confirmed the stop");
    await press(page, "Stop");
    await sees(page, "You stopped it");
    assert.equal(await page.getByText("has not confirmed").count(), 0);
  });

  it("a table's delimiter is detected, shown and can be changed", async () => {
    const { key } = await rig.newKey();
    const page = await rig.signIn(key);
    for (const [content, delimiter, last] of [
      ["Umsatz, Januar\n\nName;Preis\nHuber;8,50\nMeier;7,00\n", "semicolon", ["Meier", "7,00"]],
      ["Name, Vorname;Preis, EUR\nMeier, Anna;7,00\n", "semicolon", ["Meier, Anna", "7,00"]],
      ["name,price\nHuber,8\nMeier,7\nTotal\n", "comma", ["Total", ""]],
      ["Preis\n8,50\n7,00\n", "none", ["7,00"]],
      ["Films\nid,genres\n1,Drama|War|Crime\n2,Comedy|Drama\n", "comma", ["2", "Comedy|Drama"]],
      ["Huber;8,50\nMeier;7,00\n", "semicolon", ["Meier", "7,00"]],
    ]) {
      await rig.put(key, "a.csv", content);
      await visit(page, "files?path=a.csv");
      assert.deepEqual(
        [await page.getByLabel("Delimiter").inputValue(), (await cells(page)).at(-1)],
        [delimiter, last],
      );
    }
    await page.getByLabel("Delimiter").selectOption("comma");
    await page.getByRole("cell", { name: "Meier;7", exact: true }).waitFor();
  });

  it("a bad byte spoils only itself, and another encoding can be chosen for previews and diffs", async () => {
    const { key } = await rig.newKey();
    await rig.put(key, "bad.txt", Buffer.concat([Buffer.from("Grüße "), Buffer.of(0xff)]));
    for (const name of ["Müller", "Möller"]) await rig.put(key, "old.txt", Buffer.from(`${name}\n`, "latin1"));
    const page = await rig.signIn(key);
    await visit(page, "files?path=bad.txt");
    assert.equal(await page.locator(".line").textContent(), "Grüße \ufffd");
    await visit(page, "files?path=old.txt&from=1");
    const lines = () => page.locator(".diff :is(.added, .removed) > :last-child").allTextContents();
    assert.deepEqual(await lines(), ["M⟦\\xfc⟧ller", "M⟦\\xf6⟧ller"]);
    await press(page, "Read as Windows-1252");
    await sees(page, "Müller");
    assert.deepEqual(await lines(), ["Müller", "Möller"]);
    await follow(page, "Preview");
    await page.locator(".line", { hasText: "Möller" }).waitFor();
    assert.equal(await page.getByLabel("Encoding").inputValue(), "windows-1252");
  });

  it("an approval's card follows it, and a call that was approved under Approvals can be run", async () => {
    const { account } = await rig.newKey();
    const page = await rig.signIn(rig.adminKey);
    await visit(page, `playground?account=${account}`);
    await page.getByLabel("Kind of run").selectOption("execute_shell_command");
    await run(page, "echo $((6 * 7))th");
    await visit(page, "approvals");
    await press(page, "Approve once");
    await sees(page, "Approved once");
    await follow(page, "Playground");
    await press(page, "It is approved: run it");
    await sees(page, "42th");
    await visit(page, "approvals");
    assert.match(await page.getByRole("article").textContent(), /6 \* 7.*Used$/s);
  });

  it("on other settings, Approvals says that nothing is asked or a call has expired, and a run names its hosts", async (test) => {
    const site = http.createServer((_, response) => response.end());
    test.after(() => site.close().closeAllConnections());
    await once(site.listen(0, "127.0.0.1"), "listening");
    const host = `127.0.0.1:${site.address().port}`;
    const { key, account } = await rig.newKey();
    const [asking, silent] = await Promise.all([
      rig.serve(test, "--approval-timeout", "2s"),
      rig.serve(test, "--confirm", "off", "--egress", host),
    ]);
    const page = await rig.signIn((await rig.newKey("approve", account)).key, { url: silent });
    await sees(page, "runs every call without asking");
    await fetch(`${asking}/v1/tools/execute_python`, {
      method: "POST",
      headers: { Authorization: `Bearer ${key}` },
      body: '{"code": "1"}',
    });
    await visit(page, "approvals");
    await page.getByRole("article").getByText("Expired").waitFor();
    assert.equal(await page.getByRole("button", { name: "Approve once" }).count(), 0);

    const caller = await rig.signIn(key, { url: silent });
    await caller.getByLabel("Language").selectOption("bash");
    await run(caller, `curl --noproxy '' http://${host}/`);
    await follow(caller, "Details");
    assert.equal(await caller.locator("dt:text('Hosts reached') + dd").textContent(), host);
  });

  it("Back, a reload and a link keep their account, user and project", async () => {
    const [one, two] = [await rig.newKey(), await rig.newKey()];
    await rig.put(one.key, "same.txt", "of the first");
    await rig.put(two.key, "same.txt", "of the second");
    await rig.post(one.key, "tools/file_write", { project: "other", path: "same.txt", content: "of the other" });
    const page = await rig.signIn(rig.adminKey);
    await visit(page, `files?account=${one.account}&path=same.txt`);
    for (const move of [
      () => actAs(page, two.account),
      () => page.getByLabel("Project", { exact: true }).selectOption("other"),
    ]) {
      await move();
      await follow(page, "same.txt");
      await sees(page, /of the (second|other)/);
      await page.goBack();
      await page.goBack();
      await sees(page, "of the first");
    }

    await follow(page, "Playground");
    await run(page, "open('made', 'w')");
    const link = await page.getByRole("link", { name: "Details" }).evaluate((each) => each.href);
    await page.getByLabel("Project", { exact: true }).selectOption("other");
    await sees(page, "Nothing has run yet");
    assert.equal(await page.getByRole("button", { name: "Undo this run" }).count(), 0);
    await page.getByLabel("Kind of run").selectOption("execute_python");
    await page.getByLabel("Session", { exact: true }).fill("mine");
    await page.reload();
    assert.equal(await page.getByLabel("Session", { exact: true }).inputValue(), "mine");

    const tab = await rig.signIn(rig.adminKey, { url: link.replace("project=default", "project=other") });
    await sees(tab, "1 file changed");
    assert.equal(await tab.getByLabel("Project", { exact: true }).inputValue(), "default");
    await sees(await rig.signIn(two.key, { url: link }), "This link is for another account");
  });

  it("an admin sees users' sessions and other accounts' calls, and cannot mistype an account into being", async () => {
    const { key, account } = await rig.newKey();
    const ask = (more) => rig.post(key, "tools/execute_python", { code: "1", ...more }, { "Belljar-User": "ann" });
    const id = (await ask()).error.approval_id;
    const page = await rig.signIn(rig.adminKey);
    await page.getByRole("link", { name: /^Approvals \d+/ }).click();
    await follow(page, `${account}: 1 call`);
    await press(page, "Approve once");
    await sees(page, "Approved once");
    await ask({ approval_id: id });
    await page.getByRole("article").getByText("Used").waitFor();
    await follow(page, "Sessions");
    await press(page, "Close default of ann");
    await press(page, "Close the session");
    await sees(page, "No open Python sessions");

    await actAs(page, "mistyped");
    await page.getByRole("dialog").getByText("There is no account mistyped").waitFor();
    await visit(page, "playground?account=mistyped");
    await sees(page, "There is no account mistyped");
    assert.equal(await page.getByRole("button", { name: "Run", exact: true }).count(), 0);
  });

  it("an account's sandboxes include its users', and Resume says that the deadline will kill one", async () => {
    const { key } = await rig.newKey();
    const ann = { "Belljar-User": "ann" };
    const { sandboxID: id } = await rig.post(key, "../v2/sandboxes", {}, ann);
    await rig.request(key, `../sandboxes/${id}/pause`, { method: "POST", headers: ann });
    const page = await rig.signIn(key);
    await visit(page, "sandboxes?user=bob");
    await sees(page, "No sandboxes of the user bob");
    await visit(page, "sandboxes?user=");
    await page.getByRole("row", { name: "user ann Paused" }).getByRole("link").click();
    await press(page, "Resume");
    await sees(page, "its own files are lost, unless it has been paused again");
    await press(page, "Resume the sandbox");
    await sees(page, "Is killed at");
  });

  it("an undone run says so after a reload, and is redone; its dialog counts past the listed files", async () => {
    const { key } = await rig.newKey();
    const { run_id: id } = await rig.post(key, "tools/code_execute", {
      language: "bash",
      code: "echo a > a; ln -s a link",
    });
    const page = await rig.signIn(key);
    await visit(page, `runs?id=${id}`);
    await press(page, "Undo this run");
    await press(page, "Undo the run");
    await sees(page, "Undone:");
    await page.reload();
    await sees(page, "These changes were taken back");
    await press(page, "Redo this run");
    await press(page, "Redo the run");
    await page.getByRole("button", { name: "Undo this run" }).waitFor();
    await visit(page, "files");
    assert.deepEqual((await cells(page)).at(-1), ["link→ a", "v3", "link"]);
    await follow(page, "link");
    await follow(page, "Open the target");
    assert.equal(await page.locator(".line").textContent(), "a");

    const many = await rig.post(key, "tools/code_execute", { language: "bash", code: "seq 10050 | xargs touch" });
    await visit(page, `runs?id=${many.run_id}`);
    await press(page, "Undo this run");
    assert.match(await page.getByRole("dialog").textContent(), /10,050 files that the run created.*and 10,042 more/s);
  });
};
