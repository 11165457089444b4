"""How faint a class's objects are. Floors that hush noise must stay far below their edges."""

from collections.abc import Sequence

import numpy as np

from fasthough.data import boxes, candidates
from fasthough.kernels.edges import CELL, STRENGTH, orient
from fasthough.kernels.patches import patch_frames
from fasthough.training.examples.sampling import Crop
from fasthough.training.tuning import Contrast

_CELLS = 16
_SIDE = CELL * _CELLS


def floor_share(crops: Sequence[Crop]) -> float:
    """What is left of each contrast floor, so that these objects look the same in dimmer light."""
    some = crops[:: len(crops) // Contrast.sampled + 1]
    usual = np.median([*map(_contrast, some)])
    return float(np.clip(usual / Contrast.full, Contrast.least_share, 1))


def _contrast(crop: Crop) -> float:
    """The mean gradient of a cell, on the object and just around it."""
    row = candidates.place(boxes.centres(crop.xyxy)[None], boxes.sides(crop.xyxy) * Contrast.room)
    frame = patch_frames(row, (0.0, 0.0, float(_SIDE), float(_SIDE)))
    planes = crop.pyramid.render(frame, _SIDE + 3, _SIDE + 2)
    return float(orient(planes, _CELLS, _CELLS)[STRENGTH].mean())
