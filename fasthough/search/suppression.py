"""Keep one candidate for each object: among proposals, within a class, and between classes."""

from collections.abc import Sequence

import numpy as np

from fasthough.data import candidates
from fasthough.data.arrays import Candidates, Ints
from fasthough.kernels.suppress import suppressors

UNCUT = (0.0, 0.0)
_ANY_TURN = 180.0


def suppress(
    rows: Candidates,
    score: str,
    max_iou: float,
    max_inside: float = 1.0,
    max_turn: float = _ANY_TURN,
    image: tuple[float, float] = UNCUT,
) -> Candidates:
    """The rows, best first by the field `score`, that no better one overlaps."""
    rows = candidates.best_first(rows, score)
    limits = (float(max_iou), float(max_inside), float(max_turn))
    return rows.compress(suppressors(rows, limits, image) < 0)


def rivals(rows: Candidates, max_iou: float, image: tuple[float, float] = UNCUT) -> Ints:
    """For each row, best first: the better row that reads its object as another class, or -1."""
    winners = suppressors(rows, (float(max_iou), 1.0, _ANY_TURN), image)
    return np.where(rows["owner"][winners] != rows["owner"], winners, -1)


def rank_classes(
    per_class: Sequence[Candidates], max_iou: float, image: tuple[float, float]
) -> Candidates:
    """All rows, best first. A rival reading of an object stays, but is demoted."""
    if len(per_class) == 1:
        return per_class[0]
    rows = candidates.best_first(candidates.join(per_class), "log_odds")
    winners, log_odds = rivals(rows, max_iou, image), rows["log_odds"]
    log_odds[winners >= 0] -= np.logaddexp(0, log_odds[winners[winners >= 0]])
    return candidates.best_first(rows, "log_odds")
