"""Gathers what the code does with a variable, as evidence of its type."""

from __future__ import annotations

import ast
import sys
from collections import Counter, defaultdict
from typing import Any

from belljar_testgen.source import FUNCTIONS, definitions, last_name

_LITERALS = (ast.List, ast.Tuple, ast.Set, ast.Dict, ast.Constant)
_KEEPS_ITEMS = {"sorted", "list", "reversed", "tuple", "set", "iter", "deque", "copy", "deepcopy", "frozenset"}
_TAKES_COLUMNS = ("groupby", "sort_values", "set_index", "drop_duplicates")
_ARGUMENT_OF = {
    **dict.fromkeys(("range", "chr", "bin", "hex", "oct", "divmod", "gcd", "factorial", "isqrt"), "int int int"),
    **dict.fromkeys(("round", "floor", "ceil", "trunc", "isnan", "isinf", "isfinite", "isclose"), "float float float"),
    **dict.fromkeys(("sqrt", "log", "exp", "sin", "cos", "abs", "pow", "radians"), "int float"),
    **dict.fromkeys(("ord", "loads", "strptime", "fromisoformat", "eval", "urlparse"), "str str str"),
    **dict.fromkeys(("match", "search", "sub", "findall", "fullmatch", "split", "startswith", "endswith"), "str str"),
    **dict.fromkeys(("len", "enumerate", "zip", "Counter", *_KEEPS_ITEMS), "list str"),
    **dict.fromkeys(("sum", "any", "all", "mean", "median", "heapify", "heappush"), "list list"),
    **dict.fromkeys(("open", "Path", "exists", "isfile", "remove", "unlink", "getsize", "read_csv"), "file file file"),
    **dict.fromkeys(("listdir", "scandir", "walk", "rmtree", "makedirs", "isdir"), "file file file"),
    **dict.fromkeys(("dot", "norm", "matmul", "argmax", "argmin", "argsort"), "array array array"),
    "dict": "dict dict dict",
    "parse_args": "list list list list",
    "int": "float str",
    "float": "int str",
}
OWNERS = {
    "str": set(dir(str)),
    "list": set(dir(list)),
    "dict": set(dir(dict)),
    "set": set(dir(set)),
    "bytes": {"decode", "hex"},
    "int": {"bit_length", "to_bytes"},
    "float": {"is_integer"},
    "date": {"year", "month", "day", "weekday", "isoweekday", "isoformat", "strftime", "toordinal"},
    "datetime": {"hour", "minute", "second", "date", "timestamp", "tzinfo", "strftime"},
    "timedelta": {"days", "total_seconds"},
    "path": {"read_text", "write_text", "exists", "suffix", "stem", "unlink", "is_file"},
    "stream": {"read", "readline", "readlines", "write"},
    "array": {"shape", "ndim", "reshape", "T", "dot", "astype", "mean", "std", "sum", "max", "min", "size", "flatten"},
    "frame": {"groupby", "columns", "iterrows", "loc", "iloc", "dropna", "sort_values", "assign", "merge", "empty"},
    "series": {"fillna", "value_counts", "rolling", "isna", "cumsum", "dropna"},
}


class Evidence:
    def __init__(self) -> None:
        self.votes: dict[str, float] = defaultdict(float)
        self.items: list[ast.AST] = []
        self.item_name = ""
        self.keys: list[ast.AST] = []
        self.entries: list[ast.AST] = []  # Values, if this is a dict.
        self.fields: dict[str, list[ast.AST]] = defaultdict(list)
        self.positions: dict[int, list[ast.AST]] = defaultdict(list)
        self.attributes: dict[str, list[ast.AST]] = defaultdict(list)
        self.has_methods = False
        self.tested: list[str] = []
        self.arity = 1

    def vote(self, kinds: str, strength: float = 1) -> None:
        for kind, count in Counter(kinds.split()).items():
            self.votes[kind] += count * strength


