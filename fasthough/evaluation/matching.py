"""Which detection found which object, for all the images of a data set at once."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields
from functools import partial
from typing import Any, Literal, Self, TypeAlias

import numpy as np

from fasthough.data import boxes
from fasthough.data.arrays import Floats, Ints, Mask
from fasthough.kernels.overlap import IOU, OF_FIRST, paired_overlaps

Rule: TypeAlias = Literal["iou", "oriented", "uiuc", "uiuc_scale"]
# How well each of (n, 4, 2) found outlines fits the true one in its row; negative if not enough.
Fit: TypeAlias = Callable[[Floats, Floats], Floats]

UNMATCHED = -1
_PAIRS_AT_ONCE = 1 << 18


@dataclass(frozen=True, eq=False)
class ImageBoxes:
    """Boxes from many images.

    Attributes:
        xyxy: (n, 4) each one's upright box.
        corners: (n, 4, 2) its turned rectangle, or else the corners of that box.
        images: (n,) the index of its image.
    """

    xyxy: Floats
    corners: Floats
    images: Ints

    @classmethod
    def stack(cls, xyxy: Sequence[Floats], corners: Sequence[Floats] | None = None) -> Self:
        """From each image's boxes, and its turned rectangles if it has any."""
        images = np.repeat(np.arange(len(xyxy)), [len(part) for part in xyxy])
        upright = np.concatenate([np.empty((0, 4)), *xyxy])
        turned = np.concatenate(corners) if corners else upright
        return cls(upright, boxes.as_corners(turned), images)

    def __len__(self) -> int:
        return len(self.images)

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    def upright(self) -> "ImageBoxes":
        """The same, with the corners of the upright boxes."""
        return ImageBoxes(self.xyxy, boxes.corners_of(self.xyxy), self.images)


def match(
    found: ImageBoxes, scores: Floats, truth: ImageBoxes, rule: Rule = "iou", min_iou: float = 0.5
) -> Ints:
    """For each found box, the row of the true box that it takes, or `UNMATCHED`.

    By falling score, each takes the free true box that it fits best, as in pycocotools.
    """
    by_iou = partial(_overlap_margin, measure=IOU, least=min_iou)
    fits: dict[str, Fit] = {
        "iou": by_iou,
        "oriented": by_iou,
        "uiuc": partial(_ellipse_margin, compare_widths=False),
        "uiuc_scale": partial(_ellipse_margin, compare_widths=True),
    }
    if rule not in fits:
        raise ValueError(f"rule must be one of {', '.join(fits)}, not {rule!r}")
    if not 0 < min_iou <= 1:
        raise ValueError(f"min_iou must be above 0 and at most 1, not {min_iou}")

    if rule != "oriented":
        found, truth = found.upright(), truth.upright()
    found_rows, true_rows, margins = _fitting_pairs(found, truth, fits[rule])
    order = np.lexsort((-true_rows, -margins, found_rows, -scores[found_rows]))
    taken, free = [UNMATCHED] * len(found), [True] * len(truth)
    for row, true_row in zip(found_rows[order].tolist(), true_rows[order].tolist(), strict=True):
        if free[true_row] and taken[row] == UNMATCHED:
            taken[row], free[true_row] = true_row, False
    return np.array(taken, np.intp)


def covered(found: ImageBoxes, regions: ImageBoxes, min_share: float = 0.5) -> Mask:
    """Which found boxes have at least this share of their area inside one of the regions."""
    fit = partial(_overlap_margin, measure=OF_FIRST, least=min_share)
    return np.isin(np.arange(len(found)), _fitting_pairs(found.upright(), regions, fit)[0])


def _overlap_margin(found: Floats, truth: Floats, measure: int, least: float) -> Floats:
    pairs = np.arange(len(found)).repeat(2).reshape(-1, 2)
    return (
        paired_overlaps(boxes.as_corners(found), boxes.as_corners(truth), pairs)[:, measure] - least
    )


def _ellipse_margin(found: Floats, truth: Floats, compare_widths: bool) -> Floats:
    """Agarwal and Roth's rule for the UIUC cars, whose centres are rounded down."""
    found, truth = boxes.bounds(found), boxes.bounds(truth)
    dx, dy = (np.floor(boxes.centres(found)) - np.floor(boxes.centres(truth))).T
    width = boxes.sides(truth)[:, 0]
    dw = (boxes.sides(found)[:, 0] - width) * compare_widths
    return 1 - ((10 * dy) ** 2 + (4 * dx) ** 2 + (4 * dw) ** 2) / width**2


def _fitting_pairs(found: ImageBoxes, truth: ImageBoxes, fit: Fit) -> tuple[Ints, Ints, Floats]:
    """The found row, true row and margin of every pair that fits."""
    kept = []
    for found_rows, true_rows in _nearby_pairs(found, truth):
        margins = fit(found.corners[found_rows], truth.corners[true_rows])
        fitting = margins >= 0
        kept.append((found_rows[fitting], true_rows[fitting], margins[fitting]))
    found_rows, true_rows, margins = map(np.concatenate, zip(*kept, strict=True))
    return found_rows, true_rows, margins


def _nearby_pairs(found: ImageBoxes, truth: ImageBoxes) -> Iterator[tuple[Ints, Ints]]:
    """Batches of the pairs that share an image and may overlap in x: few, even in a crowd."""
    found_box, true_box = boxes.bounds(found.corners), boxes.bounds(truth.corners)
    widest = np.zeros(max(found.images.max(initial=0), truth.images.max(initial=0)) + 1)
    np.maximum.at(widest, truth.images, boxes.sides(true_box)[:, 0])
    # Complex numbers sort by the real part and then the imaginary: by image, then left edge.
    keys = truth.images + 1j * true_box[:, 0]
    order = np.argsort(keys)
    first = keys[order].searchsorted(found.images + 1j * (found_box[:, 0] - widest[found.images]))
    last = keys[order].searchsorted(found.images + 1j * found_box[:, 2], side="right")
    counts = np.maximum(last - first, 0)
    cuts = np.flatnonzero(np.diff(counts.cumsum() // _PAIRS_AT_ONCE)) + 1
    for rows in np.split(np.arange(len(found)), cuts):
        shifts = np.repeat(last[rows] - counts[rows].cumsum(), counts[rows])
        yield np.repeat(rows, counts[rows]), order[shifts + np.arange(len(shifts))]
