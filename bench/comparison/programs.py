"""What is run, and what each must print."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Program:
    language: str
    code: str
    expected: str
    # Its first line is then the milliseconds that count.
    times_itself: bool = False
    tool: str = "iliad_code_sandbox"


PRINT = Program("python", "print(1)", "1\n")
NODE = Program("node", "console.log(1)", "1\n")
BASH = Program("bash", "echo 1", "1\n")
IN_A_PROJECT = Program("python", "print(1)", "1\n", tool="code_execute")
EXIT = Program("python", "import sys\nprint(1)\nsys.exit(0)", "1\n")
MODULES = Program(
    "python",
    """\
import collections, csv, datetime, json, re, statistics
words = collections.Counter(re.findall(r"\\w+", "a b a"))
mean = statistics.mean(map(int, *csv.reader(["1,3"])))
print(json.dumps([words["a"], datetime.date(2024, 2, 29).isoweekday(), mean]))
""",
    "[2, 4, 2]\n",
)

_FRAME = """\
import pandas
frame = pandas.DataFrame({"day": range(1000), "sales": [day % 7 for day in range(1000)]})
"""
PANDAS = Program("python", _FRAME + 'print(frame["sales"].sum())', "2997\n")
CHART = Program(
    "python",
    _FRAME
    + """\
frame.groupby(frame["day"] // 100)["sales"].sum().plot.bar(title="Sales").figure.savefig("/tmp/chart.png")
with open("/tmp/chart.png", "rb") as chart:
    head = chart.read(24)
print(head[1:4].decode(), int.from_bytes(head[16:20], "big"), int.from_bytes(head[20:], "big"))
""",
    "PNG 640 480\n",
)
SKLEARN = Program(
    "python",
    """\
from sklearn.linear_model import LinearRegression
print(round(LinearRegression().fit([[0], [1], [2]], [1, 3, 5]).coef_[0]))
""",
    "2\n",
)

# By its own clock, so that a quicker start cannot hide slower work.
CPU_BOUND = Program(
    "python",
    """\
import time

def steps(number):
    count = 0
    while number != 1:
        number = number // 2 if number % 2 == 0 else 3 * number + 1
        count += 1
    return count

start = time.perf_counter()
longest = max(range(1, 100_000), key=steps)
print((time.perf_counter() - start) * 1000)
print(longest)
""",
    "77031\n",
    times_itself=True,
)

# The chart's program, and then each module that it had to compile for want of a valid .pyc file.
UNCOMPILED = f"""\
import sys
from importlib.machinery import SourceFileLoader
compiled = []
original = SourceFileLoader.source_to_code
def noting(loader, *given, **more):
    compiled.append(loader.path)
    return original(loader, *given, **more)
SourceFileLoader.source_to_code = noting
{CHART.code}
print(*compiled[:3], end="")
"""
