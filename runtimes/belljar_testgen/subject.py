"""A function under test: what a case of it consists of, and how that is written as a call."""

from __future__ import annotations

import ast
import functools
import inspect
import keyword
import re
from types import FunctionType
from typing import Any, NamedTuple

from belljar_testgen import naming, shapes, values
from belljar_testgen.hints import Hints, Options, namespace_of
from belljar_testgen.messages import RESULT, Script
from belljar_testgen.names import Names
from belljar_testgen.shapes import Shape
from belljar_testgen.source import OPERATORS, Target, last_name
from belljar_testgen.values import OMITTED, Case, File, Make, Members, Route, Value

RECEIVER, HISTORY, LATER, STDIN = "receiver", "history", "later", "stdin"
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
        self._is_procedure = not target.returns
        self._template = self._variable = ""
        self._functions, self._hints = functions, hints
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
        if target.constructs:
            if inspect.isabstract(owner) or hasattr(owner, "__members__"):
                raise Untestable("belongs to a class that cannot be called")
            parameters, scope, namespace = hints.constructor(owner), hints.scope_of(owner), namespace_of(owner)
        elif target.owners:
            parameters = parameters[0 if "staticmethod" in target.decorators else 1 :]
            if target.decorators & {"staticmethod", "classmethod"}:
                self._callee += f".{target.node.name}"
            else:
                self._add_receiver(owner)
        for each in parameters:
            options = hints.options(each, scope, namespace)
            if target.node.name in OPERATORS and options.guessed and "item" not in target.node.name and self.slots:
                (score, guess), alike = options.ranked[0], self.slots[0].options.ranked[0][1]
                options.ranked[:0] = [(score, alike), (score, shapes.union((alike, guess)))]
            self.slots.append(Slot(each.name, each.kind, options, each.default is not each.empty))
        if any(last_name(node) in ("input", "stdin") for each in reached for node in _callees(each)):
            self.slots.append(Slot("input", STDIN, Options([(1, Shape("lines"))], guessed=True), optional=True))
        self._parameters_of = hints.parameters_of
        # Calls whose results may serve as arguments, and those that may show what this one did to its object.
        others = [each for each in functions if each != target and each.is_public and each.returns]
        methods = [each for each in self._methods(owner) if each in others] if target.owners else []
        if self._variable:
            self.sources = [self._call(each, self._variable + ".") for each in methods if each.node.name[0] != "_"]
        else:
            self.sources = [self._call(each, "") for each in others[:40] if not each.owners]
        if methods and (target.constructs or (self._variable and (target.is_changer or not target.returns))):
            self._add_steps(LATER, [each for each in methods if not _is_statement(OPERATORS.get(each.node.name, ""))])

    def has(self, role: str) -> bool:
        return any(slot.role == role for slot in self.slots)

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
        then: list[str] = []
        labels: list[str] = []
        texts: list[str] = []
        taken: set[str] = set()
        receiver, stdin = "", None
        has_more = any(value for slot, value in zip(self.slots, case) if slot.role is _Kind.VAR_POSITIONAL)
        has_gap = False
        # Where a reader would lose count, arguments get their names. A decorator might not pass those on.
        is_long = sum(not slot.optional and isinstance(slot.role, int) for slot in self.slots) > 4 and not has_more
        is_long = is_long and not self.target.decorators - {"staticmethod", "classmethod"}

        def refer(name: str, value: Value, always: bool = False) -> str:
            if not always and not _can_change(value):
                return values.text(value)
            bindings.append((self.names.variable(name, taken), values.text(value)))
            return bindings[-1][0]

        for slot, value in zip(self.slots, case):
            if slot.role == RECEIVER:
                receiver = refer(slot.name, value, always=not _is_member(value))
            elif slot.role == HISTORY:
                steps += [_step(receiver, step) for step in value]
            elif slot.role == LATER:
                then += [_step(receiver or RESULT, step) for step in value]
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
            tuple(dict.fromkeys(then)),
            tuple({each.name: each.content for each in files if each.content is not None}.items()),
            stdin,
            scratch=bool(files),
            statement=_is_statement(self._template),
            constructs=self.target.constructs,
            procedure=self._is_procedure,
        )

    def _add_receiver(self, owner: type) -> None:
        target = self.target
        name = target.node.name
        made = self._hints.instances(owner)
        if not made or made[0].text == "SimpleNamespace":
            raise Untestable("belongs to a class of which no instance can be made")
        if name.startswith("__") and not name.endswith("__"):
            raise Untestable("is private to its class, so test the methods that call it")
        variable = "_".join(naming.words(owner.__name__)[-2:]) or "instance"
        ranked = [(-place / 10, shape) for place, shape in enumerate(made)]
        self.slots.append(Slot(variable, RECEIVER, Options(ranked, guessed=len(made) > 1)))
        if made[0].kind != "choice":
            self._variable = self.names.variable(variable, set())
            self._add_steps(HISTORY, [each for each in self._methods(owner) if each.is_changer])
        self._callee = "" if name == "__call__" else f".{name}"
        if "setter" in target.decorators:
            self._template = f"{{0}}.{name} = {{1}}"
        elif target.decorators & {"property", "cached_property", "getter"}:
            self._template = f"{{0}}.{name}"
        else:
            self._template = OPERATORS.get(name, "")

    def _methods(self, owner: type) -> list[Target]:
        """Of the file's, those that the class has, and that a plain call runs."""
        own = (each for each in self._functions if each.owners and isinstance(each.node, ast.FunctionDef))
        found = {each: inspect.getattr_static(owner, each.node.name, None) for each in own}
        return [
            each
            for each in found
            if inspect.isfunction(found[each]) and inspect.unwrap(found[each]) is self._functions[each]
        ]

    def _call(self, other: Target, start: str) -> Shape:
        function, name = self._functions[other], other.node.name
        parameters = _parameters(function)[len(other.owners[:1]) :]
        callee = start + name if start else self.names.member(name)
        return self._hints.calls(callee, parameters, other.node, function.__globals__)[0]

    def _add_steps(self, role: str, methods: list[Target]) -> None:
        steps = Shape("history", tuple(self._call(each, ".") for each in methods))
        self.slots += [Slot("", role, Options([(1, steps)], guessed=False))] * bool(methods)


def _is_statement(template: str) -> bool:
    return bool(re.search(r"^del |[^=!<>]= ", template))


def _step(receiver: str, step: Make) -> str:
    template = OPERATORS.get(step.callee[1:], "")
    is_whole = template and template.count("{") == 1 + len(step.arguments)
    return template.format(receiver, *map(values.text, step.arguments)) if is_whole else receiver + values.text(step)


def _parameters(function: FunctionType) -> list[inspect.Parameter]:
    every = inspect.signature(function, follow_wrapped=False).parameters.values()
    return [each for each in every if each.default is each.empty or function.__name__ not in OPERATORS]


def _callees(target: Target) -> list[ast.AST]:
    nodes = list(ast.walk(target.node))
    return [*(each for each in nodes if isinstance(each, ast.Call)), *(e for e in nodes if last_name(e) == "stdin")]


def _can_change(value: Value) -> bool:
    return isinstance(value, (list, dict, Members)) or (isinstance(value, Make) and value.callee not in _UNCHANGING)


def _is_member(value: Value) -> bool:
    return isinstance(value, values.Raw) and "(" not in value.text


def _is_name(key: Value) -> bool:
    return isinstance(key, str) and key.isidentifier() and not keyword.iskeyword(key)
