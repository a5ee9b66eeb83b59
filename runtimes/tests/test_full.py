"""Full mode: plain Python, and a session that outlives whatever a cell does to the interpreter."""

from __future__ import annotations

import os
import subprocess
import sys

from driver import GUEST, CellTest


class PlainPython(CellTest):
    def test_main_is_a_real_module(self) -> None:
        self.passes("import dataclasses, inspect, pickle\n@dataclasses.dataclass\nclass P:\n    x: 'int'")
        self.passes("def square(n):\n    return n * n")
        self.gives("pickle.loads(pickle.dumps(P(1)))", "P(x=1)")
        self.gives("inspect.getsource(square)", repr("def square(n):\n    return n * n\n"))
        pool = "import multiprocessing\nwith multiprocessing.get_context('fork').Pool(2) as pool:"
        self.gives(f"{pool} out = pool.map(square, [2, 3])\nout", "[4, 9]")

    def test_a_semicolon_hides_the_result_and_an_underscore_recalls_it(self) -> None:
        self.gives("'é;' # ;", "'é;'")
        self.gives("'é' ; # comment", None)
        self.gives("_ * 2", "'é;é;'")
        self.gives("_ = str\n1", "1")
        self.gives("_(2)", "'2'")

    def test_without_ipython_its_syntax_is_refused_by_name(self) -> None:
        self.passes("import sys; sys.modules['IPython'] = None")
        for code in ("x = 1\n!ls", "%time 1"):
            self.assertIn("need IPython", self.traceback(code, "UsageError"))
        self.fails("ls", "NameError")
        self.fails("1 +", "SyntaxError")
        self.assertEqual(self.passes("display([1])")["stdout"], "[1]\n")

    def test_no_limit_applies(self) -> None:
        self.gives("x = [0] * 200000\nfor n in range(200000): pass\nlen(x), x.__class__", "(200000, <class 'list'>)")

    def test_endless_recursion(self) -> None:
        text = self.traceback("def a(): b()\ndef b(): a()\na()", "RecursionError")
        self.assertLessEqual(len(text), 20_000)
        self.assertRegex(text, r"(?s)^Traceback.*\nRecursionError: [^\n]*\n$")

    def test_a_session_answers_with_its_memory_full(self) -> None:
        self.passes(
            "import resource\nused = int(open('/proc/self/statm').read().split()[5]) * resource.getpagesize()\n"
            "resource.setrlimit(resource.RLIMIT_DATA, (used + (20 << 20),) * 2)"
        )
        for size in (100_000, 200):
            self.assertEqual(
                self.fails(f"x = None\nwhile True: x = (x, bytes({size}))", "MemoryError")["variables"][-1], "x"
            )
            self.gives("del x\n1", "1")

    def test_each_cell_gets_its_warning(self) -> None:
        for _ in range(2):
            self.assertIn("careful", self.passes("import warnings; warnings.warn('careful')")["stderr"])

    def test_source_is_kept_only_while_its_code_lives(self) -> None:
        self.passes("import linecache\ndef early(): return 1 / 0")
        for number in range(300):
            self.passes(f"def f(): return {number}")
        self.gives("sum(name.startswith('<cell') for name in linecache.cache) < 60", "True")
        self.assertIn("return 1 / 0", self.traceback("linecache.clearcache(); early()", "ZeroDivisionError"))

    def test_source_is_bounded_even_if_all_of_it_lives(self) -> None:
        for number in range(12):
            self.passes(f"def f{number}(): pass\n#{'x' * 500_000}")
        self.gives("import linecache\nsum(entry[0] for entry in linecache.cache.values()) < 5_000_000", "True")

    def test_importing_the_package_opens_nothing_and_leaves_the_heavy_modules(self) -> None:
        code = (
            "import os, sys, _thread; before = os.listdir('/proc/self/fd'); import belljar_cells.notebook\n"
            "print(os.listdir('/proc/self/fd') == before, _thread._count(), {'asyncio', 'typing'} & set(sys.modules))"
        )
        printed = subprocess.check_output([sys.executable, "-SBc", code], cwd=GUEST, text=True)
        self.assertEqual(printed, "True 0 set()\n")


