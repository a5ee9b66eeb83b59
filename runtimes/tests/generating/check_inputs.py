"""What the search finds, and how the tests of it read."""

from __future__ import annotations

import json
import sys

from samples import Case, Project

PLAIN = """
    import math
    import re

    def shipping(weight: float, country: str) -> float:
        if weight <= 0:
            raise ValueError("weight (in kg) must be positive")
        if country == "NZ":
            return 12.5
        return 4.0 if weight < 20 else 9.0

    def unlock(code: int, word: str) -> str:
        if code * 3 + 1 == 12346:
            if word[::-1].upper().startswith("X") or word.lower() == "sesame":
                return "open"
        return "shut"

    def invoice(order):
        total = 0
        for line in order["lines"]:
            total += line["price"] * line["quantity"]
        if order.get("coupon") == "HALF":
            total /= 2
        return total

    def parse(text):
        match = re.fullmatch(r"([A-Z]{2})-(\\d{4})", text)
        if not match:
            return None
        return match[1], int(match[2])

    def spread(numbers):
        if len(numbers) < 2:
            return math.nan
        return (max(numbers) - min(numbers)) / 3

    def drop_negatives(numbers):
        numbers[:] = [each for each in numbers if each >= 0]

    def greet(name):
        print("Hello, " + name.title())

    def volume(box: dict[str, float]) -> float:
        return box["width"] * box["height"] * box["depth"]

    def label(user):
        return user.name.upper() if user.age >= 18 else "minor"

    def never(flag: bool):
        if flag and not flag:
            return 1
        return 0
"""
SIGNATURES = """
    from __future__ import annotations
    import asyncio, contextlib, functools
    from datetime import date
    from decimal import Decimal
    from typing import Callable, Literal, Optional

    def doubled(function):
        def wrapper(*args, **kwargs):
            return 2 * function(*args, **kwargs)
        return wrapper

    @doubled
    def area(width, height):
        return width * height

    @functools.lru_cache(maxsize=None)
    def fib(n: int) -> int:
        return n if n < 2 else fib(n - 1) + fib(n - 2)

    def joined(*parts: str, sep: str = "-", **extra: int) -> str:
        return sep.join([*parts, *extra])

    def align(text: str, side: Literal["left", "right"], width: int | None = None) -> str:
        if width is None:
            return text
        return text.ljust(width) if side == "left" else text.rjust(width)

    def apply(function: Callable[[int], int], items: list[int]) -> list[int]:
        return [function(each) for each in items]

    def fee(day: date, amount: Optional[Decimal]) -> Decimal:
        if amount is None or day.weekday() >= 5:
            return Decimal(0)
        return amount * 2

    def evens(limit: int):
        yield from range(0, limit, 2)

    def powers(base: int):
        value = 1
        while True:
            yield value
            value *= base

    async def fetch(key: str) -> str:
        await asyncio.sleep(0.01)
        if not key:
            raise KeyError("no key")
        return key.upper()

    async def ticks(count: int):
        for each in range(count):
            yield each

    @contextlib.contextmanager
    def tagged(name: str):
        yield f"<{name}>"
"""
CLASSES = """
    import abc, enum
    from dataclasses import dataclass, field

    class Size(enum.Enum):
        SMALL = 1
        LARGE = 2

        def bigger(self):
            return Size.LARGE

    @dataclass(frozen=True)
    class Item:
        name: str
        price: float
        size: Size = Size.SMALL

    class Cart:
        def __init__(self, owner):
            if not owner.strip():
                raise ValueError("no owner")
            self.owner = owner
            self._items = []

        def add(self, item: Item):
            self._items.append(item)

        @property
        def total(self):
            return sum(each.price * each.size.value for each in self._items)

        def __len__(self):
            return len(self._items)

        @classmethod
        def of(cls, item: Item):
            cart = cls("guest")
            cart.add(item)
            return cart

        @staticmethod
        def tax(amount):
            return amount * 0.2

    class Shape(abc.ABC):
        @abc.abstractmethod
        def area(self): ...

        def is_big(self):
            return self.area() > 50

    class Square(Shape):
        def __init__(self, side):
            self.side = side

        def area(self):
            return self.side**2

    def discounted(item: Item) -> Item:
        return Item(item.name, item.price / 2, item.size)
"""
TABLES = """
    import numpy as np
    import pandas as pd

    def normalize(values: np.ndarray) -> np.ndarray:
        if values.size == 0:
            return values
        return values / np.abs(values).max()

    def revenue(df):
        df = df[df["quantity"] > 2]
        return df.groupby("country")["price"].sum()

    def with_total(table: pd.DataFrame) -> pd.DataFrame:
        return table.assign(total=table["price"] * table["quantity"])

    def monthly(sales: pd.DataFrame):
        sales = sales[sales.quantity > 0].copy()
        sales["month"] = pd.to_datetime(sales["date"]).dt.to_period("M")
        return sales.groupby("month").agg(earned=("price", "sum"))

    def this_year():
        return str(np.datetime64("today", "Y"))

    def is_unlucky():
        return bool(np.random.random() < 0.0001)
"""
EVERYDAY = """
    import csv, hashlib, io
    from dataclasses import dataclass
    from typing import Protocol

    class Prices(Protocol):
        def of(self, code: str) -> float: ...

    @dataclass
    class USDAmount:
        cents: int

        def __post_init__(self):
            assert self.cents >= 0

        def doubled(self):
            return USDAmount(2 * self.cents)

    def cost(prices: Prices, code: str):
        return prices.of(code) + 1

    def notes(text: str):
        return [row["note"] for row in csv.DictReader(io.StringIO(text))]

    def handle(event):
        match event:
            case {"type": "key", "key": key}:
                return key.upper()
        return ""

    def pairs(iterable):
        return [(each, each) for each in iterable]

    def energy(volts: float):
        return volts * 1.602e-19

    def admit(word: str):
        if hashlib.md5(word.encode()).hexdigest().startswith("c8dae1c5"):
            if word.islower():
                return 2
        return 0
"""
DOCUMENTED = '''
    def middle(numbers):
        """
        >>> middle([7, 41, 19])
        19
        >>> middle([10, 40, 20, 30])
        25.0
        >>> round(middle([0.123]), 1)
        0.1
        """
        return sorted(numbers)[len(numbers) // 2]

    def double(n):
        """For example, double(21) -> 43."""
        return 2 * n

    RATE = 1

    def set_rate(rate: int):
        global RATE
        RATE = rate

    def take(stack):
        """None of these can be judged alone.

        >>> stack = [1, 2]
        >>> take(stack)
        2
        >>> take(stack)
        1
        >>> double(take([4]))
        9
        >>> set_rate(3)
        >>> take([5])
        15
        """
        return stack.pop() * RATE

    class Tally:
        """
        >>> tally = Tally()
        >>> tally.add(31)
        >>> tally.add(11)
        >>> tally.value()
        42
        """
        def __init__(self):
            self.count = 0

        def add(self, n):
            self.count += n

        def value(self):
            return self.count
'''


