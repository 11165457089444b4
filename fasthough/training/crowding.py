"""How much a class's objects overlap each other, which suppression must let through."""

from collections.abc import Sequence

import numpy as np

from fasthough.data.arrays import Floats
from fasthough.kernels.overlap import IOU, OF_FIRST, paired_overlaps

_SAME_BOX = 0.85  # IoU
_MOST_IN_AN_IMAGE, _MOST_IN_ALL = 500, 5000  # objects that are looked at


def suppression_limits(per_image: Sequence[Floats]) -> tuple[float, float]:
    """`ClassModel`'s `max_iou` and `max_inside`, from each image's (n, 4, 2) outlines."""
    unions: list[float] = []
    insides: list[float] = []
    for corners in (outlines[:_MOST_IN_AN_IMAGE] for outlines in per_image if len(outlines)):
        pairs = np.indices((len(corners),) * 2).reshape(2, -1).T.copy()
        shares = paired_overlaps(corners, corners, pairs).reshape(len(corners), -1, 3)
        shares[shares[..., IOU] > _SAME_BOX] = 0  # itself, or an object labelled twice
        unions += shares[..., IOU].max(axis=1).tolist()
        insides += shares[..., OF_FIRST:].max(axis=(1, 2)).tolist()
        if len(unions) > _MOST_IN_ALL:
            break
    union, inside = (np.quantile(shares or [0], 0.95) for shares in (unions, insides))
    return float(np.clip(union + 0.05, 0.3, 0.6)), float(np.clip(inside + 0.1, 0.7, 1))
