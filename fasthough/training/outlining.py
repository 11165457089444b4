"""Learn from held-out detections how the upright box of a lopsided object changes as it turns."""

import numpy as np

from fasthough.data import boxes, candidates
from fasthough.data.arrays import Candidates, Floats, Ints
from fasthough.training.calibration import HeldOut
from fasthough.training.examples.task import Task
from fasthough.training.tuning import Planning


def sightings(task: Task, held_out: HeldOut) -> tuple[Ints, Candidates]:
    """The objects that were surely found by a detector that never saw them, and where."""
    numbers: list[int] = []
    rows = []
    for scene in np.unique(held_out.scenes).tolist():
        sure = (held_out.scenes == scene) & (held_out.rows["log_odds"] > Planning.posing_odds)
        found, crops = (
            candidates.best_first(held_out.rows.compress(sure), "log_odds"),
            task.crops_in(scene),
        )
        drawn = np.array([task.crops[number].xyxy for number in crops]).reshape(-1, 4)
        boxed = candidates.upright_boxes(found, task.plan.roundness)
        fits = boxes.iou(drawn, boxed) >= Planning.posing_iou
        seen = np.flatnonzero(fits.any(axis=1))
        numbers += [crops[n] for n in seen]
        rows.append(found.take(fits[seen].argmax(axis=1)) if len(seen) else found[:0])
    return np.array(numbers, int), candidates.join(rows)


def fit_bulges(rows: Candidates, drawn: Floats, roundness: float) -> Floats:
    """The bulges at which these candidates best give their (n, 4) boxes; see `upright_boxes`."""
    beyond = (drawn - candidates.upright_boxes(rows, roundness)) * [-1, -1, 1, 1]
    targets = (beyond / candidates.sizes(rows)[:, None]).ravel()
    waves = candidates.edge_waves(rows).reshape(len(targets), candidates.WAVES)
    weights: Floats = np.ones(len(targets))
    for _ in range(4):  # reweighted, as some objects are cut, covered or found the wrong way round
        normal = waves.T * weights @ waves + Planning.bulge_ridge * np.eye(candidates.WAVES)
        bulges = np.linalg.solve(normal, waves.T @ (weights * targets))
        weights = 1 / (1 + ((waves @ bulges - targets) / 0.1) ** 2)
    return bulges.clip(-1, 1)
