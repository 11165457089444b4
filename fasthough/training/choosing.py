"""Train a class's plans, and keep the one that does best on held-out objects."""

import logging
from collections.abc import Callable, Sequence

import numpy as np

from fasthough.data import boxes, candidates
from fasthough.training.learner import Outcome
from fasthough.training.plans.plan import Plan
from fasthough.training.plans.proposing import Option
from fasthough.training.tuning import Planning

_log = logging.getLogger(__name__)


def choose(options: Sequence[Option], learn: Callable[[Plan], Outcome]) -> Outcome:
    """`options` come plainest first, and each must beat the best before it by its handicap."""
    best, split = learn(options[0].plan), options[0].split
    for option in options[1:]:
        if _can_win(option.plan, best):
            winner = _better(best, learn(option.plan), option.plan.handicap)
            best, split = winner, split if winner is best else option.split
    if best.task.plan.is_guessed and (corrected := _corrected(best)):
        best = _better(best, learn(corrected), -Planning.handicap)
    if split and _can_win(split, best):
        split = split.but(placements=best.task.plan.placements)
        best = _better(best, learn(split), split.handicap)
    return best


def _can_win(plan: Plan, best: Outcome) -> bool:
    return best.held_out.ap + plan.handicap < 1


def _better(holder: Outcome, challenger: Outcome, handicap: float) -> Outcome:
    was, now = holder.held_out.ap, challenger.held_out.ap
    _log.debug("%s: held-out AP %.3f, against %.3f + %.3f", holder.model.name, now, was, handicap)
    return challenger if now > was + handicap else holder


def _corrected(outcome: Outcome) -> Plan | None:
    """The plan with each object posed as a detector that never saw it found it, if that differs."""
    task, held_out = outcome.task, outcome.held_out
    plan, changed = task.plan, 0
    placements = plan.placements.copy()
    period = plan.poses[0].orientations.period
    for scene in np.unique(held_out.scenes).tolist():
        found, crops = held_out.rows.compress(held_out.scenes == scene), task.crops_in(scene)
        found = candidates.best_first(found, "log_odds")
        drawn = np.array([task.crops[number].xyxy for number in crops]).reshape(-1, 4)
        fits = (
            boxes.iou(drawn, candidates.upright_boxes(found, plan.roundness)) >= Planning.posing_iou
        )
        for number, fitting in zip(crops, fits, strict=True):
            if (
                fitting.any()
                and (row := found[fitting.argmax()])["log_odds"] > Planning.posing_odds
            ):
                turn = boxes.wrapped(row["angle"] - placements["angle"][number], period)
                changed += abs(turn) > Planning.upright_degrees
                placements[number] = row
    return (
        plan.but(placements=placements)
        if changed >= Planning.least_corrected * len(placements)
        else None
    )
