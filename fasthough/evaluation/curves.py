"""Precision, recall and false positives per image (FPPI) as the threshold falls."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fasthough.data.arrays import Floats, Ints, Mask


@dataclass(frozen=True, eq=False)
class Curve:
    """One point for each distinct score, the highest first.

    Attributes:
        thresholds: the scores.
        true_positives: how many detections at or above each threshold are right.
        false_positives: how many are wrong.
        objects: the number of true boxes. Without any, recall is 0.
        images: the number of images, those without objects included.
    """

    thresholds: Floats
    true_positives: Ints
    false_positives: Ints
    objects: int
    images: int

    @classmethod
    def from_scores(cls, scores: Floats, correct: Mask, objects: int, images: int) -> Self:
        """The curve of detections in any order, each known to be right or wrong."""
        negated, point = np.unique(-scores, return_inverse=True)
        right, wrong = (
            np.bincount(point[which], minlength=len(negated)).cumsum()
            for which in (correct, ~correct)
        )
        return cls(-negated, right, wrong, objects, images)

    @property
    def precision(self) -> Floats:
        return self.true_positives / self._detections

    @property
    def recall(self) -> Floats:
        return self.true_positives / max(self.objects, 1)

    @property
    def fppi(self) -> Floats:
        return self.false_positives / self.images

    @property
    def f1(self) -> Floats:
        return 2 * self.true_positives / (self._detections + self.objects)

    @property
    def ap(self) -> float:
        """Average precision: the area under the precision envelope, at every recall step."""
        envelope = np.maximum.accumulate(self.precision[::-1])[::-1]
        gains = np.diff(self.true_positives, prepend=0)
        return float((envelope * gains).sum() / max(self.objects, 1))

    @property
    def equal_error_rate(self) -> float:
        """The recall where it equals precision, or the last recall if it never gets there."""
        # The two are equal where there are as many detections as objects.
        return float(np.interp(self.objects, np.r_[0, self._detections], np.r_[0, self.recall]))

    @property
    def best_f1(self) -> float:
        return float(self.f1.max(initial=0))

    def detection_rate(self, fppi: float) -> float:
        """The highest recall with at most this many false positives per image."""
        return float(self.recall[self.fppi <= fppi].max(initial=0))

    def fppi_at(self, recall: float) -> float:
        """The fewest false positives per image that give this recall; inf if none do."""
        return float(self.fppi[self.recall >= recall].min(initial=np.inf if recall > 0 else 0))

    def precision_at(self, threshold: float) -> float:
        return self._at(self.precision, threshold)

    def recall_at(self, threshold: float) -> float:
        return self._at(self.recall, threshold)

    def f1_at(self, threshold: float) -> float:
        return self._at(self.f1, threshold)

    @property
    def _detections(self) -> Ints:
        return self.true_positives + self.false_positives

    def _at(self, values: Floats, threshold: float) -> float:
        """The value when scores below the threshold are dropped; 0 if that drops them all."""
        return float(np.r_[0, values][np.count_nonzero(self.thresholds >= threshold)])
