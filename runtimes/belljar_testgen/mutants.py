"""Makes versions of a function that each have one small bug."""

from __future__ import annotations

import ast
import copy
import re
from collections.abc import Iterator
from random import Random
from types import CodeType, FunctionType
from typing import Any, NamedTuple

from belljar_testgen import instrument, probes
from belljar_testgen.source import FUNCTIONS, Target, last_name

_SIGNS: dict[type, tuple[type, ...]] = {
    ast.Lt: (ast.LtE, ast.Gt, ast.NotEq),
    ast.LtE: (ast.Lt, ast.GtE, ast.Eq),
    ast.Gt: (ast.GtE, ast.Lt, ast.NotEq),
    ast.GtE: (ast.Gt, ast.LtE, ast.Eq),
    ast.Eq: (ast.NotEq, ast.LtE, ast.GtE),
    ast.NotEq: (ast.Eq, ast.Lt, ast.Gt),
    ast.In: (ast.NotIn,),
    ast.NotIn: (ast.In,),
    ast.Is: (ast.IsNot,),
    ast.IsNot: (ast.Is,),
    ast.Add: (ast.Sub, ast.Mult),
    ast.Sub: (ast.Add,),
    ast.Mult: (ast.Add, ast.FloorDiv),
    ast.Div: (ast.Mult, ast.FloorDiv),
    ast.FloorDiv: (ast.Div, ast.Mod),
    ast.Mod: (ast.FloorDiv,),
    ast.Pow: (ast.Mult,),
    ast.BitAnd: (ast.BitOr,),
    ast.BitOr: (ast.BitAnd, ast.BitXor),
    ast.BitXor: (ast.BitOr,),
    ast.LShift: (ast.RShift,),
    ast.RShift: (ast.LShift,),
    ast.And: (ast.Or,),
    ast.Or: (ast.And,),
}
_PAIRS = (
    *(("min", "max"), ("any", "all"), ("lower", "upper"), ("islower", "isupper"), ("startswith", "endswith")),
    *(("floor", "ceil"), ("int", "round"), ("find", "rfind"), ("strip", "lstrip"), ("isalpha", "isalnum")),
)
_OPPOSITES = {**dict(_PAIRS), **{second: first for first, second in _PAIRS}}
CONSTANTS = {repr(each): each for each in (None, True, False, 0)}
_UNTOUCHED = ("annotation", "returns", "decorator_list", "type_params", "pattern")


class Mutant(NamedTuple):
    function: FunctionType
    code: CodeType
    kind: str  # Of a grave one: the constant that it always returns, or "condition" for one that is stuck.


class _Edit(NamedTuple):
    target: Target
    holder: ast.AST
    field: str
    place: int | None
    new: ast.AST | list[ast.stmt]
    kind: str = ""


