"""Makes new cases out of known ones."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from belljar_testgen.draw import Drawer
from belljar_testgen.values import Case, Members, Value, is_number, parts, replace

_LONGEST_LIST = 14
_LONGEST_TEXT = 60


def vary(case: Case, fresh: Case, drawer: Drawer) -> Case:
    """Changes one part, to something near it or to its counterpart in a freshly drawn case."""
    chance = drawer.chance
    everything = list(parts(case))
    if not everything:
        return case
    route, old = chance.choice(everything)
    new = _changed(old, drawer) if chance.random() < 0.75 else None
    if new is None:
        counterparts = dict(parts(fresh))
        if route not in counterparts or type(counterparts[route]) is not type(old) or chance.random() < 0.5:
            route = route[:1]
        new = counterparts[route]
    changed: Case = replace(case, route, new)
    return changed


def toward(case: Case, left: Any, right: Any) -> Iterator[Case]:
    """Cases that may make two compared values equal, supposing that one of them comes from the input."""
    for route, part in parts(case):
        for new in _bridges(part, left, right):
            if new != part:
                yield replace(case, route, new)


def _bridges(part: Value, left: Any, right: Any) -> Iterator[Value]:
    for seen, wanted in ((left, right), (right, left)):
        if type(part) is str and type(seen) is str:
            at = part.lower().find(seen.lower())
            if at >= 0 and len(wanted) < _LONGEST_TEXT:
                yield part[:at] + wanted + part[at + len(seen) :]
                yield (part[: at + len(seen)] + wanted + part[at:])[: 2 * _LONGEST_TEXT]
        elif not is_number(seen):
            continue
        elif is_number(part):
            moved = part + wanted - seen
            scaled = [part * wanted / seen] if seen and seen != part else []
            for number in (moved, *scaled, *((moved + 1, moved - 1) if seen == part else ())):
                yield round(number) if type(part) is int else float(round(number, 6))
        elif (
            type(part) in (str, list)
            and len(part) == seen
            and part
            and 0 <= wanted <= (300 if type(part) is str else 25)
        ):
            for length in (int(wanted), int(wanted) + 1):
                yield (part * (length // len(part) + 1))[:length]
        elif type(part) is str and type(seen) is int and str(seen) in part:
            for number in (wanted, wanted + 1, wanted - 1):
                yield part.replace(str(seen), str(number), 1)


def _changed(value: Value, drawer: Drawer) -> Value:
    chance = drawer.chance
    kind = type(value)
    if kind is bool:
        return not value
    if is_number(value):
        step = chance.choice((1, 1, 2, 10) if kind is int else (1, 0.5, 0.1))
        near = (value + step, value - step, value + step, value - step, -value, value * 2, value // 2, 0)
        return kind(round(chance.choice((*near, drawer.near_constant())), 6)) + 0
    if kind is str:
        at = chance.randint(0, len(value))
        before, after, piece = value[:at], value[at:], drawer.texts.piece()
        options = (
            *(before + piece + after, before + piece + after[1:], before + after[1:], value + piece, piece + value),
            *(before + after[:1].swapcase() + after[1:], before + after[:1] + after, before, after, after + before),
            *(value + drawer.texts.field(),) * 3,
        )
        return chance.choice(options)[: max(_LONGEST_TEXT, len(value))]
    if kind is Members:
        return Members(value.items[1:])
    if kind is list and value:
        items = list(value)
        here, there = chance.randrange(len(items)), chance.randrange(len(items))
        roll = chance.randrange(5)
        if roll == 0:
            del items[here]
        elif roll == 1:
            items[here], items[there] = items[there], items[here]
        elif roll == 2:
            items[here] = items[there]
        else:
            other = _changed(items[there], drawer) if roll == 3 else None
            items.insert(chance.randint(0, len(items)), items[there] if other is None else other)
        return items[:_LONGEST_LIST]
    return None
