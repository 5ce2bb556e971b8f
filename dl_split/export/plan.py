"""What an export should hold: the layouts fill this in, and nothing is written yet."""

import hashlib
import re
from array import array
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dl_split.annotations.model import Annotations, Edit, Size
from dl_split.annotations.sidecars import Sidecars
from dl_split.core.columns import Bools, explode, split_values
from dl_split.core.delimited import to_csv
from dl_split.core.errors import UsageError
from dl_split.core.findings import Finding
from dl_split.core.splits import EXCLUDED, TRAIN
from dl_split.core.spool import Spool
from dl_split.core.table import ImageTable
from dl_split.core.text_files import with_unix_line_ends
from dl_split.export.augment.oversampling import repeats
from dl_split.export.augment.pixels import deep_colour_codecs
from dl_split.export.augment.variants import Variant, draw_variant
from dl_split.export.ledger import TEXT, hash_of
from dl_split.export.names import distinct
from dl_split.export.options import Augmentation, FileMode
from dl_split.export.sources import Sources

UNLABELLED = "unlabelled"
"""The folder of the images that have no label."""
_MOST_FILES = 10_000_000
_WRITABLE = {
    b"JPEG": ("jpg", "jpeg"),
    b"MPO": ("jpg", "jpeg"),
    b"PNG": ("png",),
    b"BMP": ("bmp",),
    b"TIFF": ("tif", "tiff"),
    b"WEBP": ("webp",),
    b"PPM": ("pnm", "pgm", "ppm", "pfm"),
}


class Item(NamedTuple):
    row: int
    split: int
    suffix: str = ""
    """What a repeat or a variant adds to its image's stem."""
    variant: Variant | None = None


@dataclass(frozen=True, slots=True)
class Extras:
    """What train gets beyond its own images."""

    oversample: bool
    variants: int
    limits: Augmentation
    seed: int


def items_of(table: ImageTable, chosen: Bools, extras: Extras, annotations: Annotations | None) -> list[Item]:
    rows = np.flatnonzero(chosen)
    items = list(map(Item, rows.tolist(), table.split[rows].tolist(), strict=True))
    in_train = chosen & (table.split == TRAIN)
    if extras.variants:
        _need_codecs(table, in_train)
    if extras.oversample or extras.variants:
        extra = repeats(table, in_train, extras.seed) if extras.oversample else np.zeros(len(table), np.int64)
        if (total := int(np.sum(1 + extra[in_train])) * (1 + extras.variants)) > _MOST_FILES:
            raise UsageError(f"Train would get {total:,} images, and the limit is {_MOST_FILES:,}.", "Lower --augment.")
        for row in np.flatnonzero(in_train).tolist():
            copies = ["", *(f"_rep{number + 1}" for number in range(extra[row]))]
            items += (Item(row, TRAIN, suffix) for suffix in copies[1:])
            items += _variants(table, row, copies, extras, annotations) if extras.variants else ()
    return items


def _need_codecs(table: ImageTable, augmented: Bools) -> None:
    """Refuse before anything is written if some image's depth could not be kept."""
    assert table.measured is not None
    if np.any(augmented & (table.measured["bits"] > 8) & np.isin(table.measured["mode"], (b"LA", b"RGB", b"RGBA"))):
        deep_colour_codecs()


def _variants(
    table: ImageTable, row: int, copies: list[str], extras: Extras, annotations: Annotations | None
) -> Iterator[Item]:
    """Each repeat gets variants of its own, which keeps the classes balanced."""
    assert table.measured is not None
    measured, limits = table.measured[row], extras.limits
    if annotations and row in annotations.file_of:
        with annotations.needing(row):
            has_keypoints = annotations.objects(row).has_keypoints
        if measured["orientation"] != 1 and not annotations.is_upright:
            limits = limits._replace(flip="none", rotate=0, shrink=0)
        elif has_keypoints:  # In a mirror, a left corner would be marked as a right one.
            limits = limits._replace(flip="none")
    size = int(measured["width"]), int(measured["height"])
    for copy in copies:
        for number in range(1, extras.variants + 1):
            suffix = f"{copy}_aug{number}"
            yield Item(row, TRAIN, suffix, draw_variant(limits, size, f"{extras.seed} {table.sha256[row]} {suffix}"))


