"""What every version of the SDK can do, on every back end. It runs under the newest one, and under 2.31."""

import io
import os
import uuid
from datetime import datetime, timedelta, timezone

import httpx
from e2b import (
    AuthenticationException,
    CommandExitException,
    FileType,
    InvalidArgumentException,
    NotFoundException,
    PtySize,
    Sandbox,
    SandboxException,
    SandboxQuery,
    SandboxState,
    TimeoutException,
)
from rig import Case, at_host, tool, until


class Control(Case):
    kind = Sandbox

    def test_info_has_what_was_asked_for(self) -> None:
        info = self.create(timeout=100, metadata={"a": "b"}).get_info()
        self.assertEqual((info.state, info.metadata, info.template_id), (SandboxState.RUNNING, {"a": "b"}, "base"))
        self.assertAlmostEqual((info.end_at - info.started_at).total_seconds(), 100, delta=10)

    def test_a_killed_sandbox_is_gone(self) -> None:
        sandbox = self.create()
        self.assertEqual((sandbox.is_running(), sandbox.kill(), sandbox.is_running()), (True, True, False))
        self.assertFalse(sandbox.kill())
        self.assertRaises(NotFoundException, sandbox.get_info)
        self.assertRaises(NotFoundException, Sandbox.connect, sandbox.sandbox_id)
        self.assertRaises(TimeoutException, sandbox.commands.run, "true")

    def test_the_deadline_kills_and_a_connect_never_shortens_it(self) -> None:
        sandbox = self.create(timeout=300)
        end = sandbox.get_info().end_at
        self.assertEqual(sandbox.connect(timeout=10).get_info().end_at, end)
        self.assertGreater(sandbox.connect(timeout=600).get_info().end_at, end)
        sandbox.set_timeout(0)
        until(lambda: not sandbox.is_running())
        self.assertRaises(NotFoundException, sandbox.get_info)

    def test_a_list_is_filtered_and_paged(self) -> None:
        metadata = {"a key&": f"{uuid.uuid4()} +=%20é"}
        first, second = self.create(metadata=metadata), self.create(metadata=metadata)
        first.pause()
        pages = Sandbox.list(SandboxQuery(metadata=metadata), limit=1)
        listed = [(pages.next_items()[0].sandbox_id, pages.has_next) for _ in range(2)]
        self.assertEqual(listed, [(second.sandbox_id, True), (first.sandbox_id, False)])
        paused = Sandbox.list(SandboxQuery(metadata=metadata, state=[SandboxState.PAUSED])).next_items()
        self.assertEqual([each.sandbox_id for each in paused], [first.sandbox_id])

    def test_a_pause_stops_processes_and_a_connect_wakes_them(self) -> None:
        sandbox = self.create(envs={"A": "1"})
        ticker = sandbox.commands.run("while :; do date +%s%N >>ticks; sleep 0.01; done", background=True)
        stopped = sandbox.commands.run("kill -STOP $$", background=True)
        state = f"cut -d' ' -f3 /proc/{stopped.pid}/stat"
        until(lambda: sandbox.commands.run(state).stdout == "T\n")
        sandbox.pause()
        self.assertEqual((sandbox.is_running(), sandbox.get_info().state), (False, SandboxState.PAUSED))
        self.assertRaises(TimeoutException, sandbox.files.read, "ticks")
        sandbox.connect()
        before = sandbox.files.read("ticks")
        until(lambda: sandbox.files.read("ticks") != before)
        self.assertIn(ticker.pid, [each.pid for each in sandbox.commands.list()])
        self.assertPrints(sandbox, f"echo $A; {state}", "1\nT\n")

    def test_the_deadline_can_pause_and_traffic_can_resume(self) -> None:
        sandbox = self.create(lifecycle={"on_timeout": "pause", "auto_resume": True})
        sandbox.files.write("a", "kept")
        sandbox.set_timeout(0)
        until(lambda: sandbox.get_info().state == SandboxState.PAUSED)
        self.assertEqual((sandbox.files.read("a"), sandbox.get_info().state), ("kept", SandboxState.RUNNING))

    def test_a_snapshot_is_a_template(self) -> None:
        sandbox, name = self.create(envs={"A": "1"}), f"mine-{uuid.uuid4()}"
        sandbox.files.write("a", "1")
        snapshot = sandbox.create_snapshot(name=name)
        sandbox.files.write("a", "2")
        listed = Sandbox.list_snapshots(sandbox_id=sandbox.sandbox_id).next_items()
        self.assertEqual([each.snapshot_id for each in listed], [snapshot.snapshot_id])
        sandbox.kill()
        for template in (name, snapshot.snapshot_id):
            self.assertPrints(self.create(template), "cat a; echo $A", "11\n")
        self.assertEqual([Sandbox.delete_snapshot(snapshot.snapshot_id) for _ in range(2)], [True, False])
        self.assertRaisesRegex(SandboxException, "was not found", Sandbox.create, name)

    def test_metrics_show_use(self) -> None:
        sandbox = self.create()
        sandbox.files.write("a", b"x" * 3_000_000)
        last = sandbox.get_metrics()[-1]
        self.assertTrue(3_000_000 < last.disk_used < last.disk_total and last.mem_used < last.mem_total, last)
        self.assertEqual(sandbox.get_metrics(end=datetime.now(timezone.utc) - timedelta(hours=1)), [])

    def test_bad_input_is_refused_by_name(self) -> None:
        self.assertRaises(AuthenticationException, Sandbox.create, api_key="e2b_00")
        self.assertRaisesRegex(SandboxException, "max-sandbox-timeout", Sandbox.create, timeout=10**7)
        self.assertRaisesRegex(SandboxException, "a=b", Sandbox.create, envs={"a=b": "c"})

    def test_a_project_is_at_work_and_gets_versions(self) -> None:
        project = str(uuid.uuid4())
        tool("file_write", project=project, path="a", content="1")
        sandbox = self.create(metadata={"belljar.project": project})
        sandbox.commands.run("printf 2 >>/work/a")
        sandbox.files.write("/work/b", "3")
        read = [tool("file_read", project=project, path=path)["content"] for path in "ab"]
        self.assertEqual(read, ["12", "3"])
        for run in tool("run_list", project=project)["runs"]:
            tool("run_undo", project=project, run_id=run["run_id"])
        self.assertPrints(sandbox, "cd /work; ls; cat a", "a\n1")
        sandbox.commands.run("printf 4 >/work/c; touch done; sleep 99", background=True)
        until(lambda: sandbox.files.exists("done"))
        sandbox.kill()
        self.assertEqual(tool("file_read", project=project, path="c")["content"], "4")


