"""The rules of restricted mode, from both sides."""

from __future__ import annotations

import sys

from driver import CellTest

ALLOWED = (
    "math random string re json datetime collections itertools functools operator statistics decimal fractions csv"
    " dataclasses enum uuid typing base64 hashlib textwrap time cmath bisect heapq"
).split()


class Restricted(CellTest):
    restricted = True

    def setUp(self) -> None:
        super().setUp()
        self.passes("import collections, functools, itertools, operator, random")

    def bound(self, limit: int, *templates: str) -> None:
        """Each holds with N at the limit, and is refused with one more."""
        for template in templates:
            self.passes(template.replace("N", str(limit)))
            self.fails(template.replace("N", str(limit + 1)), "LimitExceeded")


class Refusing(Restricted):
    def test_before_anything_runs(self) -> None:
        codes = [
            *(f"import {name}" for name in ("os", "sys", "socket", "urllib.request", "math, pathlib", "os.path as re")),
            *("from subprocess import run", "from . import math", "def f():\n    import requests", "import mathx"),
            *("open('x')", "eval('1')", "exec('1')", "compile('1', '', 'eval')", "__import__('os')", "breakpoint()"),
            *("f = open", "map(eval, [])", "f'{eval(1)}'", "__builtins__", "__loader__", "def f(a: eval('1')): pass"),
            *("().__class__", "int.__bases__", "int.__base__", "int.__mro__", "object.__subclasses__()"),
            *("f.__globals__", "f.__code__", "g.gi_frame", "a.__class__ = int", "e.__traceback__.tb_frame"),
            *("from random import _os", "from uuid import os as re", "from json import __builtins__", "random._os"),
            *("import uuid as u\nu.os.getcwd()", "import json\njson.codecs.open('x')", "random.__dict__"),
            *("from json import decoder\ndecoder.re.copyreg", "import typing\ntyping.sys"),
            *("def f(open): pass\nopen('x')", "def f(open=open): pass", "[open for open in open]"),
            *("class A:\n    def open(self): return open('x')", "def f():\n    eval = 1\neval('1')"),
        ]
        if sys.version_info >= (3, 10):
            codes.append("match 1:\n    case object(__class__=c): pass")
        for code in codes:
            self.assertEqual(self.fails(f"ran = True\n{code}", "Blocked")["variables"], [], code)

    def test_the_refusal_shows_the_first_line_at_fault(self) -> None:
        text = self.traceback("x = 1\nif x:\n    open('x')\nimport os", "Blocked")
        self.assertIn("line 3, in <module>\n    open('x')\nBlocked: open() is not available", text)

    def test_at_run_time(self) -> None:
        for code in (
            "getattr((), '__cla' + 'ss__')",
            "getattr((), '__class__', None)",
            "g = getattr; g(int, '__bases__')",
            "functools.reduce(getattr, ['__class__'], ())",
            "setattr(random.Random(), '__class__', int)",
            "getattr(random, '_os')",
            "getattr(random, '__dict__')",
            "operator.attrgetter('real.__class__')(1)",
            "operator.attrgetter('_os')(random)",
            "from operator import methodcaller as m; m('__subclasses__')(object)",
            "object.__getattribute__((), '__class__')",
            "m = random; m._os",
            "len.__self__",
            "vars(random)",
            "(lambda kind: kind.__dict__)(type)",
            "globals()['__builtins__'].open('x')",
            "first = eval; eval = 1",
            "try: getattr((), '__class__')\nexcept BaseException: pass",
        ):
            self.fails(code, "Blocked")

    def test_a_star_import_brings_no_other_module(self) -> None:
        self.gives("from uuid import *\nuuid4().version", "4")
        self.fails("os", "NameError")
        self.gives("from re import *\ncompile('a').pattern", "'a'")

    def test_ordinary_code_is_not_refused(self) -> None:
        self.passes(f"import {', '.join(ALLOWED)}, collections.abc\nfrom collections import abc")
        self.passes(
            "class A:\n    'doc'\n    def __init__(self): self.os = self.sys = 1\n    def eval(self, x): return x"
        )
        for code, result in (
            ("len('import os; __class__; open()')", "28"),
            ("re.compile('a').pattern", "'a'"),
            ("A().eval(A().os), A.__doc__, type(A()).__name__, [].__len__()", "(1, 'doc', 'A', 0)"),
            ("A().__dict__ == vars(A()), 'eval' in A.__dict__", "(True, True)"),
            ("getattr(A(), 'sys'), getattr(1, 'no', 2), operator.attrgetter('os', 'sys.real')(A())", "(1, 2, (1, 1))"),
            ("(lambda uuid: uuid.os)(A())", "1"),
            ("isinstance([], collections.abc.Sized)", "True"),
            ("def f(open):\n    return lambda: open\nf(3)()", "3"),
            ("[eval for eval in 'a']", "['a']"),
            ("[exec := 2 for _ in 'a'], exec", "([2], 2)"),
            ("open, close = 1, 2\nclose - open", "1"),
            ("open", "1"),
        ):
            self.gives(code, result)
        self.fails("del open\nopen('x')", "Blocked")

    def test_the_standard_library_imports_what_it_needs(self) -> None:
        self.passes("import dataclasses, datetime, enum, hashlib, time, typing, uuid")
        for code, result in (
            ("datetime.datetime.strptime('2024-02', '%Y-%m').strftime('%b')", "'Feb'"),
            ("time.strptime('2024', '%Y').tm_year", "2024"),
            ("P = collections.namedtuple('P', 'x')\nP(1), P.__module__", "(P(x=1), '__main__')"),
            ("from enum import Enum\nEnum('E', 'a').__module__", "'__main__'"),
            ("@dataclasses.dataclass(order=True)\nclass D:\n    x: 'int'\ndataclasses.asdict(D(1))", "{'x': 1}"),
            ("typing.get_type_hints(D)", "{'x': <class 'int'>}"),
            ("uuid.uuid5(uuid.NAMESPACE_DNS, 'a').version, 'é'.encode('idna')", "(5, b'xn--9ca')"),
            ("functools.singledispatch(str)(1), collections.Counter('aab').most_common(1)", "('1', [('a', 2)])"),
        ):
            self.gives(code, result)


