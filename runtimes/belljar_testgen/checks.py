"""Turns a value into assertions: one where a literal equals it, else one for each of its parts."""

from __future__ import annotations

import collections
import functools
import inspect
import re
from collections.abc import Iterator, Mapping
from typing import Any

from belljar_testgen.literals import Literals
from belljar_testgen.messages import Check
from belljar_testgen.names import Names
from belljar_testgen.values import quote

_DEEPEST = 3
_NO_OBJECTS = ("builtins", "numpy", "pandas", "collections", "pathlib", "_io", "belljar_testgen")
_ITEMS_SHOWN = 4
_MOST_ATTRIBUTES = 40


class Checker:
    def __init__(self, names: Names) -> None:
        self._names = names
        self.literals = Literals(names)

    def of(self, subject: str, value: Any, depth: int = 0) -> list[Check]:
        if value is None or type(value) is bool:
            return [Check(subject, f"is {value}")]
        if isinstance(value, float) and value != value:
            return [Check(f"math.isnan({subject})")]
        text = self.literals.expected(value)
        if text in ("True", "False"):
            return [Check(f"bool({subject})", f"is {text}")]
        if text is not None:
            return [Check(subject, f"== {text}")]
        return list(self.in_parts(subject, value, depth + 1)) if depth <= _DEEPEST else []

    def of_state(self, subject: str, value: Any) -> list[Check]:
        """Like `of`, but an object is always taken apart: to compare it with its own constructor would say nothing."""
        return list(self._attributes(subject, value, 1, False)) if _is_object(value) else self.of(subject, value)

    def in_parts(self, subject: str, value: Any, depth: int) -> Iterator[Check]:
        kind = type(value)
        home = str(kind.__module__).partition(".")[0]
        if home in ("numpy", "pandas"):
            yield from self._table(subject, value, depth)
        elif isinstance(value, re.Match):
            yield from self.of(f"{subject}.group()", value.group(), depth)
        elif isinstance(value, re.Pattern):
            yield from self.of(f"{subject}.pattern", value.pattern, depth)
        elif kind is int:
            yield Check(f"{subject}.bit_length()", f"== {value.bit_length()}", weak=True)
            yield Check(f"{subject} % 1_000_000_007", f"== {value % 1_000_000_007}")
        elif kind in (str, bytes):
            yield Check(f"len({subject})", f"== {len(value)}", weak=True)
            yield from self.of(f"{subject}[:60]", value[:60], depth)
            yield from self.of(f"{subject}[-60:]", value[-60:], depth)
        elif kind in (list, tuple):
            yield Check(f"len({subject})", f"== {len(value)}", weak=True)
            for index in range(len(value)) if len(value) <= _ITEMS_SHOWN else (0, 1, -1):
                yield from self.of(f"{subject}[{index}]", value[index], depth)
        elif isinstance(value, Mapping) and (home in ("builtins", "collections") or isinstance(value, dict)):
            yield Check(f"len({subject})", f"== {len(value)}", weak=True)
            for key in list(value)[: 2 * _ITEMS_SHOWN]:
                text = self.literals.exact(key)
                if text is not None:
                    yield from self.of(f"{subject}[{text}]", value[key], depth)
        elif kind in (set, frozenset):
            yield Check(f"len({subject})", f"== {len(value)}", weak=True)
        elif isinstance(value, (list, tuple, collections.deque)) or kind.__name__.startswith(("dict_", "odict_")):
            yield from self.of(f"list({subject})", list(value), depth)
        elif inspect.isfunction(value) or isinstance(value, functools.partial):
            yield from self._answers(subject, value, depth)
        elif kind.__name__ in ("StringIO", "BytesIO"):
            yield from self.of(f"{subject}.getvalue()", value.getvalue(), depth)
        elif isinstance(value, (str, BaseException)):
            yield from self.of(f"str({subject})", str(value), depth)
        elif _is_object(value):
            name = self._names.of_class(kind)
            if name and depth == 1:
                yield Check(f"isinstance({subject}, {name})", weak=True)
            public = list(self._attributes(subject, value, depth, False))
            yield from public or self._attributes(subject, value, depth, private=depth == 1)

    def _table(self, subject: str, value: Any, depth: int) -> Iterator[Check]:
        name = type(value).__name__
        if name in ("NAType", "NaTType"):
            yield Check(subject, f"is pd.{name.removesuffix('Type')}")
        elif getattr(value, "size", 0) > 200:
            yield Check(f"{subject}.shape", f"== {value.shape}", weak=True)
            if name == "ndarray":
                yield from self.of(f"{subject}.ravel()[:5].tolist()", value.ravel()[:5].tolist(), depth)
        elif name == "DataFrame":
            yield from self.of(f'{subject}.to_dict("list")', value.to_dict("list"), depth - 1)
        elif hasattr(value, "tolist"):
            yield from self.of(f"{subject}.tolist()", value.tolist(), depth - 1)
        if name in ("DataFrame", "Series") and len(value) <= 200 and value.index.tolist() != list(range(len(value))):
            yield from self.of(f"{subject}.index.tolist()", value.index.tolist(), depth)

    def _answers(self, subject: str, function: Any, depth: int) -> Iterator[Check]:
        """A function is known by what it returns."""
        for arguments in ((3,), ("hello",), (3, 4), (), ([3, 1, 2],)):
            try:
                answer = function(*arguments)
            except Exception:
                continue
            texts = [str(self.literals.exact(each)) for each in arguments]
            if not callable(answer):
                yield from self.of(f"{subject}({', '.join(texts)})", answer, _DEEPEST)
            return

    def _attributes(self, subject: str, value: Any, depth: int, private: bool) -> Iterator[Check]:
        kind = type(value)
        names = list(getattr(value, "__dict__", ()))
        for base in kind.__mro__:
            if not str(base.__module__).startswith(("builtins", "pydantic", "enum")):
                for name, member in vars(base).items():
                    if isinstance(member, property) or inspect.ismemberdescriptor(member):
                        names.append(name)
        wanted = [
            name
            for name in dict.fromkeys(names)
            if isinstance(name, str) and name.isidentifier() and name.startswith("_") == private and name[:2] != "__"
        ]
        for name in wanted[: _MOST_ATTRIBUTES if depth == 1 else 2 * _ITEMS_SHOWN]:
            try:
                part = getattr(value, name)
            except Exception:
                continue
            if not callable(part):
                yield from self.of(f"{subject}.{name}", part, depth)
        if not private and depth == 1:
            yield from self._views(subject, value, bool(wanted))

    def _views(self, subject: str, value: Any, has_attributes: bool) -> Iterator[Check]:
        """What an object shows through its special methods."""
        kind = type(value)
        try:
            if hasattr(kind, "__len__") and hasattr(kind, "__iter__") and not hasattr(kind, "__next__"):
                if len(value) < 50:
                    view: Any = dict if isinstance(value, Mapping) else list
                    yield from self.of(f"{view.__name__}({subject})", view(value), _DEEPEST)
            elif not has_attributes and " at 0x" not in repr(value) and len(repr(value)) < 500:
                yield Check(f"repr({subject})", f"== {quote(repr(value))}")
        except Exception:
            return


def _is_object(value: Any) -> bool:
    kind = type(value)
    return (
        str(kind.__module__).partition(".")[0] not in _NO_OBJECTS
        and (hasattr(value, "__dict__") or hasattr(kind, "__slots__"))
        and not isinstance(value, (list, dict, set, type))
        and kind.__name__ not in ("Fraction", "UUID")
    )
