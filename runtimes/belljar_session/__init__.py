"""The interpreter of a live Python session. It runs beside the code, and its keeper believes nothing that it says."""

from __future__ import annotations


class suppress:
    """As contextlib's, which would use builtins that the code can rebind."""

    def __init__(self, kind: type[BaseException]) -> None:
        self.kind = kind

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: object, traceback: object) -> bool:
        return isinstance(error, self.kind)
