"""Turns the text of a cell into code."""

from __future__ import annotations
import __future__

import ast
from sys import getrecursionlimit, setrecursionlimit

from belljar_cells import bindings, instrument, screening, trees

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType

    from belljar_cells.sources import Source

FUTURE_FLAGS = __future__.annotations.compiler_flag | __future__.barry_as_FLUFL.compiler_flag
# A long sum or chain of elifs is a deep tree, and each level takes two frames to rewrite.
RECURSION_LIMIT = 5000


class Compiler:
    """Remembers a `from __future__` for later cells."""

    def __init__(self) -> None:
        self._flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT

    def compile(
        self, text: str, source: Source, namespace: dict[str, object], restricted: bool
    ) -> tuple[CodeType, str | None]:
        """Returns the code, and the one name that its last statement assigns to."""
        limit = getrecursionlimit()
        setrecursionlimit(max(limit, RECURSION_LIMIT))
        try:
            tree = compile(text, source.filename, "exec", self._flags | ast.PyCF_ONLY_AST, dont_inherit=True)
            assigned = None
            if restricted or not _ends_with_a_semicolon(tree, source):
                assigned = bindings.assigned_name(tree)
                bindings.keep_last_value(tree)
            if restricted:
                screening.screen(tree, source.filename, namespace)
                instrument.instrument(tree)
            bindings.note_bindings(tree, text)
            code = trees.link(compile(tree, source.filename, "exec", self._flags, dont_inherit=True))
        except SyntaxError as error:
            # Once past the parser, the compiler looks for the line in a file.
            if error.text is None and error.lineno and error.lineno <= len(source.lines):
                error.text = source.lines[error.lineno - 1]
            raise
        finally:
            setrecursionlimit(limit)
        self._flags |= code.co_flags & FUTURE_FLAGS
        source.compiled_to(code)
        return code, assigned


def _ends_with_a_semicolon(tree: ast.Module, source: Source) -> bool:
    """In a notebook, that hides the result."""
    if not tree.body:
        return False
    last = tree.body[-1]
    return source.lines[(last.end_lineno or 1) - 1].encode()[last.end_col_offset :].lstrip().startswith(b";")