def make(functions: dict[Target, FunctionType], most: int, chance: Random) -> list[Mutant]:
    """Most are of the first function. The rest are of those that it calls."""
    edits: list[_Edit] = []
    originals = {}
    for target, function in functions.items():
        ticking = Target(instrument.add_ticks(copy.deepcopy(target.node)), target.owners)
        originals[ticking] = function
        own = list(_edits(ticking, chance))
        chance.shuffle(own)
        grave = [] if edits else [*_constant(ticking), *(each for each in own if each.kind)][: 4 * most]
        edits += (
            grave
            + [each._replace(kind="") for each in own if not (grave and each.kind)][: most // 4 if edits else most]
        )
    compiled = [(edit, _compile(edit, originals[edit.target].__code__)) for edit in edits[: most * 2 + 40]]
    return [Mutant(originals[edit.target], code, edit.kind) for edit, code in compiled if code]


def _constant(target: Target) -> Iterator[_Edit]:
    first = next((each for each in target.node.body if not _is_inert(each)), ast.Pass())
    if not isinstance(first, ast.Pass) and not re.fullmatch("return( None| True| False| 0)?", ast.unparse(first)):
        for name, value in list(CONSTANTS.items())[: None if target.returns else 1]:
            body = _returning(target.node.body, value) or [ast.Return(ast.Constant(value)), *target.node.body]
            yield _Edit(target, target.node, "body", None, list(map(ast.fix_missing_locations, body)), name)


def _returning(body: list[ast.stmt], value: bool | int | None) -> list[ast.stmt] | None:
    """The body with its effects kept, lest a test of those pass for one of the result. None if that changes nothing."""
    nodes: list[ast.AST] = list(body := copy.deepcopy(body))
    differs = False
    for node in nodes:
        if isinstance(node, (ast.Yield, ast.YieldFrom)):
            return None
        nodes += () if isinstance(node, (*FUNCTIONS, ast.Lambda)) else ast.iter_child_nodes(node)
        if isinstance(node, ast.Return) and ast.unparse(result := node.value or ast.Constant(None)) != repr(value):
            pair = ast.Tuple([result, ast.Constant(value)], ast.Load())
            node.value, differs = ast.Subscript(pair, ast.Constant(1), ast.Load()), True
    return [*body, ast.Return(ast.Constant(value))] if differs else None


def _edits(target: Target, chance: Random) -> Iterator[_Edit]:
    stored = (
        each.id for each in ast.walk(target.node) if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store)
    )
    variables = list(dict.fromkeys([*(each.arg for each in target.node.args.args if each.arg != "self"), *stored]))
    yield from _ignoring_arguments(target)
    waiting: list[ast.AST] = [target.node]
    for holder in waiting:
        for field, value in ast.iter_fields(holder):
            if field in _UNTOUCHED or (holder is target.node and field != "body"):
                continue
            for index, node in enumerate(value) if isinstance(value, list) else [(None, value)]:
                if isinstance(node, ast.AST) and not _is_inert(node):
                    waiting += [] if isinstance(node, ast.Raise) else [node]
                    for new in (
                        *_replacements(node, field in ("elts", "keys", "values"), variables, chance),
                        *_by_position(holder, field, node),
                    ):
                        kind = "condition" * (field in ("test", "ifs") and isinstance(new, ast.Constant))
                        yield _Edit(target, holder, field, index, ast.fix_missing_locations(new), kind)


def _ignoring_arguments(target: Target) -> Iterator[_Edit]:
    """Each optional parameter keeps its default, whatever is passed."""
    node, given = target.node, target.node.args
    positional = zip(reversed([*given.posonlyargs, *given.args]), reversed(given.defaults))
    for parameter, default in (*positional, *zip(given.kwonlyargs, given.kw_defaults)):
        if isinstance(default, ast.Constant):
            reset = ast.Assign([ast.Name(parameter.arg, ast.Store())], default)
            block = ast.If(ast.Constant(True), [reset, node.body[0]], [])
            yield _Edit(target, node, "body", 0, ast.fix_missing_locations(block))


def _is_inert(node: ast.AST) -> bool:
    inner = node.value if isinstance(node, ast.Expr) else node
    return last_name(inner).startswith(probes.PREFIX) or (inner is not node and isinstance(inner, ast.Constant))


