"""What only the newest SDK can do, with the toolbox on the native back end."""

import asyncio
import io
import socket
import unittest
import uuid
from typing import Any
from urllib.parse import urlsplit

from e2b import (
    NotEnoughSpaceException,
    NotFoundException,
    PtySize,
    SandboxException,
    SandboxState,
    Template,
    TimeoutException,
    Volume,
)
from e2b_code_interpreter import AsyncSandbox, Sandbox
from rig import URL, Case, at_host, until

TREE = "cd /; stat -c '%n %F %a %h %s %Y' {home/user,tmp,work}/* usr/local/bin/mine; cat home/user/a etc/issue"
ECHO = """
import socket
server = socket.create_server(("::1", 8000), family=socket.AF_INET6)
open("ready", "w").close()
while True:
    with server.accept()[0] as client, client.makefile("rb") as lines:
        head = b"".join(iter(lines.readline, b"\\r\\n"))
        if b"websocket" in head:
            client.sendall(b"HTTP/1.1 101 Switching Protocols\\r\\nUpgrade: websocket\\r\\n\\r\\n")
            for line in lines:
                client.sendall(line.upper())
        else:
            body = b"".join(iter(lines.readline, b"0\\r\\n"))
            lines.readline()
            client.sendall(b"HTTP/1.1 100 Continue\\r\\n\\r\\nHTTP/1.0 201 Made\\r\\n\\r\\n" + head + body)
"""


