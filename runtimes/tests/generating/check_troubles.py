"""Code that would make a test hang, vary or do harm."""

from __future__ import annotations

import time

from samples import Case, Project

UNRULY = """
    import ctypes, os, subprocess, sys, threading, time

    def countdown(n: int) -> int:
        while n != 0:
            n -= 1
        return n

    def spin():
        while True:
            try:
                pass
            except BaseException:
                pass

    def stuck_in_c(flag: bool):
        return sum(range(10**14)) if flag else 1

    def nap():
        time.sleep(3600)

    def wait(seconds):
        threading.Event().wait()

    def hog(flag: bool):
        return len(bytearray(2**33)) if flag else 0

    def leave(code: int):
        if code > 0:
            sys.exit(2)
        return code

    def vanish():
        os._exit(3)

    def crash(flag: bool):
        return ctypes.string_at(0) if flag else b"ok"

    def bottomless(n: int):
        return bottomless(n + 1)

    def shell():
        return subprocess.run(["true"]).returncode

    def arguments():
        return sys.argv[1:]

    def typo(n: int):
        return m if n > 5 else n

    def laborious(n: int):
        return n + sum(each % 3 for each in range(30_000))

    def fine(n: int):
        os.write(1, b"noise")
        os.write(2, b"noise")
        return n + 1
"""
UNSTEADY = """
    import itertools, logging, os, random, time, uuid
    from dataclasses import dataclass, field
    from datetime import date, datetime

    LOADED = date.today()
    _ids = itertools.count()
    _seen = []

    def roll(sides: int):
        return random.randint(1, 6) + sides

    def rarely():
        return random.random() < 0.0001

    def seeded(seed: int):
        return random.Random(seed).randint(1, 1000)

    def year():
        return datetime.now().year

    def is_leap_day():
        today = date.today()
        return today.month == 2 and today.day == 29

    def loaded():
        return LOADED.isoformat()

    def token():
        return uuid.uuid4().hex

    def process():
        return os.getpid() % 2

    def address(n: int):
        return id(n)

    def home():
        return os.environ["HOME"]

    def mode():
        return os.environ.get("APP_MODE", "dev")

    def next_id():
        return next(_ids)

    def remember(word: str):
        _seen.append(word)
        return len(_seen)

    def letters(word: str):
        return list(set(word))

    def any_of():
        return {"left", "right"}.pop()

    def timed(n: int):
        start = time.perf_counter()
        logging.warning("took %s", time.perf_counter() - start)
        return n * 2

    @dataclass
    class Note:
        text: str
        made: datetime = field(default_factory=datetime.now)

    def note(text: str):
        return Note(text.strip())
"""
LUCKY = """
    import random, threading
    from dataclasses import dataclass, field
    from datetime import date

    def _today():
        return date.today()

    def is_fools_day():
        return _today().strftime("%m-%d") == "04-01"

    def best_roll(many: bool):
        return max(random.randint(1, 6) for _ in range(35 if many else 1))

    def race():
        arrived = []
        threads = [threading.Thread(target=arrived.append, args=(each,)) for each in range(3)]
        for each in threads:
            each.start()
        for each in threads:
            each.join()
        return arrived

    @dataclass
    class Invoice:
        issued: date = field(default_factory=date.today)

        def year(self):
            return self.issued.year
"""
FILES = """
    import os, shutil

    def count_lines(path):
        with open(path) as file:
            return len(file.readlines())

    def save(text: str):
        with open("notes.txt", "w") as file:
            file.write(text)

    def discard(path: str):
        os.remove(path)

    def clean(folder):
        for name in os.listdir(folder):
            os.remove(os.path.join(folder, name))

    def wipe():
        shutil.rmtree(os.path.dirname(__file__))

    def ask():
        return int(input("Age? ")) + 1

    def motto():
        with open("motto.txt") as file:
            return file.read()
"""


