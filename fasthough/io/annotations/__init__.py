"""Load a data set from the files that labelling tools write."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any

from fasthough.data.dataset import DEFAULT_LABEL, Dataset
from fasthough.io.annotations.finding import Finder
from fasthough.io.annotations.leftovers import leftovers
from fasthough.io.annotations.pairing import by_image
from fasthough.io.annotations.recognition import survey
from fasthough.io.annotations.records import Contents, Part, Record
from fasthough.io.annotations.samples import make_samples
from fasthough.io.annotations.spellings import alike, respelled, respellings
from fasthough.io.annotations.splits import canonical, in_order
from fasthough.io.annotations.values import class_name

__all__ = ["list_splits", "load_dataset"]

logger = logging.getLogger(__name__)

_LONGEST_WARNING = 600  # A note may name thousands of images.


def load_dataset(
    path: str | os.PathLike[str],
    split: str | None = None,
    classes: str | Iterable[str] | None = None,
) -> Dataset:
    """Read the annotations of a labelling tool or a data set, in a format that is recognised.

    Only the headers of the images are read. Whatever was dropped, changed or passed over is
    named in the result's `notes`, and logged as a warning.

    Args:
        path: an annotation file, or a folder that holds a data set.
        split: one of `list_splits(path)`, or an alias such as "valid". None gives every image.
        classes: the classes to keep. Every image stays, and other objects become background.

    Raises:
        FileNotFoundError: the path, or an image that the annotations name, is missing.
        ValueError: the annotations are damaged or ambiguous, or have no such split or class.

    Example:
        >>> from pathlib import Path
        >>> from PIL import Image
        >>> Image.new("L", (80, 60)).save("shelf.png")
        >>> _ = Path("boxes.csv").write_text("image,label,x1,y1,x2,y2\\nshelf.png,jar,5,5,30,40")
        >>> load_dataset("boxes.csv")
        Dataset(1 images, 1 boxes, classes=['jar'])
    """
    found = survey(path)
    chosen = _select(found.parts, split, path)
    contents = [part.read() for part in chosen]

    def all_splits() -> Iterator[Contents]:
        return (part.read() for part in _select(found.parts, None, path))

    if spellings := respellings(contents, all_splits):
        contents = [respelled(content, spellings) for content in contents]
    wanted = None
    if classes is not None:
        names = map(class_name, [classes] if isinstance(classes, str) else classes)
        wanted = {spellings.get(name, name) for name in names}
        _check_classes(wanted, contents, all_splits, path)

    finder = Finder()
    records = by_image(contents, finder)
    notes = list(dict.fromkeys(note for content in contents for note in content.notes))
    notes += (f"{path}: read the class {old!r} as {new!r}" for old, new in spellings.items())
    samples = make_samples(records, wanted, notes)
    notes += (f"{path}: {doubt}" for doubt in _doubts_about_labels(chain(*records.values())))
    sources = (first.source for first, *_ in records.values())
    if drafts := sum(map(finder.is_untouched, sources)):
        notes.append(f"{path}: the labels of {drafts} image(s) are a model's drafts, unchanged")
    unread = [part for part in found.parts if part not in chosen and not part.repeats]
    notes += leftovers(found, records, unread, finder)
    brief = [note[:_LONGEST_WARNING] + "..." * (len(note) > _LONGEST_WARNING) for note in notes]
    for warning in brief:
        logger.warning("%s", warning)
    if not samples:
        raise ValueError("; ".join([f"{path}: the annotations name no usable image", *brief[:3]]))
    ids: dict[str, Any] = {
        name: key for content in contents[::-1] for name, key in content.category_ids.items()
    }
    return Dataset(samples, notes, ids)


def list_splits(path: str | os.PathLike[str]) -> list[str]:
    """The splits of a data set: "train", "val" and "test" where present, then any others."""
    return in_order(part.split for part in survey(path).parts)


def _select(parts: list[Part], split: str | None, path: object) -> list[Part]:
    splits = in_order(part.split for part in parts)
    if split is None:
        everything = [part for part in parts if not part.repeats]
        return sorted(everything, key=lambda part: [*splits, None].index(part.split))
    if (name := canonical(str(split))) not in splits:
        known = f"its splits are {', '.join(splits)}" if splits else "it is not divided into splits"
        raise ValueError(f"{path} has no split {split!r}: {known}")
    return [part for part in parts if part.split == name]


def _check_classes(
    wanted: set[str],
    contents: list[Contents],
    all_splits: Callable[[], Iterable[Contents]],
    path: object,
) -> None:
    """Refuse a misspelt class, but not one that is only absent from the chosen split."""
    if not wanted:
        raise ValueError("classes is empty; pass None to keep them all")
    if wanted <= _class_names(contents):
        return
    known = _class_names(all_splits())
    if unknown := wanted - known:
        raise ValueError(
            f"{path} has no class {', '.join(map(repr, sorted(unknown)))}: "
            f"its classes are {', '.join(sorted(known))}"
        )


def _doubts_about_labels(records: Iterable[Record]) -> Iterator[str]:
    labels = {box.label for record in records for box in record.boxes if not box.ignored}
    if "" in labels and len(labels) > 1:
        yield f"some boxes have no label, and form the class {DEFAULT_LABEL!r}"
    for names in alike(labels):
        yield f"{' and '.join(map(repr, names))} differ only in letter case, but stay apart"


def _class_names(contents: Iterable[Contents]) -> set[str]:
    names: set[str] = set()
    for content in contents:
        names.update(content.classes)
        names.update(box.label or DEFAULT_LABEL for row in content.records for box in row.boxes)
    return names
