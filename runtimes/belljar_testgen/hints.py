"""Finds the shapes that a parameter may take: from its type hint, its default, or else a guess."""

from __future__ import annotations

import ast
import collections.abc
import dataclasses
import enum
import inspect
import sys
import typing
from typing import Any, NamedTuple

from belljar_testgen import shapes
from belljar_testgen.guesses import Guesser
from belljar_testgen.names import Names
from belljar_testgen.shapes import INT, STR, Shape
from belljar_testgen.source import FUNCTIONS, last_name, walk
from belljar_testgen.usage import Usage
from belljar_testgen.values import text

_EMPTY = inspect.Parameter.empty
_DEEPEST = 3
_STANDARD = "builtins collections typing datetime decimal fractions pathlib uuid io _io os numbers numpy pandas".split()
# What a node of a list or a tree calls the next.
_LINKS = ("next", "left", "right", "parent")


class Options(NamedTuple):
    """Scored shapes, best first."""

    ranked: list[tuple[float, Shape]]
    guessed: bool


class Hints:
    def __init__(self, tree: ast.Module, names: Names) -> None:
        self._names = names
        self._usage = Usage(tree)
        self._guesser = Guesser(self._usage, self._objects_with, self._shape_named)
        self._classes = {node.name: node for node in ast.walk(tree) if isinstance(node, ast.ClassDef)}
        self._building: list[type] = []
        self._made: dict[tuple[type, ...], list[Shape]] = {}
        self.parameters_of: dict[str, list[str]] = {}

    def options(self, parameter: inspect.Parameter, scope: ast.AST | None, namespace: dict[str, Any]) -> Options:
        hint = parameter.annotation
        shape = self._shape(hint, namespace, None)
        default = shapes.shape_of([parameter.default])
        if shape is None and inspect.isroutine(parameter.default):
            given = self.constructor(parameter.default)
            shape = shapes.function(sum(each.default is _EMPTY and each.kind < each.VAR_POSITIONAL for each in given))
        if shape is None and isinstance(parameter.default, enum.Enum):
            shape = self._shape(type(parameter.default), namespace, None)
        if shape is None and parameter.default is None and parameter.name in _LINKS and self._building:
            shape = next(iter(self.instances(self._building[-1])), shapes.NONE)
        if shape is not None:
            guesses = self._guesser.guesses(scope, parameter.name)
            ranked = [(1.0, _with_known_keys(shape, [each for _, each in guesses]))]
        else:
            ranked = self._guesser.guesses(scope, parameter.name)
            if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
                return self._of_many(parameter, ranked)
            # A hint such as a bare `list` narrows the guesses.
            narrowed = [(score, self._shape(hint, namespace, each)) for score, each in ranked]
            ranked = list({each: (score, each) for score, each in reversed(narrowed) if each}.values())[::-1] or ranked
            ranked.sort(key=lambda each: -each[0])
            if default:
                ranked.insert(0, (ranked[0][0] + 5, default))
        if parameter.kind is parameter.VAR_POSITIONAL:
            ranked = [(score, shapes.list_of(each)) for score, each in ranked]
        elif parameter.kind is parameter.VAR_KEYWORD:
            ranked = [(score, Shape("keywords", (each,))) for score, each in ranked]
        elif shape == STR and any(each.kind == "file" for _, each in self._guesser.guesses(scope, parameter.name)[:1]):
            ranked.insert(0, (2, Shape("file")))
        guessed = (shape is None and default is None) or ranked[0][1].kind == "frame"
        named: dict[str, Any] = {"name": parameter.name, "guessed": guessed}
        return Options([(score, self._with_columns(each, scope)._replace(**named)) for score, each in ranked], guessed)

    def instances(self, kind: type) -> list[Shape]:
        """Ways to make an instance: the likeliest, then some in which one guess is another."""
        key = (*self._building, kind)
        if key not in self._made:
            self._made[key] = self._instances(kind)
        return self._made[key]

    def _instances(self, kind: type) -> list[Shape]:
        if issubclass(kind, enum.Enum):
            name = self._names.of_class(kind)
            members = [each for each in kind.__members__ if each.isidentifier()]
            return [shapes.choice(f"{name}.{each}" for each in members)] if name and members else []
        heirs = (
            made for each in self._known_classes() if kind in each.__mro__[1:] for made in self.instances(each)[:1]
        )
        if inspect.isabstract(kind) or getattr(kind, "_is_protocol", False):
            made = list(heirs)
            return [shapes.union(made)] if made else self._stand_in(kind)
        callee = self._names.of_class(kind)
        if callee is None or self._building.count(kind) > 2 or len(self._building) > _DEEPEST:
            return []
        self._building.append(kind)
        try:
            made = self.calls(callee, self.constructor(kind), self.scope_of(kind), namespace_of(kind))
            is_base = "NotImplementedError" in map(last_name, walk(self._classes.get(kind.__name__, ast.Pass())))
            return [shapes.union((made[0], *heirs)), *made[1:]] if is_base else made
        finally:
            self._building.pop()

    def calls(
        self, callee: str, parameters: list[inspect.Parameter], scope: ast.AST | None, namespace: dict[str, Any]
    ) -> list[Shape]:
        named = [each for each in parameters if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]
        required = sum(each.default is _EMPTY for each in named)
        self.parameters_of[callee] = [each.name for each in named]
        labels, columns = [], []
        for each in named:
            ranked = [shape for _, shape in self.options(each, scope, namespace).ranked[:3]]
            is_optional = each.default is not _EMPTY
            by_name = each.kind is each.KEYWORD_ONLY or is_optional or required > 3
            labels.append(each.name if by_name and each.kind is not each.POSITIONAL_ONLY else "")
            columns.append([Shape("optional", (shape,)) if is_optional else shape for shape in ranked])
        first = [column[0] for column in columns]
        rows = [first]
        rows += [[*first[:at], other, *first[at + 1 :]] for at, column in enumerate(columns) for other in column[1:]]
        return [Shape("object", tuple(row), tuple(labels), callee) for row in rows[:8]]

    def constructor(self, kind: Any) -> list[inspect.Parameter]:
        try:
            return list(inspect.signature(kind).parameters.values())
        except (TypeError, ValueError):
            return []

    def scope_of(self, kind: type) -> ast.AST | None:
        """The code that shows how a constructor's parameters are used."""
        for base in kind.__mro__:
            node = self._classes.get(base.__name__)
            for each in node.body if node else ():
                if isinstance(each, FUNCTIONS) and each.name in ("__init__", "__new__"):
                    return each
        return self._classes.get(kind.__name__)

    def _of_many(self, parameter: inspect.Parameter, ranked: list[tuple[float, Shape]]) -> Options:
        if parameter.kind is parameter.VAR_POSITIONAL:
            found = [each for _, each in ranked if each.kind == "list"] + [shapes.list_of(INT), shapes.list_of(STR)]
        else:
            found = [each for _, each in ranked if each.kind == "record"]
            found += [Shape("keywords", (INT,)), Shape("keywords", (STR,))]
        return Options([(-place, each) for place, each in enumerate(dict.fromkeys(found))], guessed=True)

    def _stand_in(self, kind: type) -> list[Shape]:
        """For an interface that nothing here implements: an object whose methods give fixed answers of their types."""
        methods = {name: each for name, each in vars(kind).items() if inspect.isfunction(each) and name[0] != "_"}
        hints = [each.__annotations__.get("return", Any) for each in methods.values()]
        answers = [
            self._shape(hint, namespace_of(kind), None, depth=4) for hint in hints if kind.__name__ not in str(hint)
        ]
        parts = tuple(Shape("answer", (each,)) for each in answers if each)
        return [Shape("object", parts, tuple(methods), "SimpleNamespace")] * (0 < len(parts) == len(methods))

    def _shape_named(self, name: str) -> Shape | None:
        return None if self._building and name in self._classes else self._shape(name, vars(self._names.module), None)

    def _with_columns(self, shape: Shape, scope: ast.AST | None) -> Shape:
        return shape._replace(labels=tuple(self._usage.columns(scope))) if shape.kind == "frame" else shape

    def _known_classes(self) -> list[type]:
        root = str(self._names.module.__name__).partition(".")[0]
        members = vars(self._names.module).values()
        return [each for each in members if isinstance(each, type) and each.__module__.partition(".")[0] == root]

    def _objects_with(self, attributes: set[str]) -> list[Shape]:
        found = []
        for kind in self._known_classes() if len(self._building) < 2 else ():
            node = self._classes.get(kind.__name__)
            assigned = {each.attr for each in walk(node) if isinstance(each, ast.Attribute)} if node else set()
            if attributes <= {*dir(kind), *assigned, *(each.name for each in self.constructor(kind))}:
                found += self.instances(kind)[:1]
        return found

    def _shape(self, hint: Any, namespace: dict[str, Any], guess: Shape | None, depth: int = 0) -> Shape | None:
        """None where the hint leaves something open, unless `guess` fills that in."""
        if isinstance(hint, (str, typing.ForwardRef)) and depth < 6:
            evaluated = _evaluate(hint if isinstance(hint, str) else hint.__forward_arg__, namespace)
            return self._shape(evaluated, namespace, guess, depth + 1)
        if hint is None:
            return shapes.NONE
        if hint is _EMPTY or hint is Any or hint is object or depth >= 6:
            return guess

        def inner(part: Any, guessed: Shape | None = guess) -> Shape | None:
            return self._shape(part, namespace, guessed, depth + 1)

        origin, arguments = typing.get_origin(hint) or hint, typing.get_args(hint)
        if isinstance(hint, typing.TypeVar):
            return inner(hint.__bound__ or (*hint.__constraints__, Any)[0])
        if hasattr(hint, "__supertype__") or type(hint).__name__ == "TypeAliasType":
            return inner(getattr(hint, "__supertype__", None) or hint.__value__)
        if origin is typing.Literal:
            return shapes.choice(self._literal(each) for each in arguments)
        if origin is typing.Union or getattr(origin, "__name__", "") == "UnionType":
            members = [inner(each) for each in arguments]
            known = [each for each in members if each]
            return shapes.union(known) if known and (all(members) or known != [shapes.NONE]) else None
        if isinstance(hint, dataclasses.InitVar):
            return inner(hint.type)
        if origin is typing.Annotated or (arguments and not isinstance(origin, type)):
            return inner(arguments[0])
        if not isinstance(origin, type):
            return guess
        if (origin.__module__, origin.__name__) == ("collections.abc", "Callable"):
            if arguments and isinstance(arguments[0], list):
                named = (getattr(each, "__name__", "") for each in (arguments[1], *arguments[0][:1]))
                return shapes.function(len(arguments[0]), *named)
            return guess and (guess if guess.kind == "choice" else shapes.function(1))
        if origin is type:
            name = self._names.of_class(arguments[0]) if arguments and isinstance(arguments[0], type) else None
            return shapes.choice([name]) if name else guess
        is_own = origin.__module__.partition(".")[0] not in _STANDARD
        if not is_own and origin.__name__ in shapes.NAMED:
            return shapes.NAMED[origin.__name__]
        if issubclass(origin, dict) and hasattr(origin, "__total__"):
            fields = {name: inner(each, INT) or INT for name, each in origin.__annotations__.items()}
            return Shape("record", tuple(each._replace(name=name) for name, each in fields.items()), tuple(fields))
        if is_own:
            return next(iter(self.instances(origin)), guess and shapes.NONE if origin in self._building else guess)
        return _container(origin, arguments, guess, inner)

    def _literal(self, value: Any) -> str:
        return f"{self._names.of_class(type(value))}.{value.name}" if isinstance(value, enum.Enum) else text(value)