class Wanted(NamedTuple):
    """One file of an export. It is up to date while its recipe and its hash stay the same."""

    recipe: str
    sha256: str
    """Of the source, or of the data."""
    source: str = ""
    image: str = ""
    """The path in the manifest, if this is an image, a repeat or a variant."""
    text: int = 0
    """Its number in the plan's spool."""
    variant: Variant | None = None
    bits: int = 8
    pixels: int = 0


@dataclass
class Plan:
    folder: Path
    sources: Sources
    items: list[Item]
    mode: FileMode
    accepted: Collection[str] = ()
    """The extensions that the layout's trainers read, as they spell them. With none, any will do."""
    earlier_classes: Sequence[str] = ()
    """Those of the export that the folder holds, in the order of their indices."""

    files: dict[str, Wanted] = field(default_factory=dict)
    folders: set[str] = field(default_factory=set)
    """Those that must exist even if they are empty."""
    classes: list[str] = field(default_factory=list)
    """In the order of their indices."""
    findings: list[Finding] = field(default_factory=list)
    texts: Spool = field(default_factory=Spool)

    def __post_init__(self) -> None:
        self.table, self.annotations = self.sources.table, self.sources.annotations
        self.renaming, self.mask_hashes = self.sources.settings.map, self.sources.mask_hashes

    def in_earlier_order(self, classes: Sequence[str]) -> list[str]:
        """A model that was trained on the earlier export knows the classes by their indices. So new ones come last."""
        earlier = () if set(classes).isdisjoint(self.earlier_classes) else self.earlier_classes
        return list(dict.fromkeys([*earlier, *classes]))

    def size_of(self, row: int) -> Size:
        return self._sizes[0][row], self._sizes[1][row]

    @cached_property
    def _sizes(self) -> list[Sequence[int]]:
        assert self.table.measured is not None
        return [array("q", self.table.measured[side].astype(np.int64).tobytes()) for side in ("width", "height")]

    @cached_property
    def splits(self) -> list[int]:
        return sorted({item.split for item in self.items})

    def named(
        self, items: Sequence[Item], scopes: Sequence[str] = (), unsafe: str = ""
    ) -> Iterator[tuple[Item, str, str]]:
        """Each item with its stem and its file name. No stem is used twice in a scope, in any split.

        `unsafe` matches the characters that the layout's own files could not spell.
        """
        paths = self.table.path[[item.row for item in items]].tolist()
        stems = [
            path[path.rfind("/") + 1 : path.rfind(".")] + item.suffix for item, path in zip(items, paths, strict=True)
        ]
        if unsafe:
            stems = list(map(partial(re.compile(unsafe).sub, "_"), stems))
        stems = distinct(stems, scopes or [""] * len(items), lambda at: paths[at] + items[at].suffix)
        for item, stem, path in zip(items, stems, paths, strict=True):
            yield item, stem, f"{stem}.{self._extension(item, path.rpartition('.')[2])}"

    def add_image(self, item: Item, path: str) -> None:
        image, sha256 = self.table.path[item.row], self.table.sha256[item.row]
        if item.variant:
            wanted = self._variant(item.row, image, sha256, item.variant)
            self.files[path] = wanted._replace(image=image, bits=self.measured("bits", item.row))
        else:
            self.files[path] = Wanted(self._recipe(image), sha256, image, image)

    def has_source(self, sha256: str) -> bool:
        """Whether the image folders still hold this content."""
        return (
            sha256 in self._verified
            or any(hash_of(self.table.root / path) == sha256 for path in self._left_out.get(sha256, ()))
            or sha256 in self._masks_left_out
        )

    @cached_property
    def _verified(self) -> set[str]:
        return {*self.table.sha256[self.table.split != EXCLUDED].tolist(), *self.mask_hashes.values()}

    @cached_property
    def _left_out(self) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for row in np.flatnonzero(self.table.split == EXCLUDED).tolist():
            paths[self.table.sha256[row]].append(self.table.path[row])
        return paths

    @cached_property
    def _masks_left_out(self) -> set[str]:
        return {hash_of(self.table.root / mask) for mask in explode(self.table.mask[self.table.split == EXCLUDED])[2]}

    def masks_of(self, item: Item) -> list[str]:
        return split_values(cell) if (cell := self.table.mask[item.row]) else []

    def add_masks(self, item: Item, folder: str, stem: str) -> list[str]:
        """Add an image's masks, and return their paths. Several get a folder of their own."""
        masks = self.masks_of(item)
        stems = [stem] if len(masks) == 1 else [f"{stem}/{number}" for number in range(1, len(masks) + 1)]
        return [self.add_mask(item, mask, f"{folder}/{name}") for mask, name in zip(masks, stems, strict=True)]

    def add_mask(self, item: Item, mask: str, path: str) -> str:
        """`path` has no extension yet."""
        sha256, extension = self.mask_hashes[mask], mask.rpartition(".")[2]
        if variant := item.variant and item.variant.for_mask():
            path += f".{extension if extension.lower() in ('tif', 'tiff', 'bmp') else 'png'}"
            self.files[path] = self._variant(item.row, mask, sha256, variant)
        else:
            path += f".{extension}"
            self.files[path] = Wanted(self._recipe(mask), sha256, mask)
        return path

    def add_annotation(self, item: Item, path: str, image_name: str) -> None:
        """For the formats with a file for each image. `path` has no extension yet."""
        assert isinstance(self.annotations, Sidecars)
        self.sources.verify([item.row])
        with self.annotations.needing(item.row):
            data = self.annotations.rewritten(item.row, self.edit(item, image_name))
        self.add_data(path + self.annotations.extension, data)

    def add_data(self, path: str, data: bytes) -> None:
        sha256 = hashlib.sha256(with_unix_line_ends(data)).hexdigest()
        self.files[path] = Wanted(TEXT, sha256, "", "", self.texts.add([data]))

    def add_pieces(self, path: str, pieces: Iterable[bytes]) -> None:
        """A text that is too long to hold. Its lines end as on Unix."""
        number, sha256 = self.texts.add(pieces), hashlib.sha256()
        for piece in self.texts.pieces(number):
            sha256.update(piece)
        self.files[path] = Wanted(TEXT, sha256.hexdigest(), "", "", number)

    def add_classes(self, classes: Sequence[str], **columns: Sequence[str]) -> None:
        self.classes = list(classes)
        self.add_data(
            "classes.csv", to_csv({"index": list(map(str, range(len(classes)))), "label": classes, **columns})
        )

    def edit(self, item: Item, image_name: str) -> Edit:
        return Edit(
            image_name,
            self.size_of(item.row),
            self.renaming,
            item.variant and item.variant.warp,
            item.variant is not None,
        )

    def measured(self, name: str, row: int) -> int:
        assert self.table.measured is not None
        return int(self.table.measured[name][row])

    def _extension(self, item: Item, own: str) -> str:
        """A JPEG that is called `.jfif` or `.JPEG` gets the extension that the trainer looks for."""
        own = self._extension_of_variant(item.row, own) if item.variant else own
        if not self.accepted or own in self.accepted or (len(self.accepted) > 1 and own.lower() in self.accepted):
            return own
        assert self.table.measured is not None
        return next(
            (one for one in _WRITABLE.get(self.table.measured["format"][item.row], ()) if one in self.accepted), own
        )

    def _extension_of_variant(self, row: int, own: str) -> str:
        """That of the image's true format, if Pillow can write it, or else a lossless one that fits its mode."""
        assert self.table.measured is not None
        measured = self.table.measured[row]
        fits_png = measured["mode"] in (b"1", b"P", b"L", b"LA", b"RGB", b"RGBA")
        extensions = _WRITABLE.get(measured["format"], ("png" if fits_png else "tif",))
        return own if own.lower() in extensions else extensions[0]

    def _recipe(self, source: str) -> str:
        return self.mode if self.mode == "copy" else f"{self.mode} {_digest(f'{self.table.root}/{source}')}"

    def _variant(self, row: int, source: str, sha256: str, variant: Variant) -> Wanted:
        pixels = self.measured("width", row) * self.measured("height", row)
        return Wanted(f"variant {_digest(variant)}", sha256, source, variant=variant, pixels=pixels)


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:16]
