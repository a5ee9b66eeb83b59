"""Makes up values of a given shape."""

from __future__ import annotations

import math
from random import Random

from belljar_testgen import naming
from belljar_testgen.shapes import FLOAT, INT, STR, Shape
from belljar_testgen.texts import WORDS, Texts, apt_for
from belljar_testgen.values import File, Make, Members, Raw, Value, make, text, type_name
from belljar_testgen.vocabulary import Vocabulary

_LENGTHS = (0, 1, 1, 2, 2, 3, 3, 3, 4, 4, 4, 5, 5, 6, 7)
_RANGES = ((0, 5), (1, 9), (1, 9), (-5, 9), (-5, 5), (0, 20), (1, 20), (-20, 20), (10, 99), (-99, 150), (0, 1))
_TYPICAL = {"year": (1900, 2000, 2023, 2024), "month": (1, 2, 6, 12), "age": (5, 17, 30, 70), "port": (80, 8080)}
_DAYS = ((2024, 1, 15), (2024, 2, 29), (2023, 12, 31), (2024, 6, 1), (2024, 3, 10), (2000, 1, 1), (2024, 1, 19))


def omission_rate(optional: int) -> float:
    """However many optional arguments there are, a person passes about two."""
    return max(0.4, 1 - 2 / max(optional, 1))


def _has_items_of(value: Value, shape: Shape) -> bool:
    return shape.kind != "list" or all(type_name(each) in shape.parts[0].type_names for each in value)


