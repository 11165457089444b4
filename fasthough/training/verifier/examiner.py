"""Train one component's examiner."""

from collections.abc import Callable

import numpy as np

from fasthough.data.arrays import Floats, Ints
from fasthough.kernels.examine import ROOT_UNITS
from fasthough.kernels.histograms import CHANNELS
from fasthough.kernels.patches import TURN
from fasthough.runtime.profiling import stage
from fasthough.training.examples.views import Views
from fasthough.training.plans.plan import Plan
from fasthough.training.tuning import Examining, Scouting
from fasthough.training.verifier.machine import MachineTrainer
from fasthough.verify.examiner import Examiner


class ExaminerTrainer:
    """Shares the verifier's window and its negatives.

    Args:
        describe: views to the features of their finest cells.
        share: see `Examiner`.
    """

    def __init__(
        self,
        plan: Plan,
        objects: Views,
        describe: Callable[[Views], Floats],
        share: float,
        rng: np.random.Generator,
    ) -> None:
        self._share, self._rng = share, rng
        self._looks = 0 if plan.has_templates else Examining.looks[bool(plan.either_way)]
        self._jitter = Examining.jitter._replace(turn=Examining.jitter.turn * plan.leans)
        count = int(np.clip(Examining.views_per_object * len(objects), *Examining.views))
        views, self._corrections = objects.strays(count, plan.symmetries, self._jitter, rng)
        self._shape = (
            Examining.axes,
            int(np.clip(Examining.per_object * len(objects), *Examining.landmarks)),
        )
        self._roots, self._folds = [_roots(describe(views))], views.folds
        self._machines: MachineTrainer | None = None

    def add_negatives(self, finest: Floats, folds: Ints) -> None:
        self._roots.append(_roots(finest))
        self._folds, self._machines = np.append(self._folds, folds), None

    def fit(self, without_fold: int = -1) -> Examiner:
        with stage("learn examiner"):
            self._machines = self._machines or MachineTrainer(
                np.vstack(self._roots), self._folds, self._corrections, self._shape, self._rng
            )
            machine = self._machines.fit(without_fold, Examining.steering)
        return Examiner(
            machine,
            limits=np.array([Examining.limit] * TURN + [Scouting.limit * self._jitter.turn]),
            share=self._share,
            floor=Examining.floor,
            steps=Examining.steps,
            looks=self._looks,
            settled=Examining.settled,
            probing=np.array(Examining.probing),
        )


def _roots(finest: Floats) -> Floats:
    roots = np.minimum(np.sqrt(abs(finest)) * ROOT_UNITS, 255)
    return roots.reshape(len(finest), finest.shape[1] * CHANNELS)
