"""A function under test: what a case of it consists of, and how that is written as a call."""

from __future__ import annotations

import ast
import functools
import inspect
import keyword
from types import FunctionType
from typing import Any, NamedTuple

from belljar_testgen import naming, values
from belljar_testgen.hints import Hints, Options, namespace_of
from belljar_testgen.messages import Script
from belljar_testgen.names import Names
from belljar_testgen.shapes import Shape
from belljar_testgen.source import CONSTRUCTORS, OPERATORS, Target, last_name
from belljar_testgen.values import OMITTED, Case, File, Make, Members, Route, Value

RECEIVER, HISTORY, STDIN = "receiver", "history", "stdin"
_Kind = inspect.Parameter
_UNCHANGING = {"date", "datetime", "timedelta", "Fraction", "complex", "range", "iter"}


class Untestable(Exception):
    """The message ends a sentence about the function."""


class Slot(NamedTuple):
    name: str
    role: Any  # A parameter's kind, or one of RECEIVER, HISTORY and STDIN.
    options: Options
    optional: bool = False


class Subject:
    def __init__(
        self, target: Target, reached: list[Target], functions: dict[Target, FunctionType], names: Names, hints: Hints
    ) -> None:
        self.target = target
        self.names = names
        self.slots: list[Slot] = []
        self._constructs = bool(target.owners) and target.node.name in CONSTRUCTORS
        self._is_procedure = not any(isinstance(each, ast.Return) and each.value for each in ast.walk(target.node))
        self._template = ""
        path = target.name.split(".")[: -1 if target.owners else None]
        try:
            owner: Any = functools.reduce(getattr, path, names.module)
            function = functions[target]
        except (AttributeError, KeyError):
            raise Untestable("is not defined once the module has been imported") from None
        self._callee = ".".join([names.member(path[0]), *path[1:]])
        parameters = _parameters(function)
        scope: ast.AST | None = target.node
        namespace = function.__globals__
        if self._constructs:
            if inspect.isabstract(owner) or hasattr(owner, "__members__"):
                raise Untestable("belongs to a class that cannot be called")
            parameters, scope, namespace = hints.constructor(owner), hints.scope_of(owner), namespace_of(owner)
        elif target.owners:
            parameters = parameters[0 if "staticmethod" in target.decorators else 1 :]
            if target.decorators & {"staticmethod", "classmethod"}:
                self._callee += f".{target.node.name}"
            else:
                self._add_receiver(owner, functions, hints)
        for each in parameters:
            options = hints.options(each, scope, namespace)
            if target.node.name in OPERATORS and options.guessed and "item" not in target.node.name and self.slots:
                options.ranked.insert(0, (options.ranked[0][0], self.slots[0].options.ranked[0][1]))
            self.slots.append(Slot(each.name, each.kind, options, each.default is not each.empty))
        if any(last_name(node) in ("input", "stdin") for each in reached for node in _callees(each)):
            self.slots.append(Slot("input", STDIN, Options([(1, Shape("lines"))], guessed=True), optional=True))
        self._parameters_of = hints.parameters_of

    @property
    def takes_stdin(self) -> bool:
        return any(slot.role == STDIN for slot in self.slots)

    @property
    def is_guessed(self) -> bool:
        return any(slot.options.guessed for slot in self.slots)

    def name_at(self, case: Case, route: Route) -> str:
        """The name of the parameter, field or key that a part of a case belongs to."""
        name, value = self.slots[route[0]].name, case[route[0]]
        for index in route[1:]:
            if isinstance(value, dict) and isinstance(list(value)[index], str):
                name = list(value)[index]
            elif isinstance(value, Make):
                known = self._parameters_of.get(value.callee, [])
                name = value.labels[index] or (known[index] if index < len(known) else name)
            value = values.children(value)[index]
        return name

    def script(self, case: Case) -> Script:
        bindings: list[tuple[str, str]] = []
        steps: list[str] = []
        labels: list[str] = []
        texts: list[str] = []
        taken: set[str] = set()
        receiver, stdin = "", None
        has_more = any(value for slot, value in zip(self.slots, case) if slot.role is _Kind.VAR_POSITIONAL)
        has_gap = False
        # Where a reader would lose count, arguments get their names. A decorator might not pass those on.
        is_long = len(self.slots) > 5 and not has_more and not self.target.decorators - {"staticmethod", "classmethod"}

        def refer(name: str, value: Value, always: bool = False) -> str:
            if not always and not _can_change(value):
                return values.text(value)
            bindings.append((self.names.variable(name, taken), values.text(value)))
            return bindings[-1][0]

        for slot, value in zip(self.slots, case):
            if slot.role == RECEIVER:
                receiver = refer(slot.name, value, always=not _is_member(value))
            elif slot.role == HISTORY:
                steps += [receiver + values.text(step) for step in value]
            elif slot.role == STDIN:
                stdin = None if value is OMITTED else value
            elif value is OMITTED:
                has_gap = True
            elif slot.role is _Kind.VAR_POSITIONAL:
                texts += [] if has_gap else map(values.text, value)
                labels += [""] * (len(texts) - len(labels))
            elif slot.role is _Kind.VAR_KEYWORD:
                given = {key: each for key, each in value.items() if _is_name(key) and key not in labels}
                labels += given
                texts += map(values.text, given.values())
            elif not (has_gap and slot.role is _Kind.POSITIONAL_ONLY):
                by_name = slot.role is _Kind.KEYWORD_ONLY or has_gap or is_long or (slot.optional and not has_more)
                labels.append(slot.name if by_name and slot.role is not _Kind.POSITIONAL_ONLY else "")
                texts.append(refer(slot.name, value))
        files = [part for _, part in values.parts(case) if isinstance(part, File)]
        if self._template:
            call = self._template.format(receiver, *(f"({each})" if "lambda" in each[:6] else each for each in texts))
        else:
            call = f"{receiver}{self._callee}({values.argument_list(labels, texts)})"
        return Script(
            call,
            tuple(bindings),
            tuple(steps),
            tuple({each.name: each.content for each in files if each.content is not None}.items()),
            stdin,
            scratch=bool(files),
            statement=" = " in self._template or self._template.startswith("del "),
            constructs=self._constructs,
            procedure=self._is_procedure,
        )

    def _add_receiver(self, owner: type, functions: dict[Target, FunctionType], hints: Hints) -> None:
        target = self.target
        name = target.node.name
        made = hints.instances(owner)
        if not made or made[0].text == "SimpleNamespace":
            raise Untestable("belongs to a class of which no instance can be made")
        if name.startswith("__") and not name.endswith("__"):
            raise Untestable("is private to its class, so test the methods that call it")
        variable = "_".join(naming.words(owner.__name__)[-2:]) or "instance"
        ranked = [(-place / 10, shape) for place, shape in enumerate(made)]
        self.slots.append(Slot(variable, RECEIVER, Options(ranked, guessed=len(made) > 1)))
        changers = [
            hints.calls(f".{each.node.name}", _parameters(function)[1:], each.node, function.__globals__)[0]
            for each, function in functions.items()
            if each.owners and each.owners[-1].name in [base.__name__ for base in owner.__mro__] and _is_changer(each)
        ]
        if changers and made[0].kind != "choice":
            self.slots.append(Slot("", HISTORY, Options([(1, Shape("history", tuple(changers)))], guessed=False)))
        self._callee = "" if name == "__call__" else f".{name}"
        if "setter" in target.decorators:
            self._template = f"{{0}}.{name} = {{1}}"
        elif target.decorators & {"property", "cached_property", "getter"}:
            self._template = f"{{0}}.{name}"
        else:
            self._template = OPERATORS.get(name, "")


