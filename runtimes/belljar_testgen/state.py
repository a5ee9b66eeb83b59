"""Puts the module's variables back after each call, so that no case depends on those before it."""

from __future__ import annotations

import copy
from typing import Any, NamedTuple

from belljar_testgen.literals import Literals
from belljar_testgen.names import Names

_SCALARS = (int, float, str, bytes, bool, tuple, frozenset, type(None))
_LARGEST = 2000


class Variable(NamedTuple):
    holder: Any
    holder_text: str
    name: str
    original: Any
    saved: Any  # A copy, if it can change in place.

    @property
    def text(self) -> str:
        return f"{self.holder_text}.{self.name}"


class ModuleState:
    def __init__(self, names: Names) -> None:
        module = names.module
        holders: list[tuple[Any, str]] = [(module, names.alias)]
        for name, value in list(vars(module).items()):
            if type(value) in (type, type(Literals)) and value.__module__ == module.__name__:
                holders.append((value, names.member(name)))
        self._variables: list[Variable] = []
        self._caches = []
        for holder, holder_text in holders:
            for name, value in list(vars(holder).items()):
                if type(value).__name__ == "_lru_cache_wrapper":
                    self._caches.append(value)
                elif name.startswith("__"):
                    continue
                elif type(value) in _SCALARS:
                    self._variables.append(Variable(holder, holder_text, name, value, value))
                elif isinstance(value, (list, dict, set)) and len(value) < _LARGEST:
                    saved = _comparable_copy(value)
                    if saved is not None:
                        self._variables.append(Variable(holder, holder_text, name, value, saved))

    def changed(self) -> list[Variable]:
        return [each for each in self._variables if _has_changed(each)]

    def restore(self, changed: list[Variable]) -> None:
        for cache in self._caches:
            cache.cache_clear()
        for each in changed:
            setattr(each.holder, each.name, each.original)
            if each.saved is not each.original:
                each.original.clear()
                refill = each.original.extend if isinstance(each.original, list) else each.original.update
                refill(copy.deepcopy(each.saved))

    def reset(self, text: str, literals: Literals) -> str:
        """The statement with which a fixture does the same."""
        variable = next(each for each in self._variables if each.text == text)
        value = literals.exact(variable.saved) if type(variable.saved) in (*_SCALARS, list, dict, set) else None
        if value is None or len(value) > 40:
            value = f"copy.deepcopy({text})"
        return f'monkeypatch.setattr({variable.holder_text}, "{variable.name}", {value})'


def _comparable_copy(value: Any) -> Any:
    try:
        saved = copy.deepcopy(value)
        return saved if saved == value else None
    except Exception:
        return None


def _has_changed(variable: Variable) -> bool:
    value = vars(variable.holder).get(variable.name)
    if value is not variable.original:
        return True
    try:
        return value is not variable.saved and bool(value != variable.saved)
    except Exception:
        return True