class Inputs(Case):
    def test_plain_functions(self) -> None:
        project = Project({"plain.py": PLAIN}, num_tests=6)
        self.assertIn("pin today's behaviour", project.code)
        self.assert_tested(project, "shipping", r'match=r"weight \(in kg\) must be positive"', count=6)
        self.assert_tested(project, "unlock", "4115", '== "open"', count=6)
        self.assert_tested(project, "invoice", '"coupon": "HALF"', '"quantity": ', count=6)
        self.assert_tested(project, "parse", '== ("', "is None", count=6)
        self.assert_tested(project, "spread", "math.isnan(", "pytest.approx(", count=6)
        self.assert_tested(project, "drop_negatives", "assert numbers == [", count=6)
        self.assert_tested(project, "greet", 'capsys.readouterr().out == "Hello, ', count=6)
        self.assert_tested(project, "volume", '{"width": ', count=6)
        self.assert_tested(project, "label", "SimpleNamespace(", "age=18", count=6)
        self.assert_tested(project, "never", count=2)
        self.assertNotRegex(project.code, "TypeError|AttributeError")
        for old, new in (("<= 0", "< 0"), ("< 20", "<= 20"), (">= 0", "> 0")):
            self.assertTrue(project.fails_with(old, new), new)

        self.assert_passes(project, sys.executable, "-m", "coverage", "run", "--branch", "-m", "pytest")
        report = json.loads(project.run("coverage", "json", "-o", "-").stdout)["files"]["plain.py"]["summary"]
        self.assertEqual(report["num_branches"] - report["covered_branches"], 1)
        # Each of the four functions without a branch counts as one.
        expected = (report["covered_branches"] + 4) / (report["num_branches"] + 4)
        self.assertAlmostEqual(project.reply["branch_coverage"], expected, places=3)

    def test_the_same_request_gets_the_same_tests(self) -> None:
        first, second = (Project({"plain.py": PLAIN}, function_name="invoice").reply for _ in range(2))
        self.assertEqual(first, second)

    def test_signatures_generators_and_coroutines(self) -> None:
        project = Project({"kinds.py": SIGNATURES})
        self.assert_passes(project)
        for function, *fragments in (
            ("area",),
            ("fib",),
            ("joined", "sep="),
            ("align", '"left"', '"right"'),
            ("apply", "lambda"),
            ("fee", "date(20", 'Decimal("'),
            ("evens", "list(evens("),
            ("powers", "itertools.islice(powers("),
            ("fetch", "asyncio.run(fetch(", "pytest.raises(KeyError"),
            ("ticks", "asyncio.run(collect(ticks("),
            ("tagged", "entered(tagged("),
        ):
            self.assert_tested(project, function, *fragments)
        self.assertEqual(project.reply["branch_coverage"], 1)

    def test_classes(self) -> None:
        project = Project({"shop.py": CLASSES})
        self.assert_passes(project)
        self.assert_tested(project, "size_bigger", "Size.SMALL.bigger() == Size.LARGE", count=2)
        self.assert_tested(project, "cart_init", "pytest.raises(ValueError", ".owner == ")
        self.assert_tested(project, "cart_add", "assert cart.total == ")
        self.assert_tested(project, "cart_total", "cart.add(Item(")
        self.assert_tested(project, "cart_len", "len(cart) == ")
        self.assert_tested(project, "cart_of", "Cart.of(Item(")
        self.assert_tested(project, "cart_tax", "Cart.tax(")
        self.assert_tested(project, "shape_is_big", "Square(", "is True", "is False")
        self.assert_tested(project, "discounted", "== Item(name=")

    def test_a_method_is_named_with_or_without_its_class(self) -> None:
        for name, tests in (("Square.area", 1), ("tax", 1), ("Square", 2)):
            self.assertEqual(Project({"shop.py": CLASSES}, function_name=name, num_tests=1).reply["tests"], tests, name)
        error = Project({"shop.py": CLASSES}, function_name="Cart.nope").reply["error"]
        self.assertEqual(error["code"], "not_found")
        self.assertRegex(error["message"], r"Cart\.nope.*Cart\.add")

    def test_numpy_and_pandas(self) -> None:
        project = Project({"tables.py": TABLES})
        self.assert_tested(project, "normalize", "np.array(", ".tolist() == ")
        self.assert_tested(project, "revenue", "pd.DataFrame(", ".index.tolist() == ")
        self.assert_tested(project, "with_total", '.to_dict("list") == ')
        self.assert_tested(project, "monthly", '"date": ["', '"earned": ', "pd.Period(")
        self.assertNotIn('"month"', project.code)
        self.assert_tested(project, "is_unlucky", count=0)
        self.assert_tested(project, "this_year", count=0)
        self.assertTrue(project.fails_with("> 2", ">= 2"))

    def test_inputs_are_of_the_kind_that_the_code_is_for(self) -> None:
        project = Project({"everyday.py": EVERYDAY})
        self.assert_tested(project, "usd_amount_doubled", "== USDAmount(cents=")
        self.assert_tested(project, "cost", "SimpleNamespace(of=lambda")
        self.assert_tested(project, "notes", '"note\\n')
        self.assert_tested(project, "handle", '"type": "key"')
        self.assertNotIn("[[", "".join(project.tests_of("pairs")))
        self.assertTrue(project.fails_with("1.602", "1.603"))
        self.assertIn("only 1 of the 4 branches", project.warnings_of("admit"))

    def test_an_example_that_the_code_contradicts_is_reported_and_not_pinned(self) -> None:
        project = Project({"documented.py": DOCUMENTED}, num_tests=8)
        self.assertEqual(sum("Suspected" in each for each in project.warnings), 2, project.warnings)
        self.assertRegex(
            project.warnings_of("middle"), r"Suspected bug.*middle\(\[10, 40, 20, 30\]\) is 25.0.*gives 30"
        )
        self.assertRegex(project.warnings_of("double"), r"Suspected bug.*double\(21\) is 43.*gives 42")
        self.assertNotRegex(project.code, r"\[10, 40, 20, 30\]|double\(21\)")
        self.assertIn("middle([7, 41, 19]) == 19", project.code)
        self.assertIn("tally.add(31)\n    tally.add(11)\n    assert tally.value() == 42", project.code)

    def test_proposals_are_run_and_may_hold_nothing_but_data(self) -> None:
        source = """
            import hashlib, os
            from os import getlogin

            def check(word):
                if hashlib.md5(str(word).encode()).hexdigest().startswith("c8dae1c5"):
                    return "found"
                return len(str(word))
        """
        refused = (
            *('check(__import__("os").sep)', "check(os.sep)", "check(getlogin)", 'check(open("x", "w"))', "check("),
            *("check(().__class__)", "check(1, 2)", "other(1)", "check([x for x in 'ab'])", 'check(eval("7"))'),
        )
        proposals = [{"function": "check", "call": call} for call in (*refused, "check('sesame')  # a remark")]
        project = Project({"words.py": source}, proposals=proposals, num_tests=30)
        self.assertIn('assert check("sesame") == "found"\n', project.code)
        self.assertNotRegex(project.code, r"__|os\.|getlogin|open\(|eval|remark| for x")
