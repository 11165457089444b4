"""Score detections against the truth, class by class."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, NamedTuple, Self

import numpy as np

from fasthough.data.arrays import Floats, Mask, Names
from fasthough.data.dataset import DEFAULT_LABEL
from fasthough.data.detections import Detections
from fasthough.evaluation.curves import Curve
from fasthough.evaluation.matching import UNMATCHED, Placed, Rule, covered, match


@dataclass(frozen=True, eq=False)
class Scored(Placed):
    """Boxes from many images, each with a score."""

    scores: Floats

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(self.xyxy[rows], self.images[rows], self.scores[rows])


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Each class's curve and errors. The figures are means over the classes that have truth.

    Attributes:
        curves: by class name.
        wrong: by class name, the detections that match nothing.
        objects: by class name, the true boxes with the score each was found at (NaN if never).
    """

    curves: dict[str, Curve]
    wrong: dict[str, Scored]
    objects: dict[str, Scored]

    @property
    def ap(self) -> float:
        """Mean average precision."""
        return fmean(curve.ap for curve in self._curves_with_truth)

    @property
    def equal_error_rate(self) -> float:
        """Mean recall where it equals precision."""
        return fmean(curve.equal_error_rate for curve in self._curves_with_truth)

    def detection_rate(self, fppi: float) -> float:
        """Mean recall with at most this many false positives per image in each class."""
        return fmean(curve.detection_rate(fppi) for curve in self._curves_with_truth)

    def false_alarms(self, name: str, threshold: float = 0) -> Scored:
        """The class's wrong detections at this threshold, the most confident first."""
        wrong = self.wrong[name]
        wrong = wrong[wrong.scores >= threshold]
        return wrong[np.argsort(-wrong.scores, kind="stable")]

    def misses(self, name: str, threshold: float = 0) -> Scored:
        """The class's objects not found at this threshold, with any lower score that finds them."""
        objects = self.objects[name]
        return objects[~(objects.scores >= threshold)]

    @property
    def _curves_with_truth(self) -> list[Curve]:
        return [curve for curve in self.curves.values() if curve.objects]

    def __repr__(self) -> str:
        return f"Evaluation(ap={self.ap:.3f}, classes={list(self.curves)})"


def evaluate(
    detections: Iterable[Detections],
    dataset: Sequence[Any],
    *,
    rule: Rule = "iou",
    min_iou: float = 0.5,
    classes: Iterable[str] | None = None,
) -> Evaluation:
    """Match detections to the truth. Detect with `threshold=0` to get whole curves.

    Args:
        detections: one for each image, in the order of `dataset`.
        dataset: for each image, an object with `xyxy` and `labels` (and optionally `ignore` and
            `ignore_labels`). Or plain (n, 4) arrays. Labels play no part then, or if the
            detector was trained without them.
        rule: "iou", or the ellipse rule of the UIUC cars at one scale or at many.
        min_iou: the overlap that "iou" asks for. An unmatched detection with this share of its
            area in an ignored region counts neither way.
        classes: score only these; by default, every class that is true or detected.
    """
    per_image, classes = list(detections), None if classes is None else list(classes)
    if len(per_image) != len(dataset):
        raise ValueError(f"got detections for {len(per_image)} images and truth for {len(dataset)}")
    samples = [one if hasattr(one, "xyxy") else _Unlabelled(one) for one in dataset]
    truth, true_labels = _gather(samples, "xyxy", "labels", DEFAULT_LABEL)
    regions, region_labels = _gather(samples, "ignore", "ignore_labels", "")
    found, labels = _gather(per_image, "xyxy", "labels", DEFAULT_LABEL)
    scores = np.concatenate([np.empty(0), *(one.scores for one in per_image)])
    if len(scores) != len(found) or np.isnan(scores).any():
        raise ValueError("every detection needs one score, which is not NaN")
    if all(isinstance(sample, _Unlabelled) for sample in samples):
        labels = np.full(len(found), DEFAULT_LABEL)
    elif set(classes or labels.tolist()) == {DEFAULT_LABEL} and DEFAULT_LABEL not in true_labels:
        # A detector trained without labels finds objects of any name.
        true_labels = np.full(len(truth), DEFAULT_LABEL)
        region_labels = np.full(len(regions), "")

    report = Evaluation({}, {}, {})
    for name in np.union1d(true_labels, labels).tolist() if classes is None else classes:
        claims = Scored(found.xyxy, found.images, scores)[labels == name]
        objects = truth[true_labels == name]
        taken = match(claims, claims.scores, objects, rule, min_iou)
        right: Mask = taken != UNMATCHED
        wrong = ~right & ~covered(claims, regions[np.isin(region_labels, [name, ""])], min_iou)
        found_at = np.full(len(objects), np.nan)
        found_at[taken[right]] = claims.scores[right]
        report.objects[name] = Scored(objects.xyxy, objects.images, found_at)
        report.wrong[name] = claims[wrong]
        report.curves[name] = Curve.from_scores(
            claims.scores[right | wrong], right[right | wrong], len(objects), len(dataset)
        )
    if not any(curve.objects for curve in report.curves.values()):
        raise ValueError("there are no true boxes to score against")
    return report


class _Unlabelled(NamedTuple):
    xyxy: Any


def _gather(
    holders: Sequence[Any], boxes_field: str, labels_field: str, default_label: str
) -> tuple[Placed, Names]:
    """One field's boxes from every image, and their labels. Either field may be absent."""
    per_image: list[Floats] = []
    labels: list[str] = []
    for index, holder in enumerate(holders):
        xyxy = np.asarray(getattr(holder, boxes_field, ()), float)
        if not xyxy.size:
            xyxy = xyxy.reshape(0, 4)
        if xyxy.shape[1:] != (4,):
            raise ValueError(f"image {index}: boxes must have shape (n, 4), not {xyxy.shape}")
        names = np.asarray(getattr(holder, labels_field, ())).tolist()
        if names and len(names) != len(xyxy):
            raise ValueError(f"image {index}: got {len(xyxy)} boxes but {len(names)} labels")
        per_image.append(xyxy)
        labels += names or [default_label] * len(xyxy)
    placed = Placed.stack(per_image)
    if len(bad := placed.images[~np.isfinite(placed.xyxy).all(axis=1)]):
        raise ValueError(f"image {bad[0]}: a box holds NaN or infinity")
    return placed, np.array(labels, np.str_)
