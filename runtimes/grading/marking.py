"""Finds the statements by which tests can fail, and compiles the tests so that they say when they reach one."""

from __future__ import annotations

import _ast as ast  # The module `ast` takes longer to import than most jobs to run.

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
CHECKING = ("check", "expect", "fail", "raises", "validate", "verify", "warns", "deprecated_call", "exec", "run_path")
NO_MODULE = ("ImportError", "ModuleNotFoundError")
EXITS = ("exit", "_exit", "quit", "SystemExit")
# The parts of an expression that may be the call which a statement is there for.
PARTS = ("func", "value", "values", "body", "orelse", "elt", "context_expr")


def compile_marked(source: bytes, path: str) -> Any:
    tree: Any = compile(source, path, "exec", ast.PyCF_ONLY_AST, dont_inherit=True)
    marker = Marker(tree)
    marker.mark(tree.body)
    check = marker.helpers.get("check")
    # HumanEval's tests define check(candidate), and leave the call to their user. Without it nothing else counts.
    if check in tree.body and [argument.arg for argument in check.args.args] == ["candidate"]:
        tree.body.insert(tree.body.index(check), hook(check, "tell", "check_defined"))
        check.body.insert(0, hook(check, "tell", "check_called"))
    return compile(tree, path, "exec", dont_inherit=True)


def name_of(node: Any) -> str:
    node = getattr(node, "func", node)
    return getattr(node, "id", "") or getattr(node, "attr", "")


def blocks(node: Any) -> list[list[Any]]:
    clauses = [*getattr(node, "handlers", ()), *getattr(node, "cases", ())]
    own = [getattr(node, field, []) for field in ("body", "orelse", "finalbody")]
    return own + [clause.body for clause in clauses]


def calls(node: Any) -> list[Any]:
    if isinstance(node, list):
        return [call for each in node for call in calls(each)]
    inner = [getattr(node, part) for part in PARTS if isinstance(node, ast.AST) and hasattr(node, part)]
    return [node, *calls(inner)] if isinstance(node, ast.Call) else calls(inner)


def hook(place: Any, method: str, *arguments: str) -> Any:
    at: Any = {"lineno": place.lineno, "col_offset": place.col_offset}
    function = ast.Attribute(ast.Name("__belljar__", ast.Load(), **at), method, ast.Load(), **at)
    return ast.Expr(ast.Call(function, [ast.Constant(each, **at) for each in arguments], [], **at), **at)


def always_fails(node: Any) -> bool:
    if isinstance(node, ast.Assert):
        return isinstance(node.test, ast.Constant) and not node.test.value
    return isinstance(node, ast.Raise) or name_of(getattr(node, "value", None)) in ("fail", *EXITS)


def catches_failures(handler: Any) -> bool:
    kinds = getattr(handler.type, "elts", [handler.type])
    return any(kind is None or name_of(kind) in ("AssertionError", "Exception", "BaseException") for kind in kinds)


def only_reports(handler: Any) -> bool:
    """Whether it prints, or sets something to False, and can do nothing about the failure."""
    values = [getattr(node, "value", None) for node in handler.body]
    says = any("print" in name_of(value) or getattr(value, "value", None) is False for value in values)
    return says and all(isinstance(node, (ast.Expr, ast.Assign, ast.AugAssign, ast.Continue)) for node in handler.body)


