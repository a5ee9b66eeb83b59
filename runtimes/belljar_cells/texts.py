"""Turns values into text of a bounded length."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

# The time to write out an int grows with the square of its length.
MAX_DIGITS = 100_000
DIGITS_PER_BIT = 0.30103
BRACKETS: dict[type, tuple[str, str]] = {
    list: ("[", "]"),
    tuple: ("(", ")"),
    dict: ("{", "}"),
    set: ("{", "}"),
    frozenset: ("frozenset({", "})"),
}


def valid(text: str) -> str:
    """A plain str in which lone surrogates are spelled out."""
    return str.encode(text, "utf-8", "backslashreplace").decode()


def cut(text: str, limit: int) -> str:
    text = valid(str.__getitem__(text, slice(limit + 1)))
    return text if len(text) <= limit else text[: limit - 3] + "..."


def cut_the_middle(text: str, limit: int) -> str:
    text, gap = valid(text), "\n  ...\n"
    half = (limit - len(gap)) // 2
    return text if len(text) <= limit else text[:half] + gap + text[-half:]


def type_name(value: object) -> str:
    # Not type(value).__name__, which a metaclass may answer.
    return cut(vars(type)["__name__"].__get__(type(value)), 200)


def start_of_repr(value: object, limit: int) -> str:
    """The repr, or a start of it that is longer than `limit`. A built-in container is read no further than that."""
    pieces = []
    for piece in _pieces(value, limit, set()):
        pieces.append(piece)
        limit -= len(piece)
        if limit < 0:
            break
    return valid("".join(pieces))


def _pieces(value: Any, limit: int, enclosing: set[int]) -> Iterator[str]:
    kind = type(value)
    if kind is int:
        yield _digits(value)
    elif kind is str or kind is bytes or kind is bytearray:
        yield repr(value[: limit + 1])
    elif type(kind) is not type or kind not in BRACKETS or not value:
        yield str.__getitem__(repr(value), slice(limit + 1))
    elif id(value) in enclosing:
        yield "...".join(BRACKETS[kind])
    else:
        enclosing.add(id(value))
        yield BRACKETS[kind][0]
        for index, item in enumerate(value.items() if kind is dict else value):
            if index:
                yield ", "
            if kind is dict:
                yield from _pieces(item[0], limit, enclosing)
                yield ": "
            yield from _pieces(item[1] if kind is dict else item, limit, enclosing)
        yield ",)" if kind is tuple and len(value) == 1 else BRACKETS[kind][1]
        enclosing.remove(id(value))


def _digits(number: int) -> str:
    digits = int(number.bit_length() * DIGITS_PER_BIT) + 1
    if digits > MAX_DIGITS:
        return f"<{'negative ' if number < 0 else ''}int of about {digits:,} digits>"
    # No interpreter refuses to write this many at once.
    step = 600
    if digits <= step:
        return repr(number)
    rest, groups = abs(number), []
    while rest:
        rest, group = divmod(rest, 10**step)
        groups.append(repr(group).zfill(step))
    return "-" * (number < 0) + "".join(reversed(groups)).lstrip("0")
