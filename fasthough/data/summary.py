"""The record of a fit. It travels with a pickled detector, so it imports no training code."""

from dataclasses import dataclass, field
from typing import NamedTuple


class Grade(NamedTuple):
    """How one class did on objects held out from training, each figure from 0 to 1.

    Precision and recall are at the class's threshold.
    """

    ap: float
    precision: float
    recall: float


class Choice(NamedTuple):
    """What `fit` chose to search for one class.

    Attributes:
        rotation: in words, such as "upright", "quarter turns" or "any angle".
        mirror: whether mirror images are searched.
        components: how many views of the class are.
    """

    rotation: str
    mirror: bool
    components: int


@dataclass(frozen=True)
class Summary:
    """What a fit learned from, and how well.

    Attributes:
        images: how many were read.
        boxes: how many of each class were learned from.
        left_out: a line for each thing that was not.
        held_out: each class's grade; a class of one box has none.
        choices: each class's poses and components.
        warnings: a line for each class that learned next to nothing. They are logged too.
    """

    images: int
    boxes: dict[str, int]
    left_out: tuple[str, ...]
    seconds: float
    held_out: dict[str, Grade] = field(default_factory=dict)
    choices: dict[str, Choice] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
