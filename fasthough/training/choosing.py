"""Train a class's plans, and keep the one that does best on held-out objects."""

import logging
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from fasthough.data import boxes, candidates
from fasthough.data.arrays import Ints
from fasthough.training.learner import Outcome
from fasthough.training.outlining import fit_bulges, sightings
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
    return _outlined(contest.winner()) if contest.plan.is_guessed else contest.winner()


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
        if not plan:
            return
        best = self.leader().held_out.ap
        if (needed := best + min(plan.handicap, Planning.most_handicap * best**2)) >= 1:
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
    plan, (numbers, found) = outcome.task.plan, sightings(outcome.task, outcome.held_out)
    placements, was = plan.placements.copy(), plan.placements[numbers]
    placements[numbers] = found
    turns = boxes.wrapped(found["angle"] - was["angle"], plan.poses[0].orientations.period)
    shifts = np.hypot(found["x"] - was["x"], found["y"] - was["y"]) / candidates.sizes(was)
    changed = (abs(turns) > Planning.upright_degrees) | (shifts > Planning.posing_shift)
    if not changed.any() or changed.mean() < Planning.least_corrected:
        return None
    return plan.but(placements=placements, handicap=-Planning.handicap)


def _outlined(outcome: Outcome) -> Outcome:
    """With each component's bulges."""
    task, (numbers, found) = outcome.task, sightings(outcome.task, outcome.held_out)
    drawn = np.array([task.crops[number].xyxy for number in numbers]).reshape(-1, 4)
    components = []
    for number, component in enumerate(outcome.model.components):
        own = found["component"] == number
        bulges = fit_bulges(found.compress(own), drawn[own], component.roundness)
        components.append(replace(component, bulges=bulges))
    return outcome._replace(model=replace(outcome.model, components=tuple(components)))
