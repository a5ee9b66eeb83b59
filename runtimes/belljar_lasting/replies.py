"""How a helper answers."""

from __future__ import annotations

import errno
import json

from belljar_guest.wire import write_all

_CODES = {
    errno.ENOENT: "not_found",
    errno.ENOTDIR: "invalid_argument",
    errno.EISDIR: "invalid_argument",
    errno.EINVAL: "invalid_argument",
    errno.ELOOP: "invalid_argument",
    errno.ENAMETOOLONG: "invalid_argument",
    errno.EEXIST: "already_exists",
    errno.ENOTEMPTY: "already_exists",
    errno.EACCES: "permission_denied",
    errno.EPERM: "permission_denied",
    errno.EROFS: "permission_denied",
    errno.EBUSY: "permission_denied",
    errno.ENOSPC: "no_space",
    errno.ENOMEM: "no_space",
}


class Refusal(Exception):
    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


def refusal_of(error: Exception) -> dict[str, str]:
    if isinstance(error, OSError):
        where = f"'{error.filename}': " if isinstance(error.filename, str) else ""
        return {"code": _CODES.get(error.errno or 0, "internal"), "message": f"{where}{error.strerror}"}
    return {"code": error.code if isinstance(error, Refusal) else "invalid_argument", "message": str(error)}


def line(message: object) -> bytes:
    # Not every reader takes the lone surrogates that stand for bytes in a name.
    text = json.dumps(message, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")
    for separator in "\x85\u2028\u2029":  # Some readers end a line at these.
        text = text.replace(separator.encode(), b"\\u%04x" % ord(separator))
    return text + b"\n"


def say(*messages: object) -> None:
    write_all(1, b"".join(map(line, messages)))
