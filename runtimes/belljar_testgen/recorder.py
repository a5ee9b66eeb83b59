"""Notes the calls that the file's functions get, whoever makes them, as text that can make them again."""

from __future__ import annotations

import builtins
import contextlib
import inspect
import io
import itertools
import sys
import traceback
from collections import Counter
from types import FunctionType
from typing import Any

from belljar_testgen import probes, values
from belljar_testgen.instrument import Goals
from belljar_testgen.literals import Literals
from belljar_testgen.messages import Sighting
from belljar_testgen.names import Names
from belljar_testgen.source import Target

_UNKNOWN = "(...)"
_MOST_CALLS, _LONGEST_TEXT, _LONGEST_HISTORY = 300, 400, 5


class Recorder:
    """It stays in place for good, so it is for the end of a fork's life."""

    def __init__(self, names: Names, goals: Goals, functions: dict[Target, FunctionType]) -> None:
        self.sightings: list[Sighting] = []
        self._literals = Literals(names)
        self._entries = {goals.entry(target): (target, function) for target, function in functions.items()}
        self._codes = {id(function.__code__) for function in functions.values()}
        named = {**vars(builtins), **vars(names.module)}
        # By identity: each object, lest its address be used again, its text, and the calls that have changed it.
        self._known: dict[int, tuple[object, str, list[str]]] = {
            id(value): (value, name, []) for name, value in named.items() if callable(value)
        }
        self._counts: Counter[tuple[int, bool]] = Counter()
        setattr(builtins, probes.PREFIX + "mark", self._mark)

    def _mark(self, goal: int) -> None:
        if goal in self._entries:
            callers = itertools.islice(traceback.walk_stack(sys._getframe(2)), 4)
            is_inner = any(id(frame.f_code) in self._codes for frame, _ in callers)
            self._counts[goal, is_inner] += 1
            if self._counts[goal, is_inner] <= _MOST_CALLS:
                with contextlib.suppress(Exception):
                    self._note(*self._entries[goal], sys._getframe(1).f_locals, is_inner)

    def _note(self, target: Target, function: FunctionType, given: dict[str, Any], is_inner: bool) -> None:
        parameters = list(inspect.signature(function, follow_wrapped=False).parameters.values())
        this = given[parameters.pop(0).name] if target.owners and "staticmethod" not in target.decorators else ...
        written = {each.name: self._write(given[each.name]) for each in parameters}
        texts: list[str] = []
        for each in parameters:
            value = given[each.name]
            if each.kind is each.VAR_POSITIONAL:
                texts += map(self._write, value)
            elif each.kind is each.VAR_KEYWORD:
                texts += (f"{key}={self._write(item)}" for key, item in value.items())
            elif each.default is each.empty and each.kind is not each.KEYWORD_ONLY:
                texts.append(written[each.name])
            elif value is not each.default and written[each.name] != _UNKNOWN:
                texts.append(f"{each.name}={written[each.name]}")
        arguments = f"({', '.join(texts)})"
        if type(this).__init__ is function:
            written[type(this).__name__] = type(this).__name__ + arguments
            self._known[id(this)] = this, written[type(this).__name__], []
        _, receiver, history = self._known.get(id(this)) or (this, self._write(this), [])
        call = f"{receiver}.{target.node.name}{arguments}"
        self.sightings.append(Sighting(target.key, call, tuple(history), tuple(written.items()), is_inner))
        if target.is_changer and not is_inner and _UNKNOWN not in arguments and len(history) < _LONGEST_HISTORY:
            history.append(target.node.name + arguments)

    def _write(self, value: Any, depth: int = 0) -> str:
        kind = type(value)
        if id(value) in self._known:
            return self._known[id(value)][1]
        if kind in (io.StringIO, io.BytesIO):
            return f"io.{kind.__name__}({self._write(value.getvalue())})"
        if kind in (list, tuple) and len(value) < 50 and depth < 4:
            text = values.text(kind(values.Raw(self._write(each, depth + 1)) for each in value))
        else:
            text = values.text(value) if kind in (str, bytes) else self._literals.exact(value) or _UNKNOWN
        return text if len(text) <= _LONGEST_TEXT else _UNKNOWN