class Machine(Case):
    kind = Sandbox

    def test_the_root_is_its_own_to_write(self) -> None:
        sandbox = self.create()
        site = "/usr/local/lib/python3.11/dist-packages"
        self.assertPrints(
            sandbox, f"whoami; mkdir /a; echo 1 >/etc/b; echo 'print(2)' >{site}/c.py; python3 -m c", "user\n2\n"
        )
        sandbox.files.write("/etc/issue", "mine")
        self.assertPrints(self.create(), "ls -d /a /etc/b 2>/dev/null; grep -c mine /etc/issue || :", "0\n")

    def test_a_fork_and_a_cold_resume_have_every_kind_of_change(self) -> None:
        sandbox = self.create()
        sandbox.files.write("a", "1", metadata={"Author": "x"})
        sandbox.files.write("/etc/issue", "mine")
        sandbox.commands.run(
            "ln a hard; ln -s a soft; mkfifo fifo; truncate -s 100G holes; mkdir -m 500 closed;"
            " touch $'\\xff' /work/w /tmp/t;"
            " install -m 0 a secret; cp /bin/true /usr/local/bin/mine; rm /usr/bin/tac;"
            " rm -r /usr/share/dict; mkdir /usr/share/dict; touch /usr/share/dict/only"
        )
        sandbox.commands.run("sleep 99", background=True)
        boot = "/proc/sys/kernel/random/boot_id"
        before, first_boot = sandbox.commands.run(TREE).stdout, sandbox.files.read(boot)
        forks = sandbox.fork(count=2)
        for fork in forks:
            self.addCleanup(fork.kill)
        self.assertEqual((sandbox.pause(keep_memory=False), sandbox.pause()), (True, False))
        for copy in (*forks, sandbox.connect()):
            self.assertPrints(copy, TREE, before)
            self.assertPrints(copy, "type tac 2>/dev/null; ls /usr/share/dict", "only\n")
            self.assertEqual((copy.files.get_info("a").metadata, copy.commands.list()), ({"author": "x"}, []))
            self.assertNotEqual(copy.files.read(boot), first_boot)

    def test_a_full_root_is_an_error_and_the_sandbox_goes_on(self) -> None:
        sandbox = self.create()
        sandbox.commands.run("fallocate -l $(($(df -B1 --output=avail / | tail -1) - 100000)) /usr/filler")
        self.assertRaises(NotEnoughSpaceException, sandbox.files.write, "a", io.BytesIO(bytes(2 << 20)))
        sandbox.files.remove("/usr/filler")
        sandbox.files.write("a", "z" * 100_000, gzip=True)
        self.assertEqual(sandbox.files.read("a", gzip=True), "z" * 100_000)

    def test_stdin_can_be_streamed_and_closed(self) -> None:
        sandbox = self.create()
        count = sandbox.commands.run("wc -c", background=True, stdin=True)
        sandbox.commands.stream_input(count.pid, [bytes(1_000_000)] * 3)
        count.close_stdin()
        self.assertEqual(count.wait().stdout, "3000000\n")

    def test_sizes_keys_retention_and_rules(self) -> None:
        key = str(uuid.uuid4())
        sandbox = self.create(cpu_count=1, memory_mb=256, idempotency_key=key)
        self.assertEqual(self.create(cpu_count=1, memory_mb=256, idempotency_key=key).sandbox_id, sandbox.sandbox_id)
        sandbox.update_network({"deny_out": ["0.0.0.0/0"], "allow_out": ["a.test"]})
        info = sandbox.get_info()
        self.assertEqual((info.cpu_count, info.memory_mb, info.network["allow_out"]), (1, 256, ["a.test"]))
        self.assertEqual(sandbox.run_code("x = b'x' * (400 << 20)").error.name, "KernelDied")
        self.assertEqual(sandbox.run_code("1").text, "1")
        sandbox.pause()
        self.assertEqual(sandbox.get_info().state, SandboxState.PAUSED)
        sandbox.set_paused_retention(1)
        until(lambda: sandbox.sandbox_id not in [each.sandbox_id for each in Sandbox.list().next_items()])

    def test_what_is_not_offered_says_so(self) -> None:
        self.assertEqual((Template.exists("base"), Template.exists("nothing")), (True, False))
        self.assertRaisesRegex(Exception, "belljar image build", Template.build, Template().from_base_image(), "a")
        self.assertRaisesRegex(Exception, "belljar.project", Volume.create, "a")
        self.assertRaisesRegex(SandboxException, "typescript and bash", self.create().run_code, "1", language="r")

    def test_a_port_takes_streamed_bodies_and_websockets(self) -> None:
        sandbox = self.create(network={"mask_request_host": "inner:${PORT}"})
        sandbox.files.write("echo.py", ECHO)
        sandbox.commands.run("python3 echo.py", background=True)
        until(lambda: sandbox.files.exists("ready"))
        reply = at_host(sandbox.get_host(8000), "/a%20b?c", "POST", content=iter([b"hello"]))
        self.assertEqual(reply.status_code, 201)
        self.assertRegex(reply.text, r"(?s)^POST /a%20b\?c HTTP/1.1\r\nHost: inner:8000\r\n.*5\r\nhello\r\n$")
        with (
            socket.create_connection(("127.0.0.1", urlsplit(URL).port or 0), 20) as client,
            client.makefile("rb") as lines,
        ):
            upgrade = "Upgrade: websocket\r\nConnection: Upgrade"
            client.sendall(f"GET / HTTP/1.1\r\nHost: {sandbox.get_host(8000)}\r\n{upgrade}\r\n\r\n".encode())
            self.assertIn(b" 101 ", b"".join(iter(lines.readline, b"\r\n")))
            for word in (b"one\n", b"two\n"):
                client.sendall(word)
                self.assertEqual(lines.readline(), word.upper())
            sandbox.kill()
            self.assertEqual(lines.readline(), b"")

    def test_git_works(self) -> None:
        sandbox = self.create()
        sandbox.git.init("/tmp/repository", initial_branch="main")
        sandbox.files.write("/tmp/repository/a", "1")
        sandbox.git.add("/tmp/repository")
        sandbox.git.commit("/tmp/repository", "First", author_name="A", author_email="a@example.com")
        self.assertTrue(sandbox.git.status("/tmp/repository").is_clean)


