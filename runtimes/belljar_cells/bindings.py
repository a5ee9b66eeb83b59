"""Finds out what a cell binds, and the value of its last expression.

To compare values afterwards would miss `x = x`, and to hold the old ones would keep them from being freed. So each
statement that binds a global is followed by one that notes its name.
"""

from __future__ import annotations
import __future__

import ast
from types import ModuleType

from belljar_cells import trees
from belljar_cells.trees import at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# No variable has this name, for it begins with an underscore.
LAST_VALUE = "_value"


class _Notes:
    def __reduce__(self) -> tuple[type, tuple[()]]:
        # A function may be pickled with its code. In the other process, anything that takes attributes will do.
        return Exception, ()


_notes = _Notes()
_NOTES = trees.placeholder_for(_notes)


def variables(namespace: dict[str, object]) -> dict[str, int]:
    """The names that count as variables, each with the identity of its value."""
    return {
        name: id(value)
        for name, value in namespace.copy().items()
        if type(name) is str and name[:1] != "_" and not issubclass(type(value), (ModuleType, __future__._Feature))
    }


class Watch:
    """Begins before a cell runs."""

    def __init__(self, namespace: dict[str, object]) -> None:
        vars(_notes).clear()
        self._namespace = namespace
        self._names = set(namespace)
        self._variables = variables(namespace)

    def take_last_value(self) -> object:
        return vars(_notes).pop(LAST_VALUE, None)

    def saw_a_binding(self, now: dict[str, int]) -> bool:
        return now != self._variables or any(
            name in now or (name not in self._names and name not in self._namespace) for name in list(vars(_notes))
        )


def assigned_name(tree: ast.Module) -> str | None:
    """The name that the last statement assigns to, if there is just one."""
    last = tree.body[-1] if tree.body else None
    if isinstance(last, ast.Assign) and len(last.targets) == 1:
        target = last.targets[0]
    elif isinstance(last, (ast.AugAssign, ast.AnnAssign)) and last.value:
        target = last.target
    else:
        return None
    return target.id if isinstance(target, ast.Name) else None


def keep_last_value(tree: ast.Module) -> None:
    if tree.body and isinstance(last := tree.body[-1], ast.Expr):
        tree.body[-1] = at(last, ast.Assign([trees.member(last, _NOTES, LAST_VALUE, trees.STORE)], last.value))


def note_bindings(tree: ast.Module, text: str) -> None:
    trees.rewrite_children(tree, _Scope(None, "global" in text, ":=" in text).rewrite)


class _Scope:
    def __init__(self, declared: set[str] | None, has_global: bool, has_walrus: bool) -> None:
        """`declared` has the names of the scope's global statements, and is None at the top of a cell."""
        self.declared = declared
        self.has_global = has_global
        self.has_walrus = has_walrus

    def rewrite(self, node: Any) -> ast.AST | list[ast.AST]:
        if isinstance(node, ast.expr):
            return self._expression(node) if self.has_walrus else node
        if isinstance(node, trees.DEFINITIONS):
            if self.has_global:
                own = trees.walk(node, (*trees.DEFINITIONS, ast.expr))
                declared = {name for each in own if isinstance(each, ast.Global) for name in each.names}
                trees.rewrite_children(node, _Scope(declared, True, self.has_walrus).rewrite)
            return [node, *self._notes_of(node, [node.name])]
        trees.rewrite_children(node, self.rewrite)
        targets = _targets(node)
        names = [trees.name_bound_by(each) for target in targets for each in trees.walk(target, trees.COMPREHENSIONS)]
        if not names:
            return node  # type: ignore[no-any-return]
        if hasattr(node, "body"):
            node.body[:0] = self._notes_of(node.body[0], names)
            return node  # type: ignore[no-any-return]
        return [node, *self._notes_of(node, names)]

    def _expression(self, node: ast.AST) -> ast.AST:
        if not isinstance(node, ast.Lambda):
            trees.rewrite_children(node, self._expression)
        if not isinstance(node, ast.NamedExpr) or not self._is_variable(node.target.id):
            return node
        arguments: list[ast.expr] = [at(node, ast.Constant(node.target.id)), at(node, ast.Constant(True))]
        note = at(node, ast.Call(trees.member(node, _NOTES, "__setattr__"), arguments, []))
        both = at(node, ast.Tuple([node, note], trees.LOAD))
        return at(node, ast.Subscript(both, at(node, ast.Constant(0)), trees.LOAD))

    def _is_variable(self, name: str) -> bool:
        return name[0] not in "_*" and (self.declared is None or name in self.declared)

    def _notes_of(self, place: ast.AST, names: list[str | None]) -> list[ast.stmt]:
        return [
            at(place, ast.Assign([trees.member(place, _NOTES, name, trees.STORE)], at(place, ast.Constant(True))))
            for name in names
            if name and self._is_variable(name)
        ]


def _targets(node: Any) -> list[ast.AST]:
    kind = type(node).__name__
    if kind in ("Assign", "Delete"):
        return list(node.targets)
    if kind in ("AugAssign", "For", "AsyncFor") or (kind == "AnnAssign" and node.value):
        return [node.target]
    if kind in ("With", "AsyncWith"):
        return [item.optional_vars for item in node.items if item.optional_vars]
    if kind == "ImportFrom" and not trees.is_future_import(node):
        return list(node.names)
    return [node.pattern] if kind == "match_case" else []
