"""Makes up strings that a person might have typed, and that the code might tell apart."""

from __future__ import annotations

import datetime
import functools
import re
from random import Random

from belljar_testgen import naming, patterns
from belljar_testgen.vocabulary import Vocabulary

WORDS = (
    *("apple", "banana", "cherry", "hello", "world", "cat", "dog", "tree", "sun", "a", "is", "to", "the", "level"),
    *("quick", "zebra", "idea", "you", "yellow", "book", "sky", "orange", "fox", "jump", "quiz", "up", "I", "noon"),
)
_ODD = (" ", "a", "A", "z", "Z", "0", "abc", "ABC", "aB", "123", "a1", "a b", " a ", "a  b", "aab", "!", "a-b", "café")
_MARKED = ("name: value", "a=1&b=2", "a/b", "a.b", "a, b", "a\nb", "<a>b</a>", '"a"', "{a}", "a_b", "#a", "a\\b")
_READS_TABLES = {"reader", "DictReader", "read_csv"}
_BRACKETS = ("()", "[]", "{}", "<>")
_BY_NAME = {
    "name": ("Alice", "Bob", "Alice Smith", "mary ann lee"),
    "email": ("alice@example.com", "Bob.Smith@Example.org", "alice@example", "example.com"),
    "url": ("https://example.com/docs?page=2", "http://example.org", "example.com/a/b"),
    "path": ("docs/notes.txt", "archive.tar.gz", "README", "photo.JPG"),
    "date": ("2024-01-15", "2024-02-29", "1999-12-31", "01-15-2024", "15/01/2024"),
    "time": ("09:30", "23:59:59", "00:00"),
    "password": ("Secret123!", "secret", "correct horse", "PASSWORD1"),
    "version": ("1.2.3", "2.0.0", "1.10"),
    "phone": ("555-010-0123", "(555) 010 0123"),
    "ip": ("192.0.2.1", "256.0.0.1"),
    "sep": (",", " ", "-", ", "),
    "char": ("a", "b", "Z", "1", " "),
    "encoding": ("utf-8", "latin-1", "ascii"),
    "country": ("US", "DE", "JP"),
    "currency": ("USD", "EUR"),
    "json": ('{"name": "Alice", "age": 36}', "[1, 2, 3]", "{}", "not json"),
}
_SYNONYMS = {
    **dict.fromkeys(("owner", "user", "username", "author", "customer"), "name"),
    "filename": "path",
    "file": "path",
    "separator": "sep",
    "delimiter": "sep",
    "ch": "char",
    "letter": "char",
}


@functools.lru_cache(maxsize=1024)
def apt_for(name: str) -> tuple[str, ...]:
    keys = [_SYNONYMS.get(word, word) for word in naming.words(naming.singular(name))]
    return next((_BY_NAME[key] for key in reversed(keys) if key in _BY_NAME), ())


