"""What a class's boxes alone decide: its sizes, poses and overlaps."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fasthough.data import boxes
from fasthough.data.arrays import Floats, Mask
from fasthough.data.settings import Recipe, VotingSettings
from fasthough.model import LARGEST_SIZE, MAX_CLASSES
from fasthough.runtime.checks import require
from fasthough.search.scales import Sizes, override
from fasthough.training.inputs import Example
from fasthough.voting.table import mean_size

_LEAST_SIDE, _LEAST_SIZE = 3, 6  # pixels; a smaller box is a slip
_MOST_ASPECT = 40
_ODD_ASPECT = 5  # times the class's median, or its inverse
_QUORUM = 5  # boxes that it takes to call one of them odd
_LEAST_SEARCHED = 10
_SHORT_SIDE = 0.4  # of `object_size`: what a thin object keeps at least
_LONGEST_SIDE, _MOST_BINS = 160, 50  # of a voting pattern: its longer side, and its mean side
_MAX_POSES = 5
_FEW_CLASSES = 5
_SAME_BOX = 0.85  # IoU
_OVERLAP_SAMPLE = 500  # images, and boxes in each


def plausible(xyxy: Floats) -> Mask:
    """Which boxes are big and square enough to be an object at all."""
    short, long = np.sort(boxes.sides(xyxy)).T
    return (
        (short >= _LEAST_SIDE) & (short * long >= _LEAST_SIZE**2) & (long <= _MOST_ASPECT * short)
    )


@dataclass(frozen=True, eq=False)
class Outline:
    """A class before any pixel is read.

    Attributes:
        aspect: the median width over height.
        aspects: the range outside which a box is taken for a slip.
        sizes: the range to search.
        poses: (poses, 2) the widths and heights to vote for, in bins.
        max_iou, max_inside: as in `ClassModel`.
    """

    name: str
    aspect: float
    aspects: tuple[float, float]
    sizes: Sizes
    poses: Floats
    max_iou: float
    max_inside: float

    @property
    def bins(self) -> float:
        """The size that objects are scaled to, in bins."""
        return mean_size(self.poses)

    def learnable(self, xyxy: Floats) -> Mask:
        """Which boxes to learn from. The others count neither way."""
        width, height = boxes.sides(xyxy).T
        narrowest, widest = self.aspects
        return plausible(xyxy) & (width >= height * narrowest) & (width <= height * widest)


def outline_classes(examples: Sequence[Example], recipe: Recipe) -> list[Outline]:
    """Each class that has a plausible box, by name."""
    found: dict[str, list[Floats]] = {}
    for example in examples:
        usable = plausible(example.xyxy)
        for name in set(example.labels[usable].tolist()):
            found.setdefault(name, []).append(example.xyxy[usable & (example.labels == name)])
    require(found, "every box is under 6 pixels; boxes are x1, y1, x2, y2 in pixels, not fractions")
    require(len(found) <= MAX_CLASSES, f"{len(found)} classes is over the limit of {MAX_CLASSES}")
    return [_outline(name, found[name], recipe, len(found)) for name in sorted(found)]


def _outline(name: str, per_image: Sequence[Floats], recipe: Recipe, classes: int) -> Outline:
    """From the plausible boxes in each image of one of so many classes."""
    xyxy = np.concatenate(per_image)
    aspects = boxes.aspects(xyxy)
    sizes = override(_size_range(boxes.sizes(xyxy)), recipe.min_size, recipe.max_size)
    median = float(np.quantile(aspects, 0.5, method="nearest"))
    spread = _ODD_ASPECT if len(xyxy) >= _QUORUM else _MOST_ASPECT**2
    usual = (median / spread, median * spread)
    poses = _poses(aspects[(aspects >= usual[0]) & (aspects <= usual[1])], recipe.voting, classes)
    return Outline(name, median, usual, sizes, poses, *_overlaps(per_image))


def _size_range(sizes: Floats) -> Sizes:
    # Each halving of the smallest size costs four times the work, so stray small boxes get no say.
    smallest = max(sizes.min(), 0.8 * np.quantile(sizes, 0.1, method="higher"))
    return max(0.75 * float(smallest), _LEAST_SEARCHED), min(8 * float(sizes.max()), LARGEST_SIZE)


def _poses(aspects: Floats, settings: VotingSettings, classes: int) -> Floats:
    low, high = np.log(np.quantile(aspects, [0.1, 0.9]))
    count = min(max(math.ceil((high - low) / settings.aspect_step), 1), _MAX_POSES)
    roots = np.exp((low + (high - low) * (np.arange(count) + 0.5) / count) / 2)
    shapes = np.column_stack([roots, 1 / roots])
    size = settings.object_size * max(1, _SHORT_SIDE / shapes.min())
    bins = min(
        size / settings.bin_pixels,
        _LONGEST_SIDE / shapes.max(),
        _MOST_BINS / shapes.max(axis=0).prod() ** 0.5,
    )
    # Each level also votes for objects a little off its scale, so the pyramid can be coarse.
    # With many classes the votes outweigh the pyramid, and that no longer pays.
    steps = np.array([-0.25, 0.25] if classes <= _FEW_CLASSES else [0.0])
    ratios = 2 ** (steps / settings.levels_per_octave)
    return (ratios[:, None, None] * shapes).reshape(-1, 2) * bins


def _overlaps(per_image: Sequence[Floats]) -> tuple[float, float]:
    """Suppression must let through objects that overlap as much as the labelled ones do."""
    unions, insides = [], []
    for image_boxes in [xyxy for xyxy in per_image if len(xyxy)][:_OVERLAP_SAMPLE]:
        xyxy = image_boxes[:_OVERLAP_SAMPLE]
        shared, areas = boxes.intersections(xyxy, xyxy), boxes.areas(xyxy)
        shared[boxes.iou(xyxy, xyxy) > _SAME_BOX] = 0  # itself, or an object labelled twice
        unions.append((shared / (areas[:, None] + areas - shared)).max(axis=1))
        insides.append((shared / np.minimum(areas[:, None], areas)).max(axis=1))
    union, inside = (np.quantile(np.concatenate(shares), 0.95) for shares in (unions, insides))
    return float(np.clip(union + 0.05, 0.3, 0.6)), float(np.clip(inside + 0.1, 0.7, 1))
