"""Puts probes into the source file's code as it is imported."""

from __future__ import annotations

import ast
import copy
import os
import sys
from importlib.machinery import SourceFileLoader
from types import CodeType
from typing import Any, NamedTuple

from belljar_testgen import probes
from belljar_testgen.source import DEEP_TREES, FUNCTIONS, Function, Target


class Goals(NamedTuple):
    """The line of each branch, and the goal of each function's line. Branches are counted as by coverage.py."""

    branches: dict[int, int]
    entries: dict[int, int]

    def of(self, target: Target) -> set[int]:
        """A function without branches has one: it ran, or it did not."""
        lines = target.lines
        own = {goal for goal, line in self.branches.items() if line in lines}
        return own or {self.entry(target)}

    def entry(self, target: Target) -> int:
        return self.entries[target.node.lineno]


def on_import(path: str, tree: ast.Module) -> Goals:
    """From now on, whatever imports the file gets this tree, with probes. The tree is changed."""
    probing = _Probing()
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(DEEP_TREES)
    code = compile(add_ticks(probing.visit(tree)), path, "exec", dont_inherit=True)
    sys.setrecursionlimit(limit)
    get_code = SourceFileLoader.get_code

    def get_probed_code(loader: SourceFileLoader, name: str) -> CodeType | None:
        return code if os.path.realpath(loader.path) == os.path.realpath(path) else get_code(loader, name)

    probes.install()
    SourceFileLoader.get_code = get_probed_code  # type: ignore[assignment,method-assign]
    return probing.goals


def add_ticks(tree: Any) -> Any:
    """Makes each call and each turn of a loop count as a step, so that a hang ends at the same point every time."""
    for node in list(ast.walk(tree)):
        if isinstance(node, FUNCTIONS):
            _begin_with(node, ast.Expr(_probe("tick")))
        elif isinstance(node, (ast.For, ast.AsyncFor, ast.While)):
            node.body.insert(0, ast.Expr(_probe("tick")))
        elif isinstance(node, ast.comprehension):
            node.ifs.insert(0, _probe("tick"))
    return ast.fix_missing_locations(tree)


def _probe(name: str, *arguments: ast.expr | int | str) -> ast.expr:
    given = [each if isinstance(each, ast.expr) else ast.Constant(each) for each in arguments]
    return ast.Call(ast.Name(probes.PREFIX + name, ast.Load()), given, [])


def _mark(goal: int) -> ast.stmt:
    return ast.Expr(_probe("mark", goal))


def _begin_with(function: Function, statement: ast.stmt) -> None:
    function.body.insert(int(ast.get_docstring(function, clean=False) is not None), statement)


class _Probing(ast.NodeTransformer):
    def __init__(self) -> None:
        self.goals = Goals({}, {})
        self._next = 0

    def visit_FunctionDef(self, node: Function) -> ast.AST:
        self.generic_visit(node)
        goal = self._take(1)
        self.goals.entries[node.lineno] = goal
        _begin_with(node, _mark(goal))
        return node

    visit_AsyncFunctionDef = visit_FunctionDef

    def visit_If(self, node: ast.If | ast.While) -> ast.AST:
        self.generic_visit(node)
        if not isinstance(node.test, ast.Constant):
            node.test = _probe("truth", self._branch(node.lineno), node.test)
        return node

    visit_While = visit_If

    def visit_For(self, node: ast.For | ast.AsyncFor) -> ast.AST:
        self.generic_visit(node)
        goal = self._branch(node.lineno)
        node.body.insert(0, _mark(goal))
        node.orelse.insert(0, _mark(goal + 1))
        return node

    visit_AsyncFor = visit_For

    def visit_Match(self, node: Any) -> ast.AST:
        self.generic_visit(node)
        missed: list[int] = []
        for case in node.cases:
            case.body[:0] = map(_mark, missed)
            if case.guard is None and type(case.pattern).__name__ == "MatchAs" and case.pattern.pattern is None:
                return node  # type: ignore[no-any-return]
            goal = self._branch(case.pattern.lineno)
            case.body.insert(0, _mark(goal))
            missed.append(goal + 1)
        otherwise = vars(ast)["match_case"](vars(ast)["MatchAs"](), None, list(map(_mark, missed)))
        node.cases.append(otherwise)
        return node  # type: ignore[no-any-return]

    def visit_ExceptHandler(self, node: ast.ExceptHandler) -> ast.AST:
        self.generic_visit(node)
        node.body.insert(0, _mark(self._take(1)))
        return node

    def visit_IfExp(self, node: ast.IfExp) -> ast.AST:
        self.generic_visit(node)
        node.test = self._truth(node.test)
        return node

    def visit_comprehension(self, node: ast.comprehension) -> ast.AST:
        self.generic_visit(node)
        node.ifs = list(map(self._truth, node.ifs))
        return node

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.AST:
        self.generic_visit(node)
        # Python never asks for the truth of the last operand, and an array has none.
        node.values[:-1] = map(self._truth, node.values[:-1])
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        names = [type(each).__name__ for each in node.ops]
        # The middle of a chain is evaluated twice here.
        repeatable = all(
            not isinstance(part, (ast.NamedExpr, ast.Await, ast.Yield))
            and (not isinstance(part, ast.Call) or getattr(part.func, "id", "") in ("len", "abs", "ord", "int"))
            for middle in node.comparators[:-1]
            for part in ast.walk(middle)
        )
        self.generic_visit(node)
        if not repeatable or not all(name in probes.COMPARISONS for name in names):
            return node
        lefts = [node.left, *map(copy.deepcopy, node.comparators[:-1])]
        links = [
            _probe("compare", self._take(probes.GOALS_OF_A_COMPARISON), name, left, right)
            for name, left, right in zip(names, lefts, node.comparators)
        ]
        return ast.copy_location(links[0] if len(links) == 1 else ast.BoolOp(ast.And(), links), node)

    def _truth(self, node: ast.expr) -> ast.expr:
        return _probe("truth", self._take(2), node)

    def _branch(self, line: int) -> int:
        goal = self._take(2)
        self.goals.branches.update({goal: line, goal + 1: line})
        return goal

    def _take(self, count: int) -> int:
        self._next += count
        return self._next - count
