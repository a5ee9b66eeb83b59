"""What the coordinating process and its children tell each other."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

LONGEST_MESSAGE = 600
RESULT = "result"


class Refusal(Exception):
    """No tests can be written, for a reason that the user can mend."""

    def __init__(self, message: str, code: str = "invalid_argument") -> None:
        super().__init__(message)
        self.code = code


class Recipe(NamedTuple):
    """How a test module at the project's root reaches the source file."""

    alias: str  # The module's name in the tests.
    module: str  # Its name in sys.modules.
    imports: tuple[str, ...]  # What `prelude` needs.
    prelude: tuple[str, ...]
    plain: bool  # Whether an import statement can name it. If not, `prelude` binds `alias`.


class Script(NamedTuple):
    """One case as Python text."""

    call: str
    bindings: tuple[tuple[str, str], ...] = ()  # Arguments that the call might change, and the receiver.
    steps: tuple[str, ...] = ()
    then: tuple[str, ...] = ()  # Later calls, whose results show what this one did.
    files: tuple[tuple[str, str], ...] = ()
    stdin: str | None = None
    scratch: bool = False  # Whether it runs in an empty folder.
    statement: bool = False  # Whether `call` is an assignment, which has no result.
    constructs: bool = False
    procedure: bool = False  # Whether the function never returns a value.


class Check(NamedTuple):
    """One assertion."""

    subject: str
    expected: str = ""  # With its operator, such as "== 3".
    weak: bool = False  # Says too little to be a test's only assertion.
    unchanged: bool = False
    follows: bool = False  # Whether it makes one of the later calls.


class Raised(NamedTuple):
    name: str
    message: str
    deliberate: bool  # By a `raise` or `assert` of the project's.
    line: int

    @property
    def match(self) -> str:
        """What a test asks of the message. Python's own change from one version to the next."""
        is_telling = self.deliberate and self.name not in ("SystemExit", "AssertionError") and self.message.strip()
        return self.message.partition("\n")[0][:70] if is_telling else ""


class Behaviour(NamedTuple):
    """All that a test asserts."""

    form: str = "{}"  # What the call is wrapped in, such as "list({})".
    raised: Raised | None = None
    checks: tuple[Check, ...] = ()

    def shared_with(self, other: Behaviour) -> Behaviour | None:
        """What both show, if that is enough for a test."""
        if self.form != other.form or bool(self.raised) != bool(other.raised):
            return None
        if self.raised and other.raised:
            if self.raised.name != other.raised.name or self.checks != other.checks:
                return None
            is_same = self.raised.message == other.raised.message
            return self if is_same else self._replace(raised=self.raised._replace(message=""))
        checks = tuple(check for check in self.checks if check in other.checks)
        # If one end of a long result varies, the other is the same by luck.
        is_luck = len(checks) < len(self.checks) and any(re.search(r"[\d:]\]$", check.subject) for check in checks)
        return None if is_luck or all(check.weak for check in checks) else self._replace(checks=checks)


class Draft(NamedTuple):
    """A test that has yet to be repeated elsewhere, and to pass under pytest."""

    function: str
    title: str
    script: Script
    behaviour: Behaviour
    unordered: Behaviour | None  # The same with the result sorted, should its order prove unsteady.
    unset: tuple[str, ...]  # Environment variables that it takes to be absent.
    resets: dict[str, str]  # The module's variables that it changes, each with the statement that undoes that.
    imports: dict[str, str]  # The statement that binds each name it might use.
    needed: bool  # Whether it takes a branch, or notices a grave fault, that none before it does.


class Sighting(NamedTuple):
    """A call that was seen, in the module's own names, with `...` for what cannot be written."""

    function: str
    call: str
    history: tuple[str, ...] = ()  # The earlier calls that its receiver got.
    arguments: tuple[tuple[str, str], ...] = ()  # By parameter. What a constructor makes is under its class's name.
    is_inner: bool = False  # Whether another function of the file made it.
    bonus: float = 0  # For one that a person or a model wrote.
    complaint: str = ""  # How it contradicts a docstring.


class Score(NamedTuple):
    function: str
    mutants: int
    missed: int
    constant: str  # One that the function could always return, with no test failing.


class Findings(NamedTuple):
    """The drafts of one function, best first, with some to spare."""

    function: str
    drafts: list[Draft]
    warnings: list[str]
    sightings: tuple[Sighting, ...] = ()


class Repeat(NamedTuple):
    """What each case did in one more run, in order and unordered. One that is missing did nothing fit for a test."""

    behaviours: dict[Script, tuple[Behaviour, Behaviour | None]]


class Job(NamedTuple):
    root: str
    folder: str  # For scratch files.
    source_file: str
    recipe: Recipe
    deadline: float  # On the monotonic clock, which processes share.
    world: int = 0
    function_name: str | None = None
    num_tests: int = 0
    effort: float = 1.0
    proposals: tuple[str, ...] = ()
    drafts: tuple[Draft, ...] = ()


class Loaded(NamedTuple):
    """A worker's first message."""

    error: str = ""
    misplaced: bool = False  # Whether another recipe might do better.
    unsteady: bool = False  # Whether the project's code has sets, or read the clock or the like as it loaded.


def imports_of(drafts: Iterable[Draft]) -> tuple[tuple[str, str], ...]:
    return tuple({name: statement for draft in drafts for name, statement in draft.imports.items()}.items())


def printable(text: str) -> str:
    """One bounded line, in which the user's text cannot steer a terminal."""
    line = "".join(each if each.isprintable() else repr(each)[1:-1] for each in text[: LONGEST_MESSAGE + 1])
    return brief(line, LONGEST_MESSAGE)


def brief(text: str, longest: int = 120) -> str:
    return text if len(text) <= longest else text[: longest - 3] + "..."
