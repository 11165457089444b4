"""Numbers, names and flags, as people and tools write them."""

import math
import unicodedata
from collections.abc import Iterable
from typing import TypeAlias

Size: TypeAlias = tuple[float, float]  # width and height

IGNORE_FLAGS = ("difficult", "ignore", "iscrowd")
LARGEST_FRACTION = 1.5  # A box may cross the border.
MAX_NAME_LENGTH = 1024

_YES = {"1", "1.0", "true", "yes", "y", "t"}
_NO = {"", "0", "0.0", "false", "no", "n", "f", "unspecified", "-1", "-1.0"}  # -1 means unknown


def numbers(values: Iterable[object]) -> list[float]:
    return [number(value) for value in values]


def flat(points: Iterable[tuple[object, object]]) -> list[object]:
    """`x, y, x, y, ...` from pairs."""
    return [value for x, y in points for value in (x, y)]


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
    if word in _NO:
        return False
    if word in _YES:
        return True
    raise ValueError(f"expected 0 or 1, found {value!r:.40}")


def stored_size(width: object, height: object) -> Size | None:
    """The size that a file gives its image. Tools leave it blank or zero when they do not know."""
    try:
        size = number(width), number(height)
    except ValueError:
        return None
    return size if all(0 < side < math.inf for side in size) else None