class Usage:
    def __init__(self, tree: ast.Module) -> None:
        self._parents = {child: node for node in ast.walk(tree) for child in ast.iter_child_nodes(node)}
        self._functions = {node.name: node for node in ast.walk(tree) if isinstance(node, FUNCTIONS)}
        self._functions.update({each.callee: each.node for each in definitions(tree) if each.node.name == "__init__"})
        self._tables = {
            last_name(node.targets[0] if isinstance(node, ast.Assign) else node.target): node.value
            for node in ast.walk(tree)
            if isinstance(node, (ast.Assign, ast.AnnAssign)) and isinstance(node.value, _LITERALS)
        }
        self._loads: dict[ast.AST, dict[str, list[ast.AST]]] = {}

    def columns(self, scope: ast.AST | None) -> list[str]:
        """The names that a function might use as a table's columns, without those that it adds itself."""
        found: list[str] = []
        added = set()
        tables = {each.arg for each in scope.args.args} if isinstance(scope, FUNCTIONS) else set()
        members = dir(getattr(sys.modules.get("pandas"), "DataFrame", None))
        for node in sorted(ast.walk(scope), key=_position) if scope else ():
            if isinstance(node, ast.Attribute) and _variable(node.value) in tables - {"self"}:
                found += [node.attr] * (node.attr not in members and node.attr not in added)
            elif isinstance(node, ast.Constant) and isinstance(node.value, str):
                user = self._parents[node]
                # As in `agg(spent=("total", "sum"))`.
                is_summed = isinstance(user, ast.Tuple) and node is user.elts[0] and self._is_in_call(user, "agg")
                if isinstance(user, ast.Subscript) and isinstance(user.ctx, ast.Store) and node.value not in found:
                    whole = ast.walk(self._parents[user])
                    if sum(getattr(each, "value", None) == node.value for each in whole) == 1:
                        added.add(node.value)
                user = self._parents[user] if isinstance(user, ast.List) else user
                is_key = isinstance(user, ast.Subscript) and isinstance(user.ctx, ast.Load)
                is_named = isinstance(user, ast.keyword) and user.arg in ("by", "on", "subset", "values", "index")
                if (is_key or is_named or is_summed or last_name(user) in _TAKES_COLUMNS) and node.value not in added:
                    found.append(node.value)
        return list(dict.fromkeys(found))[:6]

    def _is_in_call(self, argument: ast.AST, name: str) -> bool:
        keyword = self._parents[argument]
        return isinstance(keyword, ast.keyword) and last_name(self._parents[keyword]) == name

    def named(self, scope: ast.AST, name: str) -> list[ast.AST]:
        if scope not in self._loads:
            self._loads[scope] = defaultdict(list)
            rebound = _rebindings(scope)
            for node in sorted(ast.walk(scope), key=_position):
                if isinstance(node, (ast.Name, ast.Attribute)) and node.lineno <= rebound.get(
                    _variable(node), node.lineno
                ):
                    if isinstance(node.ctx, ast.Load) or isinstance(self._parents[node], ast.AugAssign):
                        self._loads[scope][_variable(node)].append(node)
        return self._loads[scope].get(name, [])

    def _uses_of(self, target: ast.AST) -> list[ast.AST]:
        """Where a variable that is bound here is read. A tuple of variables stands for itself."""
        if isinstance(target, (ast.Tuple, ast.List)):
            return [target]
        scope = self._around(target, ast.ClassDef if isinstance(target, ast.Attribute) else (*FUNCTIONS, ast.Lambda))
        return self.named(scope, _variable(target)) if _variable(target) else []

    def _around(self, node: ast.AST, kind: Any) -> Any:
        return node if isinstance(node, kind) or node not in self._parents else self._around(self._parents[node], kind)

    def gather(self, nodes: list[ast.AST]) -> Evidence:
        evidence = Evidence()
        waiting = list(nodes)
        seen: set[ast.AST] = set()
        while waiting and len(seen) < 200:
            node = waiting.pop(0)
            if node not in seen:
                seen.add(node)
                waiting += self._weigh(node, evidence)
        return evidence

    def _weigh(self, node: ast.AST, evidence: Evidence) -> list[ast.AST]:
        """Notes what one use shows. Returns other expressions that have the same type."""
        user = self._parents.get(node)
        around = self._parents[user] if isinstance(user, ast.Attribute) else user
        if isinstance(around, ast.expr) and "bytes" in map(_kind, ast.walk(around)):
            evidence.vote("bytes")
        if type(node).__name__.startswith("Match"):
            return self._weigh_pattern(node, evidence)
        if isinstance(node, (ast.Tuple, ast.List)) and isinstance(node.ctx, ast.Store):
            evidence.vote("tuple", 6)
            for index, each in enumerate(node.elts):
                evidence.positions[index] += self._uses_of(each)
        elif isinstance(user, ast.Attribute):
            return self._weigh_attribute(user, evidence)
        elif isinstance(user, ast.Call):
            return self._weigh_call(node, user, evidence)
        elif isinstance(user, ast.Subscript):
            return self._weigh_subscript(node, user, evidence)
        elif isinstance(user, (ast.For, ast.comprehension)) and node is user.iter:
            evidence.vote("list list str", 0.7)
            evidence.items += self._uses_of(user.target)
            evidence.item_name = evidence.item_name or _variable(user.target) * (len(_variable(user.target)) > 1)
        elif isinstance(user, ast.Compare):
            self._weigh_comparison(node, user, evidence)
        elif isinstance(user, (ast.BinOp, ast.AugAssign)):
            sides = (user.left, user.right) if isinstance(user, ast.BinOp) else (user.target, user.value)
            other = sides[sides[0] is node]
            if isinstance(user.op, ast.Add) or (isinstance(user.op, ast.Mult) and _kind(other) in ("str", "list")):
                evidence.vote((_kind(other) or "") if isinstance(user.op, ast.Add) else "int")
            elif isinstance(user.op, (ast.Div, ast.Mult, ast.Sub, ast.Pow)):
                evidence.vote("float float int" if _kind(other) == "float" else "int int float", 0.6)
            elif _kind(other) != "str":
                evidence.vote("int", 2)
        elif isinstance(user, ast.Assign) and node is user.value:
            return self._uses_of(user.targets[0])
        elif isinstance(user, ast.AnnAssign) and node is user.value:
            return self._uses_of(user.target)
        elif isinstance(user, ast.Slice) or (isinstance(user, ast.UnaryOp) and not isinstance(user.op, ast.Not)):
            evidence.vote("int", 2)
        elif isinstance(user, (ast.If, ast.IfExp)) and node is user.test:
            evidence.vote("bool", 0.6)
        elif isinstance(user, ast.Starred):
            evidence.vote("matrix" if last_name(self._parents[user]) == "zip" else "list", 2)
        elif isinstance(user, ast.BoolOp):
            return [user]
        elif type(user).__name__ == "Match":
            return [case.pattern for case in vars(user)["cases"]]
        return []

    def _weigh_pattern(self, pattern: Any, evidence: Evidence) -> list[ast.AST]:
        """By the names of the nodes, which Python 3.9 lacks."""
        kind = type(pattern).__name__
        if kind == "MatchValue":
            evidence.vote(_kind(pattern.value) or "", 3)
        elif kind == "MatchSequence":
            evidence.vote("list", 3)
            evidence.items += pattern.patterns
        elif kind == "MatchMapping":
            for key, each in zip(pattern.keys, pattern.patterns):
                if _kind(key) == "str":
                    evidence.fields[key.value].append(each)
        return list(pattern.patterns) if kind == "MatchOr" else []

    def _weigh_attribute(self, user: ast.Attribute, evidence: Evidence) -> list[ast.AST]:
        evidence.attributes[user.attr].append(user)
        owners = [kind for kind, known in OWNERS.items() if user.attr in known]
        evidence.vote(" ".join(owners), 4 / max(len(owners), 1) ** 2)
        call = self._parents[user]
        if not isinstance(call, ast.Call) or call.func is not user:
            return []
        evidence.has_methods = True
        if user.attr in ("lower", "upper", "isupper", "islower", "isalpha", "isdigit", "swapcase", "isalnum"):
            evidence.vote("character", 0.5)
        if user.attr == "get" and call.args and _kind(call.args[0]) == "str" and isinstance(call.args[0], ast.Constant):
            evidence.fields[str(call.args[0].value)].append(call)
        elif user.attr == "get":
            evidence.entries.append(call)
        loop = self._parents[call]
        if isinstance(loop, (ast.For, ast.comprehension)):
            if user.attr == "items" and isinstance(loop.target, ast.Tuple):
                evidence.keys += self._uses_of(loop.target.elts[0])
                evidence.entries += self._uses_of(loop.target.elts[-1])
            elif user.attr in ("keys", "values"):
                (evidence.keys if user.attr == "keys" else evidence.entries).extend(self._uses_of(loop.target))
        return [call] if user.attr == "copy" else []

    def _weigh_call(self, node: ast.AST, call: ast.Call, evidence: Evidence) -> list[ast.AST]:
        name = last_name(call)
        owner = self._around(call, ast.ClassDef)
        if name in ("cls", "__init__") and isinstance(owner, ast.ClassDef):
            name = owner.name if name == "cls" else last_name((*owner.bases, owner)[0])
        if node is call.func:
            evidence.vote("function", 8)
            evidence.arity = len(call.args)
            return []
        place = next(index for index, each in enumerate(call.args) if each is node)
        if name in self._functions:
            place -= last_name(call.args[0]) == "self" and isinstance(call.func, ast.Attribute)
            parameters = [each.arg for each in self._functions[name].args.args if each.arg not in ("self", "cls")]
            return self.named(self._functions[name], parameters[place]) if 0 <= place < len(parameters) else []
        if name in ("isinstance", "type"):
            named = call.args[-1] if name == "isinstance" else self._parents[call]
            evidence.tested += [each.id for each in ast.walk(named) if isinstance(each, ast.Name) and each is not node]
            evidence.vote(" ".join(evidence.tested), 0.5)
            return []
        if isinstance(call.func, ast.Attribute) and last_name(call.func.value) in ("np", "numpy"):
            evidence.vote("array", 2)
        if name == "join":
            evidence.vote("file" if last_name(getattr(call.func, "value", call)) == "path" else "list")
        is_over_items = (name in ("min", "max") and len(call.args) == 1) or (name in ("map", "filter") and place > 0)
        evidence.vote(
            "list list" if is_over_items else "int" if name == "round" and place else _ARGUMENT_OF.get(name, "")
        )
        evidence.vote("character" if name == "ord" else "")
        if is_over_items or name == "sorted":
            for each in (*call.args, *(keyword.value for keyword in call.keywords)):
                if isinstance(each, ast.Lambda) and each.args.args:
                    evidence.items += self.named(each, each.args.args[0].arg)
        loop = self._parents[call]
        if name in ("enumerate", "zip") and isinstance(loop, (ast.For, ast.comprehension)):
            targets = getattr(loop.target, "elts", [])[place + (name == "enumerate") :]
            evidence.items += self._uses_of(targets[0]) if targets else []
        return [call] if name in _KEEPS_ITEMS else []

    def _weigh_subscript(self, node: ast.AST, user: ast.Subscript, evidence: Evidence) -> list[ast.AST]:
        index = user.slice
        if node is index:
            keys = getattr(self._tables.get(last_name(user.value)), "keys", None)
            evidence.vote(f"{_kind(keys[0])} " * 6 if keys else "int str", 0.5)
        elif isinstance(index, ast.Slice):
            evidence.vote("list str")
            return [user]
        elif isinstance(index, ast.Constant) and isinstance(index.value, str):
            evidence.fields[index.value].append(user)
        elif isinstance(index, ast.Tuple):
            evidence.vote("array", 3)
        else:
            evidence.vote("list list str dict", 0.5)
            evidence.items.append(user)
            evidence.entries.append(user)
            if isinstance(index, ast.Constant) and isinstance(index.value, int) and 0 <= index.value < 4:
                evidence.vote("tuple", 0.8)
                evidence.positions[index.value].append(user)
        return []

    def _weigh_comparison(self, node: ast.AST, comparison: ast.Compare, evidence: Evidence) -> None:
        sign = comparison.ops[0]
        others = [each for each in (comparison.left, *comparison.comparators) if each is not node]
        if isinstance(sign, (ast.In, ast.NotIn)):
            if node is not comparison.left:
                evidence.vote("str str dict list" if _kind(others[0]) == "str" else "list str dict", 0.5)
                return
            group = self._tables.get(last_name(others[0]), others[0])
            others = [each for each in getattr(group, "elts", getattr(group, "keys", [group])) if each][:1] * 2
        for other in others:
            evidence.vote(_kind(other) or ("" if isinstance(sign, (ast.Eq, ast.NotEq, ast.In, ast.NotIn)) else "int"))
            if isinstance(other, ast.Constant) and isinstance(other.value, str):
                evidence.vote("str character" if len(other.value) == 1 or isinstance(sign, ast.In) else "str")


