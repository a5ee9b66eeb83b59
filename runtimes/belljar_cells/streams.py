"""Gives each cell working standard streams, whatever the one before did to them, and flushes what it wrote."""

from __future__ import annotations

import gc
import sys
from fcntl import F_GETFL, fcntl
from io import BufferedRandom, BufferedWriter, BytesIO, FileIO, TextIOWrapper
from os import O_ACCMODE, O_RDONLY, fstat, listdir
from stat import S_ISREG
from weakref import ref

from belljar_runtime import native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

OUTPUTS = (("stdout", 1, "strict"), ("stderr", 2, "backslashreplace"))


class Exit:
    """In place of site's exit and quit, which close stdin."""

    def __call__(self, code: object = None) -> NoReturn:
        raise SystemExit(code)

    def __repr__(self) -> str:
        return "exit() ends the call, and %close the session"


class Streams:
    def __init__(self) -> None:
        self._own: dict[str, Any] = {"stdout": sys.stdout, "stderr": sys.stderr}
        self._empty_stdin()

    def repair(self) -> None:
        if not _is_open(vars(sys).get("stdin")):
            self._empty_stdin()
        for name, descriptor, errors in OUTPUTS:
            if not _is_open(self._own[name]):
                try:
                    raw = FileIO(descriptor, "w", closefd=False)
                except OSError:
                    continue
                stream = self._own[name] = TextIOWrapper(raw, "utf-8", errors, write_through=True)
                vars(sys)[name] = vars(sys)[f"__{name}__"] = stream

    def settle(self) -> list[str]:
        """Flushes the streams and puts them back. Returns the names of those that the cell had replaced."""
        replaced = []
        for name, own in self._own.items():
            if vars(sys).get(name) is not own:
                _flush(vars(sys).get(name))
                replaced.append(name)
            _flush(own)
        vars(sys).update(self._own)
        return replaced

    def _empty_stdin(self) -> None:
        sys.stdin = TextIOWrapper(BytesIO(), "utf-8")


class WrittenFiles:
    """A session has no exit that would flush them, so what stayed in a buffer might never be saved."""

    def __init__(self) -> None:
        self._descriptors: set[int] = set()
        self._files: list[ref[Any]] = []

    def flush(self) -> None:
        try:
            descriptors = {number for number in map(int, listdir("/proc/self/fd")) if _is_written_file(number)}
        except OSError:  # The code has used up its descriptors.
            descriptors = self._descriptors
        # The search visits every object, so it is repeated only when a file has been opened or closed.
        if descriptors != self._descriptors or not all(_is_open(file()) for file in self._files):
            self._descriptors = descriptors
            everything = gc.get_objects() if descriptors else []
            self._files = [ref(each) for each in everything if _descriptor_of(each) in descriptors]
        for file in self._files:
            _flush(file())
        if descriptors:
            native.flush_streams()


def _is_written_file(descriptor: int) -> bool:
    try:
        return S_ISREG(fstat(descriptor).st_mode) and fcntl(descriptor, F_GETFL) & O_ACCMODE != O_RDONLY
    except OSError:  # The listing's own.
        return False


def _descriptor_of(candidate: Any) -> int | None:
    if not issubclass(type(candidate), (TextIOWrapper, BufferedWriter, BufferedRandom)):
        return None
    try:
        return int(candidate.fileno())
    except Exception:  # It is closed, or in memory.
        return None


def _is_open(stream: Any) -> bool:
    try:
        return stream is not None and not getattr(stream, "closed", False)
    except Exception:  # It is detached.
        return False


def _flush(stream: Any) -> None:
    try:
        stream.flush()
    except Exception:
        pass
