"""Train a class's plans, and keep the one that does best on held-out objects."""

import logging
from collections.abc import Callable

import numpy as np

from fasthough.data import boxes, candidates
from fasthough.data.arrays import Ints
from fasthough.training.learner import Outcome
from fasthough.training.plans.plan import Plan
from fasthough.training.plans.planner import Planner
from fasthough.training.tuning import Planning

Learn = Callable[[Plan, Ints], Outcome]  # on the scenes with these numbers

_log = logging.getLogger(__name__)


def choose(planner: Planner, objects: Ints, learn: Learn, rng: np.random.Generator) -> Outcome:
    """Plans are tried plainest first, and each must beat the best so far by its handicap.

    Args:
        objects: (scenes,) how many of the class's objects each scene holds.
    """
    contest = _Contest(planner.first_plans[0], objects, learn)
    for plan in planner.first_plans[1:]:
        contest.challenge(plan)
    contest.challenge(planner.mirrored(contest.plan))
    if contest.plan.is_guessed:
        contest.challenge(_corrected(contest.leader()))
    contest.challenge(planner.split(contest.plan, rng))
    return contest.winner()


class _Contest:
    """Trains nothing until it must, and compares plans on a part of the scenes if they are many."""

    def __init__(self, plan: Plan, objects: Ints, learn: Learn) -> None:
        self.plan, self._learn = plan, learn
        self._all = np.arange(len(objects))
        shown = np.flatnonzero(objects)[: Planning.trial_scenes]
        enough = shown[: max(objects[shown].cumsum().searchsorted(Planning.trial_objects) + 1, 9)]
        part = np.union1d(enough, np.flatnonzero(objects == 0)[: len(enough) // 3])
        self._trial = part if 2 * len(part) < len(objects) else self._all
        self._leader: Outcome | None = None

    def leader(self) -> Outcome:
        self._leader = self._leader or self._learn(self.plan, self._trial)
        return self._leader

    def challenge(self, plan: Plan | None) -> None:
        if not plan or (needed := self.leader().held_out.ap + plan.handicap) >= 1:
            return
        outcome = self._learn(plan, self._trial)
        _log.debug(
            "%s: held-out AP %.3f of %.3f needed", outcome.model.name, outcome.held_out.ap, needed
        )
        if outcome.held_out.ap > needed:
            self.plan, self._leader = plan, outcome

    def winner(self) -> Outcome:
        return self.leader() if self._trial is self._all else self._learn(self.plan, self._all)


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
        plan.but(placements=placements, handicap=-Planning.handicap)
        if changed >= Planning.least_corrected * len(placements)
        else None
    )
