"""Gives each cell working standard streams, whatever the one before did to them."""

from __future__ import annotations

import sys
from io import BytesIO, FileIO, TextIOWrapper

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
