"""Gives each test a Notebook in a process of its own, loaded and forked as in a sandbox."""

from __future__ import annotations

import builtins
import json
import os
import resource
import signal
import sys
import tempfile
import unittest
from importlib import import_module
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import IO, Any, NoReturn

GUEST = Path(__file__).resolve().parent.parent
PATIENCE_SECONDS = 120
# So that a guard which fails does not take the machine's memory.
MEMORY_BYTES = 1 << 30
MAX_REPLY_BYTES = 900_000
WAY_ON = 'mode: "full"'

Reply = dict[str, Any]


class FromText:
    """Imports the package with no __file__, and with builtins of its own."""

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        loader: Any = self
        return ModuleSpec(name, loader, is_package="." not in name) if name.startswith("belljar_cells") else None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        path = f"belljar_cells/{module.__name__.partition('.')[2] or '__init__'}.py"
        vars(module)["__builtins__"] = dict(vars(builtins))
        exec(compile((GUEST / path).read_text(), path, "exec", dont_inherit=True), vars(module))


sys.meta_path.insert(0, FromText())
sys.path.append(str(GUEST))
notebook = import_module("belljar_cells.notebook")


def serve(requests: IO[str], replies: IO[str], work: Path, outputs: list[Path]) -> NoReturn:
    try:
        signal.alarm(PATIENCE_SECONDS)
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
        for descriptor, path in enumerate(outputs, 1):
            os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND), descriptor)
        os.chdir(work)
        sys.path[:] = [str(work), *(entry for entry in sys.path if entry and not entry.startswith(str(GUEST)))]
        sys.dont_write_bytecode = True
        notebook.showing.sitecustomize.install()
        book = notebook.Notebook()
        for line in requests:
            request = eval(line, {})
            if request["action"] == "resume":
                if child := os.fork():
                    os._exit(os.waitpid(child, 0)[1])
                signal.alarm(PATIENCE_SECONDS)
                notebook.after_rollback()
                request["action"] = "names"
            # Not json, which some tests break.
            replies.write(f"{book.answer(request)!a}\n")
            replies.flush()
    finally:
        os._exit(0)


class Session:
    def __init__(self, folder: Path) -> None:
        self.work = folder / "work"
        self.work.mkdir()
        self.outputs = [folder / "stdout", folder / "stderr"]
        (from_test, to_child), (from_child, to_test) = os.pipe(), os.pipe()
        sys.stdout.flush()
        self.pid = os.fork()
        if self.pid == 0:
            os.close(to_child)
            serve(open(from_test), open(to_test, "w"), self.work, self.outputs)
        os.close(from_test)
        os.close(to_test)
        self.requests, self.replies = open(to_child, "w"), open(from_child)

    def ask(self, action: str, code: str, restricted: bool) -> Reply:
        print(ascii({"action": action, "code": code, "restricted": restricted}), file=self.requests, flush=True)
        reply: Reply = eval(self.replies.readline() or "{}['the session has ended']", {})
        assert len(json.dumps(reply, ensure_ascii=False).encode()) <= MAX_REPLY_BYTES
        for path in self.outputs:
            reply[path.name] = path.read_text()
            os.truncate(path, 0)
        return reply

    def close(self) -> None:
        self.requests.close()
        os.waitpid(self.pid, 0)
        self.replies.close()


class CellTest(unittest.TestCase):
    restricted = False

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.session = Session(Path(folder.name))
        self.addCleanup(self.session.close)

    def ask(self, action: str, code: str = "") -> Reply:
        return self.session.ask(action, code, self.restricted)

    def passes(self, code: str) -> Reply:
        reply = self.ask("run", code)
        self.assertIsNone(reply["error"], code)
        return reply

    def gives(self, code: str, result: str | None) -> Reply:
        reply = self.passes(code)
        self.assertEqual(reply["result"], result, code)
        return reply

    def fails(self, code: str, kind: str) -> Reply:
        reply = self.ask("run", code)
        self.assertEqual((reply["error"] or {}).get("type"), kind, (code, reply))
        self.assertIsNone(reply["result"])
        self.assertNotIn("belljar_", reply["error"]["traceback"])
        if kind in ("Blocked", "LimitExceeded"):
            self.assertIn(WAY_ON, reply["error"]["message"])
            self.assertIn(WAY_ON, reply["error"]["traceback"])
        return reply

    def traceback(self, code: str, kind: str) -> str:
        return str(self.fails(code, kind)["error"]["traceback"])
