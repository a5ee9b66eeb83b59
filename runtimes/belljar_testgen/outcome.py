"""What one call did."""

from __future__ import annotations

from typing import Any, NamedTuple

from belljar_testgen.messages import Behaviour, Script
from belljar_testgen.values import Case
from belljar_testgen.world import Touch

BAD_SETUP = "cannot be set up"
TOO_DEEP = "recurses too deeply"


class Outcome(NamedTuple):
    fault: str = ""  # Why this can be no test, as the end of a sentence about the function.
    behaviour: Behaviour = Behaviour()
    hits: frozenset[int] = frozenset()
    operands: tuple[tuple[int, tuple[Any, Any]], ...] = ()
    steps: int = 0
    touches: tuple[Touch, ...] = ()
    unset: tuple[str, ...] = ()
    changed_state: tuple[str, ...] = ()
    unordered: Behaviour | None = None
    remark: str = ""  # What went wrong in the setup, or what the code gave in place of a docstring's claim.


class Trial(NamedTuple):
    case: Case
    script: Script
    outcome: Outcome
    weight: float
    oddness: float
    bonus: float = 0  # For a case that a person or a model wrote.
