"""Measures of boxes: upright as (n, 4) `x1, y1, x2, y2`, or turned as (n, 4, 2) corners.

Corners run clockwise on the screen from the object's own top left.
"""

import numpy as np

from fasthough.data.arrays import Floats


def sides(xyxy: Floats) -> Floats:
    """(n, 2) widths and heights."""
    return xyxy[..., 2:] - xyxy[..., :2]


def centres(xyxy: Floats) -> Floats:
    """(n, 2) x and y."""
    return (xyxy[..., :2] + xyxy[..., 2:]) / 2


def areas(xyxy: Floats) -> Floats:
    return sides(xyxy).prod(axis=-1)


def sizes(xyxy: Floats) -> Floats:
    """The square root of the area: what `min_size` and `max_size` refer to."""
    return np.sqrt(areas(xyxy))


def aspects(xyxy: Floats) -> Floats:
    """Width over height."""
    return sides(xyxy)[..., 0] / sides(xyxy)[..., 1]


def around(centre: Floats, width_height: Floats) -> Floats:
    """The boxes with these centres and sides."""
    return np.concatenate([centre - width_height / 2, centre + width_height / 2], axis=-1)


def corners_of(xyxy: Floats) -> Floats:
    """(n, 4, 2) the corners of upright boxes."""
    return xyxy[..., [[0, 1], [2, 1], [2, 3], [0, 3]]]


def bounds(points: Floats) -> Floats:
    """(n, 4) the upright box around each of (n, k, 2) sets of points."""
    return np.concatenate([points.min(axis=-2), points.max(axis=-2)], axis=-1)


def angles(corners: Floats) -> Floats:
    """Of the side from the first corner to the second: degrees clockwise from the x axis."""
    side = corners[..., 1, :] - corners[..., 0, :]
    return wrapped(np.degrees(np.arctan2(side[..., 1], side[..., 0])))


def wrapped(degrees: Floats, period: float = 360) -> Floats:
    """The same directions in (-180, 180], or within half of another period."""
    return period / 2 - (period / 2 - degrees) % period


def upright_sides(sides: Floats, degrees: Floats, roundness: Floats | float = 0.0) -> Floats:
    """(n, 2) the width and height of the upright box around turned objects of (n, 2) sides.

    Args:
        roundness: from 0, for an object that fills its rectangle, to 1, for an ellipse.
    """
    radians = np.radians(degrees)[..., None]
    along, against = abs(sides * np.cos(radians)), abs(sides[..., ::-1] * np.sin(radians))
    square = along + against
    return square + np.asarray(roundness)[..., None] * (np.hypot(along, against) - square)


def iou(first: Floats, second: Floats) -> Floats:
    """(n, m) intersection over union of each pair, upright or turned."""
    from fasthough.kernels.overlap import IOU, paired_overlaps

    pairs = np.indices((len(first), len(second))).reshape(2, -1).T.copy()
    shares = paired_overlaps(as_corners(first), as_corners(second), pairs)
    return shares[:, IOU].reshape(len(first), len(second))


def as_corners(either: Floats) -> Floats:
    """(n, 4, 2) corners as kernels take them, from corners or from upright boxes."""
    return np.array(corners_of(either) if either.ndim == 2 else either, float, order="C")
