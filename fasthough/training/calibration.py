"""Turn raw scores into probabilities, from detections in held-out images."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from fasthough.data import candidates
from fasthough.data.arrays import Candidates, Floats, Ints, Mask
from fasthough.data.summary import Grade
from fasthough.evaluation.curves import Curve
from fasthough.model.class_model import ClassModel
from fasthough.search.suppression import rivals
from fasthough.training.tuning import Grading


class Line(NamedTuple):
    """The log odds of a raw score, which is on an SVM's scale, are `slope` * score + `offset`."""

    slope: float
    offset: float


class Calibration(NamedTuple):
    line: Line
    threshold: float
    grade: Grade | None


class HeldOut(NamedTuple):
    """One class's detections by models that never saw those objects, of which there are so many."""

    rows: Candidates
    scenes: Ints
    scores: Floats
    right: Mask
    objects: int

    @property
    def ap(self) -> float:
        return Curve.from_scores(self.scores, self.right, self.objects, 1).ap


PRIOR = Line(*Grading.prior)
_NEWTON_STEPS = 25


def calibrate(classes: Sequence[HeldOut], same_object: float) -> list[Calibration]:
    """Each class's line, threshold and grade, from the boxes that no other class wins."""
    rows = candidates.join(found.rows for found in classes)
    scenes, scores, right = map(
        np.concatenate, zip(*(found[1:4] for found in classes), strict=True)
    )
    rows["owner"] = owners = np.repeat(range(len(classes)), [len(found.rows) for found in classes])
    slopes, offsets = np.array([fit_line(found.scores, found.right) for found in classes])[owners].T
    rows["log_odds"], rows["proposal"] = slopes * scores + offsets, np.arange(len(rows))
    # The scenes lie side by side, so that one pass serves them all.
    extent = abs(rows["x"]) + rows["width"] + rows["height"]
    rows["x"] += scenes * 2 * extent.max(initial=0)
    rows, winners = rivals(rows, same_object)
    unbeaten = rows["proposal"][winners < 0]
    per_class = (unbeaten[owners[unbeaten] == number] for number in range(len(classes)))
    return [
        _calibration(scores[own], right[own], found)
        for own, found in zip(per_class, classes, strict=True)
    ]


def recalibrated(kind: ClassModel, calibration: Calibration) -> ClassModel:
    """A class whose log odds follow `PRIOR`, made to follow its own line."""
    gain, components = calibration.line.slope / PRIOR.slope, []
    for component in kind.components:
        scoring = component.scoring.scaled(gain, calibration.line.offset - PRIOR.offset * gain)
        components.append(replace(component, scoring=scoring))
    return replace(kind, components=tuple(components), threshold=calibration.threshold)


def _calibration(scores: Floats, right: Mask, found: HeldOut) -> Calibration:
    line = fit_line(scores, right)
    threshold = _threshold(scores, right) if found.objects else Grading.blind_threshold
    curve = Curve.from_scores(expit(line.slope * scores + line.offset), right, found.objects, 1)
    grade = Grade(found.ap, curve.precision_at(threshold), curve.recall_at(threshold))
    return Calibration(line, threshold, grade if found.objects else None)


def _threshold(scores: Floats, right: Mask) -> float:
    """For calibrated scores, F1 is highest at a threshold of half that highest F1."""
    if not right.any():
        return 0.5
    return max(
        Curve.from_scores(scores, right, int(right.sum()), 1).best_f1 / 2, Grading.least_threshold
    )


def fit_line(scores: Floats, right: Mask) -> Line:
    """Logistic regression, pulled toward `PRIOR` when the examples are few."""
    inputs, line = np.column_stack([scores, np.ones(len(scores))]), np.array(PRIOR)
    precision = np.array(Grading.prior_precision)
    for _ in range(_NEWTON_STEPS):
        predicted = expit(inputs @ line)
        gradient = inputs.T @ (predicted - right) + precision * (line - PRIOR)
        curvature = (inputs.T * predicted * (1 - predicted)) @ inputs + np.diag(precision)
        step = np.linalg.solve(curvature, gradient)
        line -= step / max(abs(step).max(), 1)
    return Line(max(float(line[0]), Grading.least_slope), float(line[1]))
