"""Inputs as trees that can be written as Python, taken apart and put together. None is ever changed in place."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

# Plain data, or one of the classes below.
Value = Any
# One value for each slot of a subject.
Case = tuple[Value, ...]
Route = tuple[int, ...]


@dataclass(frozen=True)
class Raw:
    """An expression that is taken whole, such as an enum's member."""

    text: str


@dataclass(frozen=True)
class Make:
    """A call. An argument with an empty label is positional."""

    callee: str
    labels: tuple[str, ...]
    arguments: tuple[Value, ...]


@dataclass(frozen=True)
class Members:
    """A set, in an order that no hash seed changes."""

    items: tuple[Value, ...]


@dataclass(frozen=True)
class File:
    """The name of a file in an empty folder. With no content, it does not exist. `a/b` stands for the folder `a`."""

    name: str
    content: str | None
    as_path: bool


OMITTED = Raw("...")


def make(callee: str, *arguments: Value) -> Make:
    return Make(callee, ("",) * len(arguments), arguments)


def quote(string: str | bytes) -> str:
    shown = repr(string)
    return shown if '"' in shown else shown.replace("'", '"')


def text(value: Value) -> str:
    kind = type(value)
    if kind is str or kind is bytes:
        return quote(value)
    if kind is float and not math.isfinite(value):
        return f'float("{value}")'
    if kind is float:
        return repr(value + 0.0)  # Never -0.0.
    if kind is list:
        return f"[{', '.join(map(text, value))}]"
    if kind is tuple:
        return f"({', '.join(map(text, value))}{',' * (len(value) == 1)})"
    if kind is dict:
        return "{" + ", ".join(f"{text(key)}: {text(item)}" for key, item in value.items()) + "}"
    if kind is Members:
        return "{" + ", ".join(dict.fromkeys(map(text, value.items))) + "}" if value.items else "set()"
    if kind is Make:
        return f"{value.callee}({argument_list(value.labels, [text(each) for each in value.arguments])})"
    if kind is File:
        name = quote(value.name.partition("/")[0])
        return f"Path({name})" if value.as_path else name
    return str(value.text) if kind is Raw else repr(value)


def argument_list(labels: Sequence[str], texts: Sequence[str]) -> str:
    return ", ".join(f"{label}={each}" if label else each for label, each in zip(labels, texts))


def children(value: Value) -> Sequence[Value]:
    if isinstance(value, (list, tuple)):
        return value
    if isinstance(value, dict):
        return list(value.values())
    if isinstance(value, bytes):
        return (value.decode("latin-1"),)  # So all that is done to text is done to bytes.
    if isinstance(value, File):
        return () if value.content is None else (value.content,)
    if isinstance(value, Make):
        # A date with one part changed is seldom one that a person would write.
        return () if value.callee in ("date", "datetime") else value.arguments
    return value.items if isinstance(value, Members) else ()


def parts(value: Value, route: Route = ()) -> Iterator[tuple[Route, Value]]:
    """All that a value holds, at any depth."""
    for index, child in enumerate(children(value)):
        yield (*route, index), child
        yield from parts(child, (*route, index))


def replace(value: Value, route: Route, new: Value) -> Value:
    if not route:
        return new
    items = list(children(value))
    items[route[0]] = replace(items[route[0]], route[1:], new)
    if isinstance(value, dict):
        return dict(zip(value, items))
    if isinstance(value, Make):
        return Make(value.callee, value.labels, tuple(items))
    if isinstance(value, bytes):
        return items[0].encode("latin-1", "replace")
    if isinstance(value, File):
        return File(value.name, items[0], value.as_path)
    return Members(tuple(items)) if isinstance(value, Members) else type(value)(items)


def type_name(value: Value) -> str:
    return value.callee if isinstance(value, Make) else type(value).__name__


def is_number(value: Value) -> bool:
    return type(value) is int or (type(value) is float and math.isfinite(value))


def weight(value: Value) -> float:
    """Roughly how much a reader has to take in."""
    kind = type(value)
    if isinstance(value, int):
        return 1 + len(str(abs(value)).rstrip("0")) * 0.5 + (value <= 1) + (abs(value) > 1000)
    if isinstance(value, float):
        return 0.5 + len(repr(value).rstrip("0")) * 0.4 + (value <= 0)
    if kind is str or kind is bytes:
        return 1 + max(len(value), 5) * 0.25
    if value is OMITTED:
        return 0
    return 1 + sum(map(weight, children(value))) + (len(value) if kind is dict else 0)
