"""The code that confines, and the supervisor. Standard library only, for Python 3.9 and later."""

import sys

# What a plain start of this interpreter has imported before it runs a file.
STARTED_WITH = frozenset(sys.modules)
# What the host has sent with LOAD: files by their paths, and the system-call filters by their machines.
SOURCES: "dict[str, str]" = {}


class Unwind(BaseException):
    """A worker raises it to empty the stack of the guest's frames before the program starts. Nothing may catch it."""
