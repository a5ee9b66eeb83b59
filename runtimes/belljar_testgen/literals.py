"""Writes a result as an expression that compares equal to it."""

from __future__ import annotations

import collections
import dataclasses
import datetime
import dis
import enum
import functools
import math
import pathlib
from typing import Any

from belljar_testgen.names import Names
from belljar_testgen.values import quote

LONGEST, _LONGEST_TEXT = 800, 200
_MOST_ITEMS = 200
_MAPPINGS = (dict, collections.OrderedDict, collections.defaultdict, collections.Counter)


class Unwritable(Exception):
    pass


class Literals:
    def __init__(self, names: Names) -> None:
        self._names = names

    def expected(self, value: Any) -> str | None:
        """With `pytest.approx` around numbers that another order of operations might round otherwise."""
        return self._bounded(value, approximate=True)

    def exact(self, value: Any) -> str | None:
        return self._bounded(value, approximate=False)

    def _bounded(self, value: Any, approximate: bool) -> str | None:
        try:
            text = self._write(value, approximate, 0)
        except Unwritable:
            return None
        return text if len(text) <= LONGEST else None

    def _write(self, value: Any, approximate: bool, depth: int) -> str:
        kind = type(value)
        if kind is int:
            if value.bit_length() > 400:
                raise Unwritable
            return repr(value)
        if kind is bool or value is None:
            return repr(value)
        if kind is str or kind is bytes:
            if len(value) > _LONGEST_TEXT:
                raise Unwritable
            return quote(value)
        if kind is float:
            if approximate and not depth and _is_minute(value):
                return f"pytest.approx({value:.8g}, rel=1e-6, abs=0)"
            if approximate and not _is_round(value):
                return _approx(_rounded(value), math.isnan(value))
            if math.isnan(value):
                raise Unwritable
            return _number(value)
        if depth > 8:
            raise Unwritable
        if kind in (list, tuple, set, frozenset) or kind in _MAPPINGS:
            return self._collection(value, approximate, depth + 1)
        return self._instance(value, approximate, depth + 1)

    def _collection(self, value: Any, approximate: bool, depth: int) -> str:
        if len(value) > _MOST_ITEMS:
            raise Unwritable
        if isinstance(value, (set, frozenset)):
            members = sorted((self._write(each, False, depth) for each in value), key=lambda each: (len(each), each))
            return "{" + ", ".join(members) + "}" if members else "set()"
        items = list(value.values()) if isinstance(value, dict) else value
        kinds = set(map(type, items))
        whole = (
            approximate
            and float in kinds
            and kinds <= {int, float}
            and all(type(each) is float or abs(each) < 100_000 for each in items)
            and not all(type(each) is int or _is_round(each) for each in items)
        )
        texts = [_rounded(each) if whole else self._write(each, approximate, depth) for each in items]
        if isinstance(value, dict):
            text = "{" + ", ".join(f"{self._write(key, False, depth)}: {each}" for key, each in zip(value, texts)) + "}"
        else:
            text = f"[{', '.join(texts)}]" if type(value) is list else f"({', '.join(texts)}{',' * (len(texts) == 1)})"
        if len(text) > LONGEST:
            raise Unwritable
        return _approx(text, any(map(math.isnan, items))) if whole else text

    def _instance(self, value: Any, approximate: bool, depth: int) -> str:
        kind = type(value)
        home = str(kind.__module__).partition(".")[0]
        if isinstance(value, enum.Enum):
            name = self._name(kind)
            is_named = value.name in kind.__members__ and value.name.isidentifier()
            return f"{name}.{value.name}" if is_named else f"{name}({self._write(value.value, False, depth)})"
        if home == "numpy" and getattr(value, "shape", None) == () and value.dtype.kind in "biufcU":
            return self._write(value.item(), approximate, depth)
        if home == "pandas" and kind.__name__ in ("Timestamp", "Timedelta", "Period"):
            frequency = f", {quote(value.freqstr)}" if kind.__name__ == "Period" else ""
            return f"pd.{kind.__name__}({quote(str(value))}{frequency})"
        if home == "datetime" and isinstance(getattr(value, "tzinfo", None), (type(None), datetime.timezone)):
            return repr(value).replace("datetime.", "")
        if (home, kind.__name__) in (("decimal", "Decimal"), ("uuid", "UUID")) and value == value:
            return f"{kind.__name__}({quote(str(value))})"
        if (home, kind.__name__) == ("fractions", "Fraction") or kind in (range, bytearray):
            return repr(value)
        if kind is complex and math.isfinite(abs(value)):
            text = f"complex({_rounded(value.real)}, {_rounded(value.imag)})"
            return _approx(text, False) if approximate else repr(value)
        if isinstance(value, pathlib.PurePosixPath):
            return f"Path({quote(str(value))})"
        if isinstance(value, type):
            return self._name(value)
        if isinstance(value, tuple) and hasattr(kind, "_fields"):
            fields = list(kind._fields)
        elif _is_plain_dataclass(kind):
            fields = [field.name for field in dataclasses.fields(kind) if not _is_unset(field, value)]
        else:
            raise Unwritable
        texts = [f"{name}={self._write(getattr(value, name), approximate, depth)}" for name in fields]
        if hasattr(kind, "__post_init__") and any("pytest.approx(" in each for each in texts):
            raise Unwritable  # Its checks would get no number.
        return f"{self._name(kind)}({', '.join(texts)})"

    def _name(self, kind: type) -> str:
        name = self._names.of_class(kind)
        if name is None:
            raise Unwritable
        return name


