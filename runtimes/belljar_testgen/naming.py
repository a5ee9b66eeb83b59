"""What a parameter's name says of its type."""

from __future__ import annotations

import re

_WORDS = {
    "int": "n k i j m count num number index idx size length len limit age year month day days hours minutes seconds "
    "base width height depth steps times quantity qty start end stop low high lo hi offset port id level shift a b c "
    "x y z attempts retries position pos target capacity digits precision page",
    "float": "price amount rate weight ratio percent percentage score total cost radius temperature celsius fahrenheit "
    "threshold factor distance balance value tax discount salary speed angle tolerance probability lat lon",
    "str": "s text txt string str name word sentence line message msg title key label prefix suffix sep separator "
    "delimiter pattern url email char ch letter code slug password username user country currency query content token "
    "unit owner author customer description city address color subject body "
    "category status mode kind path filename phrase substring",
    "list": "argv l lst list arr array items values numbers nums xs ys seq sequence data elements iterable collection",
    "dict": "d dict mapping config options settings params table counts lookup record headers",
    "bool": "flag enabled verbose strict reverse debug ascending descending force",
    "function": "f fn func function callback predicate",
    "matrix": "matrix grid board",
    "graph": "graph adjacency adj",
    "frame": "df frame dataframe",
    "series": "series",
    "date": "date birthday deadline today",
    "datetime": "dt datetime now when moment",
}
_KINDS = {word: kind for kind, words in _WORDS.items() for word in words.split()}


def words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]


def kind_of(name: str) -> str | None:
    parts = words(name)
    if not parts:
        return None
    if len(parts) > 1 and parts[0] in ("is", "has", "use", "allow", "include", "with", "should", "ignore"):
        return "bool"
    if len(parts) > 1 and parts[0] in ("num", "n", "max", "min") and parts[-1].endswith("s"):
        return "int"
    return _KINDS.get(parts[-1]) or ("list" if singular(name) != name else _KINDS.get(parts[0]))


def of_item(name: str) -> str:
    """What a collection's name says of its items. That of `data` does not say that they are collections too."""
    item = "word" if name == "argv" else singular(name)
    return "" if len(name) <= 2 or (item == name and kind_of(name) == "list") else item


def singular(name: str) -> str:
    return re.sub(r"(?<=\w[^s])s\d*$|_list$", "", name)
