// Signing in, what each key opens, approvals, and the way through a proxy.
"use strict";

const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const { once } = require("node:events");
const http = require("node:http");
const https = require("node:https");
const readline = require("node:readline");
const { it } = require("node:test");
const { actAs, doubleClick, enter, follow, press, run, sees, start, visit } = require("./rig.js");

module.exports = (rig) => {
  it("the first admin key approves a command that belljar mcp was asked for", async (test) => {
    const mcp = rig.belljar("mcp");
    test.after(() => mcp.stdin.end() && once(mcp, "exit"));
    const replies = readline.createInterface({ input: mcp.stdout })[Symbol.asyncIterator]();
    let id = 0;
    const ask = async (method, params) => {
      mcp.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: ++id, method, params })}\n`);
      return JSON.stringify(JSON.parse((await replies.next()).value).result);
    };
    const shell = (values) => ask("tools/call", { name: "execute_shell_command", arguments: values });
    const page = await rig.signIn(rig.adminKey);
    await follow(page, "Approvals");
    await sees(page, "Nothing is waiting");
    await ask("initialize", {
      protocolVersion: "2025-06-18",
      capabilities: {},
      clientInfo: { name: "test", version: "1" },
    });
    const command = "echo $((6 * 7))th\n\n\n\n# <b>\u202e\u200b</b>";
    const [, approvalId] = /belljar approve (\w+)/.exec(await shell({ command }));

    await page.locator(".proposed").waitFor();
    assert.deepEqual(await page.locator(".proposed span").allTextContents(), [
      "1",
      "echo $((6 * 7))th",
      "2",
      "⟦3 blank lines⟧",
      "5",
      "# <b>⟦\\u202e⟧⟦\\u200b⟧</b>",
    ]);
    await doubleClick(page, "Approve once", "Approved once");
    assert.match(await shell({ command, approval_id: approvalId }), /42th/);
  });

  it("an approving key denies, and a card that was answered elsewhere keeps its place", async () => {
    const { key, account } = await rig.newKey();
    const approver = (await rig.newKey("approve", account)).key;
    const call = async (values) =>
      (await rig.post(key, "tools/execute_shell_command", values, { "Belljar-User": "ann" })).error;
    const first = (await call({ command: "echo first" })).approval_id;
    const second = (await call({ command: "echo second" })).approval_id;
    const page = await rig.signIn(approver);
    await sees(page, "Shell command for ann");
    await rig.post(approver, `approvals/${first}/deny`);
    await page.getByRole("article", { name: second }).getByRole("button", { name: "Deny" }).click();
    await page.getByRole("article").first().getByText("Denied").waitFor();
    assert.match(await page.getByRole("article").first().textContent(), /echo first.*Denied$/s);
    assert.equal((await call({ command: "echo second", approval_id: second })).code, "forbidden");
    await visit(page, "files");
    await sees(page, "This key only answers approvals");
  });

  it("a tools key cannot approve, and is told why each page is closed", async () => {
    const { key, account } = await rig.newKey();
    const page = await rig.signIn(key);
    for (const closed of ["approvals", "keys", "doctor"]) {
      await visit(page, closed);
      await sees(page, "Closed to a key with the scope tools");
    }
    await visit(page, "playground");
    await page.getByLabel("Kind of run").selectOption("execute_shell_command");
    await run(page, "echo $((6 * 7))th");
    const id = (await page.locator("code.command").textContent()).split(" ").pop();
    assert.equal(await page.getByRole("button", { name: "Approve once" }).count(), 0);
    await rig.post((await rig.newKey("approve", account)).key, `approvals/${id}/approve`);
    await press(page, "It is approved: run it");
    await sees(page, "42th");
  });

  it("a run outlasts a change of project or user; signing out cancels it, and says so first", async () => {
    const { key } = await rig.newKey();
    await rig.post(key, "tools/file_write", { project: "two", path: "a", content: "" });
    const page = await rig.signIn(key);
    page.on("dialog", (question) => question.dismiss());
    await start(page, "import time\nprint('be' + 'gun')\ntime.sleep(600)", "begun");
    await visit(page, "runs?only=1");
    await page.getByLabel("Project", { exact: true }).selectOption("two");
    assert.equal(await page.getByLabel("Only on two").isChecked(), true);
    await visit(page, "playground?user=ann");
    await follow(page, "the project default");
    await sees(page, "begun");
    await press(page, "Sign out");
    await press(page, "Cancel it and sign out");
    await sees(page, "Sign in to Belljar");
    let runs;
    do ({ runs } = await (await rig.request(key, "runs")).json());
    while (runs.length === 0);
    assert.equal(runs[0].ended_by, "cancel");
  });

  it("an admin chooses the account and the user, makes a key, sets a limit and asks the doctor", async () => {
    const { key, account } = await rig.newKey();
    await rig.put(key, "own.txt", "");
    await rig.request(key, "projects/default/files/anns.txt", {
      method: "PUT",
      body: "",
      headers: { "Belljar-User": "ann" },
    });
    const page = await rig.signIn(rig.adminKey);
    await visit(page, "files");
    for (const [user, file] of [
      ["", "own.txt"],
      ["ann", "anns.txt"],
    ]) {
      await actAs(page, account, user);
      await sees(page, file);
      assert.equal(await page.locator("tbody tr").count(), 1);
    }

    await visit(page, "keys");
    await press(page, "New key");
    await press(page, "Make the key");
    const secret = await page.getByRole("dialog", { name: "Your new key" }).getByRole("textbox").inputValue();
    const made = await (await rig.request(secret, "whoami")).json();
    assert.deepEqual([made.account, made.scope], [account, "tools"]);
    await press(page, "Close");
    await page.getByLabel("Filter keys").fill(made.id);
    await page.getByRole("row", { name: made.id }).waitFor();
    assert.equal(await page.locator("tbody tr").count(), 1);
    await press(page, `Revoke ${made.id}`);
    await sees(page, "its sandboxes answer to their own tokens");
    await press(page, "Revoke the key");
    await sees(page, `Revoked ${made.id}`);
    assert.equal((await rig.request(secret, "whoami")).status, 401);

    await visit(page, "usage");
    await press(page, `Limits of ${account}`);
    await page.getByLabel("Quota").fill("3GiB");
    await press(page, "Save");
    await page.getByRole("row", { name: new RegExp(`^${account} .*3 GiB`) }).waitFor();
    await press(page, `Limits of ${account}`);
    assert.equal(await page.getByLabel("Quota").inputValue(), "3GiB");
    const own = await rig.signIn(key);
    await visit(own, "usage");
    await sees(own, "3 GiB");
    assert.equal(
      await own.evaluate(async () => (await import("./format.js")).duration(2.47 * 3_600_000)),
      "2 h 28 min",
    );

    await visit(page, "doctor");
    await sees(page, "Runs use the native back end");
  });

  it("a sign-in belongs to one tab, and ends with its key", async () => {
    const { key, id } = await rig.newKey();
    const page = await rig.open();
    for (const [wrong, told] of [
      ["belljar_0", "does not know that key"],
      [id, "a key's id"],
      ["é é", "not a key"],
      [(await rig.newKey("metrics")).key, "only reads"],
    ]) {
      await enter(page, wrong);
      await sees(page, told);
    }
    await enter(page, ` ${key} `);
    await run(page, "print('a draft')");
    await page.reload();
    await sees(page, "a draft");
    assert.deepEqual(await page.context().storageState(), { cookies: [], origins: [] });

    await rig.post(rig.adminKey, `admin/keys/${id}/revoke`);
    await follow(page, "Runs");
    await sees(page, "That key has been revoked");
    assert.doesNotMatch(await page.evaluate(() => JSON.stringify(sessionStorage)), /belljar_|draft/);

    await enter(page, (await rig.newKey()).key);
    await press(page, "Sign out");
    await sees(page, "Sign in to Belljar");
    assert.doesNotMatch(await page.evaluate(() => JSON.stringify(sessionStorage)), /belljar_/);
  });

  it("it works under a prefix behind a TLS proxy, and fetches from nowhere else", async (test) => {
    const making = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=proxy -keyout -";
    const pem = execFileSync("openssl", making.split(" "), { stdio: "pipe" });
    const proxy = https.createServer({ key: pem, cert: pem }, (request, response) => {
      if (!request.url.startsWith("/jar/")) return response.writeHead(404).end();
      const onward = http.request(rig.url + request.url.slice("/jar".length), {
        method: request.method,
        headers: request.headers,
      });
      onward.on("response", (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers)));
      request.pipe(onward.on("error", () => response.destroy()));
    });
    test.after(() => proxy.close().closeAllConnections());
    await once(proxy.listen(0, "127.0.0.1"), "listening");
    const url = `https://127.0.0.1:${proxy.address().port}/jar/`;
    const page = await rig.signIn((await rig.newKey()).key, { url, ignoreHTTPSErrors: true });
    await run(page, "print(6 * 7, 'through')");
    await sees(page, "42 through");
    const fetched = await page.evaluate(() => performance.getEntriesByType("resource").map((entry) => entry.name));
    assert.ok(fetched.length > 10);
    assert.deepEqual(
      fetched.filter((address) => !address.startsWith(url)),
      [],
    );
  });
};
