"""How restricted mode says no, in a way that the cell cannot take back."""

from __future__ import annotations

from sys import _getframe, exc_info
from types import TracebackType

from belljar_cells import sources

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import NoReturn

WAY_ON = 'Call again with mode: "full"'


class Refusal(BaseException):
    """Not an Exception, so that it passes through libraries."""

    # The file and line, where no code ran that a traceback could show.
    place: tuple[str, int] | None = None

    def __init__(self, reason: str) -> None:
        super().__init__(f"{reason}. {WAY_ON} to run without this rule.")


class Blocked(Refusal):
    __module__ = "builtins"


class LimitExceeded(Refusal):
    __module__ = "builtins"


class _State:
    # Instrumented code outlives restricted mode, so each guard asks.
    restricted = False
    refusal: Refusal | None = None
    origin: TracebackType | None = None


state = _State()


def refuse(refusal: Refusal) -> NoReturn:
    if state.refusal is None:
        state.refusal, state.origin = refusal, _stack_of_the_cell()
    raise state.refusal


def take() -> Refusal | None:
    """The refusal since the last time, as it was when first raised, whatever became of it."""
    refusal, origin = state.refusal, state.origin
    state.refusal = state.origin = None
    if refusal is None:
        return None
    refusal.__context__ = None
    return refusal.with_traceback(origin)


def before_handler() -> None:
    if state.refusal is not None:
        raise state.refusal


def checkpoint() -> None:
    """Raises a refusal again that something has swallowed. Code that cleans up as it passes may go on."""
    if state.refusal is not None:
        handled = exc_info()[1]
        if handled is not state.refusal and getattr(handled, "__context__", None) is not state.refusal:
            raise state.refusal


def _stack_of_the_cell() -> TracebackType | None:
    frame: FrameType | None = _getframe()
    stack = from_the_cell = None
    while frame:
        stack = TracebackType(stack, frame, frame.f_lasti, frame.f_lineno or 0)
        if sources.is_cell(frame.f_code):
            from_the_cell = stack
        frame = frame.f_back
    return from_the_cell
