"""From ranked candidates to what the user gets."""

import numpy as np

from fasthough.data import candidates
from fasthough.data.arrays import Candidates, Floats
from fasthough.data.detections import Detections
from fasthough.kernels.overlap import outlines
from fasthough.model import Model

_LINEAR_ODDS = 20.0  # log odds beyond this are compressed, so that scores never round into ties


def probability(log_odds: Floats) -> Floats:
    excess = np.maximum(np.abs(log_odds) - _LINEAR_ODDS, 0)
    return 1 / (1 + np.exp(np.sign(log_odds) * (excess - np.log1p(excess)) - log_odds))


def report(
    model: Model, rows: Candidates, image: tuple[float, float], threshold: float | None
) -> tuple[Detections, Candidates]:
    """The rows that reach the threshold and show in the image: as detections, and as they are."""
    traits = model.traits[rows["owner"], rows["component"]]
    scores = probability(rows["log_odds"])
    xyxy = candidates.upright_boxes(rows, traits["roundness"], traits["bulges"])
    xyxy = np.minimum(np.maximum(xyxy, 0), image * 2)
    kept = scores >= (traits["threshold"] if threshold is None else threshold)
    kept &= (xyxy[:, 2] > xyxy[:, 0]) & (xyxy[:, 3] > xyxy[:, 1])
    rows = rows.compress(kept)
    rows["angle"] += traits["mirror_turn"][kept] * rows["mirrored"]
    names, mirrored = model.names[rows["owner"]], rows["mirrored"].copy()
    return Detections(xyxy[kept], scores[kept], names, outlines(rows), mirrored), rows
