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


INT, FLOAT, STR, BOOL, BYTES = map(Shape, ("int", "float", "str", "bool", "bytes"))
NONE = Shape("choice", options=(None,))
_FUNCTIONS = {
    0: ("lambda: 42", 'lambda: "hello"'),
    1: ("lambda x: x * 2", "lambda x: x > 2", "lambda x: x + 1", "lambda x: -x", "lambda x: x", "str", "len"),
    2: ("lambda a, b: a + b", "lambda a, b: a - b", "lambda a, b: a < b", "max"),
}


def list_of(item: Shape) -> Shape:
    return Shape("list", (item,))


def dict_of(key: Shape, item: Shape) -> Shape:
    return Shape("dict", (key, item))


def union(shapes: Iterable[Shape]) -> Shape:
    distinct = tuple(dict.fromkeys(shapes))
    return distinct[0] if len(distinct) == 1 else Shape("union", distinct)


def choice(texts: Iterable[str]) -> Shape:
    return Shape("choice", options=tuple(map(Raw, texts)))


def function(arity: int) -> Shape:
    return choice(_FUNCTIONS.get(arity, ("lambda *values: sum(values)",)))


def shape_of(values: list[Value]) -> Shape | None:
    """The shape that examples have in common, if they show one."""
    shapes = []
    for kind in dict.fromkeys(map(type, values)):
        alike = [value for value in values if type(value) is kind]
        if kind in (int, float, str, bool, bytes):
            shapes.append(Shape(kind.__name__))
        elif kind is tuple and len({len(each) for each in alike}) == 1 and 1 < len(alike[0]) < 4:
            shapes.append(Shape("tuple", tuple(shape_of(list(column)) or INT for column in zip(*alike))))
        elif kind in (list, tuple, Members):
            item = shape_of([item for each in alike for item in (each.items if kind is Members else each)])
            if item:
                shapes.append(Shape({list: "list", tuple: "sequence", Members: "set"}[kind], (item,)))
        elif kind is dict:
            key, item = (shape_of([part for each in alike for part in view(each)]) for view in (dict.keys, dict.values))
            if key and item:
                shapes.append(dict_of(key, item))
        elif kind is type(None) and len(alike) < len(values):
            shapes.append(NONE)
    return union(shapes) if shapes and shapes != [NONE] else None
