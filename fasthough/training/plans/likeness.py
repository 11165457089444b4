"""Compare objects with each other in many poses, and find the poses in which all agree."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fasthough.data.arrays import Candidates, Floats, Ints
from fasthough.features.pyramid import Pyramid
from fasthough.kernels.histograms import BLOCK
from fasthough.training.tuning import Aligning, Verifying
from fasthough.verify.channels import LIGHTNESS, channel_bank
from fasthough.verify.hog import PyramidHog

_NEGLIGIBLE = 0.02  # of a look's energy: what rendering alone can change


class Window:
    """What objects are compared by: coarse gradients and brightness, less what all poses share."""

    def __init__(self, log_aspect: float = 0.0, is_round: bool = False) -> None:
        stretch = np.exp(np.array([1, -1]) * log_aspect / 4)
        across, down = np.maximum(np.rint(Aligning.cells * stretch), 3).astype(int).tolist()
        context, floor = 0.0 if is_round else Verifying.context, Verifying.contrast_floor
        self._hog = PyramidHog(
            across, down, 2, context, Aligning.cell_pixels, BLOCK, channel_bank(), floor
        )
        middles = (self._hog.cells[:-1, :2] + 0.5) / (across, down) - 0.5
        self._cells = np.flatnonzero(np.hypot(*middles.T) <= (0.5 if is_round else 1))
        self._mean: Floats | None = None

    def looks(self, pyramids: Sequence[Pyramid], placements: Candidates) -> Floats:
        """(n, k, d) unit vectors for (n, k) placements. The first call settles what all share."""
        looks = self.measure(pyramids, placements)
        if self._mean is None:
            self._mean = looks.mean(axis=(0, 1))
        looks -= self._mean
        looks /= np.sqrt(np.einsum("nkd,nkd->nk", looks, looks))[..., None] + 1e-9
        return looks

    def measure(self, pyramids: Sequence[Pyramid], placements: Candidates) -> Floats:
        """(n, k, d) as they are seen."""
        return np.stack([*map(self._measure, pyramids, placements)])

    def _measure(self, pyramid: Pyramid, placements: Candidates) -> Floats:
        cells = self._hog.features(pyramid, placements)[:, self._cells, : LIGHTNESS + 1]
        lightness = cells[..., LIGHTNESS] - cells[..., LIGHTNESS].mean()
        np.sqrt(np.maximum(cells, 0, out=cells), out=cells)
        cells[..., LIGHTNESS] = lightness * (
            Aligning.lightness * cells[..., 0].mean() / (lightness.std() + 0.02)
        )
        return cells.reshape(len(cells), -1)


class Agreement(NamedTuple):
    """A pose for each object.

    Attributes:
        choices: (n,) those poses.
        likeness: the mean cosine between two objects in them.
        scores: (n, k) how well each object, in each pose, fits the others as they lie.
    """

    choices: Ints
    likeness: float
    scores: Floats


def likeness(looks: Floats) -> float:
    """The mean product of two different rows of (n, d)."""
    total, count = looks.sum(axis=0), len(looks)
    return float(total @ total - np.vdot(looks, looks)) / max(count * (count - 1), 1)


def agree(looks: Floats, bonus: Floats, starts: Ints, passes: int) -> Agreement:
    """Let each object take the pose nearest to all the others, again and again, from each start.

    Args:
        looks: (n, k, d).
        bonus: (n, k) added to each pose's likeness; minus infinity rules it out.
        starts: (s, n) first choices.
    """
    count, objects = len(looks), np.arange(len(looks))
    flat, own = looks.reshape(-1, looks.shape[2]), looks @ looks.transpose(0, 2, 1)
    best, best_value, choices = None, -np.inf, starts
    for turn in range(passes + 1):
        sums = np.stack([looks[objects, row].sum(axis=0) for row in choices])
        scores = (sums @ flat.T).reshape(len(choices), count, -1) - own[objects, choices]
        scores /= max(count - 1, 1)
        likenesses = np.take_along_axis(scores, choices[..., None], axis=2).mean(axis=(1, 2))
        values = likenesses + 2 * bonus[objects, choices].mean(axis=1)
        if best is None or values.max() > best_value:
            best_value, start = values.max(), values.argmax()
            best = Agreement(choices[start], float(likenesses[start]), scores[start])
        # Half of a small class moves at a time, or its objects would swap poses for ever.
        moves = (objects + turn) % 2 == 0 if count < 12 else True
        choices = np.unique(np.where(moves, (scores + bonus).argmax(axis=2), choices), axis=0)
    assert best
    return best


def seeded_starts(looks: Floats, bonus: Floats) -> Ints:
    """(s, n) every object as its bonus alone would have it, or as it best matches one other."""
    favourites = bonus.argmax(axis=1)
    seeds = np.linspace(0, len(looks) - 1, min(Aligning.starts, len(looks))).astype(int)
    scores = looks.reshape(-1, looks.shape[2]) @ looks[seeds, favourites[seeds]].T
    return np.vstack([favourites, (scores.T.reshape(-1, *bonus.shape) + bonus).argmax(axis=2)])


def asymmetry(measured: Floats, others: Floats) -> float:
    """From 0 to 1: how well the objects agree on what a turn or a flip changes.

    Args:
        measured, others: (n, d) each object as it lies, and after that turn or flip.
    """
    changes = measured - others
    energy = np.vdot(changes, changes) + _NEGLIGIBLE * np.vdot(measured, measured)
    return likeness(changes) / (float(energy) / len(changes) + 1e-12)
