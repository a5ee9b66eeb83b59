"""Adds the guards of restricted mode to a syntax tree.

Each expression is still evaluated once, in its order, in its own frame and at its own position, and no name is added
to a function, class or module.
"""

from __future__ import annotations

import ast
import operator
import sys
from types import ModuleType

from belljar_cells import access, calls, flow, refusals, sizes, trees
from belljar_cells.trees import at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

# Annotations may be kept as text, and a pattern has no room for a call.
UNTOUCHED = ("annotation", "returns", "type_params", "pattern", "ctx", "op", "ops")
# A variable of the comprehension alone, named like the compiler's own.
ALLOWANCES = ".1"

_guards = ModuleType("guards")
_GUARDS = trees.placeholder_for(_guards)


def instrument(tree: ast.Module) -> None:
    rewriter = _Rewriter(tree)
    body: list[ast.stmt] = []
    for statement in tree.body:
        if body and not trees.is_future_import(statement):
            body.append(_step(statement, refusals.checkpoint))
        new = rewriter.rewrite(statement)
        body += new if type(new) is list else [new]
    tree.body = body


def _call(place: ast.AST, guard: Callable[..., object], *arguments: ast.expr) -> ast.Call:
    vars(_guards)[guard.__name__] = guard
    return at(place, ast.Call(trees.member(place, _GUARDS, guard.__name__), list(arguments), []))


def _around(node: ast.expr, guard: Callable[..., object]) -> ast.Call:
    return _call(node, guard, node)


def _step(place: ast.AST, guard: Callable[..., object], *arguments: int) -> ast.stmt:
    return at(place, ast.Expr(_call(place, guard, *(at(place, ast.Constant(each)) for each in arguments))))


def _finally(statement: ast.stmt, guard: Callable[..., object]) -> ast.stmt:
    return at(statement, ast.Try([statement], [], [], [_step(statement, guard)]))


class _Rewriter:
    def __init__(self, tree: ast.Module) -> None:
        self.tree = tree
        self.enclosing_whiles = 0

    def rewrite(self, node: ast.AST) -> Any:
        enclosing = self.enclosing_whiles
        if isinstance(node, ast.While):
            self.enclosing_whiles += 1
        elif isinstance(node, trees.DEFINITIONS):
            self.enclosing_whiles = 0
        if isinstance(node, ast.Call):
            return self._call(node)
        trees.rewrite_children(node, self.rewrite, UNTOUCHED)
        self.enclosing_whiles = enclosing
        if isinstance(node, ast.While):
            return _while(node, enclosing)
        rule = RULES.get(type(node).__name__)
        return rule(node) if rule else node

    def _call(self, node: ast.Call) -> ast.Call:
        trees.rewrite_children(node, self.rewrite, ("func",))
        function = node.func
        if not isinstance(function, ast.Attribute) or function.attr == "__getattribute__":
            node.func = self.rewrite(function)
            # No guard is needed without arguments, and super() must stay as the compiler knows it.
            if node.args or node.keywords:
                node.func = _around(node.func, calls.callee)
            return node
        function.value = self.rewrite(function.value)
        if function.attr in calls.METHODS:
            node.func = _around(function, calls.callee)
            if function.end_lineno != node.lineno and self._is_placed_at_the_method(node, function.value):
                node.lineno = function.end_lineno or node.lineno
                node.col_offset = max(0, (function.end_col_offset or 0) - len(function.attr))
        return node

    def _is_placed_at_the_method(self, call: ast.Call, owner: ast.expr) -> bool:
        """Whether the compiler would put this call, in a chain over several lines, where the method's name is."""
        if any(isinstance(each, ast.Starred) for each in call.args) or any(not each.arg for each in call.keywords):
            return False
        if sys.version_info < (3, 11):
            return sys.version_info >= (3, 10) and not call.keywords
        aliases = [each for each in trees.walk(self.tree, trees.DEFINITIONS) if isinstance(each, ast.alias)]
        return not isinstance(owner, ast.Name) or owner.id not in map(trees.name_bound_by, aliases)


def _while(node: ast.While, nesting: int) -> list[ast.stmt]:
    node.body.insert(0, _step(node.test, flow.while_pass, nesting))
    loop = node if nesting else _finally(node, flow.after_outermost_while)
    return [_step(node.test, flow.before_while, nesting), loop]


def _for(node: ast.For | ast.AsyncFor) -> ast.stmt:
    node.iter = _around(node.iter, flow.passes if isinstance(node, ast.For) else flow.async_passes)
    return node


def _comprehension(node: ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp) -> ast.expr:
    first, *later = node.generators
    if later:
        guard = flow.async_passes_with_allowances if first.is_async else flow.passes_with_allowances
        first.iter = _around(first.iter, guard)
        targets = [at(first.target, ast.Name(ALLOWANCES, trees.STORE)), first.target]
        first.target = at(first.target, ast.Tuple(targets, trees.STORE))
    else:
        first.iter = _around(first.iter, flow.async_passes if first.is_async else flow.passes)
    for number, clause in enumerate(later):
        place = clause.iter
        allowances = at(place, ast.Name(ALLOWANCES, trees.LOAD))
        allowance = at(place, ast.Subscript(allowances, at(place, ast.Constant(number)), trees.LOAD))
        clause.iter = _call(place, flow.async_passes if clause.is_async else flow.passes, place, allowance)
    return node if isinstance(node, ast.GeneratorExp) else _around(node, sizes.sized)


