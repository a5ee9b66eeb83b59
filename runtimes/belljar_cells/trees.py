"""Reads and builds syntax trees.

Added code reaches its helpers through constants, which no namespace shows and no variable can hide. A tree cannot
hold such a constant, so it holds a placeholder, and `link` puts the object into the compiled code.
"""

from __future__ import annotations

import ast
import os
from types import CodeType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any, TypeVar

    Node = TypeVar("Node", bound=ast.AST)

LOAD, STORE = ast.Load(), ast.Store()
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
DEFINITIONS = (*FUNCTIONS, ast.ClassDef)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)

_linked: dict[str, object] = {}


def placeholder_for(target: object) -> str:
    placeholder = f"<{os.urandom(12).hex()}>"
    _linked[placeholder] = target
    return placeholder


def link(code: CodeType) -> CodeType:
    return code.replace(co_consts=tuple(map(_link_constant, code.co_consts)))


def _link_constant(constant: object) -> object:
    if type(constant) is str:
        return _linked.get(constant, constant)
    return link(constant) if type(constant) is CodeType else constant


def at(place: Any, node: Node) -> Node:
    """Gives the node the position of `place`, which is what a traceback will point to."""
    vars(node).update(
        lineno=place.lineno,
        col_offset=place.col_offset,
        end_lineno=place.end_lineno,
        end_col_offset=place.end_col_offset,
    )
    return node


def member(place: Any, placeholder: str, name: str, context: ast.expr_context = LOAD) -> ast.Attribute:
    node = at(place, ast.Attribute(at(place, ast.Constant(placeholder)), name, context))
    # The compiler puts a method call on the line where the method's name ends.
    node.end_lineno, node.end_col_offset = node.lineno, node.col_offset
    return node


def children(node: ast.AST) -> Iterator[ast.AST]:
    for field in node._fields:
        value = getattr(node, field, None)
        for child in value if type(value) is list else (value,):
            if isinstance(child, ast.AST):
                yield child


def walk(node: ast.AST, closed: tuple[type, ...] = ()) -> list[ast.AST]:
    """The node and all below it, but for what lies within nodes of the closed kinds."""
    nodes = [node]
    for each in nodes:
        if each is node or not isinstance(each, closed):
            nodes += children(each)
    return nodes


def rewrite_children(node: ast.AST, rewrite: Callable[[Any], Any], skipped: tuple[str, ...] = ()) -> None:
    """In a list, `rewrite` may give several nodes for one."""
    for field in node._fields:
        value = None if field in skipped else getattr(node, field, None)
        if isinstance(value, ast.AST):
            setattr(node, field, rewrite(value))
        elif type(value) is list:
            items = []
            for item in value:
                new = rewrite(item) if isinstance(item, ast.AST) else item
                items += new if type(new) is list else [new]
            value[:] = items


def name_bound_by(node: Any) -> str | None:
    """The name that this very node binds or deletes."""
    kind = type(node).__name__
    name: str | None = None
    if kind == "Name" and not isinstance(node.ctx, ast.Load):
        name = node.id
    elif kind in ("FunctionDef", "AsyncFunctionDef", "ClassDef", "ExceptHandler", "MatchAs", "MatchStar"):
        name = node.name
    elif kind == "alias":
        name = node.asname or node.name.partition(".")[0]
    elif kind == "arg":
        name = node.arg
    elif kind == "MatchMapping":
        name = node.rest
    return name


def is_future_import(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.ImportFrom) and statement.module == "__future__"
