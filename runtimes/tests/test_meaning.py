"""Restricted mode changes nothing in a program that keeps to its rules: each is compared with the plain interpreter."""

from __future__ import annotations

import contextlib
import io
import sys
import traceback
import warnings

from driver import CellTest

TRACE = "def t(value):\n    print('saw', value)\n    return value\n"

PROGRAMS = [
    """
"module"
def f():
    "function"
def g(): 5
class A:
    "class"
print(__doc__, f.__doc__, g.__doc__, A.__doc__, (lambda: "x").__doc__, f())
""",
    """
print(t(2) * t(3), t([1]) * t(2), t(2) * t([1]), t(max)(t(1), *t([2]), key=t(None)), [t(1), *t([2]), t(3)])
print({t(1): t(2), **t({3: 4})}, [t(a + b) for a in t("ab") for b in t("c") if t(a)])
x = y = [[1]]
t(x)[t(0)] *= t(2)
x *= t(2)
x[0:1] *= 2
print(x, x is y)
""",
    """
class Base:
    def __init__(self): self.__items = [1]; self.n = 2
    def grow(self):
        self.__items *= 2
        self.n *= 3
        return vars(self)
    @property
    def p(self): return t([0])
    @p.setter
    def p(self, value): t(value)
class Child(Base):
    size = 2
    table = [a * b for a in range(size) for b in (1, 2)]
    while size: size -= 1
    def grow(self): return super().grow(), super(Child, self).grow()
c = Child()
c.p *= 2
print(c.grow(), Child.table, [name for name in vars(Child) if name[0] != "_"])
""",
    """
def f(a):
    while a: a -= 1
    for b in "x": pass
    c = [d for d in "x" for e in "y"]
    return sorted(locals()), dir(), sorted(vars())
print(f(1), [name for name in dir() if name[0] != "_"])
""",
    """
from collections import defaultdict, OrderedDict
class L(list):
    def __mul__(self, n): return "own"
d = defaultdict(list); d[1].append(2)
print(isinstance([], list), type({}) is dict, isinstance(range(1), range), list[int], dict, L("ab"), L() * 10**9)
print(d, list(map(list, ["ab"])), type(map(str, "")), dict([(1, 2)], a=3), dict(iter([(1, 2)]), self=3))
print(OrderedDict.fromkeys("ab", 1), set(iter([8, 0, 16])), {*iter([8, 0, 16])}, dict(d), list(), set({8: 0, 0: 0}))
def own(range, list): return range(10**9), list * 2
print(own(str, 4))
""",
    """
class Loud:
    n = 0
    def __iter__(self): t("iter"); return self
    def __next__(self):
        self.n += 1
        if t(self.n) > 2: raise StopIteration
        return self.n
    def __index__(self): return t(2)
    def __bool__(self): return t(False)
for n in Loud(): pass
else: print("else")
print(list(Loud()), set(Loud()), [*Loud()], [0] * Loud(), range(Loud()), type((lambda: Loud())()))
while Loud(): pass
g = (t(n) for n in t("ab"))
print("made", next(g))
""",
    """
def g():
    try:
        while (got := (yield 1)) != 0: print(got)
        else: return "else"
    finally: print("closed")
def outer(): print((yield from g()))
a = outer(); next(a); a.send(5)
try: a.send(0)
except StopIteration: pass
for _ in g(): break
for a in "ab":
    while t(False): pass
    else: continue
    print("never")
print(list((lambda: (yield 3))()), [y := n * 2 for n in (1, 2)], y, f"{y * 2=}")
""",
    """
async def numbers():
    yield 1
    yield 2
class Context:
    async def __aenter__(self): return t("in")
    async def __aexit__(self, *_): return t(True)
async def main():
    async with Context() as c: 1 / 0
    async for n in numbers(): t(n)
    return [a * b async for a in numbers() async for b in numbers()], [b for a in "x" async for b in numbers()]
try: main().send(None)
except StopIteration as end: print(end.value)
""",
    """
import enum
def times(n): return lambda f: lambda *a: f(*a) * n
@times(t(2))
def f(a: list[int] = [1] * 2) -> "x": return a
class E(enum.Enum):
    A = 2 * len("ab")
    B = len([n for n in "ab"])
print(f(), list(E))
""",
    "x = []\nx * x",
    "x = 'a'\nx *= 'b'",
    "missing *= 2",
    "range(1, 2, 0)",
    "list(5)",
    "[*5]",
    "a, *b = 5",
    "a, *b, c = [1]",
    "dict(iter([1]))",
    "set(iter([[]]))",
    "getattr(1, 'no')",
    "x = 1\nx(\n2)",
    "for a in 5:\n    pass",
    "import re\n(re\n  .compile(\n'('))",
    "(dict\n  .fromkeys(\n5))",
    "('a'\n  .upper()\n  .index('b'))",
    "[a\n for a in 'x'\n for b in 5]",
    "n = 0\nwhile 1 / (2 - n):\n    n += 1",
    "f = lambda: (\n1 / 0)\nf()",
]
if sys.version_info >= (3, 10):
    PROGRAMS.append("""
import math
for value in ([1, 2], {"a": 1}, math.pi, range(1), 5):
    match value:
        case list([a, *rest]) if a * 2: print(a, rest)
        case dict({"a": b, **others}): print(b, others)
        case math.pi | range(): print("named")
        case other: print(other)
""")
if sys.version_info >= (3, 12):
    PROGRAMS.append("type Pair[T] = list[T]\ndef f[T: int](a: T) -> T: return a\nprint(Pair.__value__, f(1))")


def in_plain_python(program: str) -> tuple[str, str | None, list[int | None]]:
    printed = io.StringIO()
    with contextlib.redirect_stdout(printed), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        namespace = {"__name__": "__main__"}
        exec(compile(TRACE, "<trace>", "exec"), namespace)
        try:
            exec(compile(program, "<plain>", "exec", dont_inherit=True), namespace)
        except Exception as error:
            lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == "<plain>"]
            return printed.getvalue(), f"{type(error).__name__}: {error}", lines
    return printed.getvalue(), None, []


class Meaning(CellTest):
    restricted = True

    def test_output_errors_and_line_numbers_are_those_of_plain_python(self) -> None:
        for program in PROGRAMS:
            with self.subTest(program):
                self.ask("clear")
                self.passes(TRACE)
                reply = self.ask("run", program)
                error = reply["error"]
                frames = error["traceback"].split('File "<cell ')[1:] if error else []
                lines = [int(frame.split(", line ")[1].partition(",")[0]) for frame in frames]
                expected = in_plain_python(program)
                self.assertEqual((reply["stdout"], error and f"{error['type']}: {error['message']}", lines), expected)
                # Only those written to fail do.
                self.assertEqual(error is None, "print(" in program)
