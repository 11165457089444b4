"""What a reader finds in a file, before any image is looked at."""

import math
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple, TypeAlias

Corners: TypeAlias = tuple[float, float, float, float]

MAX_NAME_LENGTH = 1024


class Units(Enum):
    EDGES = auto()  # pixel edges, from 0
    PIXELS = auto()  # the first and last pixel inside the box, from 1
    FRACTIONS = auto()  # of the upright image


class Box(NamedTuple):
    """A box as written: perhaps unlabelled, empty, or with its corners swapped."""

    label: str
    corners: Corners
    ignored: bool = False


@dataclass
class Record:
    """What one file says about one image.

    Attributes:
        source: the annotation file.
        image: the image's path as stored, which may be stale; a `Path` is known to be right.
        size: the width and height that the file gives the image.
        split: the split whose folder may hold the image.
        namesake: whether the format names each annotation file after its image.
    """

    source: Path
    image: str | Path
    boxes: list[Box] = field(default_factory=list)
    units: Units = Units.EDGES
    size: tuple[float, float] | None = None
    image_id: int | str | None = None
    split: str | None = None
    namesake: bool = False


@dataclass
class Contents:
    """The records of one part, with what was left out and the classes that it declares."""

    records: list[Record]
    notes: list[str] = field(default_factory=list)
    classes: Sequence[str] = ()
    category_ids: dict[str, int] = field(default_factory=dict)


class Part(NamedTuple):
    """One split of a data set, or the images in none, not yet read."""

    split: str | None
    read: Callable[[], Contents]
    repeats: bool = False  # Its images are in another part too, so it is read only when named.


def numbers(values: Iterable[object]) -> list[float]:
    return [number(value) for value in values]


def number(value: object) -> float:
    try:
        return float(value)  # type: ignore[arg-type]
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"expected a number, found {value!r:.40}") from None


def text(value: object) -> str:
    """A name, which a file may have left out, padded, or written as a number."""
    if isinstance(value, list | dict):
        raise ValueError(f"expected a name, found a {type(value).__name__}")
    name = "" if value is None else str(value).strip()
    if len(name) > MAX_NAME_LENGTH:  # In an array of labels, each takes the room of the longest.
        raise ValueError(f"{name[:20]!r}... is over the limit of {MAX_NAME_LENGTH} characters")
    return name


def class_name(value: object) -> str:
    """One spelling for names that look the same, which would otherwise be two classes."""
    return " ".join(unicodedata.normalize("NFC", text(value)).split())


def flag(value: object) -> bool:
    word = text(value).lower()
    if word in ("", "0", "0.0", "false", "no", "n", "f", "unspecified"):
        return False
    if word in ("1", "1.0", "true", "yes", "y", "t"):
        return True
    raise ValueError(f"expected 0 or 1, found {value!r:.40}")


def stored_size(width: object, height: object) -> tuple[float, float] | None:
    """The size that a file gives its image. Tools leave it blank or zero when they do not know."""
    try:
        size = number(width), number(height)
    except ValueError:
        return None
    return size if all(0 < side < math.inf for side in size) else None


def from_corners(values: Iterable[object]) -> Corners:
    found = numbers(values)
    if len(found) != 4:
        raise ValueError(f"a box needs 4 numbers, found {len(found)}")
    return found[0], found[1], found[2], found[3]


def from_corner_and_sides(values: Iterable[object]) -> Corners:
    x, y, width, height = from_corners(values)
    return x, y, x + width, y + height


def from_centre_and_sides(values: Iterable[object]) -> Corners:
    x, y, width, height = from_corners(values)
    return x - width / 2, y - height / 2, x + width / 2, y + height / 2


def from_outline(values: Iterable[object]) -> Corners:
    """The bounds of `x, y, x, y, ...`."""
    found = numbers(values)
    if len(found) % 2:
        raise ValueError(f"an outline needs pairs of numbers, found {len(found)} numbers")
    if not found or math.isnan(sum(found)):
        return math.nan, math.nan, math.nan, math.nan
    return min(found[::2]), min(found[1::2]), max(found[::2]), max(found[1::2])