class Commands(Case):
    kind = Sandbox

    def test_output_exit_folder_user_and_variables(self) -> None:
        sandbox = self.create(envs={"A": "1", "B": "1"})
        self.assertPrints(sandbox, "echo $A$B $E2B_SANDBOX_ID", f"12 {sandbox.sandbox_id}\n", envs={"B": "2"})
        self.assertPrints(sandbox, "pwd; sudo -n -u root X=1 printenv X; cat", "/home/user\n1\n")
        self.assertPrints(sandbox, "pwd; echo $USER", "/root\nroot\n", user="root")
        self.assertPrints(sandbox, "pwd", "/tmp\n", cwd="/tmp")
        self.assertRaises(InvalidArgumentException, sandbox.commands.run, "pwd", cwd="/missing")
        self.assertRaises(AuthenticationException, sandbox.commands.run, "pwd", user="someone")
        with self.assertRaises(CommandExitException) as raised:
            sandbox.commands.run("printf 'a\\xe2'; echo b >&2; exit 3")
        failed = raised.exception
        self.assertEqual((failed.exit_code, failed.stdout, failed.stderr), (3, "a\ufffd", "b\n"))

    def test_stdin_list_connect_and_kill(self) -> None:
        sandbox = self.create()
        cat = sandbox.commands.run("cat", background=True, stdin=True)
        self.assertEqual([(each.pid, each.args[-1]) for each in sandbox.commands.list()], [(cat.pid, "cat")])
        cat.disconnect()
        again = sandbox.commands.connect(cat.pid)
        sandbox.commands.send_stdin(cat.pid, "é\n")
        self.assertEqual(next(iter(again))[0], "é\n")
        self.assertEqual((sandbox.commands.kill(cat.pid), sandbox.commands.kill(99999)), (True, False))
        with self.assertRaises(CommandExitException) as raised:
            again.wait()
        self.assertEqual(raised.exception.exit_code, -1)
        self.assertRaises(NotFoundException, sandbox.commands.connect, cat.pid)

    def test_a_timeout_kills_the_command_and_its_children(self) -> None:
        sandbox = self.create()
        self.assertRaises(TimeoutException, sandbox.commands.run, "sleep 99 & echo $! >pid; wait", timeout=0.5)
        until(lambda: not sandbox.files.exists(f"/proc/{sandbox.files.read('pid').strip()}"))

    def test_a_kill_ends_a_waiting_client(self) -> None:
        sandbox = self.create()
        waiting = sandbox.commands.run("sleep 99", background=True)
        sandbox.kill()
        self.assertRaisesRegex(TimeoutException, "killed", waiting.wait)

    def test_a_terminal_has_its_size_and_takes_keys(self) -> None:
        sandbox, seen = self.create(), bytearray()
        terminal = sandbox.pty.create(PtySize(rows=24, cols=80), envs={"A": "1"})
        sandbox.pty.resize(terminal.pid, PtySize(rows=30, cols=100))
        sandbox.pty.send_stdin(terminal.pid, b"echo $A$TERM $(stty size); exit 0\n")
        self.assertEqual(terminal.wait(on_pty=seen.extend).exit_code, 0)
        self.assertIn(b"1xterm-256color 30 100", seen)

    def test_a_server_is_reached_at_its_own_host(self) -> None:
        sandbox = self.create()
        sandbox.files.write("big", content := os.urandom(1 << 20))
        closed = at_host(sandbox.get_host(8000))
        self.assertEqual((closed.status_code, closed.json()["port"]), (502, 8000))
        sandbox.commands.run("python3 -m http.server 8000", background=True)
        until(lambda: at_host(sandbox.get_host(8000)).status_code == 200)
        self.assertEqual(at_host(sandbox.get_host(8000), "/big").content, content)
        self.assertEqual(at_host(sandbox.get_host(8000), "/big", "HEAD").headers["Content-Length"], str(1 << 20))
        self.assertEqual(at_host(sandbox.get_host(8000), "/v1/tools").status_code, 404)
        private = self.create(network={"allow_public_traffic": False})
        self.assertEqual(at_host(private.get_host(8000)).status_code, 403)
        shown = {"e2b-traffic-access-token": private.traffic_access_token}
        self.assertEqual(at_host(private.get_host(8000), headers=shown).status_code, 502)