def _parameters(function: FunctionType) -> list[inspect.Parameter]:
    return list(inspect.signature(function, follow_wrapped=False).parameters.values())


def _callees(target: Target) -> list[ast.AST]:
    nodes = list(ast.walk(target.node))
    return [*(each for each in nodes if isinstance(each, ast.Call)), *(e for e in nodes if last_name(e) == "stdin")]


def _is_changer(method: Target) -> bool:
    """Whether it is a public method that appears to change its object."""
    if method.node.name.startswith("_") or method.decorators or isinstance(method.node, ast.AsyncFunctionDef):
        return False
    for node in ast.walk(method.node):
        is_store = isinstance(getattr(node, "ctx", None), (ast.Store, ast.Del)) and not isinstance(node, ast.Name)
        is_command = (
            isinstance(node, ast.Expr) and isinstance(node.value, ast.Call) and last_name(node.value) != "print"
        )
        if (is_store or is_command) and any(last_name(part) == "self" for part in ast.walk(node)):
            return True
    return False


def _can_change(value: Value) -> bool:
    return isinstance(value, (list, dict, Members)) or (isinstance(value, Make) and value.callee not in _UNCHANGING)


def _is_member(value: Value) -> bool:
    return isinstance(value, values.Raw) and "(" not in value.text


def _is_name(key: Value) -> bool:
    return isinstance(key, str) and key.isidentifier() and not keyword.iskeyword(key)
