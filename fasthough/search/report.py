"""From the surviving candidates to what the user gets."""

import numpy as np

from fasthough.data import candidates
from fasthough.data.arrays import Candidates, Floats
from fasthough.data.detections import Detections
from fasthough.kernels.overlap import outlines
from fasthough.model import Model
from fasthough.search.narrowing import Region

_LINEAR_ODDS = 20.0  # log odds beyond this are compressed, so that scores never round into ties


def probability(log_odds: Floats) -> Floats:
    excess = np.maximum(np.abs(log_odds) - _LINEAR_ODDS, 0)
    return 1 / (1 + np.exp(np.sign(log_odds) * (excess - np.log1p(excess)) - log_odds))


def report(
    model: Model,
    rows: Candidates,
    image: tuple[float, float],
    thresholds: Floats,
    region: Region | None = None,
) -> tuple[Detections, Candidates]:
    """The rows in the image that reach their threshold, best first: as detections and as rows."""
    scores = probability(rows["log_odds"])
    kept = scores >= thresholds[rows["owner"]]
    if not kept.any():  # most frames, and quickly
        return model.nothing_found, rows[:0]
    order = (-rows["log_odds"]).argsort(kind="stable")
    order = order[kept[order]]
    rows, scores = rows.take(order), scores[order]
    corners, xyxy = _outline(model, rows)
    xyxy = np.minimum(np.maximum(xyxy, 0), image * 2)
    found = Detections(xyxy, scores, model.names[rows["owner"]], corners, rows["mirrored"].copy())
    shown = xyxy[:, 2:] > xyxy[:, :2]
    if region:
        shown &= region.holds(xyxy)[:, None]
    return (found, rows) if shown.all() else (found[shown.all(axis=1)], rows[shown.all(axis=1)])


def _outline(model: Model, rows: Candidates) -> tuple[Floats, Floats]:
    """Each one's corners and upright box, as its class was labelled."""
    if not model.turns:  # an upright rectangle is its own box
        corners = outlines(rows)
        return corners, corners[:, ::2].reshape(-1, 4)
    traits = model.parts.traits[rows["part"]]
    xyxy = candidates.upright_boxes(rows, traits["roundness"], traits["bulges"])
    rows["angle"] += traits["mirror_turn"] * rows["mirrored"]
    return outlines(rows), xyxy