def _function(node: ast.FunctionDef | ast.AsyncFunctionDef) -> ast.stmt:
    first = node.body[0]
    documented = isinstance(first, ast.Expr) and isinstance(first.value, ast.Constant)
    node.body.insert(1 if documented else 0, _step(first, flow.enter_function))
    return node


def _lambda(node: ast.Lambda) -> ast.expr:
    node.body = at(node.body, ast.BoolOp(ast.Or(), [_call(node.body, flow.enter_function), node.body]))
    return node


def _handler(node: ast.ExceptHandler) -> ast.AST:
    node.body.insert(0, _step(node, refusals.before_handler))
    return node


def _try(node: ast.Try) -> ast.stmt:
    jumps = (ast.Return, ast.Break, ast.Continue)
    may_swallow = any(isinstance(each, jumps) for statement in node.finalbody for each in trees.walk(statement))
    return _finally(node, refusals.checkpoint) if may_swallow else node


def _with(node: ast.With | ast.AsyncWith) -> list[ast.stmt]:
    return [node, _step(node, refusals.checkpoint)]


def _import_from(node: ast.ImportFrom) -> list[ast.stmt]:
    return [node, _step(node, access.after_star_import)] if node.names[0].name == "*" else [node]


def _name(node: ast.Name) -> ast.expr:
    if not isinstance(node.ctx, ast.Load):
        return node
    if node.id in access.NAMES:
        # The cell has a variable of this name, but it may not be bound yet.
        return _around(node, access.reached)
    return _around(node, calls.callee) if node.id in calls.BY_NAME else node


def _attribute(node: ast.Attribute) -> ast.expr:
    if not isinstance(node.ctx, ast.Load):
        return node
    if node.attr == "__dict__":
        node.value = _around(node.value, access.dict_owner)
    elif node.attr == "__getattribute__":
        return _around(node, access.by_name)
    return _around(node, access.reached) if access.may_lead_out(node.attr) else node


def _may_repeat_a_list(*operands: ast.expr) -> bool:
    constants = [each.value for each in operands if isinstance(each, ast.Constant)]
    return len(constants) < 2 and all(isinstance(each, int) for each in constants)


def _product(node: ast.BinOp) -> ast.expr:
    if not isinstance(node.op, ast.Mult) or not _may_repeat_a_list(node.left, node.right):
        return node
    # The product is taken by C code that the cell itself calls, so that a warning names the cell's line.
    factors = _call(node, sizes.factors, node.left, node.right)
    return _call(node, operator.mul, at(node, ast.Starred(factors, trees.LOAD)))


def _augmented(node: ast.AugAssign) -> ast.stmt:
    target = node.target
    if isinstance(node.op, ast.Mult) and _may_repeat_a_list(node.value):
        if isinstance(target, ast.Name):
            node.value = _call(node, sizes.multiplier, at(target, ast.Name(target.id, trees.LOAD)), node.value)
        else:
            guard = sizes.attribute_owner if isinstance(target, ast.Attribute) else sizes.item_owner
            target.value = _around(target.value, guard)
    return node


def _assignment(node: ast.Assign) -> ast.stmt:
    targets = getattr(node.targets[0], "elts", ()) if len(node.targets) == 1 else ()
    if any(isinstance(each, ast.Starred) for each in targets):
        node.value = _call(node.value, sizes.unpacked, node.value, at(node.value, ast.Constant(len(targets) - 1)))
    return node


def _display(node: ast.List | ast.Set) -> ast.expr:
    if isinstance(node, ast.List) and not isinstance(node.ctx, ast.Load):
        return node
    starred = [each for each in node.elts if isinstance(each, ast.Starred)]
    for each in starred:
        each.value = _around(each.value, sizes.list_items if isinstance(node, ast.List) else sizes.set_items)
    return _around(node, sizes.sized) if starred or len(node.elts) > sizes.MAX_ITEMS else node


def _dict(node: ast.Dict) -> ast.expr:
    return _around(node, sizes.sized) if None in node.keys or len(node.keys) > sizes.MAX_ITEMS else node


RULES: dict[str, Callable[[Any], object]] = {
    **dict.fromkeys(("For", "AsyncFor"), _for),
    **dict.fromkeys(("ListComp", "SetComp", "DictComp", "GeneratorExp"), _comprehension),
    **dict.fromkeys(("FunctionDef", "AsyncFunctionDef"), _function),
    **dict.fromkeys(("Try", "TryStar"), _try),
    **dict.fromkeys(("With", "AsyncWith"), _with),
    **dict.fromkeys(("List", "Set"), _display),
    "Lambda": _lambda,
    "ExceptHandler": _handler,
    "ImportFrom": _import_from,
    "Name": _name,
    "Attribute": _attribute,
    "BinOp": _product,
    "Assign": _assignment,
    "AugAssign": _augmented,
    "Dict": _dict,
}
