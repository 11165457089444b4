"""What the labels alone decide: which boxes are learned from, and which sizes are searched."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fasthough.data import boxes
from fasthough.data.arrays import Floats, Mask, Names
from fasthough.data.settings import Recipe
from fasthough.kernels.parts import Sizes
from fasthough.model import MAX_CLASSES
from fasthough.model.class_model import LARGEST_SIZE
from fasthough.runtime.checks import require
from fasthough.training.examples.inputs import Example
from fasthough.training.tuning import Screening


class Census(NamedTuple):
    """One class, before any pixel is read.

    Attributes:
        sizes: the range to search by default.
        least_size: smaller boxes are strays, which that range gives up.
        aspects: the range of long side over short outside which a sliver is a slip.
    """

    name: str
    sizes: Sizes
    least_size: float
    aspects: tuple[float, float]

    def faults(self, example: Example, image: tuple[int, int]) -> Names:
        """For each of the example's boxes, why this class cannot learn from it, or else ""."""
        sides = example.sides
        shown = boxes.sides(example.xyxy.clip(0, image * 2))
        short, long = np.sort(sides).T
        is_odd = (long < self.aspects[0] * short) | (long / self.aspects[1] > short)
        reasons = {
            **_slips(sides),
            "lies outside the image": np.any([*_slips(shown).values()], axis=0),
            "is a sliver, unlike all others of its class": is_odd & (short < Screening.sliver_side),
            f"is far smaller than the others; pass a min_size under {self.least_size:.0f} to "
            "learn and find it": np.sqrt(short * long) < self.least_size,
        }
        return np.select(list(reasons.values()), list(reasons), "")


def take_census(examples: Sequence[Example], recipe: Recipe) -> list[Census]:
    """Each class that has a plausible box, by name."""
    found: dict[str, list[Floats]] = {}
    for example in examples:
        sides = example.sides
        usable = ~np.any([*_slips(sides).values()], axis=0)
        for name in set(example.labels[usable].tolist()):
            found.setdefault(name, []).append(sides[usable & (example.labels == name)])
    require(found, "every box is under 6 pixels; boxes are x1, y1, x2, y2 in pixels, not fractions")
    require(len(found) <= MAX_CLASSES, f"{len(found)} classes is over the limit of {MAX_CLASSES}")
    return [_census(name, np.concatenate(found[name]), recipe) for name in sorted(found)]


def _slips(sides: Floats) -> dict[str, Mask]:
    short, long = np.sort(sides).T
    return {
        f"is under {Screening.least_side} px on a side": short < Screening.least_side,
        f"is under {Screening.least_size} px in size": short * long < Screening.least_size**2,
        f"is thinner than 1:{Screening.most_aspect}": long > Screening.most_aspect * short,
    }


def _census(name: str, sides: Floats, recipe: Recipe) -> Census:
    short, long = np.sort(sides).T
    aspects, sizes = np.sort(long / short), np.sort(np.sqrt(short * long))
    usual, strays = (0.0, np.inf), 0
    if recipe.templates:
        low = max(float(sizes[0]) / Screening.template_scale, Screening.least_size)
        return Census(name, (low, float(sizes[-1]) * Screening.template_scale), 0.0, usual)
    if len(sides) >= Screening.quorum:
        usual = (aspects[1] / Screening.sliver_aspect, aspects[-2] * Screening.sliver_aspect)
        strays = max(int(Screening.stray_share * len(sizes)), 1)
    smallest = max(sizes[0], 0.8 * np.quantile(sizes, 0.1, method="higher"))
    low = min(max(Screening.below_smallest * smallest, Screening.least_margin_size), sizes[strays])
    low = float(min(low, sizes[sizes >= 0.85 * low][0]))  # a near miss costs little to take in
    high = min(Screening.above_largest * float(sizes[-1]), LARGEST_SIZE)
    return Census(name, (low, high), 0.0 if recipe.min_size else low, usual)
