"""What holds for a cell in either mode."""

from __future__ import annotations

import math
import sys
from decimal import Decimal

from driver import CellTest


class InFullMode(CellTest):
    def test_the_result(self) -> None:
        for code, result in (
            ("", None),
            ("# nothing", None),
            ("2 ** 10", "1024"),
            ("'only a string'", "'only a string'"),
            ("None", None),
            ("0", "0"),
            ("1\npass", None),
            ("if True: 1", None),
            ("a = 3.0", "3.0"),
            ("a += 1", "4.0"),
            ("a *= 2", "8.0"),
            ("b: str = 'x'", "'x'"),
            ("b: str", None),
            ("c = False", "False"),
            ("c = 1j", "1j"),
            ("from decimal import Decimal; c = Decimal('1.5')", "Decimal('1.5')"),
            ("c = None", None),
            ("c = b'x'", None),
            ("c = [1]", None),
            ("c[0] = 2", None),
            ("a = b = 1", None),
            ("a, b = 1, 2", None),
            ("(a := [5])", "[5]"),
            ("g = iter([1, 2, 3]); next(g)", "1"),
            ("n = next(g)", "2"),
            ("next(g)", "3"),
        ):
            self.gives(code, result)

    def test_a_container_reads_as_its_repr(self) -> None:
        self.passes("a = [(), (1,), {}, set(), frozenset({1}), {1: {2}}, b'x', \"'\", -7]; a += [a, (a,), {0: a}]")
        self.assertEqual(self.passes("a")["result"] + "\n", self.passes("print(a)")["stdout"])

    def test_a_long_result_is_cut_with_a_warning(self) -> None:
        limit = 2000 if self.restricted else 50_000
        self.assertEqual(self.gives(f"'y' * {limit - 2}", repr("y" * (limit - 2)))["warnings"], [])
        for code in (f"'y' * {limit - 1}", "[[['abc'] * 10000] * 10000] * 10000", "s = '\\ud800' * 10**7"):
            reply = self.passes(code)
            self.assertEqual((len(reply["result"]), reply["result"][-3:]), (limit, "..."))
            self.assertIn("cut", reply["warnings"][0])

    def test_a_huge_int(self) -> None:
        digits = format(Decimal(-math.factorial(3000)), "f")
        self.assertEqual(self.passes("import math\nn = -math.factorial(3000)")["result"][:1990], digits[:1990])
        self.gives("[1 << 10**7]", "[<int of about 3,010,301 digits>]")

    def test_a_failing_repr_is_the_error_of_its_call_alone(self) -> None:
        self.passes("class A:\n    def __repr__(self): raise KeyError('no')\na = A()")
        self.assertIn("raise KeyError('no')", self.traceback("a", "KeyError"))
        self.assertIn("  a: A = <repr() raised KeyError>", self.ask("vars")["text"])

    def test_variables_are_sorted_without_modules_and_private_names(self) -> None:
        reply = self.passes("from __future__ import annotations\nimport re as r\nb = _c = a = 1\ndef f(): pass")
        self.assertEqual(reply["variables"], ["a", "b", "f"])
        self.assertEqual(self.ask("names")["variables"], ["a", "b", "f"])

    def test_the_list_of_variables_is_bounded(self) -> None:
        reply = self.passes("globals().update({f'v{n}': 'x' * 99 for n in range(5000)}); globals()[1] = 1")
        self.assertEqual(len(reply["variables"]), 1000)
        self.assertEqual(reply["warnings"], ["Only 1,000 of the 5,000 variables are listed."])
        self.assertRegex(self.ask("vars")["text"], r"\n  \.\.\. and \d+ more$")

    def test_rebound(self) -> None:
        self.passes("x = 1; items = []\ndef same():\n    global x\n    x = x\ndef local():\n    x = 2")
        self.passes("def walrus():\n    global x\n    return (x := x)")
        binding = [
            *("x = x", "x += 0", "x: int = x", "same()", "walrus()", "(x := x)", "[x := x for _ in 'a']"),
            *("for x in [x]: pass", "if x:\n    x, _ = x, x", "y = 1; del y", "z = 1", "del z", "def f(): pass"),
            *("globals()['x'] = 7", "from math import pi", "from math import pi", "x = x; 1 / 0"),
        ]
        others = [
            *("x", "import math", "import math as m", "m = math", "del m", "from collections import abc"),
            *("items.append(1)", "items[0] = 2", "local()", "_p = 1", "x: int", "if not x: x = 5", "x = 1 / 0"),
            *("for x in []: pass", "[x for x in 'a']", "(lambda: (x := 2))()", "x = ("),
        ]
        if sys.version_info >= (3, 10):
            binding.append("match x:\n    case x: pass")
        for code in binding + others:
            self.assertEqual(self.ask("run", code)["rebound"], code in binding, code)

    def test_a_value_is_freed_as_soon_as_nothing_holds_it(self) -> None:
        self.passes("class A:\n    def __del__(self): print('freed')\na = A()\na")
        self.assertEqual(self.passes("del a; print('after')")["stdout"], "freed\nafter\n")
        self.assertEqual(self.fails("(lambda a: 1 / 0)(A())", "ZeroDivisionError")["stdout"], "freed\n")

    def test_an_error_keeps_what_came_before_and_shows_the_lines_of_each_cell(self) -> None:
        self.passes("'\f\u2028'\r\ndef f(a):\r\n    return a[3]")
        reply = self.fails("kept = 1\nprint('before', end='')\nf([])", "IndexError")
        self.assertEqual((reply["stdout"], reply["variables"]), ("before", ["f", "kept"]))
        self.assertEqual(reply["error"]["message"], "list index out of range")
        self.assertEqual(
            [line for line in reply["error"]["traceback"].splitlines() if line.strip(" ~^")],
            [
                "Traceback (most recent call last):",
                '  File "<cell 2>", line 3, in <module>',
                "    f([])",
                '  File "<cell 1>", line 3, in f',
                "    return a[3]",
                "IndexError: list index out of range",
            ],
        )
        if sys.version_info >= (3, 11):
            self.assertIn("    return a[3]\n           ~^^^\n", reply["error"]["traceback"])

    def test_chains_and_groups(self) -> None:
        self.passes("def caught():\n    try: list(5)\n    except TypeError as e: return e")
        text = self.traceback("raise ValueError('outer') from caught()", "ValueError")
        self.assertRegex(text, r"(?s)list\(5\).*not iterable.*direct cause.*ValueError: outer")
        if sys.version_info >= (3, 11):
            self.assertIn("list(5)", self.traceback("raise ExceptionGroup('g', [caught()])", "ExceptionGroup"))

    def test_a_syntax_error_shows_its_line_and_runs_nothing(self) -> None:
        for line in ("def (", "return 1", "break", "yield 1"):
            reply = self.fails(f"ran = 1\n{line}", "SyntaxError")
            self.assertEqual(reply["variables"], [])
            self.assertRegex(reply["error"]["traceback"], r'^  File "<cell \d>", line 2\n')
            self.assertIn(line, reply["error"]["traceback"])
        self.assertIsNotNone(self.ask("run", "'\0'")["error"])

    def test_odd_exceptions(self) -> None:
        self.fails("raise KeyboardInterrupt", "KeyboardInterrupt")
        self.fails("class E(Exception):\n    def __str__(self): raise SystemExit\nraise E", "E")
        self.fails("class F(Exception):\n    def __bool__(self): return False\nraise F", "F")
        self.assertIn("raise ValueError(", self.traceback("raise ValueError('\\1' * 10**7)", "ValueError"))
        self.fails("bytearray(10**13)", "MemoryError")

    def test_lone_surrogates_are_spelled_out(self) -> None:
        self.assertEqual(self.fails("raise ValueError('\\ud800')", "ValueError")["error"]["message"], "\\ud800")
        self.gives("class A:\n    def __repr__(self): return '\\udfff'\na = A()\na", "\\udfff")
        self.assertIn("\\ud800", self.passes("globals()['\\ud800'] = 1")["variables"])
        self.assertIn("a: A = \\udfff", self.ask("vars")["text"])
        self.fails("'\ud800'", "UnicodeEncodeError")

    def test_exit_ends_the_call_and_input_meets_the_end_of_the_file(self) -> None:
        for code in ("exit()", "quit(0)", "raise SystemExit"):
            self.assertEqual(self.gives(f"x = 1\n{code}\ny = 2", None)["variables"], ["x"])
        self.assertEqual(self.fails("exit(3)", "SystemExit")["error"]["message"], "3")
        self.assertEqual(self.fails("input('name? ')", "EOFError")["stdout"], "name? ")

    def test_a_future_import_lasts(self) -> None:
        self.passes("'doc'\nfrom __future__ import annotations\nfrom __future__ import division\n1")
        self.gives("def f(a: later(2 * n)): pass\nf.__annotations__", "{'a': 'later(2 * n)'}")

    def test_a_deep_expression(self) -> None:
        self.gives("x = 1\n" + " + ".join(["x"] * 900), "900")

    def test_await(self) -> None:
        self.passes("async def twice(n): return 2 * n\nasync def both():\n    yield 1\n    yield 2")
        self.gives("x = await twice(2)", "4")
        self.gives("async for n in both(): x += n\nawait twice(x)", "14")
        self.assertNotIn("asyncio", self.traceback("await twice(None)", "TypeError"))
        self.gives("await twice(1)\nexit()", None)
        self.passes("import decimal\nawait twice(1)\ndecimal.setcontext(decimal.Context(prec=3))")
        self.gives("decimal.Decimal(1) / 3", "Decimal('0.333')")

    def test_vars_and_clear(self) -> None:
        self.assertEqual(self.ask("vars")["text"], "Variables:")
        self.passes("import re; data = [1, 2]; avg = 3.0; _hidden = 1; long = 'x' * 200")
        self.assertEqual(
            self.ask("vars")["text"],
            f"Variables:\n  avg: float = 3.0\n  data: list = [1, 2]\n  long: str = '{'x' * 96}...",
        )
        self.assertEqual(self.ask("clear")["variables"], [])
        for name in ("data", "re", "_hidden"):
            self.fails(name, "NameError")
        self.gives("__name__", "'__main__'")

    def test_modules(self) -> None:
        names = self.ask("modules")["text"].splitlines()[1].strip().split(", ")
        self.assertIn("heapq", names)
        self.assertEqual("subprocess" in names, not self.restricted)


class InRestrictedMode(InFullMode):
    restricted = True
