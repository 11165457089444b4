"""The record of a fit. It travels with a pickled detector, so it imports no training code."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Summary:
    """What a fit learned from.

    Attributes:
        images: how many were read.
        boxes: how many of each class were learned from.
        left_out: a line for each thing that was not.
    """

    images: int
    boxes: dict[str, int]
    left_out: tuple[str, ...]
    seconds: float
