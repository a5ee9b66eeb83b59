// Stop behind a real HAProxy.
"use strict";

const assert = require("node:assert/strict");
const { spawn } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const net = require("node:net");
const path = require("node:path");
const { it } = require("node:test");
const { press, ROOT, sees, start } = require("./rig.js");

module.exports = (rig) => {
  it("Stop ends a run behind HAProxy, and the page has the run's own outcome", async (test) => {
    // HAProxy takes over a socket that already listens, so it has a free port and needs no waiting for.
    const socket = net.createServer();
    await once(socket.listen(0, "127.0.0.1"), "listening");
    const url = `http://127.0.0.1:${socket.address().port}/`;
    const settings = path.join(rig.scratch, "haproxy.cfg");
    const timeouts = ["connect", "client", "server"].map((side) => `  timeout ${side} 1m\n`).join("");
    fs.writeFileSync(
      settings,
      `global\n  maxconn 100\nlisten console\n  mode http\n${timeouts}  bind fd@3\n  server only ${new URL(rig.url).host}\n`,
    );
    const proxy = spawn(path.join(ROOT, ".cache/proxy/usr/sbin/haproxy"), ["-db", "-f", settings], {
      stdio: ["ignore", "ignore", "inherit", socket._handle.fd],
    });
    socket.close();
    test.after(() => proxy.kill() && once(proxy, "exit"));

    const { key } = await rig.newKey();
    const page = await rig.signIn(key, { url });
    await start(page, "import time\nopen('half', 'w')\nprint('be' + 'gun')\ntime.sleep(600)", "begun");
    await press(page, "Stop");
    await sees(page, "You stopped it");
    await sees(page, "1 change set aside");
    const { runs } = await (await rig.request(key, "runs")).json();
    assert.deepEqual([runs.map((each) => each.ended_by), await rig.stored(key, "half")], [["cancel"], 404]);
  });
};
