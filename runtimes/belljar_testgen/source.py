"""Reads the source file, and finds the functions in it, without running it."""

from __future__ import annotations

import ast
import functools
import os
import re
import warnings
from collections.abc import Iterator
from typing import NamedTuple, Union

from belljar_testgen.messages import Refusal, brief

Function = Union[ast.FunctionDef, ast.AsyncFunctionDef]
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
LARGEST_SOURCE = 1 << 20
# A recursion limit for walking code: a long chain of elifs is a deep tree.
DEEP_TREES = 6000
CONSTRUCTORS = ("__init__", "__post_init__", "__new__")
_CHANGING = re.compile("_*(add|append|clear|del|discard|extend|heap|ins|move|pop|put|read|remove|set.|update|write)")
_COMPARISONS = dict(zip("eq ne lt le gt ge".split(), "== != < <= > >=".split()))
_SIGNS = dict(zip("add sub mul truediv floordiv mod pow and or xor matmul".split(), "+ - * / // % ** & | ^ @".split()))
# How a person calls each special method. The receiver is {0}.
OPERATORS = {
    **{f"__{name}__": name + "({0})" for name in "len str repr bool int float abs iter next bytes reversed".split()},
    **{f"__{name}__": "{0} " + sign + " {1}" for name, sign in (*_COMPARISONS.items(), *_SIGNS.items())},
    **{f"__r{name}__": "{1} " + sign + " {0}" for name, sign in _SIGNS.items()},
    **{f"__i{name}__": "{0} " + sign + "= {1}" for name, sign in _SIGNS.items()},
    "__neg__": "-{0}",
    "__contains__": "{1} in {0}",
    "__getitem__": "{0}[{1}]",
    "__setitem__": "{0}[{1}] = {2}",
    "__delitem__": "del {0}[{1}]",
}


class Target(NamedTuple):
    node: Function
    owners: tuple[ast.ClassDef, ...]

    @property
    def name(self) -> str:
        return ".".join([*(owner.name for owner in self.owners), self.node.name])

    @property
    def key(self) -> str:
        """Tells a property's setter from its getter."""
        return self.name + (" (setter)" if "setter" in self.decorators else "")

    @property
    def decorators(self) -> set[str]:
        return {last_name(each) for each in self.node.decorator_list}

    @property
    def constructs(self) -> bool:
        return bool(self.owners) and self.node.name in CONSTRUCTORS

    @property
    def callee(self) -> str:
        """The name by which it is called, unless it is a method."""
        return self.owners[-1].name if self.constructs else "" if self.owners else self.node.name

    @property
    def is_public(self) -> bool:
        return not self.node.name.startswith("_") or self.node.name in OPERATORS

    @property
    def returns(self) -> bool:
        return any(isinstance(each, (ast.Return, ast.Yield, ast.YieldFrom)) and each.value for each in walk(self.node))

    @property
    def is_changer(self) -> bool:
        """Whether it is a public method that appears to change its object."""
        is_plain = bool(self.owners) and self.is_public and not self.decorators
        is_command = not self.returns and "self" in map(last_name, walk(self.node))
        return is_plain and (is_command or _changes(self.node, self.owners[-1]))

    @property
    def lines(self) -> range:
        first = min(each.lineno for each in (self.node, *self.node.decorator_list))
        return range(first, (self.node.end_lineno or first) + 1)


@functools.cache
def walk(node: ast.AST) -> list[ast.AST]:
    """For a tree that does not change."""
    return list(ast.walk(node))


@functools.cache
def _changes(method: Function, owner: ast.ClassDef, depth: int = 0) -> bool:
    siblings = {each.name: each for each in owner.body if isinstance(each, FUNCTIONS)}
    for node in ast.walk(method):
        is_store = isinstance(getattr(node, "ctx", None), (ast.Store, ast.Del)) and not isinstance(node, ast.Name)
        if is_store or (isinstance(node, ast.Call) and _CHANGING.match(last_name(node))):
            if re.match(r"(\w+\(|heapq\.\w+\(|bisect\.\w+\()?(self|super)\b", ast.unparse(node)):
                return True
        elif isinstance(node, ast.Call) and last_name(node) in siblings and depth < 3:
            if _changes(siblings[last_name(node)], owner, depth + 1):
                return True
    return False


