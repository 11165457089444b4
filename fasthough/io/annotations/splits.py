"""The names that people give to splits, and to the folders of a layout."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import cache, partial
from pathlib import Path

from fasthough.io.annotations.records import Contents, Part, Record

IMAGE_FOLDERS = ("images", "jpegimages", "imgs", "img", "data")
LABEL_FOLDERS = ("annotations", "annotation", "labels", "label", "labeltxt", "xml", "xmls")

_STANDARD = ("train", "val", "test")
_ALIASES = {name: name for name in (*_STANDARD, "trainval")} | {
    "training": "train",
    "valid": "val",
    "validate": "val",
    "validation": "val",
    "testing": "test",
}


def canonical(split: str) -> str:
    name = unicodedata.normalize("NFKC", split).strip().rstrip(".").lower()
    return _ALIASES.get(name, name)


def is_split(name: str) -> bool:
    return canonical(name) in _ALIASES


def split_of_subset(subset: str | None) -> str | None:
    """CVAT calls its splits subsets, and puts the images of none in `default`."""
    name = split_named_by(subset or "") or canonical(subset or "")
    return None if name in ("", "default") else name


def in_order(splits: Iterable[str | None]) -> list[str]:
    """Train, val and test, then any others."""
    names = {split for split in splits if split}
    return [name for name in _STANDARD if name in names] + sorted(names - set(_STANDARD))


def split_named_by(*names: str) -> str | None:
    """The split in the first name that has one: `valid`, `instances_train2017`, `TestImages`."""
    for name in names:
        words = re.findall("[A-Z]?[a-z]+|[A-Z]+", name)
        if found := {_ALIASES[word] for word in map(str.lower, words) if word in _ALIASES}:
            return "".join(in_order(found))
    return None


def is_layout_folder(name: str) -> bool:
    """Whether a folder so named is a piece of a data set, not another data set."""
    return name.lower() in IMAGE_FOLDERS + LABEL_FOLDERS or split_named_by(name) is not None


def split_below(root: Path, folder: Path) -> str | None:
    return split_named_by(*folder.parts[len(root.parts) :])


def parts_by_split(records: Iterable[tuple[str | None, Record]], notes: list[str]) -> list[Part]:
    """Group records that have been read already."""
    groups: dict[str | None, list[Record]] = {}
    for split, record in records:
        groups.setdefault(split, []).append(record)
    return [Part(split, partial(Contents, group, notes)) for split, group in groups.items()]


def parts_by_folder(
    root: Path, files: Iterable[Path], read: Callable[[list[Path]], Contents]
) -> list[Part]:
    """Group files by the split that their folders below `root` name."""
    split_of = cache(partial(split_below, root))
    groups: dict[str | None, list[Path]] = {}
    for file in files:
        groups.setdefault(split_of(file.parent), []).append(file)
    return [Part(split, partial(read, group)) for split, group in groups.items()]
