"""Wherever the file lies and whatever things are called, the tests find it."""

from __future__ import annotations

import sys

from samples import Case, Project

STEP = "def step(flag: bool):\n    return STEP if flag else 0\n"
ALONE = "STEP = 7\n" + STEP
RELATIVE = "from .limits import STEP\n" + STEP
LIMITS = "STEP = 7\n"


class Layouts(Case):
    def test_every_layout_passes_both_ways_of_starting_pytest(self) -> None:
        layouts: list[dict[str, str]] = [
            {"shop/core/steps.py": "from ..limits import STEP\n" + STEP, "shop/limits.py": LIMITS},
            {"src/shop/steps.py": "from shop.limits import STEP\n" + STEP, "src/shop/limits.py": LIMITS},
            {"shop/__init__.py": RELATIVE, "shop/limits.py": LIMITS},
            {"tools/steps.py": "from limits import STEP\n" + STEP, "tools/limits.py": LIMITS},
            {'my "tools"/2-steps.v1.py': ALONE},
            {"my-shop/class.py": RELATIVE, "my-shop/limits.py": LIMITS, "my-shop/__init__.py": ""},
            {"lib/pytest.py": ALONE, "lib/random.py": "raise SystemExit"},
            {"colorsys.py": ALONE},
            {"markdown/steps.py": RELATIVE, "markdown/limits.py": LIMITS},
            {"stat/steps.py": RELATIVE, "stat/limits.py": LIMITS},
            {"steps.py": RELATIVE, "limits.py": LIMITS, "__init__.py": ""},
        ]
        for index, files in enumerate(layouts):
            with self.subTest(next(iter(files))):
                project = Project(files)
                self.assert_tested(project, "step", "(True) == 7", count=2)
                self.assertEqual((project.reply["branch_coverage"], project.warnings), (1, []))
                self.assert_passes(project, *(("pytest",) if index % 2 else (sys.executable, "-m", "pytest")))

    def test_a_module_named_like_one_that_pytest_needs(self) -> None:
        project = Project({"random.py": ALONE})
        self.assert_tested(project, "step", "(True) == 7", count=2)
        self.assert_passes(project)
        self.assertIn("python -m pytest", project.warnings_of("random.py"))

    def test_names_that_pytest_or_the_tests_use(self) -> None:
        names = ("test_link", "pytest", "list", "result", "setup_module", "capsys", "_hidden", "odd")
        source = "".join(f"def {name}(flag: bool):\n    yield flag / 3\n" for name in names)
        source += 'class TestRig:\n    def go(self):\n        print("""\'\\x1b[2J\\\\""")\n'
        source += 'print("loading")\nif __name__ == "__main__":\n    raise SystemExit(input())\n'
        project = Project({"odd.py": source})
        self.assertEqual((project.reply["tests"], project.warnings), (2 * len(names) + 1, []))
        self.assert_passes(project)
        self.assertNotIn("\x1b", project.code)

    def test_encodings_and_line_ends(self) -> None:
        source = 'def café():\r\n    return "é"\r\n'
        for content in (source.encode("utf-8-sig"), ("# coding: latin-1\r\n" + source).encode("latin-1")):
            self.assertIn('assert café() == "é"', Project({"words.py": content}).code)

    def test_the_projects_own_pytest_settings_apply(self) -> None:
        fixture = """
            import pytest, steps
            @pytest.fixture(autouse=True)
            def other_step(monkeypatch):
                monkeypatch.setattr(steps, "STEP", 8)
        """
        project = Project({"steps.py": ALONE, "conftest.py": fixture, "pytest.ini": "[pytest]\naddopts = -x\n"})
        self.assert_tested(project, "step", "(False) == 0", count=1)
        self.assertIn("failed under pytest", project.warnings_of("step"))
        self.assert_passes(project)

    def test_what_has_passed_is_kept_if_a_later_round_of_pytest_breaks(self) -> None:
        fixture = """
            import os, steps
            steps.STEP = 8
            def pytest_collection_finish(session):
                if len(session.items) == 1:
                    os._exit(1)
        """
        project = Project({"steps.py": ALONE, "conftest.py": fixture})
        self.assertRegex(project.code, r"\(False\) == 0")
        self.assertEqual(project.reply["tests"], 1)

    def test_settings_that_cannot_work_here_are_set_aside(self) -> None:
        project = Project({"steps.py": ALONE, "conftest.py": "import absent_plugin"})
        self.assert_tested(project, "step", count=2)
        self.assertIn("absent_plugin", project.warnings_of("conftest.py"))

    def test_errors_name_their_line(self) -> None:
        contents: list[tuple[str | bytes, str]] = [
            ("x = 1\ndef f(:\n", "a.py, line 2: SyntaxError"),
            ("x = 1\n\nreturn x\n", "a.py, line 3: SyntaxError"),
            ("x = 1".encode("utf-16"), "line 1: .*UTF-16"),
            ("x = 1\nimport absent\n", "a.py, line 2: .*No module named 'absent'"),
            ("import broken\n", "a.py, line 1, then broken.py, line 3: .*ZeroDivisionError"),
            ("import sys\nsys.exit(4)\n", "a.py, line 2: the module exits"),
            ("import os\nos._exit(4)\n", "a.py, line 2: the module exits"),
            ("name = input()\n", "a.py, line 1: .*EOFError"),
        ]
        for content, message in contents:
            error = Project({"a.py": content, "broken.py": "\n\n1 / 0\n"}).reply["error"]
            self.assertEqual(error["code"], "invalid_argument")
            self.assertRegex(error["message"], message)
        self.assertEqual(Project({"a.py": ""}, "b.py").reply["error"]["code"], "not_found")

    def test_a_file_without_functions(self) -> None:
        project = Project({"limits.py": LIMITS})
        self.assertEqual((project.reply["tests"], project.warnings), (0, ["limits.py has no functions to test."]))
