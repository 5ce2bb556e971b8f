"""The names and the sets that a filter refers to."""

from collections.abc import Iterator, Sequence
from graphlib import CycleError, TopologicalSorter

from dl_split.core.errors import UsageError, suggest
from dl_split.core.settings import Settings
from dl_split.core.text import composed
from dl_split.sets.definitions import SetDefinition, Sets
from dl_split.sets.parser import MAX_NESTING, Comparison, Filter, Flag, Junction, Not, Token, parse, predicate


def named_sets(text: str) -> list[Token]:
    """The places where a filter names a set, from left to right."""
    return [token for found in _set_comparisons(text) if found.operator == "=" for token in found.values if token.value]


def spelled_set(name: str, definitions: dict[str, SetDefinition]) -> str:
    for known in (name, *definitions):
        if known in definitions and composed(known) == composed(name):
            return known
    remedy = suggest(name, definitions) if definitions else "Define it with `dl-split sets add`."
    raise UsageError(f"There is no set '{name}'.", remedy)


def names_used(*filters: str) -> set[str]:
    """The flags and columns that some filters ask about, in lower case."""
    return {condition.name.value.casefold() for text in filters if text for condition in _conditions(parse(text))}


def with_sets_in_use(sets: Sets, recorded: Sets, settings: Settings) -> Sets:
    """Today's sets, and any recorded one that the selection rests on and that has since been removed."""
    kept, filters = dict(sets.definitions), [settings.where, settings.hold_out]
    while sets.file and (removed := sorted(recorded.definitions.keys() - kept.keys())):
        used = {*settings.from_set, *(name for text in filters for name in _sets_used_by(text, removed))}
        if not (needed := {name: recorded.definitions[name] for name in removed if name in used}):
            break
        kept |= needed
        filters = [definition.where for definition in needed.values()]
    return Sets(dict(sorted(kept.items())), sets.file)


def _conditions(node: Filter) -> Iterator[Flag | Comparison]:
    match node:
        case Not(operand):
            yield from _conditions(operand)
        case Junction(_, operands):
            for operand in operands:
                yield from _conditions(operand)
        case _:
            yield node


def _set_comparisons(text: str) -> list[Comparison]:
    """The comparisons of a filter that are about `sets`."""
    conditions = _conditions(parse(text)) if text else ()
    return [one for one in conditions if isinstance(one, Comparison) and one.name.value.casefold() == "sets"]


def asks_for_no_set(comparison: Comparison) -> bool:
    return comparison.operator == "=" and any(not token.value for token in comparison.values)


def _sets_used_by(text: str, names: Sequence[str]) -> list[str]:
    used = []
    for comparison in _set_comparisons(text):
        holds = predicate(comparison)
        used += [name for name in names if holds(composed(name)) or asks_for_no_set(comparison)]
    return used


def refuse_cycles(definitions: dict[str, SetDefinition]) -> None:
    """Refuse sets that contain themselves, or that refer to one another too deeply to evaluate."""
    names = list(definitions)
    uses = {}
    for name, definition in definitions.items():
        try:
            uses[name] = _sets_used_by(definition.where, names)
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
