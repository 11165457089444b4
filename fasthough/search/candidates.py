"""One class's candidate boxes, before suppression.

Candidates are rows of a box, its log odds, and the verifier's and the votes' own scores.
"""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from fasthough.data.arrays import Floats, Ints
from fasthough.features.pyramid import Pyramid
from fasthough.kernels.suppress import suppressors
from fasthough.kernels.vote import PEAK_COLUMNS, SCORE
from fasthough.model import ClassModel
from fasthough.runtime.profiling import stage
from fasthough.runtime.threads import map_threads
from fasthough.search.scales import Sizes, check_enlargement, scan_sizes

LOG_ODDS, VERIFIER, VOTES = 4, 5, 6
_SAME_PROPOSAL = 0.65  # IoU; local search would take two such boxes to the same place
_SAME_OBJECT = 0.6  # IoU, for boxes of different classes
_REFERENCE_AREA = 640 * 480 / 64**2  # in squares of the smallest object
_LEAST_AREAS, _LEAST_SHARE = 0.75, 0.55  # of that budget: for a small image, and for any class
_PATCHES_AT_ONCE = 16  # as many as stay in cache
_STILL_FINDING = -2.0  # log odds of a likely object
_PATIENCE = 10  # proposals that are always tried beyond the last likely object


def budget(proposals: int, width: float, height: float, min_size: float, classes: int = 1) -> int:
    """How many proposals a class gets at first: more in a large image, fewer among many classes."""
    areas = max(width * height / min_size**2 / _REFERENCE_AREA, _LEAST_AREAS)
    return math.ceil(proposals * max(areas / max(classes - 2, 1), _LEAST_SHARE))


def best_first(rows: Floats) -> Floats:
    return rows[np.argsort(-rows[:, SCORE], kind="stable")]


def suppress(rows: Floats, max_iou: float, max_inside: float = 1.0) -> Floats:
    """The rows, best first, that no better one overlaps."""
    rows = best_first(rows)
    return rows[suppressors(rows, max_iou, max_inside) < 0]


def rivals(rows: Floats, classes: Ints) -> Ints:
    """For each row, best first: the better row that reads its object as another class, or -1."""
    winners = suppressors(rows, _SAME_OBJECT, 1.0)
    return np.where(classes[winners] != classes, winners, -1)


def propose(peaks: Sequence[Floats]) -> Floats:
    """(n, 9) the peaks of all tiles, best first, without near repeats."""
    with stage("propose"):
        return suppress(np.concatenate([np.empty((0, PEAK_COLUMNS)), *peaks]), _SAME_PROPOSAL)


def judge(
    one: ClassModel, pyramid: Pyramid, proposals: Floats, sizes: Sizes, first: int, workers: int = 1
) -> Floats:
    """Score the `first` proposals, then more, until a long run of them holds no likely object."""
    patience = max(first // 4, _PATIENCE)
    rows = np.zeros((len(proposals), VOTES + 1))
    rows[:, :4], rows[:, VOTES] = proposals[:, :4], proposals[:, SCORE]

    def score(batch: Floats) -> None:
        if one.verifier:
            found = one.verifier.refine(pyramid, batch[:, :4], sizes)
            batch[:, :4], batch[:, VERIFIER] = found[:, :4], found[:, 4]
        batch[:, LOG_ODDS] = one.scoring.log_odds(batch[:, VERIFIER], batch[:, VOTES])

    with stage("verify") as timing:
        done, due = 0, min(first, len(rows))
        while done < due:
            starts = range(done, due, _PATCHES_AT_ONCE)
            map_threads(score, [rows[:due][i : i + _PATCHES_AT_ONCE] for i in starts], workers)
            likely = np.flatnonzero(rows[:due, LOG_ODDS] > _STILL_FINDING)
            done, due = due, min(likely[-1] + 1 + patience, len(rows)) if len(likely) else 0
        timing.count("proposals", done)
    return rows[:done]


def slide(
    one: ClassModel, pyramid: Pyramid, sizes: Sizes, stride: float, workers: int = 1
) -> Floats:
    """Score every window at the class's median aspect ratio."""
    assert one.verifier
    check_enlargement(pyramid, sizes[0] / math.sqrt(one.verifier.hog.box_pixels.prod()))
    scan = partial(one.verifier.scan, pyramid, stride=stride)
    scanned = map_threads(scan, scan_sizes(pyramid, sizes, stride), workers)
    found = np.concatenate([np.empty((0, 5)), *scanned])
    odds = one.scoring.log_odds(found[:, 4], 0.0)
    return np.column_stack([found[:, :4], odds, found[:, 4], np.zeros(len(found))])


def survivors(one: ClassModel, pyramid: Pyramid, candidates: Floats) -> Floats:
    """The candidates, cut to the image, that no better one suppresses."""
    with stage("suppress"):
        rows = candidates.copy()
        np.minimum(np.maximum(rows[:, :4], 0), (pyramid.width, pyramid.height) * 2, out=rows[:, :4])
        visible = (rows[:, 2] > rows[:, 0]) & (rows[:, 3] > rows[:, 1])
        return suppress(rows[visible], one.max_iou, one.max_inside)
