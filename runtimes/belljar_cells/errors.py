"""Describes an exception as the interpreter would, less our own frames."""

from __future__ import annotations

from traceback import FrameSummary, StackSummary, TracebackException

from belljar_cells import imports, refusals, sources, texts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MAX_MESSAGE = 10_000
MAX_TRACEBACK = 20_000
MAX_CHAIN = 20
HEADING = "Traceback (most recent call last):\n"
NO_FILES = f"Restricted mode has no project files. {refusals.WAY_ON} to reach them."
NO_MAGICS = f"Restricted mode has no !commands or magics. {refusals.WAY_ON} to use them."

_OWN_FOLDER = texts.cut.__code__.co_filename.removesuffix("texts.py")
_HELPERS = ("/belljar_figures", "belljar_runtime/sitecustomize.py")


def describe(error: BaseException, restricted: bool) -> dict[str, str]:
    kind, message = texts.type_name(error), message_of(error)
    try:
        with imports.StandardLibrary():
            traceback = _format(error)
    except BaseException:
        traceback = f"{kind}: {message}\n"
    if restricted and (advice := _way_on(error)):
        message = f"{message}. {advice}"
        traceback = f"{traceback}{advice}\n"
    return {"type": kind, "message": message, "traceback": texts.cut_the_middle(traceback, MAX_TRACEBACK)}


def _way_on(error: BaseException) -> str:
    if type(error) is SyntaxError and str(error.text).lstrip().startswith(("!", "%")):
        return NO_MAGICS
    return NO_FILES if _is_for_a_missing_file(error) else ""


def message_of(error: BaseException) -> str:
    try:
        return texts.cut(str(error), MAX_MESSAGE)
    except BaseException:
        return "<exception str() failed>"


def _format(error: BaseException) -> str:
    if isinstance(error, refusals.Refusal) and error.place:
        place: Any = (*error.place, "<module>", None)
        return "".join([HEADING, *StackSummary.from_list([place]).format(), f"{type(error).__name__}: {error}\n"])
    report = TracebackException(type(error), error, error.__traceback__)
    parts: list[Any] = [report]
    for part in parts:
        part.stack[:] = [frame for frame in part.stack if not _is_plumbing(frame)]
        parts += filter(None, [part.__cause__, part.__context__, *(getattr(part, "exceptions", None) or ())])
    # Each piece on its own first, so that a long message does not push the frames out.
    return "".join(texts.cut_the_middle(piece, MAX_MESSAGE) for piece in report.format())


def _is_plumbing(frame: FrameSummary) -> bool:
    name = frame.filename
    if name.startswith(_OWN_FOLDER) or name.endswith(_HELPERS) or "/IPython/" in name:
        return True
    # This one line holds the whole cell.
    return name.startswith(sources.PREFIX) and (frame.line or "").startswith("get_ipython().run_cell_magic(")


def _is_for_a_missing_file(error: BaseException | None) -> bool:
    for _ in range(MAX_CHAIN):
        if error is None or isinstance(error, refusals.Refusal):
            break
        # Older versions of numpy raise a plain OSError.
        if isinstance(error, FileNotFoundError) or (
            type(error) is OSError and message_of(error).endswith("not found.")
        ):
            return True
        error = error.__cause__ or error.__context__
    return False