def _replacements(node: ast.AST, is_listed: bool, variables: list[str], chance: Random) -> Iterator[ast.AST]:
    yield from (sign() for sign in _SIGNS.get(type(node), ()))
    if isinstance(node, ast.Constant):
        # In a table of words, one misspelling of each is enough.
        yield from map(ast.Constant, _other_constants(node.value, chance)[: 1 if is_listed else None])
    elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
        others = [each for each in variables if each != node.id] if node.id in variables else []
        for name in [_OPPOSITES[node.id]] if node.id in _OPPOSITES else chance.sample(others, min(len(others), 1)):
            yield ast.Name(name, ast.Load())
    elif isinstance(node, ast.Attribute) and node.attr in _OPPOSITES:
        yield ast.Attribute(node.value, _OPPOSITES[node.attr], node.ctx)
    elif isinstance(node, ast.BoolOp):
        for index in range(len(node.values)):
            rest = node.values[:index] + node.values[index + 1 :]
            yield rest[0] if len(rest) == 1 else ast.BoolOp(node.op, rest)
    elif isinstance(node, ast.BinOp):
        yield from (node.left, node.right)
    elif isinstance(node, ast.Compare) and len(node.ops) == 1:
        # Both sides are often put in one form first, as with `a.lower() == b.lower()`.
        for left, right in zip(_inputs(node.left), _inputs(node.comparators[0])):
            yield ast.Compare(left, node.ops, [right])
    elif isinstance(node, ast.UnaryOp):
        yield node.operand
    elif isinstance(node, ast.Call):
        yield from _inputs(node)
        if node.keywords:
            yield ast.Call(node.func, node.args, node.keywords[1:])
    elif isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Slice) and isinstance(node.ctx, ast.Load):
        yield node.value
    elif isinstance(node, (ast.Break, ast.Continue)):
        yield from (ast.Pass(), ast.Continue() if isinstance(node, ast.Break) else ast.Break())
    elif isinstance(node, (ast.Assign, ast.AugAssign, ast.Expr, ast.Raise, ast.Return, ast.Delete, ast.Assert)):
        yield ast.Pass()
        if isinstance(node, ast.AugAssign):
            yield ast.Assign([node.target], node.value)


def _inputs(node: ast.AST) -> list[ast.expr]:
    """What might stand in the place of a call that was forgotten."""
    if not isinstance(node, ast.Call):
        return []
    receiver = [node.func.value] if isinstance(node.func, ast.Attribute) else []
    return [*receiver, *(each for each in node.args[:2] if not isinstance(each, ast.Starred))]


def _by_position(holder: ast.AST, field: str, node: ast.AST) -> Iterator[ast.AST]:
    """The bugs that go with a place: a condition that is stuck, a bound that is off by one, a lost sign."""
    if not isinstance(node, ast.expr) or isinstance(node, (ast.Constant, ast.Slice, ast.Starred)):
        return
    if field in ("test", "ifs") and not isinstance(holder, ast.While):
        yield from map(ast.Constant, (True, False))
    elif field in ("slice", "lower", "upper") or (field == "args" and last_name(holder) == "range"):
        yield from (ast.BinOp(node, sign, ast.Constant(1)) for sign in (ast.Add(), ast.Sub()))
        yield from map(ast.Constant, (0, 1))
    elif field == "iter":
        whole = ast.Call(ast.Name("list", ast.Load()), [node], [])
        if last_name(node) not in ("range", "count", "cycle"):
            yield ast.Subscript(whole, ast.Slice(ast.Constant(1)), ast.Load())
            yield ast.Subscript(whole, ast.Slice(None, ast.Constant(-1)), ast.Load())
    elif isinstance(node, ast.BinOp) and isinstance(node.op, ast.Sub):
        yield ast.Call(ast.Name("abs", ast.Load()), [node], [])


def _other_constants(value: Any, chance: Random) -> list[Any]:
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, (int, float)):
        return [value + 1, value - 1]
    if isinstance(value, str):
        places = chance.sample(range(len(value)), min(len(value), 1 if " " in value else 10))
        return [value[:at] + value[at + 1 :] for at in places] or ["x"]
    return []


def _compile(edit: _Edit, original: CodeType) -> CodeType | None:
    fields: Any = vars(edit.holder) if edit.place is None else getattr(edit.holder, edit.field)
    key = edit.field if edit.place is None else edit.place
    old, fields[key] = fields[key], edit.new
    definition: ast.stmt = edit.target.node
    # A method needs its class around it, for super() and for private names.
    for owner in edit.target.owners[-1:]:
        shell = copy.copy(owner)
        shell.body = [definition]
        definition = shell
    try:
        code = compile(ast.Module([definition], []), original.co_filename, "exec", dont_inherit=True)
    except (SyntaxError, ValueError, TypeError):
        return None
    finally:
        fields[key] = old
    found = [code]
    for each in found:
        if each.co_name == original.co_name and each.co_freevars == original.co_freevars:
            return each
        found += [constant for constant in each.co_consts if isinstance(constant, CodeType)]
    return None
