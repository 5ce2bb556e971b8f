"""What there is to read a data set from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from dl_split.annotations.detection import find_annotations
from dl_split.annotations.model import Annotations
from dl_split.core.columns import Texts
from dl_split.core.settings import Settings, tables_of
from dl_split.core.text_files import CodePage
from dl_split.dataset.decisions import Decisions
from dl_split.dataset.folder_levels import FolderLevels, folder_levels
from dl_split.dataset.labels.verdicts import words_of
from dl_split.dataset.labels.words import VerdictWords
from dl_split.dataset.tables.join import Joiner, Tables
from dl_split.dataset.tables.nearby import TABLE_EXTENSIONS, table_files, with_fellows
from dl_split.dataset.tokens import Tokens
from dl_split.scan.walk import Listing


@dataclass(frozen=True)
class Evidence:
    """Every array has one entry per image."""

    root: Path
    paths: Texts
    telling_paths: Texts
    """The paths that are read for meaning: for a folder outside the root, as if it lay inside."""
    other_files: Sequence[str]
    mask: Texts
    mask_values: Mapping[str, tuple[int, ...]]
    """By the mask's path."""
    settings: Settings
    code_page: CodePage
    decisions: Decisions
    homes: Mapping[str, int] | None
    """In an update, the split of each old image's group."""
    sizes: Sequence[tuple[int, int]] = ()
    named_splits: frozenset[str] = frozenset()
    """Folders that the user has named as splits, and which are therefore no classes."""

    @property
    def is_choosing(self) -> bool:
        """Whether this run picks the reading, rather than keeping to one."""
        return self.homes is None

    @cached_property
    def words(self) -> VerdictWords:
        return words_of(self.settings)

    @cached_property
    def tokens(self) -> Tokens:
        return Tokens.of(self.telling_paths.tolist())

    @cached_property
    def levels(self) -> FolderLevels:
        return folder_levels(self.tokens, self.mask, self.named_splits, self.decisions.reader > 1)

    @cached_property
    def annotations(self) -> list[Annotations]:
        return find_annotations(self.root, self.paths.tolist(), self.other_files, self.code_page)

    @cached_property
    def _unclaimed_files(self) -> list[str]:
        """Label Studio's CSV and FiftyOne's `labels.json` are annotations, and no tables."""
        claimed = {file for one in self.annotations for file in one.companions}
        return [file for file in self.other_files if file not in claimed]

    @cached_property
    def joiner(self) -> Joiner:
        return Joiner(self.root, self.paths, self.code_page)

    @cached_property
    def tables(self) -> Tables:
        """Those that were named, and those among the images whose rows name them."""
        settings, decisions = self.settings, self.decisions
        if settings.table:
            nearby_files = []
        elif self.is_choosing or settings.labels == "auto" or (settings.labels == "tables" and not decisions.tables):
            nearby_files = table_files(self.root, self._unclaimed_files, self.tokens.stems)
        else:
            nearby_files = with_fellows(self.root, decisions.tables, self.other_files)
        return self.joiner.all_of(tables_of(settings), nearby_files, settings.columns)


def code_page_of(listing: Listing, settings: Settings, decisions: Decisions) -> CodePage:
    endings = (".xml", *TABLE_EXTENSIONS[:-3])
    files = [file for file in listing.others if file.lower().endswith(endings)]
    fellows = [listing.root / file for file in files[:: 1 + len(files) // 50]]
    return CodePage(settings.encoding or decisions.encoding, fellows)
