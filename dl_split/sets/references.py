"""How sets refer to one another by name."""

from collections.abc import Iterator, Sequence
from graphlib import CycleError, TopologicalSorter

from dl_split.core.errors import UsageError, suggest
from dl_split.sets.comparisons import composed, predicate
from dl_split.sets.definitions import SetDefinition
from dl_split.sets.parser import MAX_NESTING, Comparison, Filter, Junction, Not, Token, parse


def named_sets(text: str) -> list[Token]:
    """The places where a filter names a set, from left to right."""
    comparisons = _set_comparisons(parse(text)) if text else ()
    return [token for found in comparisons if found.operator == "=" for token in found.values if token.value]


def spelled_set(name: str, definitions: dict[str, SetDefinition]) -> str:
    for known in (name, *definitions):
        if known in definitions and composed(known) == composed(name):
            return known
    remedy = suggest(name, definitions) if definitions else "Define it with `dl-split sets add`."
    raise UsageError(f"There is no set '{name}'.", remedy)


def _set_comparisons(node: Filter) -> Iterator[Comparison]:
    """The comparisons of a filter that are about `sets`."""
    match node:
        case Not(operand):
            yield from _set_comparisons(operand)
        case Junction(_, operands):
            for operand in operands:
                yield from _set_comparisons(operand)
        case Comparison(name) if name.value.casefold() == "sets":
            yield node


def asks_for_no_set(comparison: Comparison) -> bool:
    return comparison.operator == "=" and any(not token.value for token in comparison.values)


def _sets_used_by(definition: SetDefinition, names: Sequence[str]) -> list[str]:
    used = []
    for comparison in _set_comparisons(parse(definition.where)) if definition.where else ():
        holds = predicate(comparison)
        used += [name for name in names if holds(composed(name)) or asks_for_no_set(comparison)]
    return used


def refuse_cycles(definitions: dict[str, SetDefinition]) -> None:
    """Refuse sets that contain themselves, or that refer to one another too deeply to evaluate."""
    names = list(definitions)
    uses = {}
    for name, definition in definitions.items():
        try:
            uses[name] = _sets_used_by(definition, names)
        except UsageError as error:
            raise UsageError(f"In the set '{name}': {error.cause}", error.remedy) from None
    depth: dict[str, int] = {}
    try:
        for name in TopologicalSorter(uses).static_order():
            depth[name] = 1 + max((depth[used] for used in uses[name]), default=0)
    except CycleError as error:
        cycle = " -> ".join(f"'{name}'" for name in reversed(error.args[1]))
        raise UsageError(f"Sets refer to each other in a cycle: {cycle}.", "Remove one of the references.") from None
    if max(depth.values(), default=0) > MAX_NESTING:
        raise UsageError(f"Sets refer to sets more than {MAX_NESTING} deep.", "Refer to the inner sets directly.")
