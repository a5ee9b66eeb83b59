"""Swaps a function for a guarded one at the moment that restricted code calls it.

The builtins stay what they are, so `type(x) is list` holds, and libraries, which import through them, notice nothing.
"""

from __future__ import annotations

import operator
from itertools import starmap
from types import BuiltinFunctionType, FunctionType, GenericAlias

from belljar_cells import access, sizes
from belljar_cells.refusals import checkpoint, state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

# A method call is left alone unless it has one of these names.
METHODS = access.FUNCTIONS | {
    *("attrgetter", "methodcaller", "mul", "imul", "starmap"),
    *("fromkeys", "Counter", "OrderedDict", "defaultdict"),
}
# These are guarded wherever they are named, as in `reduce(getattr, ...)`. Nothing depends on their identity.
BY_NAME = ("getattr", "setattr", "delattr")


def _mapping(kind: Callable[..., object]) -> Callable[..., object]:
    def guarded(*arguments: object, **options: object) -> object:
        return kind(*map(callee, arguments[:1]), *arguments[1:], **options)

    return guarded


_GUARDED: dict[int, object] = {
    id(range): sizes.guarded_range,
    id(vars): access.guarded_vars,
    id(map): _mapping(map),
    id(starmap): _mapping(starmap),
    id(operator.attrgetter): access.guarded_attrgetter,
    id(operator.methodcaller): access.guarded_methodcaller,
    id(operator.mul): sizes.guarded_mul,
    id(operator.imul): sizes.guarded_imul,
    **{id(kind): sizes.constructor(kind) for kind in sizes.CONTAINERS},
}


def callee(function: Any) -> Any:
    if state.refusal is not None:
        checkpoint()
    kind = type(function)
    if kind is FunctionType or not state.restricted:
        return function
    if guarded := _GUARDED.get(id(function)):
        return guarded
    if kind is BuiltinFunctionType:
        name = function.__name__
        if name in BY_NAME:
            return access.by_name(function)
        if name == "fromkeys":
            return sizes.from_keys(function)
        return access.reached(function) if name in access.FUNCTIONS else function
    if kind is GenericAlias and any(function.__origin__ is each for each in sizes.CONTAINERS):
        return callee(function.__origin__)
    return (
        sizes.constructor(function) if issubclass(kind, type) and issubclass(function, sizes.CONTAINERS) else function
    )
