"""A live Python session: `keeper` runs in the supervisor, `interpreter` beside the code. Only sessions load this."""

from __future__ import annotations


class suppress:
    """As contextlib's, which would use builtins that the code can rebind."""

    def __init__(self, kind: type[BaseException]) -> None:
        self.kind = kind

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: object, traceback: object) -> bool:
        return isinstance(error, self.kind)
