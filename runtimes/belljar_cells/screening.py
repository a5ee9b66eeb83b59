"""Refuses a restricted cell by its syntax tree, before any of it runs."""

from __future__ import annotations

import ast
import sys
from types import ModuleType

from belljar_cells import access, trees

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from belljar_cells.refusals import Blocked


def screen(tree: ast.Module, filename: str, namespace: dict[str, object]) -> None:
    nodes = trees.walk(tree)
    modules = _Modules(nodes, namespace)
    found: list[tuple[Any, Blocked]] = [(node, why) for node in nodes for why in _objections(node, modules) if why]
    if any(type(node) is ast.Name and node.id in access.NAMES for node in nodes):
        own = access.FUNCTIONS & {*namespace, *_star_imported(nodes)}
        for name in _builtins_used(tree):
            if name.id in access.NAMES and name.id not in own:
                found.append((name, access.not_available(name.id + "()" * (name.id in access.FUNCTIONS))))
    if found:
        node, objection = min(found, key=lambda each: (each[0].lineno, each[0].end_col_offset))
        objection.place = filename, node.lineno
        raise objection


def _objections(node: Any, modules: _Modules) -> Iterator[Blocked | None]:
    kind = type(node).__name__
    if kind == "Import":
        for alias in node.names:
            if not access.is_importable(alias.name):
                yield _blocked_import(alias.name)
    elif kind == "ImportFrom":
        module = "." * node.level + (node.module or "")
        if not access.is_importable(module):
            yield _blocked_import(module)
        else:
            for alias in node.names:
                yield _objection_to_attribute(f"{module}.{alias.name}", alias.name)
    elif kind == "Attribute":
        yield _objection_to_attribute(modules.path_of(node) if _needs_a_look(node.attr) else None, node.attr)
    elif kind == "MatchClass":
        for name in node.kwd_attrs:
            yield _objection_to_attribute(None, name)


def _star_imported(nodes: list[ast.AST]) -> Iterator[str]:
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and node.names[0].name == "*":
            yield from getattr(_resolve(node.module or ""), "__all__", ())


def _blocked_import(module: str) -> Blocked:
    return access.not_available(f"The module {module}", "%modules lists those that are")


def _needs_a_look(attribute: str) -> bool:
    return attribute == "__dict__" or access.may_lead_out(attribute)


def _objection_to_attribute(path: str | None, name: str) -> Blocked | None:
    if name in access.ATTRIBUTES:
        return access.blocked_attribute(name)
    if path is None or not _needs_a_look(name):
        return None
    if name == "__dict__":
        return access.objection_to_dict_of(_resolve(path.rpartition(".")[0]))
    return access.objection_to(_resolve(path))


def _resolve(path: str) -> object:
    """What a dotted name within an allowed library stands for, or None. The cell is about to import it anyway."""
    first, *rest = path.split(".")
    value = _load(first) if access.is_importable(first) else None
    for name in rest:
        if not isinstance(value, ModuleType):
            return None
        value = vars(value)[name] if name in vars(value) else _load(f"{value.__name__}.{name}")
    return value


def _load(module: str) -> object:
    try:
        __import__(module)
    except Exception:
        return None
    return sys.modules.get(module)


class _Modules:
    """Knows the names that can only stand for a module."""

    def __init__(self, nodes: list[ast.AST], namespace: dict[str, object]) -> None:
        self._nodes = nodes
        self._namespace = namespace
        self._bound: dict[str, str | None] | None = None

    def path_of(self, node: ast.expr) -> str | None:
        if isinstance(node, ast.Attribute):
            owner = self.path_of(node.value)
            return owner and f"{owner}.{node.attr}"
        if not isinstance(node, ast.Name):
            return None
        if self._bound is None:
            self._bound = self._read_bindings()
        earlier = self._namespace.get(node.id)
        return self._bound.get(node.id, earlier.__name__ if type(earlier) is ModuleType else None)

    def _read_bindings(self) -> dict[str, str | None]:
        bound: dict[str, str | None] = {}
        for node in self._nodes:
            if isinstance(node, ast.Import):
                pairs = [(trees.name_bound_by(a), a.name if a.asname else a.name.partition(".")[0]) for a in node.names]
            elif isinstance(node, ast.ImportFrom):
                pairs = [(trees.name_bound_by(a), f"{node.module}.{a.name}") for a in node.names]
            else:
                pairs = [] if isinstance(node, ast.alias) else [(trees.name_bound_by(node), "")]
            for name, path in pairs:
                if name:
                    bound[name] = path if path and bound.get(name, path) == path else None
        return bound


class _Scope:
    def __init__(self, node: ast.AST, parent: _Scope | None) -> None:
        self.node = node
        self.parent = parent
        self.bound: set[str] = set()
        self.declared_global: set[str] = set()

    def binds(self, name: str) -> bool:
        outer = self.parent
        while outer and isinstance(outer.node, ast.ClassDef):
            outer = outer.parent
        return name in self.bound or (outer is not None and outer.binds(name))


def _builtins_used(tree: ast.Module) -> list[ast.Name]:
    """The names that are read where the cell has no variable of its own by that name."""
    top = _Scope(tree, None)
    reads: list[tuple[ast.Name, _Scope]] = []
    bindings: list[tuple[str, _Scope]] = []
    pending: list[tuple[ast.AST, _Scope]] = [(tree, top)]
    for node, scope in pending:
        if name := trees.name_bound_by(node):
            bindings.append((name, scope))
        elif isinstance(node, ast.Name):
            reads.append((node, scope))
        elif isinstance(node, ast.Global):
            scope.declared_global.update(node.names)
        pending += _children_in_scope(node, scope)
    for name, scope in bindings:
        (top if name in scope.declared_global else scope).bound.add(name)
    return [node for node, scope in reads if not scope.binds(node.id)]


def _children_in_scope(node: ast.AST, scope: _Scope) -> list[tuple[ast.AST, _Scope]]:
    outer = scope.parent or scope
    if isinstance(node, (*trees.DEFINITIONS, ast.Lambda, *trees.COMPREHENSIONS)):
        inner = _Scope(node, scope)
        outside = [*getattr(node, "decorator_list", ()), *getattr(node, "bases", ()), getattr(node, "returns", None)]
        return [(child, scope if child in outside else inner) for child in trees.children(node)]
    if isinstance(node, (ast.arguments, ast.arg)):
        # Defaults and annotations.
        return [(child, scope if isinstance(child, ast.arg) else outer) for child in trees.children(node)]
    if isinstance(node, ast.comprehension) and node is vars(scope.node)["generators"][0]:
        return [(child, outer if child is node.iter else scope) for child in trees.children(node)]
    if isinstance(node, ast.NamedExpr):
        home = scope
        while home.parent and isinstance(home.node, trees.COMPREHENSIONS):
            home = home.parent
        return [(node.target, home), (node.value, scope)]
    return [(child, scope) for child in trees.children(node)]