def namespace_of(kind: type) -> dict[str, Any]:
    return getattr(sys.modules.get(kind.__module__), "__dict__", {})


def _with_known_keys(shape: Shape, guesses: list[Shape]) -> Shape:
    """A hint such as `dict[str, float]` does not say which keys the code looks up."""
    if shape.kind == "union":
        return shape._replace(parts=tuple(_with_known_keys(each, guesses) for each in shape.parts))
    if shape.kind == "list":
        items = [each.parts[0] for each in guesses if each.kind == "list"]
        return shapes.list_of(_with_known_keys(shape.parts[0], items))
    record = next((each for each in guesses if each.kind == "record"), None)
    if shape.kind == "dict" and shape.parts[0] == STR and record:
        fields = (_with_known_keys(shape.parts[1], [each])._replace(name=each.name) for each in record.parts)
        return record._replace(parts=tuple(fields))
    return shape


def _container(origin: type, arguments: tuple[Any, ...], guess: Shape | None, inner: Any) -> Shape | None:
    def part(index: int, fallback: Shape) -> Shape | None:
        fitting = guess.parts[index] if guess and guess.kind in ("list", "set", "dict") else fallback
        found: Shape | None = inner(arguments[index] if arguments else Any, guess and fitting)
        return found

    if issubclass(origin, collections.abc.Mapping):
        if guess and guess.kind == "record":
            return guess
        guess = guess if not guess or guess.kind == "dict" else INT
        key, item = part(0, STR), INT if origin is collections.Counter else part(-1, INT)
        return key and item and shapes.dict_of(key, item)
    if origin is tuple and arguments and arguments[-1] is not ...:
        row = [inner(each, guess and INT) for each in arguments]
        return Shape("tuple", tuple(row)) if all(row) else None
    if origin is tuple and guess and guess.kind == "tuple":
        return guess
    if not issubclass(origin, (collections.abc.Iterable, collections.abc.Sized, collections.abc.Container)):
        return guess
    item = part(0, INT)
    if item is None:
        return None
    if issubclass(origin, collections.abc.Iterator):
        return shapes.call("iter", shapes.list_of(item))
    kind = "set" if issubclass(origin, collections.abc.Set) else "sequence" if origin is tuple else "list"
    return Shape(kind, (item,))


def _evaluate(hint: str, namespace: dict[str, Any]) -> Any:
    """Also what only a type checker could: `int | None` on Python 3.9, and names that are imported for it alone."""

    def evaluate(node: ast.expr) -> Any:
        if isinstance(node, ast.BinOp):
            return typing.Union[evaluate(node.left), evaluate(node.right)]
        try:
            return eval(ast.unparse(node), {**vars(typing), **namespace})
        except Exception:
            name = ast.unparse(node).partition("[")[0].rpartition(".")[2].replace("NDArray", "ndarray")
            return type(name, (), {"__module__": "typing"}) if name in shapes.NAMED else Any

    try:
        return evaluate(ast.parse(hint, mode="eval").body)
    except (SyntaxError, TypeError, ValueError):
        return Any
