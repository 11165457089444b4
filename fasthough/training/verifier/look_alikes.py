"""Unboxed things that pass for objects. They are either look-alikes, or objects without a label."""

import numpy as np

from fasthough.data import boxes, candidates
from fasthough.data.arrays import Candidates, Floats, Ints
from fasthough.kernels.overlap import IOU, greatest_overlaps, outlines
from fasthough.kernels.patches import TURN, correct
from fasthough.training.examples.task import Task
from fasthough.training.examples.views import deviations
from fasthough.training.tuning import Jitter, LookAlikes, Sampling
from fasthough.training.verifier.kernel_svm import intersection_gram, train_svm


def suspects(
    task: Task, per_scene: list[Candidates], jitter: Jitter, rng: np.random.Generator
) -> list[Candidates]:
    """Several views of each, or the objects' many views would outvote it; none if they are rare."""
    found = []
    for number, (rows, scene) in enumerate(zip(per_scene, task.scenes, strict=True)):
        rows = rows.compress(rows["log_odds"] > (np.inf if scene.copies else LookAlikes.least_odds))
        boxed = greatest_overlaps(outlines(rows), boxes.as_corners(scene.example.xyxy))[:, IOU]
        is_unboxed = task.is_background(number, rows, LookAlikes.most_iou) & (
            boxed < LookAlikes.most_iou
        )
        found.append(rows.compress(is_unboxed))
    count = sum(map(len, found))
    is_common = count >= max(LookAlikes.least_share * len(task.crops), 2)
    each = min(LookAlikes.views // count, LookAlikes.views_each) if is_common else 0
    views = [candidates.join([rows.repeat(each)]) for rows in found]
    for rows in views:
        correct(rows, rng.normal(0, deviations(jitter), (len(rows), TURN + 1)))
    return views


def differ(features: Floats, folds: Ints, objects: int, scales: Floats, c: float) -> bool:
    """Whether the views after the first `objects` can be told from those, when held out."""
    gram, positive = intersection_gram(features, scales), np.arange(len(features)) < objects
    wins = []
    for fold in range(Sampling.folds):
        used, out = np.flatnonzero(folds != fold), folds == fold
        if len({*positive[used]}) == len({*positive[out]}) == 2:
            scores = train_svm(features, positive, scales, gram, c, used)[1]
            wins.append(np.mean(scores[out & positive, None] > scores[out & ~positive]))
    return bool(wins and np.mean(wins) >= LookAlikes.least_auc)