class Drawer:
    """Each `_draw_KIND` makes one kind of shape."""

    def __init__(self, chance: Random, vocabulary: Vocabulary, known: dict[str, list[Value]]) -> None:
        """`known` has values that the project has used, by the name of their parameter or of their class."""
        self.chance = chance
        self.texts = Texts(chance, vocabulary)
        self._vocabulary = vocabulary
        self._known = known
        self._depth = 0
        self.begin({})

    def begin(self, named: dict[str, Value]) -> None:
        # What the case holds so far. Arguments are often related: an item of a list, a length, a part of a string.
        self._earlier: list[tuple[Shape, Value]] = []
        self._length: int | None = None
        self._named = named

    def argument(self, shape: Shape) -> Value:
        """The calls of one case often share an argument, as `put(key, value)` and `get(key)` do."""
        shared = [self._named[shape.name]] if shape.name in self._named and not self._depth else []
        is_open = shape.guessed and shape.kind in ("int", "float", "str")
        if is_open and shared and type(shared[0]) in (int, str) and self.chance.random() < 0.6:
            return shared[0]
        for values, rate in ((shared, 0.65), (self._known.get(shape.name.replace("-", "_"), []), 0.3)):
            fitting = [each for each in values if type_name(each) in shape.type_names and _has_items_of(each, shape)]
            if fitting and self.chance.random() < rate:
                self._named[shape.name] = self.chance.choice(fitting)
                return self._named[shape.name]
        self._named[shape.name] = value = self.draw(shape)
        self._named.pop("", None)
        return value

    def draw(self, shape: Shape, name: str = "") -> Value:
        name = shape.name or name
        value = None
        if self._earlier and shape.kind in ("int", "float", "str", "list") and self.chance.random() < 0.25:
            alike = [each for kind, each in self._earlier if kind[:2] == shape[:2]]
            value = self._related(self.chance.choice(alike)) if alike else None
        if value is None:
            value = getattr(self, f"_draw_{shape.kind}")(shape, name)
        self._earlier.append((shape, value))
        return value

    def near_constant(self) -> float:
        return self.chance.choice(self._vocabulary.numbers or [0]) + self.chance.choice((0, 0, 0, 1, -1))

    def _related(self, value: Value) -> Value:
        if type(value) not in (str, list) or not value:
            return value
        at = self.chance.randrange(len(value))
        part = value[at : at + self.chance.randint(1, 3)]
        whole = (value, value, value[::-1], value[at:] + value[:at], value + part)
        return self.chance.choice(
            (*whole, part, part, part[::-1], value.swapcase() if isinstance(value, str) else part)
        )

    def _draw_int(self, _: Shape, name: str) -> int:
        chance = self.chance
        roll = chance.random()
        if name in _TYPICAL and roll > 0.5:
            return chance.choice(_TYPICAL[name])
        if roll < 0.2:
            return int(self.near_constant())
        if roll < 0.27:
            return -chance.randint(1, chance.choice((3, 12, 150)))
        return chance.randint(0, chance.choice((3, 6, 6, 10, 10, 12, 20, 30, 100, 100, 200, 1000)))

    def _draw_float(self, _: Shape, name: str) -> float:
        chance = self.chance
        roll = chance.random()
        if roll < 0.25 and self._vocabulary.called & {"isna", "notna", "isnull", "dropna", "fillna", "interpolate"}:
            return math.nan
        if roll < 0.08 and self._vocabulary.called & {"isnan", "isinf", "isfinite", "nan", "inf"}:
            return chance.choice((math.nan, math.nan, math.inf, -math.inf))
        if roll < 0.3:
            return round(float(self.near_constant() + chance.choice((0, 0, 0, 0.5, -0.5))), 10)
        if roll < 0.45:
            return chance.choice((0.0, 0.1, 0.25, 0.5, 0.75, 1.0))
        size = chance.randint(0, chance.choice((3, 10, 10, 100))) + chance.choice((0.0, 0.0, 0.5, 0.5, 0.25, 0.2, 0.8))
        return -size if size and chance.random() < 0.15 else size

    def _draw_str(self, _: Shape, name: str) -> str:
        return self.texts.some(name, 1)[0]

    def _draw_bytes(self, _: Shape, name: str) -> bytes:
        return self.texts.some(name, 1)[0].encode(errors="replace")

    def _draw_bool(self, *_: object) -> bool:
        return self.chance.random() < 0.5

    def _draw_choice(self, shape: Shape, _: str) -> Value:
        return self.chance.choice(shape.options)

    def _draw_union(self, shape: Shape, name: str) -> Value:
        part = self.chance.choice(shape.parts)
        return self.draw(self.chance.choice(shape.parts) if part.options == (None,) else part, name)

    def _draw_answer(self, shape: Shape, name: str) -> Raw:
        return Raw(f"lambda *_, **__: {text(self.draw(shape.parts[0], name))}")

    def _draw_list(self, shape: Shape, name: str) -> list[Value]:
        chance = self.chance
        count = chance.choice(_LENGTHS)
        if self._length is not None and chance.random() < 0.6:
            count = self._length
        elif chance.random() < 0.06:
            count = min(abs(int(self.near_constant())), 12)
        elif self._depth or shape.parts[0].parts:
            count = min(count, chance.randint(2, 4))
        self._length = count
        self._earlier.append((INT, count))
        return self._items(shape.parts[0], naming.singular(name), count)

    def _items(self, item: Shape, name: str, count: int) -> list[Value]:
        chance = self.chance
        if item.kind == "int" and chance.random() < 0.85:
            low, high = chance.choice(_RANGES)
            items: list[Value] = [chance.randint(low, high) for _ in range(count)]
        elif item.kind == "str":
            items = list(self.texts.some(item.name or name, count))
        else:
            self._depth += 1
            items = [self.draw(item, name) for _ in range(count if self._depth < 4 else 0)]
            self._depth -= 1
        if item.kind in ("int", "float", "str") and count > 1:
            roll = chance.random()
            if roll < 0.25:
                items.sort(reverse=roll < 0.07)
            elif roll < 0.3:
                items[count - count // 2 :] = items[: count // 2][::-1]
            elif roll < 0.45:
                items[chance.randrange(count)] = chance.choice(items)
        self._earlier += [(item, each) for each in items]
        return items

    def _draw_sequence(self, shape: Shape, name: str) -> tuple[Value, ...]:
        return tuple(self._draw_list(shape, name))

    def _draw_set(self, shape: Shape, name: str) -> Members:
        return Members(tuple({text(each): each for each in self._draw_list(shape, name)}.values()))

    def _draw_tuple(self, shape: Shape, name: str) -> tuple[Value, ...]:
        return tuple(self.draw(part) for part in shape.parts)

    def _draw_dict(self, shape: Shape, name: str) -> dict[Value, Value]:
        count = self.chance.choice((0, 1, 2, 2, 3, 3, 4))
        keys = [self.draw(shape.parts[0]) for _ in range(count)] if self.chance.random() < 0.4 else None
        pairs = zip(keys or self._items(shape.parts[0], "", count), self._items(shape.parts[1], "", count))
        # A key must be hashable here too, and an object's arguments may not be.
        return {key if isinstance(key, (int, float, str)) else Raw(text(key)): item for key, item in pairs}

    def _draw_graph(self, shape: Shape, _: str) -> dict[str, Value]:
        nodes = list("abcde"[: self.chance.randint(1, 5)])
        self._earlier += [(STR, node) for node in nodes] * 3
        edges = {node: sorted(self.chance.sample(nodes, self.chance.randint(0, min(len(nodes), 2)))) for node in nodes}
        if shape.parts:
            return {node: {each: self.chance.randint(1, 9) for each in near} for node, near in edges.items()}
        return dict(edges)

    def _draw_keywords(self, shape: Shape, _: str) -> dict[str, Value]:
        known = [each for each in self._vocabulary.strings if each.isidentifier()]
        keys = self.chance.choices([*known, "color", "size", "mode"], k=self.chance.randint(0, 2))
        return {key: self.draw(shape.parts[0]) for key in keys}

    def _draw_record(self, shape: Shape, _: str) -> dict[str, Value]:
        fields = zip(shape.labels, shape.parts)
        return {label: self.argument(part) for label, part in fields if self.chance.random() < 0.95}

    def _draw_object(self, shape: Shape, _: str) -> Value:
        if shape.text in self._known and self.chance.random() < 0.6:
            return self.chance.choice(self._known[shape.text])
        omission = omission_rate(sum(part.kind == "optional" for part in shape.parts))
        given = [
            (label, self.argument(part.parts[0] if part.kind == "optional" else part))
            for label, part in zip(shape.labels, shape.parts)
            if part.kind != "optional" or self.chance.random() >= omission
        ]
        return Make(shape.text, tuple(label for label, _ in given), tuple(value for _, value in given))

    def _draw_history(self, shape: Shape, _: str) -> list[Value]:
        return [self.draw(self.chance.choice(shape.parts)) for _ in range(self.chance.choice((0, 0, 1, 1, 2, 2, 3)))]

    def _draw_date(self, *_: object) -> Make:
        return make("date", *self._day())

    def _day(self) -> tuple[int, int, int]:
        chance = self.chance
        if chance.random() < 0.4:
            return chance.choice(_DAYS)
        years, months, days = (
            [each for each in self._vocabulary.numbers if type(each) is int and low <= each <= high]
            for low, high in ((1900, 2100), (1, 12), (1, 28))
        )
        month, day = chance.choice([*months, chance.randint(1, 12)]), chance.choice([*days, chance.randint(1, 28)])
        return chance.choice([*years, 2024, 2024, 2023, 2006, 1990]), month, day

    def _draw_datetime(self, *_: object) -> Make:
        hour = self.chance.choice((0, 9, 12, 23, int(abs(self.near_constant())) % 24))
        return make("datetime", *self._day(), hour, self.chance.choice((0, 30)))

    def _draw_day(self, *_: object) -> Raw:
        """Taken whole, since a date with a letter changed is no date."""
        return Raw('"{:04}-{:02}-{:02}"'.format(*self._day()))

    def _draw_decimal(self, _: Shape, name: str) -> Raw:
        return Raw(f'Decimal("{self._draw_float(FLOAT, name):.2f}")')

    def _draw_file(self, shape: Shape, name: str) -> File:
        stem = "_".join(word for word in naming.words(name) if word not in ("path", "file", "filename", "name"))
        content = None if self.chance.random() < 0.25 else self.texts.lines()
        is_folder = bool({"folder", "directory", "dir", "root"} & set(naming.words(name)))
        return File(
            f"{stem}/notes.txt" if is_folder else f"{stem or 'data'}.txt", content, as_path=shape.kind == "path"
        )

    _draw_path = _draw_file

    def _draw_lines(self, *_: object) -> str:
        return self.texts.lines()

    def _draw_array(self, shape: Shape, name: str) -> Make:
        item = self.chance.choice((INT, *shape.parts, *shape.parts))
        if self.chance.random() < 0.3:
            width = self.chance.randint(2, 3)
            return make("np.array", [self._items(item, name, width) for _ in range(self.chance.randint(2, 3))])
        return make("np.array", self._draw_list(Shape("list", (item,)), name))

    def _draw_series(self, shape: Shape, name: str) -> Make:
        item = self.chance.choice((INT, *shape.parts, STR if "str" in self._vocabulary.called else INT))
        return make("pd.Series", self._draw_list(Shape("list", (item,)), name))

    def _draw_frame(self, shape: Shape, _: str) -> Make:
        count = self.chance.randint(1, 4)
        table: dict[str, Value] = {}
        for label in shape.labels or ("a", "b"):
            if naming.kind_of(label) in ("date", "datetime"):
                days = [self._draw_day() for _ in range(count)]
                table[label] = days if "to_datetime" in self._vocabulary.called else make("pd.to_datetime", days)
                continue
            kind = naming.kind_of(label) if self.chance.random() < 0.97 else None
            kind = kind if kind in ("int", "float", "str") else self.chance.choice(("int", "float", "str"))
            mentioned = (each for each in self._vocabulary.strings if each not in shape.labels)
            few = [*(apt_for(label) or WORDS)[:2], *mentioned][:4]
            table[label] = (
                self.chance.choices(few, k=count) if kind == "str" else self._items(Shape(kind), label, count)
            )
        self._earlier += [(STR, label) for label in table] * 4
        return make("pd.DataFrame", table)