class Files(Case):
    kind = Sandbox

    def test_write_read_and_describe(self) -> None:
        files = self.create().files
        self.assertEqual(files.write("d/é a+%20.txt", "text").path, "/home/user/d/é a+%20.txt")
        self.assertEqual(files.read("~/d/../d/é a+%20.txt"), "text")
        info = files.get_info("d/é a+%20.txt")
        described = info.type, info.size, info.mode, info.permissions, info.owner, info.group
        self.assertEqual(described, (FileType.FILE, 4, 0o644, "-rw-r--r--", "user", "user"))
        self.assertEqual((files.get_info("d").permissions, files.get_info("d").size > 0), ("drwxr-xr-x", True))
        files.write("big", io.BytesIO(content := os.urandom(3 << 20)))
        self.assertEqual(b"".join(files.read("big", format="stream")), content)
        files.write("empty", "")
        self.assertEqual((files.read("empty"), files.write("a", "", user="root").path), ("", "/root/a"))
        self.assertIn("Pid:", files.read("/proc/self/status"))
        self.assertRaises(NotFoundException, files.read, "missing")
        self.assertRaises(InvalidArgumentException, files.read, "d")
        self.assertRaises(InvalidArgumentException, files.write, "d", "x")

    def test_several_files_keep_their_names(self) -> None:
        files, names = self.create().files, ["/tmp/a/b", 'q"uote', "back\\slash", "世界;x"]
        files.write_files([{"path": name, "data": name} for name in names])
        self.assertEqual([files.read(name) for name in names], names)

    def test_folders_links_moves_and_removals(self) -> None:
        sandbox = self.create()
        files = sandbox.files
        self.assertEqual((files.make_dir("d/e/f"), files.make_dir("d/e/f")), (True, False))
        sandbox.commands.run("touch d/a; ln -s a d/link; mkfifo pipe")
        self.assertEqual([each.name for each in files.list("d", depth=2)], ["a", "e", "f", "link"])
        self.assertEqual(files.get_info("d/link").symlink_target, "/home/user/d/a")
        self.assertEqual(files.rename("d", "/work/new/d").path, "/work/new/d")
        for _ in range(2):
            files.remove("/work/new")
        self.assertEqual((files.exists("/work/new"), files.exists("d")), (False, False))
        self.assertRaises(NotFoundException, files.rename, "d", "e")
        self.assertRaises(InvalidArgumentException, files.remove, "")
        self.assertRaises(InvalidArgumentException, files.rename, "", "/tmp/home")
        self.assertRaises(NotFoundException, files.list, "d")
        self.assertRaises(InvalidArgumentException, files.read, "pipe")

    def test_a_watcher_has_its_events_when_a_write_returns(self) -> None:
        files = self.create().files
        files.make_dir("d/old")
        watcher = files.watch_dir("d", recursive=True)
        files.write("d/old/a", "1")
        seen = [(each.type.value, each.name) for each in watcher.get_new_events()]
        self.assertEqual(seen, [("create", "old/a"), ("chmod", "old/a"), ("write", "old/a")])
        files.write("d/new/a", "1")
        files.remove("d/old/a")
        seen = [(each.type.value, each.name) for each in watcher.get_new_events()]
        self.assertLessEqual({("create", "new"), ("write", "new/a"), ("remove", "old/a")}, set(seen))
        watcher.stop()
        self.assertRaises(NotFoundException, files.watch_dir, "missing")
        self.assertRaises(SandboxException, files.watch_dir, "d/new/a")

    def test_a_signed_url_opens_one_file_one_way_for_a_time(self) -> None:
        sandbox = self.create()

        def send(method: str, url: str, **more: object) -> httpx.Response:
            parts = httpx.URL(url)  # An older SDK always gives the sandbox's own host.
            return at_host(parts.netloc.decode(), parts.raw_path.decode(), method, **more)

        written = send("POST", sandbox.upload_url("a b"), files={"file": b"0123456789"})
        self.assertEqual(written.json(), [{"name": "a b", "type": "file", "path": "/home/user/a b"}])
        url = sandbox.download_url("a b", use_signature_expiration=60)
        self.assertEqual(send("GET", url).content, b"0123456789")
        self.assertEqual(send("GET", url, headers={"Range": "bytes=2-4"}).content, b"234")
        self.assertEqual(send("GET", url, headers={"Range": "bytes=-2"}).content, b"89")
        self.assertEqual(send("POST", url, content=b"x").status_code, 401)
        self.assertEqual(send("GET", url.replace("a%20b", "other")).status_code, 401)
        expired = send("GET", sandbox.download_url("a b", use_signature_expiration=-60))
        self.assertEqual(expired.json(), {"code": 401, "message": "signature is already expired"})