class Cells(Case):
    kind = Sandbox

    def test_python_is_a_notebook(self) -> None:
        run = self.create(envs={"A": "1"}).run_code
        first = run("  x = 1\n  print(x)")
        self.assertEqual((first.logs.stdout, first.results, first.execution_count), (["1\n"], [], 1))
        self.assertEqual(
            (run("x + 1").text, run("'a'").text, run("[x, float('nan')]").results[0].json), ("2", "a", [1, None])
        )
        self.assertEqual(run("!pwd; echo $A$B", envs={"B": "2"}).logs.stdout, ["/home/user\n12\n"])
        self.assertEqual(
            run("import asyncio, os\nawait asyncio.sleep(0)\n%env C=3\nos.getenv('B', 'gone')").text, "gone"
        )
        self.assertEqual(run("display({'text/latex': 'a'}, raw=True)").results[0].formats(), ["latex"])
        error = run("class Stop(BaseException): pass\nraise Stop('é' * 300_000)").error
        self.assertEqual((error.name, error.value), ("Stop", "é" * 300_000))
        self.assertIn("1 / 0", run("1 / 0").error.traceback)
        self.assertEqual(
            (run("exit()").error.name, run("def f(:").error.name, run("x").text), ("SystemExit", "SyntaxError", "1")
        )
        pool = "from multiprocessing import Pool\ndef f(n): return n * 2\nwith Pool(2) as p: y = p.map(f, [1, 2])\ny"
        self.assertEqual(run(pool).text, "[2, 4]")

    def test_tables_figures_and_pictures_are_results(self) -> None:
        run = self.create().run_code
        table = run(
            "import pandas as pd\npd.DataFrame({'a': [1, 2], 'b': pd.to_datetime(['2020-01-01'] * 2)})"
        ).results[0]
        self.assertEqual(
            (table.data["a"], table.data["b"][0], "<table" in table.html), ([1, 2], "2020-01-01T00:00:00", True)
        )
        (figure,) = run(
            "import matplotlib.pyplot as plt\nplt.bar(['a', 'b'], [3, 4])\nplt.title('T')\nplt.savefig('a.png')"
        ).results
        self.assertTrue(figure.png.startswith("iVBOR"))
        self.assertEqual((figure.chart.title, [bar.value for bar in figure.chart.elements]), ("T", [3, 4]))
        shown = run("import plotly.graph_objects as go\ngo.Figure(go.Bar(y=[42])).show()")
        self.assertEqual((shown.error, "Plotly.newPlot" in shown.results[-1].html), (None, True))
        run("from PIL import Image\nimage = Image.new('RGB', (4, 4))")
        for code in ("image", "image.show()", "image.save('b.png')"):
            self.assertEqual([bool(each.png) for each in run(code).results], [True], code)

    def test_javascript_and_typescript_keep_state_import_and_await(self) -> None:
        sandbox = self.create()

        def js(code: str, language: str = "js", **more: Any) -> Any:
            return sandbox.run_code(code, language=language, **more)

        self.assertEqual(js("const x = 1; console.log('a')").logs.stdout, ["a\n"])
        self.assertEqual(
            (js("const x = 2; await Promise.resolve(x)").text, js("process.cwd()").text), ("2", "/home/user")
        )
        self.assertEqual(
            js("import fs, { readFile as r } from 'fs'; typeof r + typeof fs + ' import('").text,
            "functionobject import(",
        )
        self.assertEqual(
            (js("(await import('node:path')).sep").text, js("({ a: [x] })").results[0].json), ("/", {"a": [2]})
        )
        self.assertEqual((js("process.env.A", envs={"A": "1"}).text, js("process.env.A ?? 'gone'").text), ("1", "gone"))
        self.assertEqual((js("null.a").error.name, js("throw 5").error.value), ("TypeError", "5"))
        self.assertEqual(len("".join(js("console.log('x'.repeat(999_999))").logs.stdout)), 1_000_000)
        js("enum E { A = 4 }\nexport const y: number = E.A", "ts")
        self.assertEqual((js("y + 1", "ts").text, js("let a: = 1", "ts").error.name), ("5", "TypeScriptCompilerError"))

    def test_bash_keeps_its_folder_and_variables(self) -> None:
        sandbox = self.create()
        sandbox.run_code("cd /tmp; x=1; f() { echo $x$A; }", language="bash")
        self.assertEqual(sandbox.run_code("pwd; f", language="bash", envs={"A": "' 2"}).logs.stdout, ["/tmp\n1' 2\n"])
        failed = sandbox.run_code("f; false", language="bash")
        self.assertEqual((failed.logs.stdout, failed.error.value), (["1\n"], "1"))

    def test_a_disconnect_interrupts_a_cell_and_keeps_its_state(self) -> None:
        sandbox = self.create()
        for language, keep, hang, show in (
            ("python", "x = 7", "import time; time.sleep(99)", "print(x)"),
            ("js", "var x = 7", "for (;;);", "console.log(x)"),
            ("js", "x = 7", "await new Promise(() => {})", "console.log(x)"),
            ("bash", "x=7", "f() { while :; do sleep 99; done; x=8; }; f; x=9", "echo $x"),
        ):
            sandbox.run_code(keep, language=language)
            self.assertRaises(TimeoutException, sandbox.run_code, hang, language=language, timeout=0.3)
            self.assertEqual(sandbox.run_code(show, language=language, timeout=10).logs.stdout, ["7\n"], hang)

    def test_contexts_are_apart(self) -> None:
        sandbox = self.create()
        context = sandbox.create_code_context(cwd="/home/user/new")
        self.assertEqual([each.language for each in sandbox.list_code_contexts()], ["python", "javascript", "python"])
        self.assertEqual(sandbox.run_code("import os; x = 1; os.getcwd()", context=context).text, "/home/user/new")
        self.assertEqual(sandbox.run_code("x").error.name, "NameError")
        sandbox.restart_code_context(context)
        self.assertEqual(sandbox.run_code("x", context=context).error.name, "NameError")
        sandbox.remove_code_context(context)
        self.assertRaises(NotFoundException, sandbox.run_code, "1", context=context)

    def test_ipython_was_started_before_the_sandbox(self) -> None:
        started = "from belljar_lasting import python_kernel; len(python_kernel._shells)"
        until(lambda: self.create().run_code(started).text == "1")

    def test_no_two_contexts_draw_the_same_numbers(self) -> None:
        drawn = {self.create().run_code("import random; random.random()").text for _ in range(3)}
        self.assertEqual(len(drawn), 3)


