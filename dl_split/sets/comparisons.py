"""What each operator of the filter language means for one value."""

import fnmatch
import operator
import re
from collections.abc import Callable

from dl_split.core.text import as_number, checked_regex, composed, natural_order
from dl_split.sets.parser import Comparison

_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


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
            regex = checked_regex(wanted, f"'{wanted}'", "Write it like: filename matches '^p\\d+_top'.")
            return lambda value: bool(regex.search(value))
    holds = _ORDERINGS[comparison.operator]
    bound = as_number(wanted)

    def in_order(value: str) -> bool:
        number = as_number(value)
        if bound is not None and number is not None:
            return bool(holds(number, bound))
        return bool(value) and bound is None and holds(natural_order(value)[1], natural_order(wanted)[1])

    return in_order
