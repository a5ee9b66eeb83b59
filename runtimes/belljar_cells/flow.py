"""The limits on loops and on the depth of calls."""

from __future__ import annotations

from collections import defaultdict
from itertools import chain, compress, repeat
from sys import _getframe

from belljar_cells import sources
from belljar_cells.refusals import LimitExceeded, checkpoint, refuse, state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import FrameType
    from typing import Any

MAX_PASSES = 100_000
MAX_DEPTH = 100
CO_OPTIMIZED = 1
NOT_FUNCTIONS = ("<listcomp>", "<setcomp>", "<dictcomp>", "<genexpr>")

# By the identity of a frame, and then by nesting. A variable would show in locals().
_while_loops: dict[int, dict[int, Iterator[bool]]] = {}


def _one_pass_too_many() -> bool:
    if state.restricted:
        refuse(LimitExceeded(f"A loop or comprehension made more than {MAX_PASSES:,} passes in restricted mode"))
    return True


def _allowance() -> Iterator[bool]:
    return chain(repeat(True, MAX_PASSES), iter(_one_pass_too_many, None))


def is_iterable(items: object) -> bool:
    """What is not is handed back as it is, for the interpreter to complain of in its own words and place."""
    return hasattr(type(items), "__iter__") or hasattr(type(items), "__getitem__")


def passes(items: Any, allowance: Iterator[bool] | None = None) -> Any:
    # compress draws on the allowance only once it has an item, and puts no frame between the loop and its iterator.
    return compress(items, allowance or _allowance()) if state.restricted and is_iterable(items) else items


def passes_with_allowances(items: Any) -> Any:
    """For the first clause of a comprehension. Each later clause has one allowance for the whole of it."""
    return zip(repeat(defaultdict(_allowance)), passes(items)) if is_iterable(items) else items


class _AsyncPasses:
    def __init__(self, items: Any, allowance: Iterator[bool] | None, later: object) -> None:
        self.iterator = type(items).__aiter__(items)
        self.allowance = allowance or _allowance()
        self.later = later

    def __aiter__(self) -> object:
        return self if hasattr(type(self.iterator), "__anext__") else self.iterator

    async def __anext__(self) -> object:
        item = await type(self.iterator).__anext__(self.iterator)
        next(self.allowance)
        return item if self.later is None else (self.later, item)


def async_passes(items: object, allowance: Iterator[bool] | None = None, later: object = None) -> object:
    return _AsyncPasses(items, allowance, later) if hasattr(type(items), "__aiter__") else items


def async_passes_with_allowances(items: object) -> object:
    return async_passes(items, None, defaultdict(_allowance))


def before_while(nesting: int) -> None:
    _while_loops.setdefault(id(_getframe(1)), {})[nesting] = _allowance()


def while_pass(nesting: int) -> None:
    if state.restricted:
        checkpoint()
        next(_while_loops[id(_getframe(1))][nesting])


def after_outermost_while() -> None:
    _while_loops.pop(id(_getframe(1)), None)


def enter_function() -> None:
    """Counts the stack itself, which no exception or suspended generator can put out of step."""
    if not state.restricted:
        return
    if state.refusal is not None:
        checkpoint()
    try:
        _getframe(MAX_DEPTH + 1)
    except ValueError:
        return
    depth = 0
    frame: FrameType | None = _getframe(1)
    while frame:
        code = frame.f_code
        if code.co_flags & CO_OPTIMIZED and sources.is_cell(code) and code.co_name not in NOT_FUNCTIONS:
            depth += 1
        frame = frame.f_back
    if depth > MAX_DEPTH:
        refuse(LimitExceeded(f"Functions went more than {MAX_DEPTH} calls deep in restricted mode"))