def _position(node: ast.AST) -> tuple[int, int]:
    return getattr(node, "lineno", 0), getattr(node, "col_offset", 0)


def _rebindings(scope: ast.AST) -> dict[str, int]:
    """The line after which a parameter's name stands for something else, as with `n = str(n)`."""
    lines: dict[str, int] = {}
    if isinstance(scope, FUNCTIONS):
        parameters = {each.arg for each in scope.args.args}
        for node in reversed(scope.body):
            if isinstance(node, ast.Assign) and _variable(node.targets[0]) in parameters:
                is_converted = last_name(node.value) in ("str", "int", "float", "bin", "split", "join", "len")
                if is_converted or isinstance(node.value, (ast.ListComp, ast.DictComp, ast.JoinedStr)):
                    lines[_variable(node.targets[0])] = node.end_lineno or node.lineno
    return lines


def _variable(node: ast.AST) -> str:
    if isinstance(node, ast.Attribute):
        return f"self.{node.attr}" if getattr(node.value, "id", "") == "self" else ""
    return node.id if isinstance(node, ast.Name) else ""


def _kind(node: ast.AST) -> str | None:
    """The type of an expression, where that is plain to see."""
    if isinstance(node, ast.UnaryOp):
        return _kind(node.operand)
    if isinstance(node, ast.Constant):
        return "none" if node.value is None else type(node.value).__name__
    if isinstance(node, ast.Call):
        return {"len": "int", "int": "int", "str": "str", "float": "float"}.get(last_name(node))
    return {ast.List: "list", ast.JoinedStr: "str", ast.Dict: "dict"}.get(type(node))
