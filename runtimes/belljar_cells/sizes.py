"""The limits on ranges, lists, dicts and sets. Where it can be known, the refusal comes before the memory is taken."""

from __future__ import annotations

from collections import Counter
from itertools import chain, compress, islice, repeat
from operator import imul, index, mul

from belljar_cells import texts
from belljar_cells.flow import is_iterable
from belljar_cells.refusals import LimitExceeded, refuse, state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Sized
    from typing import Any

MAX_RANGE = 100_000
MAX_ITEMS = 10_000
CONTAINERS = (list, dict, set)
MAX_NAMES_TOLD = 10


def _too_large(kind: type) -> LimitExceeded:
    return LimitExceeded(f"A {kind.__name__} may have at most {MAX_ITEMS:,} items in restricted mode")


def _oversized_kind(value: Any) -> Any:
    if issubclass(type(value), CONTAINERS):
        for kind in CONTAINERS:
            # Not len(), which would run the code of a subclass.
            if issubclass(type(value), kind) and kind.__len__(value) > MAX_ITEMS:
                return kind
    return None


def sized(value: object) -> Any:
    if state.restricted and (kind := _oversized_kind(value)):
        refuse(_too_large(kind))
    return value


class Oversized:
    """Refuses each call that leaves a variable too large. The variable stays, since it may hold earlier calls' work."""

    def __init__(self) -> None:
        self._known: dict[int, tuple[object, int]] = {}

    def check(self, namespace: dict[str, object]) -> LimitExceeded | None:
        """What was refused before passes until it grows, or every later call would fail."""
        before, self._known, names = self._known, {}, []
        for name, value in namespace.copy().items():
            if kind := _oversized_kind(value):
                size = kind.__len__(value)
                self._known[id(value)] = value, size
                if id(value) not in before or size > before[id(value)][1]:
                    names.append(name)
        if not names:
            return None
        told = ", ".join(texts.cut(str(name), 100) for name in names[:MAX_NAMES_TOLD])
        if len(names) > MAX_NAMES_TOLD:
            told += f" and {len(names) - MAX_NAMES_TOLD} more"
        return LimitExceeded(
            f"In restricted mode no variable may be left with a list, dict or set of more than {MAX_ITEMS:,} items."
            f" The code ran, and these are kept as it left them: {told}. %undo returns to before this call"
        )

    def forget(self) -> None:
        self._known = {}


def guarded_range(*arguments: Any, **options: Any) -> range:
    made = range(*arguments, **options)
    if state.restricted and made[MAX_RANGE:]:
        refuse(LimitExceeded(f"A range may have at most {MAX_RANGE:,} items in restricted mode"))
    return made


def _may_be_endless(items: object) -> bool:
    return state.restricted and is_iterable(items) and not hasattr(type(items), "__len__")


def list_items(items: Any) -> Any:
    """Enough of them to tell whether the list is too long."""
    return islice(items, MAX_ITEMS + 1) if state.restricted and is_iterable(items) else items


def unpacked(items: Any, others: int) -> Any:
    """For `first, *rest = items`, with the number of targets that have no star."""
    if not state.restricted or not is_iterable(items):
        return items
    return compress(items, chain(repeat(True, MAX_ITEMS + others), map(refuse, map(_too_large, [list]))))


def set_items(items: Any) -> Any:
    return _while_few_differ(items) if _may_be_endless(items) else items


def _while_few_differ(items: Iterable[object]) -> Iterator[object]:
    seen = set()
    for item in items:
        yield item
        seen.add(item)
        if len(seen) > MAX_ITEMS:
            return


def _until_full(made: Sized, items: Iterable[Any]) -> Iterator[Any]:
    for item in items:
        yield item
        sized(made)


def constructor(kind: Any) -> Callable[..., object]:
    def construct(*arguments: Any, **options: object) -> object:
        if len(arguments) == 1:
            (items,) = arguments
            if kind.__init__ is list.__init__ and kind.__new__ is list.__new__:
                arguments = (list_items(items),)
            elif kind is Counter or (kind.__init__ is set.__init__ and kind is not set):
                arguments = (set_items(items),)
            elif (kind is dict or (kind is set and not options)) and _may_be_endless(items):
                made = kind()
                made.update(items if kind is dict and hasattr(items, "keys") else _until_full(made, items), **options)
                return sized(made)
        return sized(kind(*arguments, **options))

    return construct


def from_keys(method: Callable[..., object]) -> Callable[..., object]:
    def construct(*arguments: object, **options: object) -> object:
        return sized(method(*map(set_items, arguments[:1]), *arguments[1:], **options))

    return construct


def factors(left: object, right: object) -> tuple[object, object]:
    if issubclass(type(left), list):
        return left, multiplier(left, right)
    if issubclass(type(right), list):
        return multiplier(right, left), right
    return left, right


def multiplier(items: Any, times: Any) -> Any:
    kind = type(times)
    if not state.restricted or getattr(type(items), "__mul__", None) is not list.__mul__:
        return times
    # An array has __index__ too, and multiplies item by item.
    if hasattr(kind, "__index__") and not hasattr(kind, "__len__"):
        if not hasattr(kind, "__mul__") and not hasattr(kind, "__rmul__"):
            times = index(times)
        if list.__len__(items) * index(times) > MAX_ITEMS:
            refuse(_too_large(list))
    return times


def guarded_mul(left: object, right: object, /) -> object:
    return mul(*factors(left, right))


def guarded_imul(left: object, right: object, /) -> object:
    return imul(*factors(left, right))


class _ListToMultiply:
    def __init__(self, items: object) -> None:
        self.items = items

    def __imul__(self, times: object) -> Any:
        return guarded_imul(self.items, times)


class _Owner:
    """Stands for `a` in `a.b *= n` and `a[i] *= n`, so that the list can be seen though it is fetched only once."""

    def __init__(self, owner: object) -> None:
        object.__setattr__(self, "owner", owner)

    def __getattribute__(self, name: str) -> object:
        return _to_multiply(getattr(_owner_in(self), name))

    def __setattr__(self, name: str, value: object) -> None:
        setattr(_owner_in(self), name, value)

    def __getitem__(self, key: object) -> object:
        return _to_multiply(_owner_in(self)[key])

    def __setitem__(self, key: object, value: object) -> None:
        _owner_in(self)[key] = value


def _owner_in(proxy: _Owner) -> Any:
    return object.__getattribute__(proxy, "owner")


def _to_multiply(value: object) -> object:
    return _ListToMultiply(value) if issubclass(type(value), list) else value


def attribute_owner(owner: object) -> object:
    return _Owner(owner) if state.restricted else owner


def item_owner(owner: object) -> object:
    # Not a table or an array, which warn by who holds them.
    return _Owner(owner) if state.restricted and issubclass(type(owner), (list, dict)) else owner
