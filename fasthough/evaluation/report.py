"""Score detections against the truth, class by class."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from statistics import fmean
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from fasthough.data import boxes
from fasthough.data.arrays import Floats, Ints, Names
from fasthough.data.dataset import DEFAULT_LABEL
from fasthough.data.detections import Detections
from fasthough.evaluation.matching import UNMATCHED, ImageBoxes, Rule, match
from fasthough.evaluation.trial import Scored, Trial

Threshold: TypeAlias = float | Mapping[str, float]  # for all classes, or for each by name

_COCO_OVERLAPS = np.linspace(0.5, 0.95, 10).tolist()


class Evaluation:
    """Each class's curve and errors. The figures are means over the classes that have truth.

    Attributes:
        curves: by class name.
        wrong: by class name, the detections that match nothing.
        objects: by class name, the true boxes with the score each was found at (NaN if never).

    Example:
        >>> found = Detections([[0, 0, 10, 10], [20, 0, 30, 10]], [0.9, 0.6], ["cup", "cup"])
        >>> report = evaluate([found], [[[0, 0, 10, 11]]])
        >>> report.false_alarms("object").scores
        array([0.6])
        >>> report.ap_50_95, report.count_error(), report.count_error(threshold=0.7)
        (0.9, 1.0, 0.0)
    """

    def __init__(
        self,
        trials: dict[str, Trial],
        unscored: dict[str, ImageBoxes],
        rule: Rule,
        min_iou: float,
    ) -> None:
        self._trials, self._unscored, self._rule, self._min_iou = trials, unscored, rule, min_iou
        verdicts = {name: trial.verdict(rule, min_iou) for name, trial in trials.items()}
        self.curves = {name: verdict.curve for name, verdict in verdicts.items()}
        self.wrong = {name: verdict.wrong for name, verdict in verdicts.items()}
        self.objects = {name: verdict.objects for name, verdict in verdicts.items()}
        self._with_truth = [name for name, curve in self.curves.items() if curve.objects]
        if not self._with_truth:
            raise ValueError("there are no true boxes to score against")

    @property
    def ap(self) -> float:
        """Mean average precision."""
        return fmean(self.curves[name].ap for name in self._with_truth)

    @property
    def ap_50_95(self) -> float:
        """Mean AP, averaged over IoU 0.5, 0.55 ... 0.95 as in COCO. It rewards tight boxes."""
        return fmean(self.class_ap_50_95[name] for name in self._with_truth)

    @cached_property
    def class_ap_50_95(self) -> dict[str, float]:
        """By class name. The overlap is that of upright boxes, unless the rule is "oriented"."""
        rule: Rule = "oriented" if self._rule == "oriented" else "iou"
        return {
            name: fmean(trial.verdict(rule, overlap).curve.ap for overlap in _COCO_OVERLAPS)
            for name, trial in self._trials.items()
        }

    @property
    def equal_error_rate(self) -> float:
        """Mean recall where it equals precision."""
        return fmean(self.curves[name].equal_error_rate for name in self._with_truth)

    def detection_rate(self, fppi: float) -> float:
        """Mean recall with at most this many false positives per image in each class."""
        return fmean(self.curves[name].detection_rate(fppi) for name in self._with_truth)

    def count_error(self, threshold: Threshold = 0) -> float:
        """By how many objects an image's count of a class is off, on average."""
        return fmean(abs(self.miscounts(name, threshold)).mean() for name in self._with_truth)

    def miscounts(self, name: str, threshold: Threshold = 0) -> Ints:
        """For each image, the class's detections less its objects, apart from ignored ones."""
        extra, lacking = (
            np.bincount(errors.images, minlength=self.curves[name].images)
            for errors in (self.false_alarms(name, threshold), self.misses(name, threshold))
        )
        return extra - lacking

    def confusions(self, threshold: Threshold = 0) -> dict[tuple[str, str], int]:
        """How many objects of one class were taken for another, the commonest pair first.

        Such an object was missed, or is of a class that is not scored, and a false alarm fits it.
        """
        alarms = {name: self.false_alarms(name, threshold) for name in self.curves}
        missed = {name: self.misses(name, threshold) for name in self.curves} | self._unscored
        (claims, claimed), (objects, true) = _joined(alarms), _joined(missed)
        scores = np.concatenate([own.scores for own in alarms.values()])
        taken = match(claims, scores, objects, self._rule, self._min_iou)
        fitting = taken != UNMATCHED
        pairs = zip(true[taken[fitting]].tolist(), claimed[fitting].tolist(), strict=True)
        return dict(Counter(pairs).most_common())

    def false_alarms(self, name: str, threshold: Threshold = 0) -> Scored:
        """The class's wrong detections at this threshold, the most confident first."""
        wrong = self.wrong[name]
        wrong = wrong[wrong.scores >= _of_class(threshold, name)]
        return wrong[np.argsort(-wrong.scores, kind="stable")]

    def misses(self, name: str, threshold: Threshold = 0) -> Scored:
        """The class's objects not found at this threshold, with any lower score that finds them."""
        objects = self.objects[name]
        return objects[~(objects.scores >= _of_class(threshold, name))]

    def __repr__(self) -> str:
        return f"Evaluation(ap={self.ap:.3f}, classes={list(self.curves)})"


def _of_class(threshold: Threshold, name: str) -> float:
    return threshold.get(name, 0) if isinstance(threshold, Mapping) else threshold


def _joined(by_class: Mapping[str, ImageBoxes]) -> tuple[ImageBoxes, Names]:
    parts = by_class.values()
    columns = zip(*((part.xyxy, part.corners, part.images) for part in parts), strict=True)
    labels = np.repeat(list(by_class), list(map(len, parts)))
    return ImageBoxes(*map(np.concatenate, columns)), labels


def evaluate(
    detections: Iterable[Detections],
    dataset: Sequence[Any],
    *,
    rule: Rule = "iou",
    min_iou: float = 0.5,
    classes: Iterable[str] | str | None = None,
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
    per_image = list(detections)
    if classes is not None:
        classes = [classes] if isinstance(classes, str) else list(classes)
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

    claims = Scored(found.xyxy, found.corners, found.images, scores)
    trials = {
        name: Trial(
            claims[labels == name],
            truth[true_labels == name],
            regions[np.isin(region_labels, [name, ""])],
            len(dataset),
        )
        for name in (np.union1d(true_labels, labels).tolist() if classes is None else classes)
    }
    others = [name for name in np.unique(true_labels).tolist() if name not in trials]
    return Evaluation(trials, {name: truth[true_labels == name] for name in others}, rule, min_iou)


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
