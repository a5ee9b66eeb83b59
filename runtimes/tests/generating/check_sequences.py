"""Calls that build on each other, what is learnt from the project, and the figures that judge the tests."""

from __future__ import annotations

from samples import Case, Project

SEALS = """
    import hashlib

    class Sealer:
        def __init__(self, key: str, digest=None):
            self._key = key.encode()
            self._digest = digest or hashlib.sha256

        def tag(self, value: bytes) -> bytes:
            return self._digest(self._key + value).hexdigest()[:12].encode()

        def seal(self, value: bytes) -> bytes:
            return value + b"." + self.tag(value)

        def verify(self, value: bytes, tag: bytes) -> bool:
            return tag.upper() == self.tag(value).upper()

        def unseal(self, sealed: bytes) -> bytes:
            value, _, tag = sealed.rpartition(b".")
            if not self.verify(value, tag):
                raise ValueError("broken seal")
            return value

    class Store:
        def __init__(self):
            self._items = {}

        def put(self, key, value):
            self._items[key] = value

        def get(self, key):
            return self._items.get(key)
"""
GATES = """
    import hashlib

    def _opens(word, start):
        return hashlib.md5(word.encode()).hexdigest().startswith(start)

    def door(word):
        return "in" if _opens(word, "c8dae1c5") else "out"

    def hatch(word):
        return "in" if _opens(word, "5ebe2294") else "out"

    def vault(word):
        return hashlib.md5(word.encode()).hexdigest().startswith("0123456789")
"""
OWN_TESTS = """
    import os, pytest, gates

    def test_tidies_up():
        os.remove(os.path.join(os.path.dirname(__file__), "..", "README.md"))

    @pytest.mark.parametrize("half", ["ses"])
    def test_door(half):
        assert gates.door(half + "ame") == "in"
"""
LINKS = """
    class Link:
        def __init__(self, title: str, author: str, header: str, language: str, note: str):
            self._read(header)
            self.label = " ".join((title, author, language, note, self.relation))

        def _read(self, header):
            kind, *options = header.split(";")
            if kind.split("/")[0].lower() != "resource":
                raise ValueError("no link")
            for option in options:
                if option.partition("=")[0] == "relation":
                    self.relation = option.partition("=")[2]
"""
DAYS = "def day(name: str):\n" + "".join(f"    if name == 'day {each}':\n        return {each}\n" for each in range(6))

LOCK = """
import hashlib

class Lock:
    def __init__(self) -> None:
        self.failures = 0

    def check(self, word: str) -> bool:
        ok = hashlib.sha256(word.encode()).hexdigest().startswith("5e884898da280471")
        self.failures += not ok
        return ok
"""


class Sequences(Case):
    def test_results_become_arguments_and_state_is_seen_through_methods(self) -> None:
        project = Project({"seals.py": SEALS})
        self.assert_passes(project)
        self.assertRegex(project.code, r'sealer\.unseal\(sealer\.seal\((b"[^"]+")\)\) == \1')
        self.assert_tested(project, "sealer_verify", "is True", "is False")
        self.assert_tested(project, "store_put", "assert store.get(")
        self.assertNotRegex(project.code, r"digest=|\._")
        self.assertTrue(project.fails_with("return tag.upper() ==", "return False and tag =="))
        self.assertTrue(project.fails_with("self._items[key] = value", "pass"))
        self.assertEqual(project.warnings, [])

    def test_arguments_are_learnt_from_the_projects_tests_and_manual(self) -> None:
        files = {"tests/test_gates.py": OWN_TESTS, "README.md": 'Call `gates.hatch("secret")`.'}
        project = Project({"gates.py": GATES, "tests/conftest.py": "import absent_plugin", **files})
        self.assert_tested(project, "door", 'door("sesame") == "in"')
        self.assert_tested(project, "hatch", 'hatch("secret") == "in"')
        self.assert_tested(project, "opens", "is True")
        self.assertTrue((project.root / "README.md").exists())
        constant = [each for each in project.warnings if "always" in each]
        self.assertEqual(constant, ["vault could always return False, and no test would fail."])

    def test_the_search_goes_on_while_a_helper_has_only_failed_calls_in_a_branch(self) -> None:
        project = Project({"links.py": LINKS}, function_name="Link.__init__")
        self.assertRegex(project.code, r"assert result\.label == ")

    def test_the_score_is_the_share_of_faults_that_fail_a_test(self) -> None:
        # Of None, True, False, 0, no return and no `not`, only the second agrees with the one result.
        project = Project({"flag.py": "ON = 0\ndef is_off():\n    return not ON\n"})
        self.assertAlmostEqual(project.reply["mutation_score"], 5 / 6, places=3)
        self.assertIn("could always return True", project.warnings_of("is_off"))

    def test_a_test_of_an_effect_does_not_vouch_for_the_result(self) -> None:
        project = Project({"lock.py": LOCK})
        self.assertTrue(project.fails_with("self.failures += not ok", "pass"))
        self.assertFalse(project.fails_with("return ok", "return False"))
        self.assertIn("could always return False", project.warnings_of("Lock.check"))

    def test_cases_beyond_the_number_of_tests_share_the_last(self) -> None:
        project = Project({"days.py": DAYS}, num_tests=2)
        self.assert_passes(project)
        self.assert_tested(project, "day", "_and_other_cases():", *(f'"day {each}"' for each in range(6)), count=2)
        self.assertEqual(project.reply["branch_coverage"], 1)
