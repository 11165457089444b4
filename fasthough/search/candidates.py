"""One class's candidate boxes, before suppression.

Candidates are rows of a box, its log odds, and the verifier's and the votes' own scores.
"""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from fasthough.arrays import Floats, Ints
from fasthough.features.pyramid import Pyramid
from fasthough.kernels.suppress import suppressors
from fasthough.kernels.vote import PEAK_COLUMNS, SCORE
from fasthough.model import ClassModel
from fasthough.profiling import stage
from fasthough.search.scales import Sizes, check_enlargement, scan_sizes
from fasthough.threads import map_threads

LOG_ODDS, VERIFIER, VOTES = 4, 5, 6
_SAME_PROPOSAL = 0.65  # IoU; local search would take two such boxes to the same place
_SAME_OBJECT = 0.6  # IoU, for boxes of different classes
_REFERENCE_AREA = 640 * 480 / 64**2  # in squares of the smallest object
_PATCHES_AT_ONCE = 16  # as many as stay in cache
_STILL_FINDING = -2.0  # log odds of a box that earns another batch of proposals


def budget(proposals: int, width: float, height: float, min_size: float, classes: int = 1) -> int:
    """How many proposals a class gets at first. In a large image, many classes share them."""
    areas = width * height / min_size**2 / _REFERENCE_AREA
    return math.ceil(proposals * max(areas / max(classes - 2, 1), 0.75))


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
    one: ClassModel, pyramid: Pyramid, proposals: Floats, sizes: Sizes, batch: int, workers: int = 1
) -> Floats:
    """Score the proposals a batch at a time, until one ends with no likely object."""
    judged = [np.empty((0, VOTES + 1))]
    with stage("verify") as timing:
        for start in range(0, len(proposals), batch):
            peaks = proposals[start : start + batch]
            rows = np.zeros((len(peaks), VOTES + 1))
            rows[:, :4], rows[:, VOTES] = peaks[:, :4], peaks[:, SCORE]
            if one.verifier:
                starts = range(0, len(rows), _PATCHES_AT_ONCE)
                parts = [rows[first : first + _PATCHES_AT_ONCE, :4] for first in starts]
                refine = partial(one.verifier.refine, pyramid, sizes=sizes)
                found = np.concatenate(map_threads(refine, parts, workers))
                rows[:, :4], rows[:, VERIFIER] = found[:, :4], found[:, 4]
            rows[:, LOG_ODDS] = one.scoring.log_odds(rows[:, VERIFIER], rows[:, VOTES])
            judged.append(rows)
            if rows[batch // 3 :, LOG_ODDS].max(initial=-np.inf) < _STILL_FINDING:
                break
        candidates = np.concatenate(judged)
        timing.count("proposals", len(candidates))
        return candidates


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