class Troubles(Case):
    def test_hangs_exits_and_crashes_cost_only_their_own_cases(self) -> None:
        project = Project({"unruly.py": UNRULY})
        self.assert_passes(project)
        for function, count, reason in (
            ("countdown", 3, r"does not finish.*, as in countdown\(-\d"),
            ("spin", 0, "does not finish"),
            ("stuck_in_c", 1, "does not finish"),
            ("nap", 0, "sleeps"),
            ("wait", 0, "hangs"),
            ("hog", 1, "memory"),
            ("leave", 3, "exits"),
            ("vanish", 0, r"exits the process with os\._exit"),
            ("crash", 1, "crashes the interpreter"),
            ("bottomless", 0, "recurses"),
            ("shell", 0, "starts another process"),
            ("arguments", 0, "reads the command line"),
            ("typo", 3, r"Suspected bug in typo, line \d+.*NameError"),
            ("laborious", 3, "^$"),
            ("fine", 3, "^$"),
        ):
            with self.subTest(function):
                self.assert_tested(project, function, count=count)
                self.assertRegex(project.warnings_of(function), reason)
        self.assertIn("assert raised.value.code == 2", project.code)

    def test_what_varies_is_not_pinned(self) -> None:
        project = Project({"unsteady.py": UNSTEADY})
        for seed in ("101", "102"):
            self.assert_passes(project, PYTHONHASHSEED=seed, APP_MODE="live", HOME="/", TZ="AAA-9")
        for function, count, reason in (
            *((name, 0, "random") for name in ("roll", "rarely", "token")),
            *((name, 0, "the clock") for name in ("year", "is_leap_day")),
            *((name, 0, "the process or the machine") for name in ("process", "home")),
            *((name, 0, "differs between processes") for name in ("loaded", "any_of")),
            *((name, 3, "^$") for name in ("seeded", "timed")),
            *((name, 0, "called again") for name in ("next_id", "address")),
            ("mode", 1, "APP_MODE"),
            ("remember", 3, "module state"),
            ("letters", 3, "order"),
            ("note", 3, "the clock"),
        ):
            with self.subTest(function):
                self.assert_tested(project, function, count=count)
                self.assertRegex(project.warnings_of(function), reason)
        self.assert_tested(project, "letters", "sorted(letters(")
        self.assertNotIn(".made", project.code)

    def test_what_stays_the_same_by_luck_is_not_pinned(self) -> None:
        project = Project({"lucky.py": LUCKY})
        for function, reason in (("is_fools_day", "the clock"), ("best_roll", "random"), ("race", "threads")):
            with self.subTest(function):
                self.assert_tested(project, function, count=0)
                self.assertIn(reason, project.warnings_of(function))
        self.assert_tested(project, "invoice_year", "Invoice(issued=date(")
        self.assertNotIn("Invoice()", project.code)

    def test_files_are_touched_only_in_a_temporary_folder(self) -> None:
        project = Project({"files.py": FILES, "motto.txt": "onward", "notes.txt": "mine", "data.txt": "mine too"})
        self.assert_passes(project)
        self.assert_tested(project, "count_lines", "monkeypatch.chdir(tmp_path)", ".write_text(")
        self.assert_tested(project, "save", 'Path("notes.txt").read_text() == ')
        self.assert_tested(project, "discard", "assert not Path(")
        self.assert_tested(project, "clean", 'Path("folder").mkdir()', 'not Path("folder/notes.txt").exists()')
        self.assert_tested(project, "ask", 'monkeypatch.setattr("sys.stdin"')
        self.assert_tested(project, "motto", '== "onward"', count=1)
        self.assert_tested(project, "wipe", count=0)
        self.assertIn("changes files outside", project.warnings_of("wipe"))
        self.assertEqual(
            [(project.root / name).read_text() for name in ("notes.txt", "data.txt")], ["mine", "mine too"]
        )

    def test_an_import_that_hangs_is_given_up_in_time(self) -> None:
        start = time.monotonic()
        reply = Project({"slow.py": "import time\nwhile True:\n    pass\ndef f(): return 1"}, seconds=5).reply
        self.assertRegex(reply["error"]["message"], r"slow\.py(, line [23])?: the import did not finish")
        self.assertLess(time.monotonic() - start, 30)
