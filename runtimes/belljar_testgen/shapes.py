"""Kinds of input, as far as it takes to make some up."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from belljar_testgen.values import Members, Raw, Value


class Shape(NamedTuple):
    """`kind` names a method of `draw.Drawer`."""

    kind: str
    parts: tuple[Shape, ...] = ()
    labels: tuple[str, ...] = ()  # Of a record's or an object's parts.
    text: str = ""  # An object's callee.
    options: tuple[Value, ...] = ()
    name: str = ""  # Of the parameter or field, which hints at what suits it.
    guessed: bool = False

    @property
    def type_names(self) -> list[str]:
        return [each.text or each.kind for each in (self.parts if self.kind == "union" else (self,))]


INT, FLOAT, STR, BOOL, BYTES = map(Shape, ("int", "float", "str", "bool", "bytes"))
NONE = Shape("choice", options=(None,))
# With the number of parameters, the first one's types and the result's.
_FUNCTIONS = (
    ("lambda: 42", 0, "", "int float"),
    ('lambda: "hello"', 0, "", "str"),
    ("lambda: True", 0, "", "bool"),
    *((text, 1, "int float", "int float") for text in ("lambda x: x * 2", "lambda x: x + 1", "lambda x: -x")),
    *((text, 1, "int float", "bool") for text in ("lambda x: x > 2", "lambda x: x % 2 == 0")),
    ("str", 1, "int float", "str"),
    ("len", 1, "str list", "int"),
    ("str.upper", 1, "str", "str"),
    ("lambda x: len(x) > 3", 1, "str list", "bool"),
    *((text, 2, "int float str", "int float str") for text in ("lambda a, b: a + b", "max")),
    ("lambda a, b: a - b", 2, "int float", "int float"),
    ("lambda a, b: a < b", 2, "int float str", "bool"),
)


def list_of(item: Shape) -> Shape:
    return Shape("list", (item,))


def dict_of(key: Shape, item: Shape) -> Shape:
    return Shape("dict", (key, item))


def union(shapes: Iterable[Shape]) -> Shape:
    distinct = tuple(dict.fromkeys(shapes))
    return distinct[0] if len(distinct) == 1 else Shape("union", distinct)


def choice(texts: Iterable[str]) -> Shape:
    return Shape("choice", options=tuple(map(Raw, texts)))


def function(arity: int, result: str = "", first: str = "") -> Shape:
    """The types' names narrow the choice, where any function fits them."""
    fitting = [each for each in _FUNCTIONS if each[1] == arity]
    fitting = [each for each in fitting if result in each[3].split()] or fitting
    fitting = [each for each in fitting if first in each[2].split()] or fitting
    return choice([each[0] for each in fitting] or ["lambda *values: sum(values)"])


def shape_of(values: list[Value]) -> Shape | None:
    """The shape that examples have in common, if they show one."""
    shapes = []
    for kind in dict.fromkeys(map(type, values)):
        alike: list[Value] = [value for value in values if type(value) is kind]
        if kind in (int, float, str, bool, bytes):
            shapes.append(Shape(kind.__name__))
        elif kind is tuple and len({len(each) for each in alike}) == 1 and 1 < len(alike[0]) < 4:
            shapes.append(Shape("tuple", tuple(shape_of(list(column)) or INT for column in zip(*alike))))
        elif kind in (list, tuple, Members):
            item = shape_of([item for each in alike for item in (each.items if kind is Members else each)])
            if item:
                shapes.append(Shape({list: "list", tuple: "sequence", Members: "set"}[kind], (item,)))
        elif kind is dict:
            key = shape_of([part for each in alike for part in each])
            item = shape_of([part for each in alike for part in each.values()])
            if key and item:
                shapes.append(dict_of(key, item))
        elif kind is type(None) and len(alike) < len(values):
            shapes.append(NONE)
    return union(shapes) if shapes and shapes != [NONE] else None


def call(callee: str, *arguments: Shape) -> Shape:
    return Shape("object", arguments, ("",) * len(arguments), callee)


# By the name of a type, or of a guess.
NAMED = {
    **{name: Shape(name) for name in ("int", "float", "str", "bool", "bytes", "date", "datetime", "file")},
    **dict.fromkeys(("path", "Path", "PurePath", "PathLike", "PosixPath"), Shape("path")),
    **dict.fromkeys(("stream", "TextIO", "IO", "StringIO", "TextIOBase"), call("io.StringIO", Shape("lines"))),
    **dict.fromkeys(("BinaryIO", "BytesIO"), call("io.BytesIO", BYTES)),
    **dict.fromkeys(("Number", "Real", "SupportsFloat", "floating", "float64"), FLOAT),
    **dict.fromkeys(("array", "ndarray"), Shape("array", (FLOAT,))),
    **dict.fromkeys(("series", "Series"), Shape("series", (FLOAT,))),
    "timedelta": union(Shape("object", (INT,), (unit,), "timedelta") for unit in ("days", "hours", "seconds")),
    "NoneType": NONE,
    "Decimal": Shape("decimal"),
    "Fraction": call("Fraction", INT, INT),
    "complex": call("complex", INT, INT),
    "range": call("range", INT),
    "bytearray": call("bytearray", BYTES),
    "time": choice(("time(0, 0)", "time(9, 30)", "time(12, 0)", "time(23, 59)")),
    "UUID": choice(("UUID(int=1)", 'UUID("12345678-1234-5678-1234-567812345678")')),
    "DataFrame": Shape("frame"),
    "Timestamp": call("pd.Timestamp", Shape("day")),
}
