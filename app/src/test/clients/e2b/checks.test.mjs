// The JavaScript SDK against a Belljar on loopback. With E2B_DOMAIN, every name leads to TLS_PORT there.
import assert from "node:assert/strict";
import dns from "node:dns";
import { test } from "node:test";
import tls from "node:tls";
import { Sandbox } from "@e2b/code-interpreter";
import { CommandExitError, NotFoundError, TimeoutError } from "e2b";

const named = Boolean(process.env.E2B_DOMAIN);
if (named) {
  const connect = tls.connect;
  Object.assign(dns, { lookup: () => assert.fail("A name was looked up.") });
  Object.assign(tls, {
    connect: (options) => connect({ ...options, host: "127.0.0.1", port: Number(process.env.TLS_PORT) }),
  });
} else {
  assert.equal(new URL(process.env.E2B_API_URL).hostname, "127.0.0.1");
  assert.equal(process.env.E2B_SANDBOX_URL, process.env.E2B_API_URL);
}

function check(name, body) {
  test(name, async () => {
    const sandbox = await Sandbox.create({ metadata: { check: name }, envs: { A: "1" } });
    try {
      await body(sandbox, name);
    } finally {
      await sandbox.kill();
    }
  });
}

check("list, pause, connect, snapshot & kill", async (sandbox, name) => {
  const listed = await Sandbox.list({ query: { metadata: { check: name } } }).nextItems();
  assert.deepEqual([listed.length, listed[0].sandboxId], [1, sandbox.sandboxId]);
  await sandbox.files.write("a", "kept");
  await sandbox.setTimeout(90_000);
  await sandbox.pause();
  assert.deepEqual([await sandbox.isRunning(), (await sandbox.getInfo()).state], [false, "paused"]);
  await sandbox.connect();
  const { snapshotId } = await sandbox.createSnapshot();
  const copy = await Sandbox.create(snapshotId);
  assert.equal(await copy.files.read("a"), "kept");
  assert.deepEqual([await Sandbox.kill(copy.sandboxId), await Sandbox.kill(copy.sandboxId)], [true, false]);
  assert.equal(await Sandbox.deleteSnapshot(snapshotId), true);
});

check("commands and terminals", async ({ commands, pty }) => {
  assert.equal((await commands.run("echo $A$B $PWD", { envs: { B: "2" } })).stdout, "12 /home/user\n");
  await assert.rejects(commands.run("exit 3"), (error) => error instanceof CommandExitError && error.exitCode === 3);
  await assert.rejects(commands.run("sleep 99", { timeoutMs: 300 }), TimeoutError);
  const cat = await commands.run("cat", { background: true, stdin: true });
  await commands.sendStdin(cat.pid, "é");
  await commands.closeStdin(cat.pid);
  assert.equal((await cat.wait()).stdout, "é");
  const seen = [];
  const terminal = await pty.create({ cols: 80, rows: 24, onData: (data) => seen.push(data) });
  await pty.resize(terminal.pid, { cols: 101, rows: 33 });
  await pty.sendInput(terminal.pid, Buffer.from("stty size; exit\n"));
  await terminal.wait();
  assert.match(Buffer.concat(seen).toString(), /33 101/);
});

check("files, watching and signed URLs", async (sandbox) => {
  const { files } = sandbox;
  await files.makeDir("d");
  const { promise, resolve } = Promise.withResolvers();
  const watcher = await files.watchDir("d", resolve);
  await files.write([
    { path: 'd/"é".txt', data: "1" },
    { path: "d/e/f", data: new Blob(["22"]) },
  ]);
  assert.equal((await promise).name, '"é".txt');
  await watcher.stop();
  await files.write("s", new Blob([new Uint8Array(3_000_000)]).stream());
  await files.rename("s", "d/s");
  const sizes = (await files.list("d", { depth: 2 })).filter((each) => each.type === "file").map((each) => each.size);
  assert.deepEqual(sizes, [1, 2, 3_000_000]);
  await assert.rejects(files.read("s"), NotFoundError);
  assert.equal(await (await fetch(await sandbox.downloadUrl("d/e/f", { useSignatureExpiration: 60 }))).text(), "22");
});

check("cells and contexts", async (sandbox) => {
  const context = await sandbox.createCodeContext({ language: "typescript" });
  assert.equal((await sandbox.runCode("const n: number = 6; n * 7", { context })).text, "42");
  await sandbox.runCode("x = 7");
  await assert.rejects(sandbox.runCode("import time; time.sleep(99)", { timeoutMs: 300 }), TimeoutError);
  const execution = await sandbox.runCode("print(x); x / 0");
  assert.deepEqual([execution.logs.stdout, execution.error.name], [["7\n"], "ZeroDivisionError"]);
});

if (named) {
  check("a port", async (sandbox) => {
    const serve = "require('http').createServer((_, reply) => reply.end('inside')).listen(8000, console.log)";
    const { promise, resolve } = Promise.withResolvers();
    const server = await sandbox.commands.run(`node -e "${serve}"`, { background: true, onStdout: resolve });
    await promise;
    await server.disconnect();
    assert.equal(await (await fetch(`https://${sandbox.getHost(8000)}/`)).text(), "inside");
  });
}
