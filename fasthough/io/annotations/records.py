"""What a reader finds in a file, before any image is looked at."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from fasthough.io.annotations.shapes import Shape, union
from fasthough.io.annotations.values import Size


class Units(Enum):
    EDGES = auto()  # pixel edges, from 0
    PIXELS = auto()  # the same, but an upright box gives its first and last pixel, from 1
    FRACTIONS = auto()  # of the upright image


class Box(NamedTuple):
    """A box as written: perhaps unlabelled, empty, or with its corners swapped.

    Attributes:
        group: what the pieces of one object share, as when something in front divides it.
    """

    label: str
    shape: Shape
    ignored: bool = False
    group: str = ""


@dataclass
class Record:
    """What one file says about one image.

    Attributes:
        source: the annotation file.
        image: the image's path as stored, which may be stale; a `Path` is known to be right.
        size: the width and height that the file gives the image.
        subset: the split, or other name, of a folder that may hold the image.
        namesake: whether the format names each annotation file after its image.
        shown_upright: whether the tool is known to apply EXIF orientation before it shows an image.
        last_seen: a second stored path, to try when all else fails.
        unpack: writes out the copy of the image that the annotation file holds.
    """

    source: Path
    image: str | Path
    boxes: list[Box] = field(default_factory=list)
    units: Units = Units.EDGES
    size: Size | None = None
    image_id: int | str | None = None
    subset: str | None = None
    namesake: bool = False
    shown_upright: bool = False
    last_seen: str = ""
    unpack: Callable[[], Path] | None = None


@dataclass
class Contents:
    """The records of one part, with what was left out and the classes that it declares."""

    records: list[Record]
    notes: list[str] = field(default_factory=list)
    classes: Sequence[str] = ()
    category_ids: dict[str, int | str] = field(default_factory=dict)


class Part(NamedTuple):
    """One split of a data set, or the images in none, not yet read."""

    split: str | None
    read: Callable[[], Contents]
    repeats: bool = False  # Its images are in another part too, so it is read only when named.


def whole_objects(boxes: Iterable[Box]) -> list[Box]:
    """The boxes, with those of one group and class joined."""
    objects: dict[Hashable, list[Box]] = {}
    for position, box in enumerate(boxes):
        key = (box.group, box.label, box.ignored) if box.group else position
        objects.setdefault(key, []).append(box)
    return [
        pieces[0]._replace(shape=union([piece.shape for piece in pieces]))
        for pieces in objects.values()
    ]


def no_outline(path: Path, label: str, kind: str) -> str:
    """The note on a point, a line or the like."""
    return f"{path}: dropped the {label} {kind}, which outlines no object"