class Marker:
    def __init__(self, tree: Any) -> None:
        methods = [node for owner in tree.body if isinstance(owner, ast.ClassDef) for node in owner.body]
        self.helpers: Any = {node.name: node for node in methods + tree.body if isinstance(node, FUNCTIONS)}
        self.failing: dict[str, bool] = {}
        self.aliases = {
            alias.asname: alias.name for node in tree.body if isinstance(node, ast.ImportFrom) for alias in node.names
        }

    def mark(self, block: list[Any], counts: bool = True) -> None:
        """Only a block's first check is marked, since the others cannot be reached without it."""
        first = next((at for at, node in enumerate(block) if self.is_check(node)), None) if counts else None
        for node in block:
            if hasattr(node, "body") or hasattr(node, "cases"):
                self.mark_within(node, counts)
        if first is not None:
            block.insert(first, hook(block[first], "check"))

    def mark_within(self, node: Any, counts: bool) -> None:
        muted = self.mutes(node)
        for block in blocks(node):
            self.mark(block, counts and not (muted and block is node.body))
        for handler in getattr(node, "handlers", ()):
            if self.reports(node, handler):
                handler.body.insert(0, hook(handler, "caught"))
        if isinstance(node, FUNCTIONS) and node.name.startswith("test"):
            start = 1 if isinstance(getattr(node.body[0], "value", None), ast.Constant) else 0  # A docstring.
            at: Any = {"lineno": node.lineno, "col_offset": node.col_offset}
            item = ast.withitem(hook(node, "running", node.name).value, None)
            node.body[start:] = [ast.With([item], node.body[start:] or [ast.Pass(**at)], **at)]

    def reports(self, node: Any, handler: Any) -> bool:
        """Whether the handler prints a failure and goes on, in a `try` that does not expect one."""
        expects_one = node.orelse or always_fails(node.body[-1])
        return catches_failures(handler) and only_reports(handler) and not expects_one

    def mutes(self, node: Any) -> bool:
        return any(
            catches_failures(handler) and not self.can_fail(handler.body) and not self.reports(node, handler)
            for handler in getattr(node, "handlers", ())
        )

    def is_check(self, node: Any) -> bool:
        """Whether reaching the statement holds something against an expectation."""
        if isinstance(node, ast.Assert):
            return True
        if isinstance(node, (ast.Expr, ast.With, ast.AsyncWith)):
            chooses = isinstance(getattr(node, "value", None), (ast.BoolOp, ast.IfExp))  # As `ok or exit(1)` does.
            return any(map(self.call_can_fail if chooses else self.is_checking, calls(getattr(node, "items", node))))
        if isinstance(node, (ast.Assign, ast.Return)):
            return "assert" in name_of(node.value)
        if isinstance(node, ast.Raise):
            return name_of(node.exc) == "SystemExit" and any(map(self.is_checking, calls(node.exc)))
        if isinstance(node, ast.If):
            fixed = isinstance(node.test, ast.Constant) or name_of(getattr(node.test, "left", None)) == "__name__"
            return not fixed and self.can_fail(node.body + node.orelse)
        if hasattr(node, "handlers"):
            last = [] if self.mutes(node) else node.body[-1:]
            handlers = [each for each in node.handlers if name_of(each.type) not in NO_MODULE]
            return any(map(always_fails, last)) or self.can_fail(node.orelse + handlers)
        if isinstance(node, (ast.For, ast.While)):
            return any(map(always_fails, node.body + node.orelse))
        return self.can_fail(getattr(node, "cases", []))

    def is_checking(self, call: Any) -> bool:
        """A function of the tests is judged by what it does, and any other by its name."""
        name = self.aliases.get(name_of(call), name_of(call))
        if name in EXITS:
            # The outcome of a framework is watched, since all of its tests may be skipped.
            status = call.args[0] if call.args else None
            source = name_of(getattr(status, "operand", getattr(status, "test", status)))
            by_pytest = name_of(getattr(getattr(status, "func", None), "value", None)) == "pytest"
            return not (status is None or isinstance(status, ast.Constant) or source == "wasSuccessful" or by_pytest)
        if name in self.helpers:
            return False
        return "assert" in name.lower() or name.startswith(CHECKING) or any(k.arg == "check" for k in call.keywords)

    def can_fail(self, block: list[Any]) -> bool:
        for node in block:
            if isinstance(node, ast.Expr):
                if any(map(self.call_can_fail, calls(node))):
                    return True
            elif isinstance(node, (ast.Assert, ast.Raise)):
                return True
            elif not isinstance(node, (*FUNCTIONS, ast.ClassDef)) and any(map(self.can_fail, blocks(node))):
                return True
        return False

    def call_can_fail(self, call: Any) -> bool:
        name = name_of(call)
        if name in self.helpers and name not in self.failing:
            self.failing[name] = False  # It may call itself.
            self.failing[name] = self.can_fail(self.helpers[name].body)
        return self.failing.get(name, name in EXITS or self.is_checking(call))