class Texts:
    def __init__(self, chance: Random, vocabulary: Vocabulary) -> None:
        self._chance = chance
        self._vocabulary = vocabulary
        strings = vocabulary.strings
        self._brackets = [pair for pair in _BRACKETS if pair[0] in strings or pair[1] in strings or pair in strings]
        self._formats = [each for each in strings if re.search("%[YHd]", each)]
        # A long string in which no letter recurs is often an alphabet.
        self.tokens = [
            *strings,
            *dict.fromkeys(letter for each in strings if len(set(each)) == len(each) > 4 for letter in each),
        ]
        self._familiar = {"", *strings, *(each for group in _BY_NAME.values() for each in group if len(each) > 1)}
        self._words = {word.lower() for each in (*WORDS, "abc", *self._familiar) for word in re.findall(r"\w+", each)}
        self._styles = [self._word] * 2 + [self._sentence] * 2 + [self._letters] * 2
        self._styles += [
            lambda: chance.choice(_ODD),
            lambda: chance.choice(_ODD + _MARKED * 2),
            self._numeral,
            self._mixed,
        ]
        if strings:
            self._styles += [self._constant] * 2 + [self._of_tokens] * 3 + [self._word_with_token] * 2
        for style, is_apt in (
            (self._separated, vocabulary.separators),
            (self._matching, vocabulary.patterns),
            (self._nested, self._brackets),
            (self._moment, self._formats or "fromisoformat" in vocabulary.called),
            (self._numeral, vocabulary.called & {"int", "float", "isdigit", "Decimal"}),
            (self._json, "loads" in vocabulary.called),
            (self._table, vocabulary.called & _READS_TABLES),
        ):
            self._styles += [style] * 4 * bool(is_apt)

    def some(self, name: str, count: int) -> list[str]:
        """Strings of one style, as the items of one list tend to be."""
        chance = self._chance
        apt = apt_for(name)
        if apt and chance.random() < 0.5:
            return [chance.choice(apt) for _ in range(count)]
        style = self._word if count > 1 and chance.random() < 0.4 else chance.choice(self._styles)
        return ["" if chance.random() < 0.04 else style() for _ in range(count)]

    def lines(self) -> str:
        """The content of a file, or of standard input."""
        chance = self._chance
        if self._vocabulary.called & {"load", "loads"} and chance.random() < 0.7:
            return self._json()
        if self._vocabulary.called & _READS_TABLES and chance.random() < 0.7:
            return self._table()
        return "".join(line + "\n" for line in self.some("", chance.choice((0, 1, 1, 2, 2, 3, 4))))

    def oddness(self, text: str, name: str) -> float:
        """0 for what a person would type for something of this name, and up to 1 for a jumble."""
        apt = apt_for(name)
        is_unlikely = apt and text and text not in apt and text not in self._vocabulary.strings
        return max(self._oddness(text), 0.5 if is_unlikely else 0)

    def _oddness(self, text: str) -> float:
        if text in self._familiar or re.fullmatch(r"-?\d+(\.\d+)?", text):
            return 0
        if len(text) == 1 and text in "abcde":
            return 0.2
        words = re.findall(r"[^\W\d_]+", text)
        is_wordy = all(
            word.lower() in self._words and (word.isupper() or word[1:] == word[1:].lower()) for word in words
        )
        if is_wordy and re.fullmatch(r"\w\w+[.,!?]?( \w+[.,!?]?)*", text) and not re.search(r"\d", text):
            return 0
        return 0.5 if is_wordy or (len(text) < 7 and text.isalpha()) else 1

    def plain(self, name: str) -> list[str]:
        """What to put where the string hardly matters."""
        apt = apt_for(name)
        return [*self._chance.sample(apt[:2], len(apt[:2])), self._chance.choice(WORDS[:5]), "hello world", "Hello"]

    def piece(self) -> str:
        """Something to put into a string."""
        if self._vocabulary.patterns and self._chance.random() < 0.3:
            return patterns.matching(self._chance.choice(self._vocabulary.patterns), self._chance)
        if self.tokens and self._chance.random() < 0.6:
            return self._chance.choice(self.tokens)
        return self._chance.choice("aeiouybcdzAEUBZ0123456789   .,!?-_")

    def field(self) -> str:
        """Something to put at a string's end, or between its parts."""
        separators = self._vocabulary.separators or [self.piece()]
        return self._chance.choice(separators) + self._chance.choice((self._word, self.piece, self._numeral))()

    def _keys(self) -> list[str]:
        return [each for each in self._vocabulary.strings if each.isidentifier() and len(each) > 1][:3]

    def _word(self) -> str:
        word = self._chance.choice(WORDS)
        return self._chance.choice((word, word, word, word, word.capitalize(), word.capitalize(), word.upper()))

    def _sentence(self) -> str:
        words = [self._word() for _ in range(self._chance.randint(2, 4))]
        if self._chance.random() < 0.2:
            words.append(self._chance.choice(words))
        if self._chance.random() < 0.3:
            words[self._chance.randrange(len(words))] += self._chance.choice(".,!?")
        return " ".join(words)

    def _letters(self) -> str:
        alphabet = self._chance.choice(("ab", "abc", "abcde", "abAB", "xyz", "aeiouy"))
        letters = "".join(self._chance.choices(alphabet, k=self._length()))
        return letters[:3] + letters[: self._chance.randint(2, 3)][::-1] if self._chance.random() < 0.2 else letters

    def _numeral(self) -> str:
        chance = self._chance
        whole = str(chance.randint(0, chance.choice((9, 9, 30, 200, 2030))))
        return chance.choice((whole, whole, whole, whole, f"-{whole}", f"{whole}.5", f"-{whole}.5", f"{whole}.25"))

    def _mixed(self) -> str:
        return "".join(
            self._chance.choice((self._word, self.piece, self.piece))() for _ in range(self._chance.randint(2, 4))
        )

    def _constant(self) -> str:
        return self._chance.choice(self._vocabulary.strings)

    def _of_tokens(self) -> str:
        alphabet = self._chance.choices(self.tokens, k=self._chance.randint(2, 5))
        glue = " " if max(map(len, alphabet)) > 2 and self._chance.random() < 0.5 else ""
        return glue.join(self._chance.choices(alphabet, k=self._length()))[:40]

    def _word_with_token(self) -> str:
        word, token = self._word(), self._chance.choice(self.tokens)
        return self._chance.choice((word + token, token + word, word + token + self._word(), f"{word} {token}"))

    def _separated(self) -> str:
        chance = self._chance
        styles = [self._word, self._numeral, self._numeral, self._letters, self._small]
        styles += [self._constant] * 3 * bool(self.tokens) + [self._nested] * 4 * bool(self._brackets)
        style = chance.choice(styles)
        outer, inner = chance.choices(self._vocabulary.separators, k=2)
        fields = [(style if chance.random() < 0.85 else chance.choice(styles))() for _ in range(chance.randint(2, 4))]
        return outer.join(fields if inner == outer else [self._word() + inner + field for field in fields[:2]])

    def _small(self) -> str:
        numbers = [int(each) + self._chance.randint(-1, 1) for each in self._vocabulary.numbers]
        return str(self._chance.choice([*numbers, self._chance.randint(1, 12)]))

    def _matching(self) -> str:
        text = patterns.matching(self._chance.choice(self._vocabulary.patterns), self._chance)
        return self._chance.choice((text, text, f"{self._word()}{text}{self._word()}", f"{self._word()} {text} {text}"))

    def _nested(self) -> str:
        text = ""
        for _ in range(self._chance.randint(1, 4)):
            at = self._chance.randint(0, len(text))
            text = text[:at] + self._chance.choice(self._brackets) + text[at:]
        return text

    def _moment(self) -> str:
        moment = datetime.datetime(2024, self._chance.randint(1, 12), self._chance.randint(1, 28), 9, 30)
        try:
            return moment.strftime(self._chance.choice(self._formats or ["%Y-%m-%d"]))
        except ValueError:
            return str(moment)

    def _json(self) -> str:
        if self._keys() and self._chance.random() < 0.6:
            return "{" + ", ".join(f'"{key}": {self._chance.randint(0, 9)}' for key in self._keys()) + "}"
        return self._chance.choice(_BY_NAME["json"])

    def _table(self) -> str:
        chance = self._chance
        header = self._keys() or ["name", "age"]
        rows = [[chance.choice(("", *"123456789")) for _ in header] for _ in range(chance.randint(0, 3))]
        return "".join(",".join(row) + "\n" for row in (header, *rows))

    def _length(self) -> int:
        return self._chance.choice((1, 2, 3, 3, 4, 4, 5, 6, 7, 8))