def last_name(node: ast.AST) -> str:
    """`c` for `a.b.c`, `c` and `a.c(1)`."""
    if isinstance(node, ast.Call):
        return last_name(node.func)
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def parse(root: str, source_file: str) -> ast.Module:
    try:
        with open(os.path.join(root, source_file), "rb") as file:
            content = file.read(LARGEST_SOURCE + 1)
    except (FileNotFoundError, NotADirectoryError):
        raise Refusal(f"There is no file {source_file} in the project.", "not_found") from None
    except (OSError, ValueError) as error:
        raise Refusal(f"{source_file} cannot be read as a file: {error}") from None
    if len(content) > LARGEST_SOURCE:
        raise Refusal(f"{source_file} is larger than 1 MiB.")
    if content.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise Refusal(f"{source_file}, line 1: Python cannot read UTF-16 or UTF-32. Save the file as UTF-8.")
    if b"\0" in content:
        line = content.count(b"\n", 0, content.index(b"\0")) + 1
        raise Refusal(f"{source_file}, line {line}: SyntaxError: the file has a null byte.")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            # Some errors, such as a `return` outside a function, are the compiler's and not the parser's.
            compile(content, source_file, "exec", dont_inherit=True)
            return ast.parse(content, source_file)
    except SyntaxError as error:
        raise Refusal(f"{source_file}, line {error.lineno or 1}: {type(error).__name__}: {error.msg}") from None
    except (ValueError, RecursionError, MemoryError) as error:
        raise Refusal(f"{source_file} cannot be compiled: {type(error).__name__}: {error}") from None


def definitions(tree: ast.Module) -> list[Target]:
    """Every function and method, in the file's order. Of two with one name, the last counts."""
    return list({target.key: target for target in _definitions(tree.body, ())}.values())


def select(tree: ast.Module, source_file: str, wanted: str | None) -> list[Target]:
    everything = definitions(tree)
    if wanted is None:
        return [target for target in everything if _is_called_directly(target)]
    found = (
        [target for target in everything if target.name == wanted]
        or [target for target in everything if target.name.startswith(wanted + ".") and _is_called_directly(target)]
        or [target for target in everything if target.name.endswith("." + wanted)]
    )
    if not found and not any(isinstance(node, ast.ClassDef) and node.name == wanted for node in tree.body):
        known = brief(", ".join(dict.fromkeys(target.name for target in everything)), 300) or "none"
        raise Refusal(f"{source_file} has no function {brief(wanted)}. Its functions: {known}.", "not_found")
    return found


def _definitions(body: list[ast.stmt], owners: tuple[ast.ClassDef, ...]) -> Iterator[Target]:
    for node in body:
        if isinstance(node, FUNCTIONS):
            target = Target(node, owners)
            if node.name != "_" and not target.decorators & {"overload", "deleter"}:
                yield target
        elif isinstance(node, ast.ClassDef):
            yield from _definitions(node.body, (*owners, node))
        elif isinstance(node, ast.If):
            if not {"__name__", "TYPE_CHECKING"} & {last_name(each) for each in ast.walk(node.test)}:
                yield from _definitions(node.body, owners)
            yield from _definitions(node.orelse, owners)
        elif isinstance(node, ast.Try):
            for block in (*(handler.body for handler in node.handlers), node.body, node.orelse):
                yield from _definitions(block, owners)


def _is_called_directly(target: Target) -> bool:
    name = target.node.name
    if "abstractmethod" in target.decorators:
        return False
    if any(last_name(base) == "Protocol" for owner in target.owners for base in owner.bases):
        return False
    if name.startswith("__") and (target.owners or name.endswith("__")):
        return bool(target.owners) and (name in OPERATORS or name in CONSTRUCTORS or name == "__call__")
    return True
