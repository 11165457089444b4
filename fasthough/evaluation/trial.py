"""One class's detections against its true boxes."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fasthough.data.arrays import Floats
from fasthough.evaluation.curves import Curve
from fasthough.evaluation.matching import UNMATCHED, ImageBoxes, Rule, covered, match


@dataclass(frozen=True, eq=False)
class Scored(ImageBoxes):
    """Boxes from many images, each with a score."""

    scores: Floats


class Verdict(NamedTuple):
    """The curve, the detections that match nothing, and the objects with the scores found at."""

    curve: Curve
    wrong: Scored
    objects: Scored


class Trial(NamedTuple):
    """What is claimed and what is true of one class, which can be judged at any overlap."""

    claims: Scored
    objects: ImageBoxes
    ignored: ImageBoxes
    images: int

    def verdict(self, rule: Rule, min_iou: float) -> Verdict:
        claims, objects = self.claims, self.objects
        taken = match(claims, claims.scores, objects, rule, min_iou)
        right = taken != UNMATCHED
        wrong = ~right & ~covered(claims, self.ignored, min_iou)
        found_at = np.full(len(objects), np.nan)
        found_at[taken[right]] = claims.scores[right]
        counted = right | wrong
        return Verdict(
            Curve.from_scores(claims.scores[counted], right[counted], len(objects), self.images),
            claims[wrong],
            Scored(objects.xyxy, objects.corners, objects.images, found_at),
        )
