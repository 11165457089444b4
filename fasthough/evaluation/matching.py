"""Which detection found which object, for all the images of a data set at once."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal, Self, TypeAlias

import numpy as np

from fasthough.data.arrays import Floats, Ints, Mask
from fasthough.data.boxes import areas, centres, sides

Rule: TypeAlias = Literal["iou", "uiuc", "uiuc_scale"]
# How well each found box fits the true box in the same row; negative when not well enough.
Fit: TypeAlias = Callable[[Floats, Floats], Floats]

UNMATCHED = -1
_PAIRS_AT_ONCE = 1 << 18


@dataclass(frozen=True, eq=False)
class Placed:
    """Boxes from many images: (n, 4) corners, and the (n,) index of each one's image."""

    xyxy: Floats
    images: Ints

    @classmethod
    def stack(cls, per_image: Sequence[Floats]) -> Self:
        images = np.repeat(np.arange(len(per_image)), [len(xyxy) for xyxy in per_image])
        return cls(np.concatenate([np.empty((0, 4)), *per_image]), images)

    def __len__(self) -> int:
        return len(self.images)

    def __getitem__(self, rows: Ints | Mask) -> Self:
        return type(self)(self.xyxy[rows], self.images[rows])


def match(
    found: Placed, scores: Floats, truth: Placed, rule: Rule = "iou", min_iou: float = 0.5
) -> Ints:
    """For each found box, the row of the true box that it takes, or `UNMATCHED`.

    By falling score, each takes the free true box that it fits best, as in pycocotools.
    """
    fits: dict[str, Fit] = {
        "iou": partial(_iou_margin, min_iou=min_iou),
        "uiuc": partial(_ellipse_margin, compare_widths=False),
        "uiuc_scale": partial(_ellipse_margin, compare_widths=True),
    }
    if rule not in fits:
        raise ValueError(f"rule must be one of {', '.join(fits)}, not {rule!r}")
    if not 0 < min_iou <= 1:
        raise ValueError(f"min_iou must be above 0 and at most 1, not {min_iou}")

    found_rows, true_rows, margins = _fitting_pairs(found, truth, fits[rule])
    order = np.lexsort((-true_rows, -margins, found_rows, -scores[found_rows]))
    taken, free = [UNMATCHED] * len(found), [True] * len(truth)
    for row, true_row in zip(found_rows[order].tolist(), true_rows[order].tolist(), strict=True):
        if free[true_row] and taken[row] == UNMATCHED:
            taken[row], free[true_row] = true_row, False
    return np.array(taken, np.intp)


def covered(found: Placed, regions: Placed, min_share: float = 0.5) -> Mask:
    """Which found boxes have at least this share of their area inside one of the regions."""

    def margin(boxes: Floats, region: Floats) -> Floats:
        return _shared_areas(boxes, region) / np.maximum(areas(boxes), 1e-12) - min_share

    return np.isin(np.arange(len(found)), _fitting_pairs(found, regions, margin)[0])


def _shared_areas(first: Floats, second: Floats) -> Floats:
    low, high = np.maximum(first[:, :2], second[:, :2]), np.minimum(first[:, 2:], second[:, 2:])
    return np.maximum(high - low, 0).prod(axis=1)


def _iou_margin(found: Floats, truth: Floats, min_iou: float) -> Floats:
    shared = _shared_areas(found, truth)
    return shared / np.maximum(areas(found) + areas(truth) - shared, 1e-12) - min_iou


def _ellipse_margin(found: Floats, truth: Floats, compare_widths: bool) -> Floats:
    """Agarwal and Roth's rule for the UIUC cars, whose centres are rounded down."""
    dx, dy = (np.floor(centres(found)) - np.floor(centres(truth))).T
    width = sides(truth)[:, 0]
    dw = (sides(found)[:, 0] - width) * compare_widths
    return 1 - ((10 * dy) ** 2 + (4 * dx) ** 2 + (4 * dw) ** 2) / width**2


def _fitting_pairs(found: Placed, truth: Placed, fit: Fit) -> tuple[Ints, Ints, Floats]:
    """The found row, true row and margin of every pair that fits."""
    kept = []
    for found_rows, true_rows in _nearby_pairs(found, truth):
        margins = fit(found.xyxy[found_rows], truth.xyxy[true_rows])
        fitting = margins >= 0
        kept.append((found_rows[fitting], true_rows[fitting], margins[fitting]))
    found_rows, true_rows, margins = map(np.concatenate, zip(*kept, strict=True))
    return found_rows, true_rows, margins


def _nearby_pairs(found: Placed, truth: Placed) -> Iterator[tuple[Ints, Ints]]:
    """Batches of the pairs that share an image and may overlap in x: few, even in a crowd."""
    widest = np.zeros(max(found.images.max(initial=0), truth.images.max(initial=0)) + 1)
    np.maximum.at(widest, truth.images, sides(truth.xyxy)[:, 0])
    # Complex numbers sort by the real part and then the imaginary: by image, then left edge.
    keys = truth.images + 1j * truth.xyxy[:, 0]
    order = np.argsort(keys)
    first = keys[order].searchsorted(found.images + 1j * (found.xyxy[:, 0] - widest[found.images]))
    last = keys[order].searchsorted(found.images + 1j * found.xyxy[:, 2], side="right")
    counts = np.maximum(last - first, 0)
    cuts = np.flatnonzero(np.diff(counts.cumsum() // _PAIRS_AT_ONCE)) + 1
    for rows in np.split(np.arange(len(found)), cuts):
        shifts = np.repeat(last[rows] - counts[rows].cumsum(), counts[rows])
        yield np.repeat(rows, counts[rows]), order[shifts + np.arange(len(shifts))]