def _is_unset(field: dataclasses.Field[Any], instance: Any) -> bool:
    """Whether it holds its default, and that is None or an empty collection."""
    value = getattr(instance, field.name)
    if value is None:
        return field.default is None
    factory: object = field.default_factory
    return factory in (list, dict, set) and type(value) is factory and not value


def _is_plain_dataclass(kind: Any) -> bool:
    """Whether its constructor and its equality are the generated ones, which hide nothing."""
    return (
        dataclasses.is_dataclass(kind)
        and _only_checks(getattr(kind, "__post_init__", None))
        and all(field.init and field.compare for field in dataclasses.fields(kind))
        and all(
            getattr(getattr(getattr(kind, name), "__code__", None), "co_filename", "").startswith("<")
            for name in ("__init__", "__eq__")
        )
    )


@functools.cache
def _only_checks(method: Any) -> bool:
    """Whether a `__post_init__` leaves the fields as they were given."""
    if method is None:
        return True
    code = getattr(method, "__code__", None)
    if code is None or code.co_argcount > 1 or {"__setattr__", "setattr", "super"} & set(code.co_names):
        return False
    return all(each.opname != "STORE_ATTR" for each in dis.get_instructions(code))


def _is_minute(number: float) -> bool:
    """Whether it is a small quantity. What rounding leaves in place of zero is larger, or has all its digits."""
    is_short = f"{number:.9g}" == f"{number:.13g}"
    return 0 < abs(number) < (1e-9 if is_short else 1e-18)


def _is_round(number: float) -> bool:
    return math.isinf(number) or (abs(number) < 1e12 and (number * 64).is_integer())


def _number(number: float) -> str:
    return (
        repr(number + 0.0)
        if math.isfinite(number)
        else str(number).replace("inf", "math.inf").replace("nan", "math.nan")
    )


def _rounded(number: float) -> str:
    """To two digits more than pytest.approx looks at."""
    return (
        repr(number) if type(number) is int else _number(float(f"{number:.8g}") if abs(number) > 1e-13 else number * 0)
    )


def _approx(text: str, has_nan: bool) -> str:
    return f"pytest.approx({text}{', nan_ok=True' * has_nan})"
