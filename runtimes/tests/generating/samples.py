"""These tests call made-up code with made-up inputs, so they are run in a sandbox: see TestSearchTest."""

from __future__ import annotations

import os
import re
import subprocess
import sys
import tempfile
import textwrap
import unittest
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from belljar_testgen import generate


class Project:
    """A folder of files, and the tests that are generated for one of them."""

    def __init__(self, files: Mapping[str, str | bytes], source_file: str | None = None, **request: Any) -> None:
        self.root = Path(tempfile.mkdtemp())
        self.source_file = source_file or next(iter(files))
        for name, content in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).encode())
        defaults = {"source_file": self.source_file, "function_name": None, "num_tests": 3, "seconds": 600}
        before = os.getcwd()
        os.chdir(self.root)
        try:
            self.reply = generate({**defaults, "proposals": [], **request})
        finally:
            os.chdir(before)
        self.code: str = self.reply.get("test_code", "")
        self.warnings: list[str] = self.reply.get("warnings", [])

    def tests_of(self, function: str) -> list[str]:
        return [
            each
            for each in self.code.split("\n\n\n")
            if each.startswith((f"def test_{function}_", f"def test_{function}("))
        ]

    def warnings_of(self, function: str) -> str:
        return "\n".join(each for each in self.warnings if re.search(rf"\b{re.escape(function)}\b", each))

    def run(self, *command: str, **variables: str) -> subprocess.CompletedProcess[str]:
        (self.root / "test_generated.py").write_text(self.code, encoding="utf-8")
        environment = {**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", **variables}
        environment.pop("PYTHONPATH", None)
        return subprocess.run(command, cwd=self.root, env=environment, capture_output=True, text=True, check=False)

    def fails_with(self, old: str, new: str) -> bool:
        """Whether the tests notice this change to the source."""
        path = self.root / self.source_file
        source = path.read_text()
        assert old in source
        path.write_text(source.replace(old, new))
        try:
            return self.run(sys.executable, "-m", "pytest", "-x", "test_generated.py").returncode == 1
        finally:
            path.write_text(source)


class Case(unittest.TestCase):
    def assert_passes(self, project: Project, *command: str, **variables: str) -> None:
        ran = project.run(*(command or ("pytest",)), "-q", "test_generated.py", **variables)
        self.assertRegex(ran.stdout, rf"\n{project.reply.get('tests')} passed", f"{project.reply}\n{ran.stderr}")
        self.assertEqual(ran.returncode, 0, ran.stdout)

    def assert_tested(self, project: Project, function: str, *fragments: str, count: int = 3) -> None:
        tests = project.tests_of(function)
        self.assertEqual(len(tests), count, project.reply)
        for fragment in fragments:
            self.assertIn(fragment, "\n".join(tests))
