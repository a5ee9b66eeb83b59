"""Makes up text that a regular expression is likely to match."""

from __future__ import annotations

import functools
import importlib
import re
import sys
from random import Random
from typing import Any

_parser = importlib.import_module("re._parser" if sys.version_info >= (3, 11) else "sre_parse")
_CATEGORIES = {"CATEGORY_DIGIT": "1234567890", "CATEGORY_SPACE": " ", "CATEGORY_NOT_WORD": " -.!"}
_LETTERS = "abcde"


def matching(pattern: str, chance: Random) -> str:
    return _sequence(_parsed(pattern), chance)


@functools.cache
def _parsed(pattern: str) -> Any:
    try:
        return _parser.parse(pattern)
    except (re.error, RecursionError, OverflowError):
        return []


def _sequence(items: Any, chance: Random) -> str:
    return "".join(_item(str(kind), detail, chance) for kind, detail in items)[:80]


def _item(kind: str, detail: Any, chance: Random) -> str:
    if kind == "LITERAL":
        return chr(detail)
    if kind == "RANGE":
        return chr(chance.randint(*detail))
    if kind == "CATEGORY":
        return chance.choice(_CATEGORIES.get(str(detail), _LETTERS))
    if kind == "IN" and str(detail[0][0]) != "NEGATE":
        return _sequence([detail[0] if chance.random() < 0.5 else chance.choice(detail)], chance)
    if kind in ("IN", "ANY", "NOT_LITERAL"):
        return chance.choice(_LETTERS if chance.random() < 0.8 else " -!")
    if kind == "BRANCH":
        return _sequence(chance.choice(detail[1]), chance)
    if kind == "SUBPATTERN":
        return _sequence(detail[-1], chance)
    if kind.endswith("_REPEAT"):
        least, most, repeated = detail
        return "".join(_sequence(repeated, chance) for _ in range(min(chance.randint(least, min(most, least + 3)), 40)))
    return ""