class Damage(CellTest):
    def assert_all_works(self) -> None:
        reply = self.gives("print('out')\nworks = 1 + 1", "2")
        self.assertEqual(reply["stdout"], "out\n")
        self.assertIn("    [][0]\n", self.traceback("[][0]", "IndexError"))
        self.gives("async def one(): return 1\nawait one()", "1")
        self.assertIn("works: int = 2", self.ask("vars")["text"])

    def test_streams(self) -> None:
        for code in (
            "sys.stdout.close(); sys.stderr.close(); sys.stdin.close()",
            "sys.stdout = sys.stdin = None",
            "del sys.stdout",
            "sys.stdout.detach()",
            "sys.stdout = io.StringIO()",
        ):
            self.passes(f"import io, sys\n{code}")
            self.assert_all_works()
            self.fails("input()", "EOFError")
        reply = self.passes("sys.stdout = io.TextIOWrapper(sys.stdout.buffer); print('held')")
        self.assertEqual(reply["stdout"], "held\n")
        self.assertIn("sys.stdout was put back", reply["warnings"][0])
        self.assert_all_works()

    def test_patched_builtins_stay_patched_for_the_cells_alone(self) -> None:
        self.passes("async def one(): pass\nawait one()")
        self.passes("import builtins, json\njson.dumps = builtins.len = builtins.repr = builtins.compile = None")
        self.passes("builtins.sorted = builtins.exec = None; del builtins.enumerate, __builtins__")
        self.assertIn("    [][0]\n", self.traceback("[][0]", "IndexError"))
        self.gives("len, 2", "(None, 2)")
        self.fails("enumerate", "NameError")

    def test_a_low_recursion_limit(self) -> None:
        self.passes("import sys, inspect; sys.setrecursionlimit(len(inspect.stack()) + 25)")
        self.assertIn("[][0]", self.traceback("[" * 40 + "[][0]" + "]" * 40, "IndexError"))

    def test_a_fork_that_runs_off_the_cell_exits_and_never_answers(self) -> None:
        wait = "import os\nif pid := os.fork(): print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))\nelse: "
        for child, status in (("pass", 0), ("exit(7)", 7), ("exit('why')", 1), ("1 / 0", 1)):
            reply = self.gives(f"{wait}{child}\nbool(pid)", "True")
            self.assertEqual(reply["stdout"], f"{status}\n")
        self.assertIn("ZeroDivisionError", reply["stderr"])
        self.assert_all_works()

    def test_the_projects_modules_are_for_the_cells_alone(self) -> None:
        for name in (
            "json",
            "ast",
            "traceback",
            "linecache",
            "tokenize",
            "asyncio",
            "selectors",
            "html",
            "unicodedata",
        ):
            (self.session.work / f"{name}.py").write_text("print('loaded'); own = True")
        self.assertEqual(self.fails("'é' + [][0]", "IndexError")["stdout"], "")
        self.gives("import ast, json, html, asyncio\nast.own, json.own, html.own, asyncio.own", repr((True,) * 4))
        self.assert_all_works()
        self.assertEqual(self.passes("class A:\n    def _repr_html_(self): return 'x'\nA()")["html"], "x")
        self.gives("import ast as again\nagain is ast", "True")

    def test_a_module_that_appears_between_calls_is_found(self) -> None:
        work = self.session.work
        self.passes("import sys; sys.path.append(sys.path[0] + '/lib')")
        self.fails("import late", "ModuleNotFoundError")
        before = work.stat()
        (work / "late.py").write_text("")
        (work / "lib").mkdir()
        (work / "lib/later.py").write_text("")
        os.utime(work, ns=(before.st_atime_ns, before.st_mtime_ns))
        self.passes("import late, later")


class Awaiting(CellTest):
    def test_one_loop_lasts_beside_asyncio_run(self) -> None:
        self.passes(
            "import asyncio\nqueue = asyncio.Queue()\ntask = asyncio.create_task(queue.get())\nawait asyncio.sleep(0)"
        )
        self.gives("asyncio.run(asyncio.sleep(0, 'own loop'))", "'own loop'")
        self.gives("queue.put_nowait(5)\nawait task", "5")
        self.passes("task.get_loop().close()")
        self.gives("await asyncio.sleep(0, 'new loop')", "'new loop'")

    def test_tasks_and_the_thread_pool_work_in_a_snapshot(self) -> None:
        self.passes(
            "import asyncio\nevent = asyncio.Event()\ntask = asyncio.create_task(event.wait())\n"
            "await asyncio.to_thread(int)"
        )
        self.passes("import time; time.sleep(0.05)")
        self.ask("resume")
        self.gives("event.set()\nawait task, await asyncio.wait_for(asyncio.to_thread(int), 20)", "(True, 0)")

    def test_a_cell_that_another_task_ends_does_not_go_on_later(self) -> None:
        self.passes(
            "import asyncio\nasync def leave(): exit()\ntask = asyncio.create_task(leave())\n"
            "await asyncio.sleep(0.01)\nlate = 1"
        )
        self.assertNotIn("late", self.passes("await asyncio.sleep(0.03)")["variables"])


class Html(CellTest):
    def html_of(self, markup: str) -> str:
        return str(self.passes(f"class A:\n    def _repr_html_(self): return {markup}\nA()")["html"])

    def test_only_tables_and_formatting_stay_markup(self) -> None:
        for given, expected in (
            (
                '<table onclick="x()"><tr><td colspan=2>a &amp; b',
                '<table><tr><td colspan="2">a &amp; b</td></tr></table>',
            ),
            ("<script>a<b</script>", "&lt;script&gt;a&lt;b&lt;/script&gt;"),
            ("<img src=x onerror=y>", "&lt;img src=x onerror=y&gt;"),
            ("</div><p id='a' style='b'>\ud800", "<p>\\ud800</p>"),
            (
                "<style>body {color: red} #T_a {color: red; background: url(x)}</style>",
                "<style>#T_a {color: red}</style>",
            ),
        ):
            self.assertEqual(self.html_of(ascii(given)), expected)

    def test_too_much_or_a_failure_leaves_the_text(self) -> None:
        self.assertEqual(len(self.html_of("'\"' * 200_000")), 200_000)
        for markup in ("'x' * 200_001", "1 / 0"):
            reply = self.passes(f"class A:\n    def _repr_html_(self): return {markup}\nA()")
            self.assertEqual((reply["html"], len(reply["warnings"])), (None, 1))
            self.assertIn("A object", reply["result"])
        self.assertEqual(self.passes("A")["warnings"], [])

    def test_display(self) -> None:
        self.html_of("'<b>x</b>'")
        reply = self.passes("A.__repr__ = lambda self: 'a'\ndisplay(A(), 1)\nA()")
        self.assertEqual((reply["stdout"], reply["html"]), ("a\n1\n", "<b>x</b><b>x</b>"))
        self.assertIsNone(self.passes("1")["html"])
