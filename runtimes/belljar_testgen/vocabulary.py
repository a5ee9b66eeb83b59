"""The constants that a function's code holds, which its inputs are made of."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from belljar_testgen.source import FUNCTIONS, Target, definitions, last_name
from belljar_testgen.values import is_number

_MOST = 80
_MATCHING = {"compile", "match", "search", "fullmatch", "findall", "finditer", "sub", "split"}


class Vocabulary(NamedTuple):
    numbers: list[float]
    strings: list[str]
    separators: list[str]
    patterns: list[str]
    called: set[str]  # The last name of all that the code calls or refers to.


def reach(tree: ast.Module, target: Target) -> list[Target]:
    """The target, then the file's functions that it may call."""
    everything = definitions(tree)
    found = [target]
    for each in found:
        used = {last_name(node) for node in ast.walk(each.node)}
        found += [other for other in everything if (other.callee or other.node.name) in used and other not in found][
            : 16 - len(found)
        ]
    return found


def collect(tree: ast.Module, functions: list[Target], namespace: dict[str, Any]) -> Vocabulary:
    scopes: list[ast.AST] = [each.node for each in functions]
    called = {last_name(node) for scope in scopes for node in ast.walk(scope)}
    constants = [value for scope in scopes for value in _constants(scope)]
    holders = [namespace, *(getattr(namespace.get(owner.name), "__dict__", {}) for owner in functions[0].owners)]
    for holder in holders:
        constants += [value for name in sorted(called & holder.keys()) for value in _flatten(holder[name], 0)]
    for owner in functions[0].owners:
        for each in owner.body:
            if isinstance(each, FUNCTIONS) and each.name in ("__init__", "__post_init__"):
                constants += [value for value in _constants(each) if is_number(value)]

    constants = list(map(_as_text, constants))
    compiled = (each for each in constants if isinstance(each, re.Pattern))
    separators, patterns = [], ["(?x)" * bool(each.flags & re.VERBOSE) + _as_text(each.pattern) for each in compiled]
    for call in (node for scope in scopes for node in ast.walk(scope) if isinstance(node, ast.Call)):
        first = _as_text(getattr(call.args[0], "value", None)) if call.args else " "
        if isinstance(first, str) and isinstance(call.func, ast.Attribute):
            if last_name(call.func.value) == "re" and call.func.attr in _MATCHING:
                patterns.append(first)
            elif call.func.attr in ("split", "rsplit", "partition", "rpartition", "splitlines"):
                separators.append("\n" if call.func.attr == "splitlines" else first)
    numbers = [each for each in constants if is_number(each) and abs(each) < 1e15]
    strings = [each for each in constants if type(each) is str and 0 < len(each) <= 60 and each not in patterns]
    return Vocabulary(
        list(dict.fromkeys(numbers))[:_MOST],
        list(dict.fromkeys(strings))[:_MOST],
        separators,
        patterns,
        called,
    )


def _as_text(value: Any) -> Any:
    return value.decode("latin-1") if type(value) is bytes else value


def _constants(node: ast.AST) -> Iterator[Any]:
    """Not those of docstrings, messages and hints, which no input is compared with."""
    if (
        isinstance(node, ast.UnaryOp)
        and isinstance(node.op, ast.USub)
        and is_number(getattr(node.operand, "value", ""))
    ):
        yield -ast.literal_eval(node.operand)
    elif isinstance(node, ast.Constant):
        yield node.value
    elif not (
        isinstance(node, (ast.Raise, ast.JoinedStr, ast.arg))
        or (isinstance(node, (ast.Expr, ast.Return)) and isinstance(node.value, ast.Constant))
        or (isinstance(node, ast.Call) and last_name(node) in ("print", "input", "info", "debug", "warning", "encode"))
    ):
        for child in ast.iter_child_nodes(node):
            yield from _constants(child)


def _flatten(value: Any, depth: int) -> Iterator[Any]:
    if type(value) in (list, tuple, set, frozenset, dict) and depth < 3:
        items = [*value, *value.values()] if isinstance(value, dict) else list(value)
        for item in (sorted(items[:1000], key=repr) if isinstance(value, (set, frozenset)) else items)[:_MOST]:
            yield from _flatten(item, depth + 1)
    elif type(value) in (int, float, str, bytes, re.Pattern):
        yield value
