"""What the guest calls: see belljar_guest/worker.py.

A helper's request is JSON. The first line that it prints is JSON too, with `error` if it was refused.
"""

from __future__ import annotations

import gc
import json
import os
import sys

from belljar_lasting import activity, archive, context, files, home, python_kernel, watching
from belljar_lasting.replies import Refusal, refusal_of, say

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

HELPERS: dict[str, Callable[..., object]] = {
    "stat": files.describe,
    "list": files.list_folder,
    "make_folder": files.make_folder,
    "move": files.move,
    "remove": files.remove,
    "read": files.read,
    "write": files.write,
    "space": files.space,
    "activity": activity.report,
    "watch": watching.watch,
    "save": archive.save,
    "restore": archive.restore,
    "context": context.serve,
}

furnish = home.furnish


def prepare() -> None:
    if "IPython" in sys.modules:
        python_kernel.prepare()


def serve(name: str, request: str) -> None:
    # The supervisor's objects would close descriptors that are others by now.
    gc.freeze()
    try:
        HELPERS[name](**json.loads(request))
    except (Refusal, OSError, ValueError) as error:
        say({"error": refusal_of(error)})
        os.write(2, f"{error}\n".encode(errors="replace"))
        os._exit(1)
