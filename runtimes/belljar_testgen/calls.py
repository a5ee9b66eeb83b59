"""Reads the text of a call, from the project or a model, into a case.

The text ends up in a file that the user will run, so it may hold only data and the project's own names.
"""

from __future__ import annotations

import ast
import inspect
from types import ModuleType
from typing import Any

from belljar_testgen.messages import Sighting
from belljar_testgen.names import Names
from belljar_testgen.source import last_name
from belljar_testgen.subject import HISTORY, LATER, RECEIVER, STDIN, Subject
from belljar_testgen.values import OMITTED, Case, Make, Members, Raw, Value, parts

_Kind = inspect.Parameter
_HARMLESS = {
    *("abs", "bool", "bytearray", "bytes", "complex", "dict", "float", "frozenset", "int", "iter", "len", "list"),
    *("max", "min", "range", "set", "sorted", "str", "sum", "tuple"),
    *("date", "datetime", "time", "timedelta", "timezone", "Decimal", "Fraction", "UUID", "SimpleNamespace"),
}
_OF_LIBRARIES = {
    "io": ("StringIO", "BytesIO"),
    "math": ("inf", "nan", "pi", "e"),
    "np": ("array", "arange", "zeros", "ones", "eye", "nan", "inf"),
    "pd": ("DataFrame", "Series", "Timestamp"),
}
_OPERATIONS = (ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare, ast.IfExp, ast.Subscript, ast.Slice, ast.keyword)
_DATA = (ast.Constant, ast.List, ast.Tuple, ast.Set, ast.Dict, ast.Call)
_SIGNS = (ast.operator, ast.unaryop, ast.boolop, ast.cmpop, ast.expr_context)
_HARMLESS_METHODS = {"lower", "upper", "strip", "split", "startswith", "endswith", "utc"}


class Unfit(Exception):
    pass


def expression(text: str) -> ast.expr | None:
    try:
        return ast.parse(text.strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def read(sighting: Sighting, subject: Subject) -> Case | None:
    """None unless its arguments fit the subject. Those that cannot be used are `...`."""
    node, reader = expression(sighting.call), Reader(subject.names)
    if not isinstance(node, ast.Call) or not all(each.arg for each in node.keywords):
        return None
    waiting = [reader.value(each) for each in node.args]
    named = {each.arg: reader.value(each.value) for each in node.keywords}
    case: list[Value] = []
    for slot in subject.slots:
        if slot.role == RECEIVER:
            case.append(reader.value(getattr(node.func, "value", None)))
        elif slot.role == HISTORY:
            steps = (reader.value(expression(step), as_step=True) for step in sighting.history)
            case.append([step for step in steps if step is not ...])
        elif slot.role in (STDIN, LATER):
            case.append(OMITTED if slot.role == STDIN else [])
        elif slot.role is _Kind.VAR_POSITIONAL:
            case.append(... if ... in waiting else waiting)
            waiting = []
        elif slot.role is _Kind.VAR_KEYWORD:
            case.append({key: each for key, each in named.items() if each is not ...})
            named = {}
        elif waiting and slot.role is not _Kind.KEYWORD_ONLY:
            case.append(waiting.pop(0))
        elif slot.name in named or slot.optional:
            case.append(named.pop(slot.name, OMITTED))
        else:
            return None
    return None if waiting or named or sum(1 for _ in parts(tuple(case))) > 400 else tuple(case)


class Reader:
    def __init__(self, names: Names) -> None:
        self._names = names

    def value(self, node: Any, as_step: bool = False) -> Value:
        try:
            return self._make(f".{last_name(node)}", node) if as_step else self._value(node)
        except (Unfit, RecursionError, TypeError, ValueError, AttributeError):
            return ...

    def _value(self, node: ast.expr) -> Value:
        if isinstance(node, ast.Constant) and node.value is ...:
            raise Unfit
        if isinstance(node.operand if isinstance(node, ast.UnaryOp) else node, ast.Constant):
            return ast.literal_eval(node)
        if isinstance(node, (ast.List, ast.Tuple, ast.Set)):
            items = tuple(map(self._value, node.elts))
            return {ast.List: list(items), ast.Tuple: items}.get(type(node), Members(items))
        if isinstance(node, ast.Dict) and all(node.keys):
            return {self._value(key): self._value(each) for key, each in zip(node.keys, node.values) if key}
        if isinstance(node, ast.Call):
            return self._make(self._text(node.func), node)
        return Raw(self._text(node))

    def _make(self, callee: str, node: ast.Call) -> Make:
        if not all(each.arg for each in node.keywords):
            raise Unfit
        labels = [""] * len(node.args) + [str(each.arg) for each in node.keywords]
        given = [*node.args, *(each.value for each in node.keywords)]
        return Make(callee, tuple(labels), tuple(map(self._value, given)))

    def _text(self, node: ast.expr) -> str:
        copied = ast.parse(ast.unparse(node), mode="eval").body
        self._vet(copied, set())
        return ast.unparse(copied)

    def _vet(self, node: ast.AST, local: set[str]) -> None:
        """Also renames the module's names to what the tests call them."""
        if isinstance(node, ast.Name):
            if node.id not in local:
                node.id = self._global(node.id)
        elif isinstance(node, ast.Attribute):
            if node.attr not in _OF_LIBRARIES.get(getattr(node.value, "id", ""), ()):
                self._public(node.attr)
                self._vet(node.value, local)
        elif isinstance(node, ast.Lambda) and not node.args.defaults and not node.args.kw_defaults:
            self._vet(node.body, local | {each.arg for each in node.args.args})
        elif isinstance(node, (*_OPERATIONS, *_DATA, *_SIGNS)):
            for child in ast.iter_child_nodes(node):
                self._vet(child, local)
        else:
            raise Unfit

    def _global(self, name: str) -> str:
        members = vars(self._names.module)
        if name in members and not name.startswith("__") and self._is_own(members[name]):
            return self._names.member(name)
        if name in _HARMLESS:
            return name
        raise Unfit

    def _is_own(self, value: object) -> bool:
        """Not what the module has imported from elsewhere, such as `os` or `system`."""
        if type(value) in (int, float, str, bytes, bool, tuple, list, dict, set, frozenset):
            return True
        home = str(getattr(value, "__module__", "")).partition(".")[0]
        return not isinstance(value, ModuleType) and home == self._names.module.__name__.partition(".")[0]

    def _public(self, attribute: str) -> str:
        """An attribute that one of the project's classes has."""
        kinds = [each for each in vars(self._names.module).values() if isinstance(each, type) and self._is_own(each)]
        is_known = any(attribute in (*dir(kind), *getattr(kind, "__annotations__", ())) for kind in kinds)
        if attribute.startswith("_") or not (is_known or attribute in _HARMLESS_METHODS):
            raise Unfit
        return attribute
