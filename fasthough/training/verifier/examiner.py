"""Train one component's examiner: a kernel machine in the span of some landmarks (Nystrom)."""

from collections.abc import Callable

import numpy as np
from scipy import linalg

from fasthough.data.arrays import Floats, Ints
from fasthough.kernels.examine import AXES, MOST_UNITS, ROOT_UNITS
from fasthough.kernels.histograms import CHANNELS
from fasthough.kernels.patches import TURN
from fasthough.runtime.profiling import stage
from fasthough.training.examples.views import Views
from fasthough.training.plans.plan import Plan
from fasthough.training.tuning import Examining, Scouting
from fasthough.training.verifier.steering import fit_outputs, unit_spread
from fasthough.verify.examiner import Examiner


class ExaminerTrainer:
    """Shares the verifier's window and its negatives.

    Args:
        describe: views to the features of their finest cells.
    """

    def __init__(
        self,
        plan: Plan,
        objects: Views,
        describe: Callable[[Views], Floats],
        rng: np.random.Generator,
    ) -> None:
        self._rng, self._looks = rng, 0 if plan.has_templates else Examining.looks
        self._jitter = Examining.jitter._replace(turn=Examining.jitter.turn * plan.leans)
        count = int(np.clip(Examining.views_per_object * len(objects), *Examining.views))
        views, self._corrections = objects.strays(count, plan.symmetries, self._jitter, rng)
        self._groups = (
            int(np.clip(Examining.per_object * len(objects), *Examining.landmarks)) // AXES
        )
        self._roots, self._folds = [_roots(describe(views))], views.folds
        self._inputs: Floats | None = None

    def add_negatives(self, finest: Floats, folds: Ints) -> None:
        """Each call finds the projection and the landmarks anew, which all folds then share."""
        with stage("learn examiner"):
            self._roots.append(_roots(finest))
            self._folds = np.append(self._folds, folds)
            self._inputs = None

    def fit(self, without_fold: int = -1) -> Examiner:
        with stage("learn examiner"):
            if self._inputs is None:
                self._inputs = self._embed()
            weights, offsets = fit_outputs(
                self._inputs, self._folds, self._corrections, without_fold, Examining.steering
            )
        return Examiner(
            projection=self._projection.reshape(-1, CHANNELS // 2, 2, AXES).swapaxes(2, 3),
            unit=self._unit,
            origin=self._origin,
            landmarks=self._landmarks.reshape(-1, AXES, AXES).swapaxes(1, 2),
            weights=(weights @ self._whitening.T).reshape(len(weights), -1, AXES).swapaxes(0, 1),
            offsets=offsets,
            limits=np.array([Examining.limit] * TURN + [Scouting.limit * self._jitter.turn]),
            share=Examining.share,
            floor=Examining.floor,
            steps=Examining.steps,
            looks=self._looks,
            settled=Examining.settled,
            probing=np.array(Examining.probing),
        )

    def _embed(self) -> Floats:
        """(n, landmarks) inputs whose products are the kernel's values, as nearly as may be."""
        roots, count, rng = np.vstack(self._roots), len(self._corrections), self._rng
        mean = self._roots[0].mean(axis=0)
        axes = _principal_axes(roots[rng.permutation(len(roots))[: Examining.sampled]] - mean)
        axes = np.rint(axes * (MOST_UNITS / abs(axes).max()))
        points = roots @ axes - mean @ axes
        scale = unit_spread(points[:count]) * np.float32(Examining.sharpness**0.5)
        points, self._origin = points * scale, -mean @ axes * scale
        self._projection, self._unit = axes.astype(np.int16), float(scale) / ROOT_UNITS
        half = self._groups * AXES // 2
        closest = np.argsort(abs(self._corrections[:, :TURN]).sum(axis=1))[: count * 3 // 4]
        negatives = count + rng.permutation(len(roots) - count)[:half]
        self._landmarks = points[np.r_[negatives, rng.permutation(closest)][: 2 * half]]
        gram = _nearness(self._landmarks, self._landmarks) + 1e-3 * np.eye(2 * half)
        factor = linalg.cholesky(gram, check_finite=False)
        self._whitening = linalg.solve_triangular(
            factor, np.eye(2 * half), check_finite=False
        ).astype(np.float32)
        return _nearness(points, self._landmarks) @ self._whitening


def _roots(finest: Floats) -> Floats:
    return np.sqrt(np.maximum(finest, 0)).reshape(len(finest), finest.shape[1] * CHANNELS)


def _principal_axes(rows: Floats) -> Floats:
    """(d, AXES), partly whitened, by one step of subspace iteration from some of the rows."""
    basis = linalg.qr(rows.T @ (rows @ rows[: AXES + 24].T), mode="economic", check_finite=False)[0]
    spanned = rows @ basis
    energies, turns = (part[..., : -AXES - 1 : -1] for part in np.linalg.eigh(spanned.T @ spanned))
    return (
        basis @ turns * np.maximum(energies / (energies[0] + 1e-12), 1e-4) ** -Examining.whitening
    )


def _nearness(points: Floats, landmarks: Floats) -> Floats:
    """The kernel of `kernels.examine.opinion`."""
    base = (
        (points**2).sum(axis=1)[:, None] + 1 + (landmarks**2).sum(axis=1) - 2 * points @ landmarks.T
    )
    return np.square(np.square(np.square(1 / base)))
