"""Guesses a parameter's type from its name and from how it is used."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from typing import Any

from belljar_testgen import naming, shapes
from belljar_testgen.shapes import FLOAT, INT, STR, Shape
from belljar_testgen.usage import OWNERS, Evidence, Usage

_DEEPEST = 3
_PATH_WORDS = {"path", "file", "filename", "fname", "src", "dst", "source", "dest", "folder", "directory", "dir"}


class Guesser:
    def __init__(self, usage: Usage, having: Callable[[set[str]], list[Shape]], named: Callable[[str], Any]) -> None:
        """`having` finds the module's classes that have some attributes, and `named` the shape of a type."""
        self._usage, self._objects_with, self._named = usage, having, named

    def guesses(self, scope: ast.AST | None, name: str) -> list[tuple[float, Shape]]:
        """Scored shapes, best first."""
        if isinstance(scope, ast.ClassDef):
            return self._rank(self._usage.named(scope, f"self.{name}"), name, 0)
        return self._rank(self._usage.named(scope, name) if scope else [], name, 0)

    def _rank(self, nodes: list[ast.AST], name: str, depth: int) -> list[tuple[float, Shape]]:
        evidence = self._usage.gather(nodes)
        votes = evidence.votes
        for kind, strength in (("int", 0.3), ("str", 0.2), ("float", 0.1), ("list", 0.15 if depth == 0 else 0)):
            votes[kind] += strength
        evidence.vote(naming.kind_of(name) or "", 1.5 if len(name) > 1 or name in "nsl" else 0.4)
        votes["bytes"] += votes["str"] * bool(votes["bytes"])  # The two have most methods in common.
        if votes["file"] >= 3:
            # `open(3)` would work, on one of pytest's own descriptors.
            votes["int"] = votes["float"] = votes["bool"] = 0
        if not set(naming.words(name)) & _PATH_WORDS:
            votes["file"] *= 0.5
        ranked = list(self._candidates(evidence, name, depth))
        ranked.sort(key=lambda each: -each[0])
        tested = [self._named(kind) or next((s for _, s in ranked if s.kind == kind), None) for kind in evidence.tested]
        if any(tested):
            # The code tells types apart, so it gets those that it names, and one that it does not.
            other = next(each for each in (STR, INT, FLOAT, shapes.NONE) if each not in tested)
            mixed = (*filter(None, tested), *filter(None, tested), other)
            ranked.insert(0, (ranked[0][0] + 1, Shape("union", mixed)))
        if votes["none"]:
            ranked = [(score, Shape("union", (shape, shapes.NONE))) for score, shape in ranked]
        return ranked[:7]

    def _candidates(self, evidence: Evidence, name: str, depth: int) -> Iterator[tuple[float, Shape]]:
        votes = evidence.votes

        def best(nodes: list[ast.AST], label: str) -> Shape:
            return self._rank(nodes, label, depth + 1)[0][1]._replace(name=label)

        yield from ((votes[kind], shape) for kind, shape in shapes.NAMED.items() if votes[kind] and kind != "str")
        if votes["function"]:
            yield votes["function"], shapes.function(evidence.arity)
        if depth >= _DEEPEST:
            yield votes["str"], STR
            return
        items = [(0.0, INT)]
        if votes["list"] or votes["set"] or votes["matrix"]:
            items = self._rank(evidence.items, evidence.item_name or naming.of_item(name), depth + 1)
        is_of_characters = items[0][1] == STR and self._usage.gather(evidence.items).votes["character"] > 0
        yield votes["str"] + 2 * is_of_characters, STR
        unlike = list({item.kind: (score, item) for score, item in reversed(items)}.values())
        unlike.sort(key=lambda each: -each[0])
        for place, (score, item) in enumerate(unlike[:3]):
            if votes["list"]:
                yield votes["list"] + min(score, 1) * 0.2 - 0.3 * place, shapes.list_of(item)
        if votes["matrix"]:
            yield votes["matrix"] + votes["list"], shapes.list_of(shapes.list_of(INT))
        if votes["graph"]:
            is_weighted = "items" in self._usage.gather(evidence.entries).attributes
            yield votes["graph"] + votes["dict"] + 1, Shape("graph", (INT,) * is_weighted)
        if votes["set"]:
            yield votes["set"], Shape("set", (items[0][1] if items[0][1] in (INT, STR) else INT,))
        fields = tuple(best(nodes, label) for label, nodes in evidence.fields.items())
        if fields:
            yield votes["dict"] + 3, Shape("record", fields, tuple(evidence.fields))
        if votes["dict"]:
            key = best(evidence.keys or evidence.items, "key")
            entry = best(evidence.entries, "")
            yield votes["dict"], shapes.dict_of(key if key.kind in ("int", "union") else STR, entry)
        if evidence.positions:
            width = max(*evidence.positions, 1) + 1
            row = tuple(best(evidence.positions[index], "") for index in range(width))
            yield votes["tuple"], Shape("tuple", row)
        if votes["frame"]:
            yield votes["frame"] + 3 * bool(fields), Shape("frame")
        if evidence.attributes:
            is_foreign = not any(evidence.attributes.keys() <= known for known in OWNERS.values())
            for shape in self._objects_with(set(evidence.attributes))[:2]:
                yield (max(votes.values()) + 3 if is_foreign else 1), shape
            if is_foreign and not evidence.has_methods:
                attributes = tuple(best(nodes, label) for label, nodes in evidence.attributes.items())
                stand_in = Shape("object", attributes, tuple(evidence.attributes), "SimpleNamespace")
                yield max(votes.values()) + 1, stand_in
