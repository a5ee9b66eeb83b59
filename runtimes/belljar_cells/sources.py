"""Keeps the text of cells where tracebacks and `inspect` look for it, for as long as code of theirs is alive."""

from __future__ import annotations

import linecache
from _weakref import ref
from types import CodeType

PREFIX = "<cell "
MAX_CHARACTERS = 4_000_000
MAX_CELLS = 2000
CALLS_BETWEEN_SWEEPS = 50


def is_cell(code: CodeType) -> bool:
    return code.co_filename.startswith(PREFIX)


class Source:
    def __init__(self, filename: str, text: str) -> None:
        self.filename = filename
        self.codes: list[ref[CodeType]] = []
        self.read(text)

    def read(self, text: str) -> None:
        self.size = len(text)
        # Not splitlines, which also splits where the compiler does not.
        plain = text.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n")
        self.lines = [line + "\n" for line in plain.split("\n")]
        self.publish()

    def publish(self) -> None:
        linecache.cache[self.filename] = (self.size, None, self.lines, self.filename)

    def compiled_to(self, code: CodeType) -> None:
        self.codes.append(ref(code))
        for constant in code.co_consts:
            if type(constant) is CodeType:
                self.compiled_to(constant)


class Sources:
    def __init__(self) -> None:
        self._kept: list[Source] = []
        self._count = 0
        self._size = 0

    def add(self, text: str) -> Source:
        self._count += 1
        if self._count % CALLS_BETWEEN_SWEEPS == 0 or self._size > MAX_CHARACTERS:
            self._sweep()
        if self._kept and self._kept[-1].filename not in linecache.cache:
            self.publish()
        source = Source(f"{PREFIX}{self._count}>", text)
        self._kept.append(source)
        self._size += source.size
        return source

    def publish(self) -> None:
        """Any code may have emptied the cache."""
        for source in self._kept:
            source.publish()

    def _sweep(self) -> None:
        kept: list[Source] = []
        self._size = 0
        for source in reversed(self._kept):
            fits = len(kept) < MAX_CELLS and self._size + source.size <= MAX_CHARACTERS
            if fits and any(code() for code in source.codes):
                kept.append(source)
                self._size += source.size
            else:
                linecache.cache.pop(source.filename, None)
        self._kept = kept[::-1]
