"""What instrumented code calls as it runs. The state is global because these are the search's innermost loop."""

from __future__ import annotations

import builtins
import operator
from collections.abc import Callable
from typing import Any

PREFIX = "_belljar_"
UNLIMITED = 1 << 60
# A comparison's goals, counted from its site.
TRUE, FALSE, EQUAL, BELOW, ABOVE, JUST_BELOW, JUST_ABOVE = range(7)
GOALS_OF_A_COMPARISON = 7
COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "Eq": operator.eq,
    "NotEq": operator.ne,
    "Lt": operator.lt,
    "LtE": operator.le,
    "Gt": operator.gt,
    "GtE": operator.ge,
    "In": lambda item, group: item in group,
    "NotIn": lambda item, group: item not in group,
}
_NUMBERS = (int, float)
_GROUPS = (dict, set, frozenset, list, tuple)

hits: set[int] = set()
# For each comparison, the operands that came closest to each other.
operands: dict[int, tuple[Any, Any]] = {}
steps_left = UNLIMITED


class Exhausted(BaseException):
    """The call has used up its steps or its time."""


def install() -> None:
    for probe in (tick, mark, truth, compare):
        setattr(builtins, PREFIX + probe.__name__, probe)


def tick() -> bool:
    global steps_left
    steps_left -= 1
    if steps_left < 0:
        raise Exhausted
    return True


def mark(goal: int) -> None:
    hits.add(goal)


def truth(goal: int, value: Any) -> Any:
    hits.add(goal if value else goal + 1)
    return value


def compare(site: int, name: str, left: Any, right: Any) -> Any:
    result = COMPARISONS[name](left, right)
    hits.add(site if result is True else site + FALSE)
    if type(left) in _NUMBERS and type(right) in _NUMBERS:
        if -1e15 < left < 1e15 and -1e15 < right < 1e15:
            gap = left - right
            hits.add(site + (EQUAL if gap == 0 else BELOW if gap < 0 else ABOVE))
            if gap == 1 or gap == -1:
                hits.add(site + (JUST_BELOW if gap < 0 else JUST_ABOVE))
            known = operands.get(site)
            if known is None or type(known[1]) is str or abs(gap) < abs(known[0] - known[1]):
                operands[site] = left, right
    elif site not in operands and type(left) is bytes and type(right) is bytes:
        operands[site] = left.decode("latin-1"), right.decode("latin-1")
    elif site not in operands and type(left) is str:
        if type(right) is str:
            operands[site] = left, right
        elif type(right) in _GROUPS and 0 < len(right) < 100:
            operands[site] = left, min((each for each in right if type(each) is str), default="")
    return result