class Limits(Restricted):
    def test_passes(self) -> None:
        self.passes("async def many(n):\n    for a in range(2):\n        for _ in range((n + a) // 2): yield 0")
        self.bound(
            100_000,
            "n = 0\nwhile n < N: n += 1",
            "n = 0\nwhile True:\n    n += 1\n    if n == N: break\n    continue",
            "for _ in itertools.repeat(0, N): pass",
            "for _ in 'x' * N: pass",
            "sum(1 for _ in 'x' * N)",
            "{c for c in 'x' * N}",
            "[c for c in 'x' * N if not c]",
            "sum(1 for a in (0, 1) for _ in range((N + a) // 2))",
            "async for _ in many(N): pass",
            "{n async for n in many(N)}",
        )

    def test_passes_count_for_one_execution_of_one_loop(self) -> None:
        self.passes("def spin():\n    n = 0\n    while n < 60000:\n        n += 1\n        yield n")
        self.passes("for a in range(3):\n    for b in range(60000): pass")
        self.passes("a = 0\nwhile a < 3:\n    a += 1; b = 0\n    while b < 60000: b += 1")
        self.passes("for _ in zip(spin(), spin()): pass")
        self.passes("[sum(1 for a in 'ab' for b in range(30000)) for _ in 'ab']")
        self.fails("a = 0\nwhile True:\n    a += 1\n    while False: pass", "LimitExceeded")

    def test_range(self) -> None:
        self.bound(100_000, "range(N)", "range(0, -2 * N, -2)", "r = range; r(N)", "list(map(range, [N]))")
        self.fails("range(10**100)", "LimitExceeded")
        self.gives("range(10**100, 10**100 + 1)[0] > 0", "True")

    def test_depth(self) -> None:
        self.bound(
            100,
            "def f(n): return n == 1 or f(n - 1)\nf(N)",
            "f = lambda n: n == 1 or f(n - 1)\nf(N)",
            "def f(n): return n == 1 or all(f(m) for m in [k for k in [n - 1]])\nf(N)",
            "@functools.cache\ndef f(n): return n == 1 or f(n - 1)\nf(N)",
            "def f(n):\n    if n > 1: yield from f(n - 1)\n    yield n\nlist(f(N))",
            "async def f(n): return n == 1 or await f(n - 1)\nawait f(N)",
            "class A:\n    def f(self, n): return n == 1 or self.f(n - 1)\nA().f(N)",
        )

    def test_depth_is_right_after_exceptions_and_beside_suspended_generators(self) -> None:
        self.passes("def f(n): return 1 / 0 if n == 1 else f(n - 1)\ndef g(): yield 1; yield 2")
        self.passes("held = [g() for _ in range(200)]\nfor each in held: next(each)")
        self.passes("for _ in range(3):\n    try: f(100)\n    except ZeroDivisionError: pass")

    def test_containers(self) -> None:
        self.passes("class L(list): pass\nclass Box: pass\nbox = Box()")
        made = (
            *("[0] * N", "N * [0]", "L([0]) * N", "operator.mul([0], N)", "list(range(N))", "L(range(N))"),
            *("set(range(N))", "set(iter(range(N)))", "dict(zip(range(N), range(N)))", "dict.fromkeys(range(N))"),
            *("[n for n in range(N)]", "{n for n in range(N)}", "{n: n for n in range(N)}", "list[int](range(N))"),
            *("[*range(N)]", "{*iter(range(N))}", "{**dict.fromkeys(range(N - 1)), 'a': 1}"),
            *("collections.Counter(range(N))", "next(map(list, [range(N)]))"),
        )
        self.bound(10_000, *(f"assert len({each}) == N" for each in made))
        self.bound(10_000, "def f():\n    x = [0]; x *= N\nf()", "box.x = [0]; box.x *= N", "d = [[0]]; d[0] *= N")
        self.bound(10_000, "def f(): first, *rest = range(N + 1)\nf()")

    def test_what_is_no_list_dict_or_set_may_be_larger(self) -> None:
        self.passes("a = 'x' * 20000; b = tuple(range(20000)); c = (0,) * 20000; d = set(n % 3 for n in range(90000))")

    def test_a_huge_container_is_refused_before_it_is_made(self) -> None:
        self.passes("from itertools import count")
        for code in (
            *("[0] * 10**10", "[0] * 10**100", "x = [0]; x *= 10**10", "list(count())", "set(count())", "[*count()]"),
            *("{*count()}", "dict(zip(count(), count()))", "dict.fromkeys(count())", "collections.Counter(count())"),
            "[n for n in count()]",
        ):
            self.fails(code, "LimitExceeded")

    def test_an_oversized_variable_fails_each_call_that_grows_it_and_is_kept(self) -> None:
        self.passes("x = []\nfor n in range(10000): x.append(n)")
        reply = self.fails("y = x; x.append(0); 5", "LimitExceeded")
        self.assertIn("kept as it left them: x, y.", reply["error"]["message"])
        self.gives("len(x)", "10001")
        self.fails("x.append(0)", "LimitExceeded")
        self.fails("x = x[:]", "LimitExceeded")
        reply = self.fails("d = collections.defaultdict(int)\nfor n in range(10001): d[n]\n1 / 0", "ZeroDivisionError")
        self.assertIn("kept as it left them: d.", reply["warnings"][0])

    def test_nothing_swallows_a_limit(self) -> None:
        self.passes(
            "def over(*_): range(10**6)\n"
            "class Quiet:\n    def __enter__(self): pass\n    def __exit__(self, *_): return True\n"
            "class Dropped:\n    __del__ = over"
        )
        bodies = [
            *(f"try: over()\n{clause}: went_on.append(1)" for clause in ("except", "except BaseException")),
            "try: over()\nexcept Exception: pass",
            "try: over()\nfinally: return",
            "for _ in 'ab':\n    try: over()\n    finally: continue",
            "try:\n    try: over()\n    finally: raise KeyError\nexcept KeyError: pass",
            "try: over()\nfinally: exit()",
            "with Quiet(): over()",
            # The interpreter itself catches here, as a library might.
            "Dropped()\nlen(went_on)",
        ]
        if sys.version_info >= (3, 11):
            bodies.append("try: over()\nexcept* BaseException: pass")
        for body in bodies:
            indented = body.replace("\n", "\n    ")
            code = f"went_on = []\ndef f():\n    {indented}\n    went_on.append(2)\nf()\nwent_on.append(3)"
            self.assertIn("range(10**6)", self.traceback(code, "LimitExceeded"))
            self.gives("went_on", "[]")
        self.fails("Dropped() and 1", "LimitExceeded")

    def test_cleaning_up_still_happens(self) -> None:
        code = "def tidy(): print('tidied')\ntry: range(10**6)\nfinally: tidy()"
        self.assertEqual(self.fails(code, "LimitExceeded")["stdout"], "tidied\n")

    def test_after_an_upgrade_earlier_code_runs_free(self) -> None:
        self.passes(
            "def deep(n): return n and deep(n - 1)\n"
            "def counter():\n    n = 0\n    while True:\n        n += 1\n        yield n\n"
            "def large():\n    for n in range(200000): pass\n    x = [0]; x *= 20000\n"
            "    return len(x + [0] * 20000 + list(range(20000)) + [n for n in range(200000)])\n"
            "get = getattr; begun = counter(); next(begun); lazy = (n for n in itertools.count())"
        )
        self.restricted = False
        self.gives("deep(500), large(), get(1, '__class__')", "(0, 260000, <class 'int'>)")
        self.gives("[next(itertools.islice(each, 150000, None)) for each in (begun, lazy)]", "[150002, 150000]")
        self.restricted = True
        self.passes("import os")
