"""Which images a filter or a named set selects, and the sets of a data set that defines none."""

import glob
from collections.abc import Sequence
from functools import cached_property, partial, reduce

import numpy as np

from dl_split.core.columns import Bools, Texts, blank, join_values, per_value, split_values
from dl_split.core.errors import UsageError, suggest
from dl_split.core.findings import Finding, finding
from dl_split.core.paths import PathMatcher
from dl_split.core.phrases import count, some
from dl_split.core.splits import SPLIT_NAMES, split_folders
from dl_split.core.text import composed
from dl_split.dataset.folder_levels import is_image_folder
from dl_split.dataset.model import Dataset
from dl_split.dataset.values import AFTER_THE_DRAW, FLAGS, SEVERAL_IN_A_CELL, Values
from dl_split.sets.definitions import SetDefinition, Sets
from dl_split.sets.parser import Comparison, Filter, Flag, Junction, Not, Token, mistake, parse, predicate, quoted
from dl_split.sets.references import asks_for_no_set, refuse_cycles, spelled_set

_CLOSED_VALUES = {"split": (*SPLIT_NAMES, ""), "verdict": ("good", "bad", "")}


class Selector:
    """Evaluates filters and sets on one table. `for_selection` refuses whatever depends on the split."""

    def __init__(self, values: Values, sets: Sets, for_selection: bool = False) -> None:
        self.values = values
        self.sets = sets
        self._for_selection = for_selection
        self._members: dict[str, Bools] = {}
        self._unfound: dict[str, list[str]] = {}
        refuse_cycles(sets.definitions)

    def select(self, text: str) -> Bools:
        return self._evaluate(parse(text), text)

    def members(self, name: str) -> Bools:
        name = spelled_set(name, self.sets.definitions)
        if name not in self._members:
            definition = self.sets.definitions[name]
            try:
                chosen = self.select(definition.where) if definition.where else self._none()
            except UsageError as error:
                raise UsageError(f"In the set '{name}': {error.cause}", error.remedy) from None
            self._members[name] = (chosen | self._listed(name, definition.paths)) & ~self._listed(
                "", definition.without
            )
        return self._members[name]

    def membership(self) -> tuple[Texts, list[Finding]]:
        """The `sets` column. A set that does not fit these images is a finding, as it may be for others."""
        column, findings = blank(len(self.values.table)), []
        for name in sorted(self.sets.definitions):
            try:
                rows = self.members(name)
            except UsageError as error:
                findings.append(finding("set-unusable", error.cause.partition("\n")[0], error.remedy))
                continue
            column[rows] = per_value(column[rows], partial(_with_value, name))
            if paths := self._unfound.get(name):
                message = f"In the set '{name}', {count(len(paths), 'path')} matched no one image: {some(paths)}."
                findings.append(finding("set-unusable", message, "Remove them with `dl-split sets remove`.", paths))
        return column, findings

    def _evaluate(self, node: Filter, text: str) -> Bools:
        match node:
            case Not(operand):
                return ~self._evaluate(operand, text)
            case Junction(operator, operands):
                join = np.logical_and if operator == "and" else np.logical_or
                return reduce(join, (self._evaluate(operand, text) for operand in operands))
            case Flag(name):
                return self.values.flag(self._known(name, text, as_flag=True))
            case Comparison():
                return self._compare(node, text)

    def _compare(self, comparison: Comparison, text: str) -> Bools:
        name = self._known(comparison.name, text, as_flag=False)
        choices = (*self.sets.definitions, "") if name == "sets" else _CLOSED_VALUES.get(name)
        for token in comparison.values if choices and comparison.operator == "=" else ():
            if composed(token.value) not in map(composed, choices or ()):
                remedy = suggest(token.value, filter(None, choices or ()))
                raise mistake(text, token.at, f"There is no {name.removesuffix('s')} '{token.value}'.", remedy)
        holds = predicate(comparison)
        if name == "sets":
            names = [set_name for set_name in self.sets.definitions if holds(composed(set_name))]
            in_none = ~self.union(list(self.sets.definitions)) if asks_for_no_set(comparison) else False
            return self.union(names) | in_none
        column = self.values.column(name)
        if name in SEVERAL_IN_A_CELL:
            return per_value(column, lambda cell: any(map(holds, split_values(composed(cell)) or [""])), bool)
        return per_value(column, lambda cell: holds(composed(cell)), bool)

    def union(self, names: Sequence[str]) -> Bools:
        return reduce(np.logical_or, map(self.members, names), self._none())

    def _known(self, token: Token, text: str, as_flag: bool) -> str:
        word = token.value
        flag, value = word.casefold() if word.casefold() in FLAGS else None, self.values.spelled(word)
        name = flag if as_flag else value
        if name is None:
            if value:
                remedy = f"Compare it, as in {value} = 'text'."
            elif flag:
                remedy = f"It is a flag: write {flag} or not {flag}."
            else:
                remedy = suggest(word, (*FLAGS, *self.values.names) if as_flag else self.values.names)
            problem = f"'{word}' cannot be used like this." if value or flag else f"Unknown name '{word}'."
            raise mistake(text, token.at, problem, remedy)
        if self._for_selection and name in AFTER_THE_DRAW and (as_flag or name not in self.values.table.fields):
            problem = f"'{word}' depends on the split, so it cannot decide the split."
            raise mistake(text, token.at, problem, "Select by labels, fields or paths, or use `dl-split move`.")
        return name

    def _listed(self, name: str, paths: Sequence[str]) -> Bools:
        listed = self._none()
        for path in paths:
            rows = self._matcher.find(path, self.sets.file.parent if self.sets.file else None)
            if len(rows) == 1:
                listed[rows] = True
            else:
                self._unfound.setdefault(name, []).append(path)
        return listed

    def _none(self) -> Bools:
        return np.zeros(len(self.values.table), bool)

    @cached_property
    def _matcher(self) -> PathMatcher:
        return PathMatcher(self.values.table.root, self.values.table.path.tolist())


def _with_value(value: str, cell: str) -> str:
    return join_values([*split_values(cell), value])


def sets_for(dataset: Dataset, defined: Sets) -> Sets:
    """The sets of a file, or else one for each top-level folder that is neither a class nor a split."""
    if defined.file:
        return defined
    paths, class_folders = dataset.table.path, dataset.labels.class_folders
    tops = {_top_folder(path.rpartition("/")[0]) for path in paths.tolist()} - {""}
    splits = split_folders(tops)
    return Sets(
        {
            name: SetDefinition(where=f"path glob {quoted(glob.escape(top) + '/*')}")
            for top in sorted(tops)
            if (name := top.rpartition("/")[2]) not in class_folders and top not in splits and not is_image_folder(name)
        }
    )


def _top_folder(folder: str) -> str:
    inside = folder.lstrip("./") if folder.startswith("../") else folder
    return folder.removesuffix(inside) + inside.partition("/")[0]
