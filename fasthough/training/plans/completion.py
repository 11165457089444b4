"""A box that the image's border cuts has the wrong shape for its object."""

from collections.abc import Sequence

import numpy as np

from fasthough.data import boxes, candidates
from fasthough.data.arrays import Candidates
from fasthough.training.examples.sampling import Crop
from fasthough.training.tuning import Planning


def completed(crops: Sequence[Crop]) -> Candidates:
    """The upright boxes, extended beyond the border to the class's shape, if it has one."""
    xyxy = np.array([crop.xyxy for crop in crops], float)
    extents = np.array([(crop.pyramid.width, crop.pyramid.height) for crop in crops])
    near, far = xyxy[:, :2] <= Planning.border, xyxy[:, 2:] >= extents - Planning.border
    sides, is_cut = boxes.sides(xyxy), near | far
    aspects = np.log(boxes.aspects(xyxy[~is_cut.any(axis=1)]))
    if len(aspects) >= Planning.least_objects and aspects.std() < Planning.steady_aspect:
        whole = sides[:, ::-1] * np.exp(np.median(aspects)) ** np.array([1, -1])
        # Only the side that is not cut tells the size. The centre must stay in the image.
        missing = np.clip(whole - sides, 0, 0.8 * sides) * (near != far) * ~is_cut[:, ::-1]
        xyxy += np.hstack([-missing * near, missing * far])
    return candidates.from_boxes(xyxy)