class Async(unittest.IsolatedAsyncioTestCase):
    async def test_every_kind_of_stream(self) -> None:
        async with await AsyncSandbox.create() as sandbox:
            events: asyncio.Queue[Any] = asyncio.Queue()
            await sandbox.files.make_dir("d")
            watcher = await sandbox.files.watch_dir("d", on_event=events.put_nowait, include_entry=True)
            await sandbox.files.write("d/a", "1")
            self.assertEqual((await events.get()).entry.path, "/home/user/d/a")
            await watcher.stop()
            ran = await asyncio.gather(*(sandbox.commands.run(f"echo {number}") for number in range(20)))
            self.assertEqual([int(each.stdout) for each in ran], list(range(20)))
            seen = bytearray()
            terminal = await sandbox.pty.create(PtySize(rows=24, cols=80), on_data=seen.extend)
            await sandbox.pty.send_stdin(terminal.pid, b"tput cols; exit\n")
            await terminal.wait()
            self.assertIn(b"80\r\n", seen)
            await sandbox.pause()
            await sandbox.connect()
            self.assertEqual((await sandbox.run_code("open('d/a').read()")).text, "1")
            cell = asyncio.create_task(
                sandbox.run_code("print(1); input = __import__('time').sleep(99)", on_stdout=events.put_nowait)
            )
            while getattr(await events.get(), "line", "") != "1\n":
                pass
            await sandbox.kill()
            with self.assertRaisesRegex(TimeoutException, "killed"):
                await cell
