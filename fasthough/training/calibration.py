"""Turn raw scores into probabilities, from detections in held-out images."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from fasthough.data.arrays import Floats, Ints, Mask
from fasthough.evaluation.curves import Curve
from fasthough.search.candidates import rivals


class Line(NamedTuple):
    """The log odds of a raw score, which is on an SVM's scale, are `slope` * score + `offset`."""

    slope: float
    offset: float


class Calibration(NamedTuple):
    line: Line
    threshold: float


class HeldOut(NamedTuple):
    """One class's detections by models that never saw those objects."""

    xyxy: Floats
    scenes: Ints
    scores: Floats
    right: Mask


# What scores are taken to mean until the data says more. An SVM's boundary is a good guess, so
# a handful of borderline detections should hardly move the offset.
PRIOR = Line(6.0, 0.5)
_PRIOR_PRECISION = np.array([0.2, 15.0])
_NEWTON_STEPS = 25
_LEAST_SLOPE, _LEAST_THRESHOLD = 0.5, 0.25


def calibrate(classes: Sequence[HeldOut]) -> list[Calibration]:
    """Each class's line and threshold, from the boxes that no other class wins."""
    lines = [fit_line(one.scores, one.right) for one in classes]
    xyxy, scenes, scores, right = map(np.concatenate, zip(*classes, strict=True))
    owners = np.repeat(np.arange(len(classes)), [len(one.scores) for one in classes])
    slopes, offsets = np.array(lines)[owners].T
    order = np.argsort(-(slopes * scores + offsets), kind="stable")
    side_by_side = xyxy + scenes[:, None] * [1, 0, 1, 0] * (xyxy.max(initial=0) + 1)
    unbeaten = order[rivals(side_by_side[order], owners[order]) < 0]
    per_class = (unbeaten[owners[unbeaten] == number] for number in range(len(classes)))
    return [
        Calibration(fit_line(scores[rows], right[rows]), _threshold(scores[rows], right[rows]))
        for rows in per_class
    ]


def _threshold(scores: Floats, right: Mask) -> float:
    """For calibrated scores, F1 is highest at a threshold of half that highest F1."""
    if not right.any():
        return 0.5
    return max(Curve.from_scores(scores, right, int(right.sum()), 1).best_f1 / 2, _LEAST_THRESHOLD)


def fit_line(scores: Floats, right: Mask) -> Line:
    """Logistic regression, pulled toward `PRIOR` when the examples are few."""
    inputs, line = np.column_stack([scores, np.ones(len(scores))]), np.array(PRIOR)
    for _ in range(_NEWTON_STEPS):
        predicted = expit(inputs @ line)
        gradient = inputs.T @ (predicted - right) + _PRIOR_PRECISION * (line - PRIOR)
        curvature = (inputs.T * predicted * (1 - predicted)) @ inputs + np.diag(_PRIOR_PRECISION)
        step = np.linalg.solve(curvature, gradient)
        line -= step / max(abs(step).max(), 1)
    return Line(max(float(line[0]), _LEAST_SLOPE), float(line[1]))
