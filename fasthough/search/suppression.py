"""Keep one candidate for each object: among proposals, within a class, and between classes."""

import numpy as np

from fasthough.data.arrays import Candidates, Ints, Mask
from fasthough.kernels.merge import merge
from fasthough.kernels.suppress import ANY_TURN, contest
from fasthough.model import Model
from fasthough.model.parts import Parts
from fasthough.model.rules import SearchRules

UNCUT = (0.0, 0.0)


def suppress(
    rows: Candidates, score: str, max_iou: float, max_turn: float = ANY_TURN
) -> Candidates:
    """The rows, by part and best first by the field `score`, that no better one of it overlaps."""
    limits = np.array([[max_iou, 1.0, max_turn]])
    rows, winners = contest(rows, rows[score].copy(), rows["part"].copy(), limits, UNCUT)
    return rows.compress(winners < 0)


def distinct(rows: Candidates, score: str, rules: SearchRules) -> Candidates:
    """Without those that would be refined to the same place as a better one."""
    return suppress(rows, score, rules.same_proposal, rules.same_angle)


def rivals(
    rows: Candidates, max_iou: float, image: tuple[float, float] = UNCUT
) -> tuple[Candidates, Ints]:
    """The rows best first, each with the better one that reads it as another class, or -1."""
    rows, winners = _together(rows, "log_odds", max_iou, image)
    return rows, np.where(rows["owner"][winners] != rows["owner"], winners, -1)


def leaders(rows: Candidates, parts: Parts, rules: SearchRules) -> tuple[Candidates, Ints]:
    """The rows, and the positions of those that may yet be reported: each the best of its class
    at its place and angle, and not far behind another class."""
    rows, winners = contest(
        rows, rows["log_odds"].copy(), rows["owner"].copy(), parts.limits.leading, UNCUT
    )
    chosen = ((winners < 0) & (rows["log_odds"] > rules.worth_settling)).nonzero()[0]
    if parts.owners[-1] and len(chosen) > 1:
        chosen = chosen[
            _contenders(rows.take(chosen), "log_odds", rules, rules.most_settled, rules.far_behind)
        ]
    return rows, chosen


def uncrowded(rows: Candidates, rules: SearchRules) -> Candidates:
    """Without the weakest proposals at a place that very many classes claim."""
    return rows.compress(_contenders(rows, "scout", rules, rules.most_rivals, np.inf))


def _contenders(rows: Candidates, score: str, rules: SearchRules, most: int, margin: float) -> Mask:
    """Which are among the `most` best at their place, and within `margin` of the very best."""
    order, kept = (-rows[score]).argsort(kind="stable"), np.empty(len(rows), bool)
    ranked, winners = _together(rows.take(order), score, rules.same_object, UNCUT)
    places = np.where(winners < 0, np.arange(len(rows)), winners)
    by_place = places.argsort(kind="stable")
    ranks = np.arange(len(rows)) - places[by_place].searchsorted(places[by_place])
    behind = (ranked[score][places] - ranked[score])[by_place]
    kept[order[by_place]] = (ranks < most) & (behind < margin)
    return kept


def _together(
    rows: Candidates, score: str, max_iou: float, image: tuple[float, float]
) -> tuple[Candidates, Ints]:
    limits = np.array([[max_iou, 1.0, ANY_TURN]])
    return contest(rows, rows[score].copy(), np.zeros(len(rows), np.int32), limits, image)


def decide(model: Model, rows: Candidates, image: tuple[float, float]) -> Candidates:
    """Those that survive. One that may be a second object, or another class's, is only demoted."""
    rules, (loose, strict, _) = model.rules, model.parts.limits
    rows, winners = contest(rows, rows["log_odds"].copy(), rows["owner"].copy(), loose, image)
    if rules.merging:
        merge(rows, winners, (rules.merging, rules.support, rules.sure, rules.same_angle))
    rows = rows.compress(winners < 0)
    if strict is not loose and len(rows) > 1:
        rows, winners = contest(rows, rows["log_odds"].copy(), rows["owner"].copy(), strict, image)
        log_odds, beaten = rows["log_odds"], (winners >= 0).nonzero()
        log_odds[beaten] = -np.logaddexp(0, -log_odds[beaten]) - rules.doubt
    if len(model.classes) > 1:
        rows, winners = rivals(rows, rules.same_object, image)
        log_odds, beaten = rows["log_odds"], (winners >= 0).nonzero()
        log_odds[beaten] -= np.logaddexp(0, log_odds[winners[beaten]])
    return rows
