"""The filter language: from text to a tree, and what each operator means. Nothing is ever evaluated as Python."""

import fnmatch
import re
from collections.abc import Callable
from dataclasses import dataclass
from operator import ge, gt, le, lt
from typing import NamedTuple

from dl_split.core.errors import UsageError, suggest
from dl_split.core.phrases import printable
from dl_split.core.text import UsersRegex, as_number, composed, natural_order

MAX_LENGTH = 20_000
MAX_NESTING = 50

_COMPARISONS = ("=", "!=", "<", "<=", ">", ">=", "~")
_WORD_OPERATORS = ("in", "matches", "glob")
_KEYWORDS = ("and", "or", "not", *_WORD_OPERATORS)
_TOKEN = re.compile(
    r"""(?P<text>'(?:[^']|'')*+'|"(?:[^"]|"")*+"|[‘’][^‘’]*[‘’]|[“”„][^“”]*[“”])
      | (?P<symbol>==|!=|<=|>=|[=<>~(),])
      | (?P<word>[^\s'"‘’“”„=!<>~(),&|]+)
      | (?P<stray>\S)""",
    re.VERBOSE,
)
_ORDERINGS = {"<": lt, "<=": le, ">": gt, ">=": ge}


class Token(NamedTuple):
    kind: str
    """`word`, `text` (which was quoted), `symbol`, `keyword` or `end`."""
    value: str
    at: int
    end: int = 0


@dataclass(frozen=True, slots=True)
class Flag:
    name: Token


@dataclass(frozen=True, slots=True)
class Comparison:
    name: Token
    operator: str
    values: tuple[Token, ...]


@dataclass(frozen=True, slots=True)
class Not:
    operand: Filter


@dataclass(frozen=True, slots=True)
class Junction:
    operator: str
    operands: tuple[Filter, ...]


Filter = Flag | Comparison | Not | Junction


def mistake(text: str, at: int, problem: str, remedy: str) -> UsageError:
    """An error that shows the filter with a caret under the spot."""
    start = max(0, at - 60)
    before, after = printable(text[start:at]), printable(text[at : at + 40])
    return UsageError(f"{problem}\n  {before}{after}\n  {' ' * len(before)}^", remedy)


def quoted(value: str) -> str:
    """A value as a filter spells it."""
    return "'" + value.replace("'", "''") + "'"


def parse(text: str) -> Filter:
    if len(text) > MAX_LENGTH:
        raise UsageError(f"The filter is longer than {MAX_LENGTH:,} characters.", "Put long lists in a set.")
    return _Parser(text).whole()


class _Parser:
    """Recursive descent. `or` binds loosest, then `and`, then `not`."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._tokens = [Token("end", "", len(text)), *reversed(list(map(self._token, _TOKEN.finditer(text))))]

    def whole(self) -> Filter:
        tree = self._junction("or", 0)
        if (extra := self._tokens[-1]).kind != "end":
            near = suggest(extra.value, _KEYWORDS)
            remedy = "Join conditions with 'and' or 'or', and put text with spaces in quotes."
            raise self._mistake(extra, f"Unexpected '{extra.value}'.", near if "mean" in near else remedy)
        return tree

    def _junction(self, operator: str, depth: int) -> Filter:
        operands: list[Filter] = []
        while not operands or self._accept(operator):
            operands.append(self._junction("and", depth) if operator == "or" else self._condition(depth))
        return operands[0] if len(operands) == 1 else Junction(operator, tuple(operands))

    def _condition(self, depth: int) -> Filter:
        first = self._tokens[-1]
        if depth > MAX_NESTING:
            raise self._mistake(first, f"The filter nests deeper than {MAX_NESTING}.", "Move parts into sets.")
        if self._accept("not"):
            return Not(self._condition(depth + 1))
        if self._accept("("):
            inner = self._junction("or", depth + 1)
            self._expect(")")
            return inner
        name = self._value("a condition, such as bad or label = 'crack'")
        if name.kind == "text":
            return Comparison(Token("word", "filename", name.at), "~", (name,))
        if self._accept("not"):
            return Not(self._comparison(name, self._expect(*_WORD_OPERATORS)))
        operator = self._accept(*_COMPARISONS, *_WORD_OPERATORS)
        return self._comparison(name, operator) if operator else Flag(name)

    def _comparison(self, name: Token, operator: str) -> Filter:
        if operator == "!=":
            return Not(self._comparison(name, "="))
        if operator != "in":
            return Comparison(name, operator, (self._value("a value"),))
        self._expect("(")
        values = [self._value("a value")]
        while self._expect(",", ")") == ",":
            values.append(self._value("a value"))
        return Comparison(name, "=", tuple(values))

    def _value(self, wanted: str) -> Token:
        if (token := self._tokens[-1]).kind not in ("word", "text"):
            raise self._mistake(token, f"Expected {wanted}.", "Put text in quotes if it is a keyword or a symbol.")
        return self._tokens.pop()

    def _accept(self, *values: str) -> str:
        token = self._tokens[-1]
        return self._tokens.pop().value if token.kind in ("symbol", "keyword") and token.value in values else ""

    def _expect(self, *values: str) -> str:
        if not (value := self._accept(*values)):
            wanted = " or ".join(f"'{choice}'" for choice in values)
            raise self._mistake(self._tokens[-1], f"Expected {wanted}.", "Add it at the caret.")
        return value

    def _token(self, match: re.Match[str]) -> Token:
        kind, value = match.lastgroup or "", match[0]
        if kind == "stray":
            problem = "This quote is never closed." if value not in "!&|" else f"Unexpected '{value}'."
            raise mistake(self._text, match.start(), problem, "Pair the quotes, and write and, or, not in words.")
        if kind == "text":
            value = value[1:-1].replace(value[0] * 2, value[0])
        elif value.casefold() in _KEYWORDS:
            kind, value = "keyword", value.casefold()
        elif value == "==":
            value = "="
        return Token(kind, value, *match.span())

    def _mistake(self, token: Token, problem: str, remedy: str) -> UsageError:
        return mistake(self._text, token.at, problem, remedy)


def predicate(comparison: Comparison) -> Callable[[str], bool]:
    """The test of a value, which must be `composed`."""
    wanted = composed(comparison.values[0].value)
    match comparison.operator:
        case "=":
            spellings = {composed(token.value) for token in comparison.values}
            numbers = {as_number(token.value) for token in comparison.values if token.kind == "word"} - {None}
            return lambda value: value in spellings or (bool(numbers) and as_number(value) in numbers)
        case "~":
            return lambda value: wanted.casefold() in value.casefold()
        case "glob":
            glob = re.compile(fnmatch.translate(wanted), re.IGNORECASE)
            return lambda value: bool(glob.match(value))
        case "matches":
            regex = UsersRegex(wanted, f"'{wanted}'", "Write it like: filename matches '^p\\d+_top'.")
            return lambda value: bool(regex.search(value))
    holds = _ORDERINGS[comparison.operator]
    bound = as_number(wanted)

    def in_order(value: str) -> bool:
        number = as_number(value)
        if bound is not None and number is not None:
            return bool(holds(number, bound))
        return bool(value) and bound is None and holds(natural_order(value)[1], natural_order(wanted)[1])

    return in_order
