// The console's jobs, done as a person does them.
"use strict";

const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");
const { it } = require("node:test");
const { cells, doubleClick, drop, follow, press, run, sees, visit } = require("./rig.js");

const SALES = "month,orders\nJan,120\nFeb,135\n";

const FORGE = `import json, sqlite3, sys
database, run, field = sys.argv[1:]
with sqlite3.connect(database) as store:
    content = json.loads(store.execute("SELECT content FROM runs WHERE id = ?", [run]).fetchone()[0])
    store.execute("UPDATE runs SET content = ? WHERE id = ?", [json.dumps({**content, field: "forged"}), run])`;

module.exports = (rig) => {
  function local(file, content) {
    const whole = path.join(rig.scratch, "desktop", file);
    fs.mkdirSync(path.dirname(whole), { recursive: true });
    fs.writeFileSync(whole, content);
    return whole;
  }

  it("a newcomer uploads a CSV, charts it, changes it, sees the diff and restores it", async () => {
    const { key } = await rig.newKey("tools", "local");
    const page = await rig.signIn(rig.adminKey);
    await follow(page, "Files");
    await sees(page, "No files here yet");
    await drop(page, [local("sales.csv", SALES)]);
    await follow(page, "sales.csv");
    await sees(page, "2 rows, 2 columns");

    await follow(page, "Playground");
    await run(
      page,
      "import pandas, matplotlib.pyplot as plt\npandas.read_csv('sales.csv').plot.bar()\nplt.savefig('chart.png')",
    );
    const width = await page
      .getByRole("img", { name: "chart.png" })
      .evaluate((image) => image.decode().then(() => image.naturalWidth));
    assert.equal(width, 640);
    assert.equal(await page.locator(".editor .t-keyword").first().textContent(), "import");

    await page.getByLabel("Language").selectOption("bash");
    await run(page, "sed -i s/135/999/ sales.csv");
    await page.locator("summary", { hasText: "sales.csv" }).click();
    await follow(page, "Open sales.csv");
    await follow(page, "Changes");
    assert.match(await page.locator(".diff .removed").textContent(), /Feb,135$/);
    assert.match(await page.locator(".diff .added").textContent(), /Feb,999$/);

    await follow(page, /^Version 1/);
    await press(page, "Restore version 1");
    await sees(page, "Restored version 1 of sales.csv as version 3");
    await sees(page, "3 versions");
    assert.equal(await rig.stored(key, "sales.csv"), SALES);
    assert.match(await rig.stored(key, "sales.csv?version=2"), /999/);
  });

  it("a run's page checks its receipt and undoes it, but never over a later change", async () => {
    const { key } = await rig.newKey();
    await rig.put(key, "a.txt", "old\n");
    const page = await rig.signIn(key);
    await page.getByLabel("Sign a receipt").check();
    await page.getByLabel("Standard input").fill("new");
    await run(page, "open('a.txt', 'w').write(input()); open('b.txt', 'w'); print('wrote', 1 + 1)");
    await follow(page, "Runs");
    await follow(page, /^run_/);
    await sees(page, "Verified.");
    await sees(page, "wrote 2");

    await rig.put(key, "a.txt", "later");
    await press(page, "Undo this run");
    await press(page, "Undo the run");
    await sees(page, "have changed since");
    assert.equal(await rig.stored(key, "a.txt"), "later");
    await rig.put(key, "a.txt", "new");
    await press(page, "Undo the run");
    await sees(page, "Undone: 1 file put back, 1 file deleted.");
    assert.deepEqual([await rig.stored(key, "a.txt"), await rig.stored(key, "b.txt")], ["old\n", 404]);

    await press(page, "Open in the playground");
    await page.locator(".editor .line", { hasText: "wrote" }).waitFor();
  });

  it("code that a person wrote outlasts an example and a run's code", async () => {
    const { key } = await rig.newKey();
    const { run_id: id } = await rig.post(key, "tools/code_execute", { language: "python", code: "open('f', 'w')" });
    const page = await rig.signIn(key);
    const editor = page.getByLabel("Code", { exact: true });
    await editor.fill("mine");
    await press(page, "Try a chart");
    await visit(page, `runs?id=${id}`);
    await press(page, "Open in the playground");
    assert.equal(await editor.inputValue(), "open('f', 'w')");
    await page.reload();
    await press(page, "Bring it back");
    assert.equal(await editor.inputValue(), "mine");
    assert.equal(await page.getByText("set aside").count(), 0);

    for (const draft of ["first", "second"]) {
      await editor.fill(draft);
      await visit(page, `runs?id=${id}`);
      await press(page, "Open in the playground");
    }
    for (const draft of ["first", "second"]) {
      await press(page, "Bring it back");
      assert.equal(await editor.inputValue(), draft);
    }
  });

  it("an upload is followed from folder to folder, and its failures wait to be read", async () => {
    const { key } = await rig.newKey();
    await rig.put(key, "in/taken/file", "");
    const page = await rig.signIn(key);
    const held = async (file) => {
      let hold;
      const request = new Promise((resolve) => (hold = resolve));
      await page.route(`**/files/in/${file}`, hold);
      await visit(page, "files?folder=in");
      await drop(page, [local(file, "")]);
      return request;
    };
    const slow = await held("slow.txt");
    await visit(page, "files");
    await sees(page, "Uploading in/slow.txt");
    await slow.continue();
    await page.getByRole("row", { name: "in 2 files" }).waitFor();

    const refused = await held("taken");
    await visit(page, "sessions");
    await refused.continue();
    await sees(page, "Uploaded 0 of 1 file to the project default.");
    await visit(page, "files");
    assert.match(await page.getByRole("alert").textContent(), /in\/taken: .*folder/);
  });

  it("an upload counts bytes, lists every failure, and retries only those", async () => {
    const { key } = await rig.newKey();
    const page = await rig.signIn(key);
    await visit(page, "files?deleted=1");
    const files = Array.from({ length: 13 }, (_, at) => local(`retried/${at}.txt`, "x".repeat(1024)));
    let hold;
    const last = new Promise((resolve) => (hold = resolve));
    await page.route("**/files/retried/*", (route) =>
      route.request().url().endsWith("/7.txt") ? hold(route) : route.abort(),
    );
    await drop(page, [path.dirname(files[0])]);
    const held = await last;
    assert.equal(await page.getByRole("progressbar").getAttribute("max"), String(13 * 1024));
    await held.continue();
    await sees(page, "12 files failed");
    assert.equal(await page.getByRole("alert").getByRole("listitem").count(), 12);
    await page.unrouteAll();
    await press(page, "Retry 12 files");
    await sees(page, "Uploaded 12 files.");
    await rig.post(key, "tools/file_delete", { path: "retried/0.txt" });
    await follow(page, "retried");
    await page.getByRole("row", { name: "0.txt deleted" }).waitFor();
    await page.getByRole("row", { name: "7.txt v1" }).waitFor();
  });

  it("nothing that was forged in a run's record is shown as verified", async () => {
    const { key } = await rig.newKey();
    const { run_id: id } = await rig.post(key, "tools/iliad_code_sandbox", {
      language: "bash",
      code: "id",
      attest: true,
    });
    const page = await rig.signIn(key);
    for (const [field, shown] of [
      ["closing", false],
      ["stdout", true],
    ]) {
      execFileSync("python3", ["-c", FORGE, path.join(rig.scratch, "data/belljar.db"), id, field]);
      await visit(page, `runs?id=${id}`);
      assert.equal((await page.locator(".notice strong").textContent()).trim(), "Not verified.");
      assert.equal((await page.locator(".output").textContent()).includes("forged"), shown);
    }
  });

  it("a drop that misses says so, and a list outlasts a refresh that fails", async () => {
    const { key } = await rig.newKey();
    await rig.put(key, "kept.txt", "");
    const page = await rig.signIn(key);
    await drop(page, [local("missed.txt", "")]);
    await sees(page, "Nothing was uploaded.");
    await visit(page, "files");
    await page.route("**/file_list", (route) => route.abort());
    await press(page, "Refresh");
    await sees(page, "The server did not answer.");
    await page.getByLabel("Filter by name").fill("txt");
    assert.deepEqual((await cells(page)).slice(1), [["kept.txt", "v1", "0 B"]]);
  });

  it("output is live, survives a look at another page, and Stop kills the run", async () => {
    const { key } = await rig.newKey();
    const page = await rig.signIn(key);
    await page.getByLabel("Timeout").fill("600");
    await page
      .getByLabel("Code", { exact: true })
      .fill("import time\nopen('half', 'w')\nprint('be' + 'gun')\ntime.sleep(600)");
    await doubleClick(page, "Run", "begun");
    await visit(page, "files");
    await visit(page, "playground");
    await press(page, "Stop");
    await sees(page, "You stopped it");
    await visit(page, "runs");
    await sees(page, "Cancelled");
    assert.equal(await rig.stored(key, "half"), 404);

    await visit(page, "playground");
    await page.getByLabel("Timeout").fill("9999");
    await press(page, "Run");
    assert.match(await page.getByRole("alert").textContent(), /timeout.*600/);
  });

  it("a flood of output and a long list of files are drawn in part", async () => {
    const page = await rig.signIn((await rig.newKey()).key);
    await run(page, "for n in range(1100): open(f'f{n:04}', 'w')\nprint(('x' * 99 + '\\n') * 20000)");
    await sees(page, "Only the last 100,000 characters are shown");
    await sees(page, "more to stdout than Belljar keeps");
    assert.equal((await page.locator(".output").textContent()).length, 100_000);
    const unseen = await page
      .locator(".output")
      .evaluate((text) => text.scrollHeight - text.scrollTop - text.clientHeight);
    assert.ok(unseen < 2, "The end of the output is in view.");
    assert.equal(await page.locator("summary").count(), 50);
    await visit(page, "files");
    assert.equal(await page.locator("tbody tr").count(), 200);
    await press(page, "Show more");
    await sees(page, "f0399");
    await page.getByLabel("Filter by name").fill("F1099");
    assert.deepEqual((await cells(page)).slice(1), [["f1099", "v1", "0 B"]]);
  });

  it("in a real folder, an upload and a deletion keep what was there, and each failure is named", async () => {
    const { key } = await rig.newKey("tools", "desk");
    fs.writeFileSync(path.join(rig.folder, "notes.txt"), "my only copy");
    const page = await rig.signIn(key);
    await visit(page, "files");
    await sees(page, "real folder");
    const chooser = page.waitForEvent("filechooser");
    await press(page, "Upload files");
    await (await chooser).setFiles([local("notes.txt", "uploaded"), local("big.bin", Buffer.alloc(5 << 20))]);
    await sees(page, "Uploaded 1 of 2 files. These were there already");
    assert.match(await page.getByRole("alert").textContent(), /big\.bin: .*4 MiB/);
    assert.equal(await rig.stored(key, "notes.txt?version=1"), "my only copy");

    for (let each = 0; each < 2; each++) local(`tree/deep/${each} #?%+é.txt`, String(each));
    await drop(page, [path.join(rig.scratch, "desktop/tree")]);
    await sees(page, "Uploaded 2 files.");
    assert.equal(fs.readFileSync(path.join(rig.folder, "tree/deep/1 #?%+é.txt"), "utf8"), "1");
    await follow(page, "tree");
    await follow(page, "deep");
    await follow(page, "1 #?%+é.txt");
    await press(page, "Delete");
    await press(page, "Delete the file");
    await sees(page, "The file was deleted here");
    assert.deepEqual(fs.readdirSync(path.join(rig.folder, "tree/deep")), ["0 #?%+é.txt"]);
    await press(page, "Restore version 1");
    await sees(page, "3 versions");
    assert.equal(fs.readFileSync(path.join(rig.folder, "tree/deep/1 #?%+é.txt"), "utf8"), "1");
  });

  it("tables are read as spreadsheets write them", async () => {
    const { key } = await rig.newKey();
    const expected = [
      ["name", "price"],
      ['é, "b"\nc', "1,5"],
    ];
    const row = '"é, ""b""\nc"';
    const files = {
      "comma.csv": `\ufeffname,price\r\n${row},"1,5"\r\n`,
      "semicolon.CSV": `\ufeffname;price\r\n${row};1,5`,
      "named.csv": `\ufeffsep=:\nname:price\n\n${row}:1,5\n`,
      "latin.csv": Buffer.from(`name;price\r${row};1,5\r`, "latin1"),
      "wide.tsv": Buffer.from(`\ufeffname\tprice\r\n${row}\t1,5\r\n`, "utf16le"),
    };
    const page = await rig.signIn(key);
    for (const [file, content] of Object.entries(files)) {
      await rig.put(key, file, content);
      await visit(page, `files?path=${file}&encoding=windows-1252`);
      assert.deepEqual(await cells(page), expected, file);
    }
    await rig.put(key, "many.csv", `${"a few words,".repeat(30)}\n`.repeat(2));
    await visit(page, "files?path=many.csv");
    assert.ok((await page.locator("tbody tr").boundingBox()).height < 40, "A wide table scrolls, and is not squeezed.");
    await rig.put(key, "long.csv", `a,b\n${"1,2\n".repeat(400_000)}`);
    await visit(page, "files?path=long.csv");
    await sees(page, "This is the first 1 MiB of 1.5 MiB");
    assert.equal(await page.locator("tbody tr").count(), 100);
  });

  it("a sandbox's page has a terminal, shows its processes and ports, and pauses and kills it", async () => {
    const { key, account } = await rig.newKey();
    const id = await rig.newSandbox(key, { autoResume: { enabled: true }, autoPause: true });
    const page = await rig.signIn(rig.adminKey);
    await visit(page, `sandboxes?account=${account}`);
    await follow(page, id);
    await sees(page, "Nothing listens");
    await press(page, "Open a terminal");
    const screen = page.frameLocator("iframe").locator(".xterm-rows");
    await screen.getByText("$").first().waitFor();
    await page.keyboard.type("nohup python3 -m http.server 8123 &>/dev/null & echo $((6*7))é '<b>' $(tput cols)\n");
    await screen.filter({ hasText: /42é\s<b>\s1\d\d/ }).waitFor();
    await page.getByRole("row", { name: /^\d+ python3 -m http.server 8123 [\d.]+ MiB/ }).waitFor();
    await page.getByRole("link", { name: `//8123-${id}.localhost` }).waitFor();
    await page.keyboard.press("Shift+Tab");
    assert.equal(await page.evaluate(() => document.activeElement.textContent), "Close the terminal");

    await press(page, "Pause");
    await sees(page, "Its files are stored");
    assert.equal((await rig.request(key, `sandboxes/${id}/activity`)).status, 404);
    await press(page, "Resume");
    await sees(page, "python3 -m http.server 8123");
    assert.equal(await page.getByText("bash -i").count(), 0, "The terminal's shell has ended.");
    await press(page, "Kill");
    await press(page, "Kill the sandbox");
    await sees(page, "No sandboxes");
  });

  it("a session is approved in the playground, keeps its variables, and can be closed", async () => {
    const page = await rig.signIn(rig.adminKey);
    await page.getByLabel("Kind of run").selectOption("execute_python");
    await run(page, "kept = 0");
    await press(page, "Deny");
    await page.getByText("Needs approval").waitFor({ state: "detached" });
    await run(page, "kept = 6 * 7");
    await press(page, "Approve for the session");
    await sees(page, "Variables: kept");
    assert.deepEqual(await page.locator(".playground .notice").allTextContents(), []);
    await run(page, "%vars");
    await sees(page, "kept: int = 42");
    await run(page, "kept / 0");
    await sees(page, "ZeroDivisionError");
    await page.getByLabel("Mode").selectOption("full");
    await run(page, "open('kept', 'w').close(); print(('cell  ' * 20 + '\\n') * 2, end='')");
    await sees(page, "1 file changed");
    assert.ok((await page.locator(".stdout").boundingBox()).height < 50, "A printed table's lines are not wrapped.");
    await run(page, "from PIL import Image\nImage.new('RGB', (9, 9)).show()");
    const saving = page.waitForEvent("download");
    await press(page, "Save Figure 1");
    assert.equal(fs.readFileSync(await (await saving).path(), "latin1").slice(1, 4), "PNG");
    await page.getByLabel("Mode").selectOption("restricted");
    await run(page, "kept");
    await sees(page, "Choose the mode Full, use another session name, or end this one with %close.");
    await run(page, "%close");
    await sees(page, "The session is closed.");
    await visit(page, "sessions");
    await sees(page, "No open Python sessions");
  });
};
