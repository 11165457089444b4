"""Score detections against the truth, class by class."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from fasthough.data import boxes
from fasthough.data.arrays import Floats, Mask, Names
from fasthough.data.dataset import DEFAULT_LABEL
from fasthough.data.detections import Detections
from fasthough.evaluation.curves import Curve
from fasthough.evaluation.matching import UNMATCHED, ImageBoxes, Rule, covered, match


@dataclass(frozen=True, eq=False)
class Scored(ImageBoxes):
    """Boxes from many images, each with a score."""

    scores: Floats


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Each class's curve and errors. The figures are means over the classes that have truth.

    Attributes:
        curves: by class name.
        wrong: by class name, the detections that match nothing.
        objects: by class name, the true boxes with the score each was found at (NaN if never).

    Example:
        >>> found = Detections([[0, 0, 10, 10], [20, 0, 30, 10]], [0.9, 0.6], ["cup", "cup"])
        >>> evaluate([found], [[[0, 0, 10, 11]]]).false_alarms("object").scores
        array([0.6])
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
        dataset: for each image, an object with `xyxy` and `labels` (and optionally `corners`,
            `ignore` and `ignore_labels`). Or plain arrays, (n, 4) or (n, 4, 2). Labels play
            no part then, or if the detector was trained without them.
        rule: "iou" of the upright boxes; "oriented", the IoU of the turned rectangles; or the
            ellipse rule of the UIUC cars, "uiuc" at one scale or "uiuc_scale" at many.
        min_iou: the overlap that a match needs. An unmatched detection with this share of its
            area in an ignored region counts neither way.
        classes: score only these; by default, every class that is true or detected.

    Example:
        >>> found = Detections([[0, 0, 10, 10], [20, 0, 30, 10]], [0.9, 0.6], ["cup", "cup"])
        >>> evaluate([found], [[[0, 0, 10, 11]]]).ap
        1.0
    """
    per_image, classes = list(detections), None if classes is None else list(classes)
    if len(per_image) != len(dataset):
        raise ValueError(f"got detections for {len(per_image)} images and truth for {len(dataset)}")
    samples = [truth if hasattr(truth, "xyxy") else _Unlabelled(truth) for truth in dataset]
    truth, true_labels = _gather(samples, "xyxy", "labels", DEFAULT_LABEL)
    regions, region_labels = _gather(samples, "ignore", "ignore_labels", "")
    found, labels = _gather(per_image, "xyxy", "labels", DEFAULT_LABEL)
    scores = np.concatenate([np.empty(0), *(detected.scores for detected in per_image)])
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
        claims = Scored(found.xyxy, found.corners, found.images, scores)[labels == name]
        objects = truth[true_labels == name]
        taken = match(claims, claims.scores, objects, rule, min_iou)
        right: Mask = taken != UNMATCHED
        wrong = ~right & ~covered(claims, regions[np.isin(region_labels, [name, ""])], min_iou)
        found_at = np.full(len(objects), np.nan)
        found_at[taken[right]] = claims.scores[right]
        report.objects[name] = Scored(objects.xyxy, objects.corners, objects.images, found_at)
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
) -> tuple[ImageBoxes, Names]:
    """One field's boxes from every image, and their labels. Either field may be absent."""
    upright: list[Floats] = []
    turned: list[Floats] = []
    labels: list[str] = []
    for index, holder in enumerate(holders):
        given = _checked(getattr(holder, boxes_field, ()), index)
        corners = getattr(holder, "corners", None) if boxes_field == "xyxy" else None
        upright.append(given if given.ndim == 2 else boxes.bounds(given))
        turned.append(boxes.as_corners(given if corners is None else _checked(corners, index)))
        names = np.asarray(getattr(holder, labels_field, ())).tolist()
        for what, count in (("labels", len(names) or len(given)), ("corners", len(turned[-1]))):
            if count != len(given):
                raise ValueError(f"image {index}: got {len(given)} boxes but {count} {what}")
        labels += names or [default_label] * len(given)
    return ImageBoxes.stack(upright, turned), np.array(labels, np.str_)


def _checked(values: Any, image: int) -> Floats:
    given = np.asarray(values, float)
    if not given.size:
        return np.empty((0, 4))
    if given.shape[1:] not in ((4,), (4, 2)):
        raise ValueError(
            f"image {image}: boxes must have shape (n, 4) or (n, 4, 2), not {given.shape}"
        )
    if not np.isfinite(given).all():
        raise ValueError(f"image {image}: a box holds NaN or infinity")
    return given
