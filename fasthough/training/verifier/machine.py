"""Train a kernel machine in the span of some landmarks (Nystrom's method)."""

import numpy as np
from scipy import linalg

from fasthough.data.arrays import Floats, Ints
from fasthough.kernels.machine import CHUNK, MOST_UNITS, MOST_WEIGHT, UNITS
from fasthough.kernels.patches import TURN
from fasthough.training.tuning import Machines, Steering
from fasthough.training.verifier.steering import fit_outputs, unit_spread
from fasthough.verify.machine import KernelMachine


class MachineTrainer:
    """Finds a projection and landmarks, which the machines of all folds then share.

    Args:
        inputs, folds: (n, d) on the scale of bytes, and (n,): views of objects, one for each of
            `corrections`; then negatives.
        shape: how many axes and landmarks.
    """

    def __init__(
        self,
        inputs: Floats,
        folds: Ints,
        corrections: Floats,
        shape: tuple[int, int],
        rng: np.random.Generator,
    ) -> None:
        self._folds, self._corrections, count = folds, corrections, len(corrections)
        mean, some = inputs[:count].mean(axis=0), rng.permutation(len(inputs))[: Machines.sampled]
        axes = _principal_axes(inputs[some] - mean, shape[0])
        steps = abs(axes).max(axis=0) / MOST_WEIGHT
        self._projection = np.rint(axes / steps)
        places = (inputs @ self._projection - mean @ self._projection) * steps
        scale = unit_spread(places[:count]) * np.float32(Machines.sharpness**0.5)
        places, self._scales = places * scale, steps * scale
        self._origin = -mean @ self._projection * self._scales

        wanted = shape[1] // CHUNK * CHUNK
        closest = np.argsort(abs(corrections[:, :TURN]).sum(axis=1))[: count * 3 // 4]
        negatives = count + rng.permutation(len(inputs) - count)[: wanted // 2]
        chosen = places[np.r_[negatives, rng.permutation(closest)][:wanted]]
        self._landmarks = np.rint(chosen * UNITS).clip(-MOST_UNITS, MOST_UNITS)
        landmarks = self._landmarks / UNITS
        gram = _nearness(landmarks, landmarks) + 1e-3 * np.eye(wanted)
        factor = linalg.cholesky(gram, check_finite=False)
        self._whitening = linalg.lapack.strtri(factor)[0]
        # The products of these are the kernel's values, as nearly as may be.
        self._embedded = _nearness(places, landmarks) @ self._whitening

    def fit(self, without_fold: int, rules: Steering) -> KernelMachine:
        weights, offsets = fit_outputs(
            self._embedded, self._folds, self._corrections, without_fold, rules
        )
        inputs, axes = self._projection.shape
        return KernelMachine(
            np.pad(self._projection.T, [(0, 0), (0, -inputs % CHUNK)]).astype(np.int8),
            self._scales,
            self._origin,
            self._landmarks.reshape(-1, CHUNK, axes // 2, 2).swapaxes(1, 2).astype(np.int16),
            weights @ self._whitening.T,
            offsets,
        )


def _principal_axes(rows: Floats, count: int) -> Floats:
    """(d, count), partly whitened, by one step of subspace iteration from some of the rows."""
    spanning = rows.T @ (rows @ rows[: count + 24].T)
    basis = linalg.qr(spanning, mode="economic", check_finite=False)[0]
    spanned = rows @ basis
    energies, turns = (part[..., : -count - 1 : -1] for part in np.linalg.eigh(spanned.T @ spanned))
    shares = np.maximum(energies / (energies[0] + 1e-12), 1e-4)
    return basis @ turns * shares**-Machines.whitening


def _nearness(places: Floats, landmarks: Floats) -> Floats:
    """The kernel of `kernels.machine.opinion`."""
    lengths = (places**2).sum(axis=1)[:, None] + 1 + (landmarks**2).sum(axis=1)
    return np.square(np.square(np.square(1 / (lengths - 2 * places @ landmarks.T))))
