"""How the upright box of a turned object follows from its shape, and its shape from such boxes."""

from typing import NamedTuple

import numpy as np

from fasthough.data import boxes, candidates
from fasthough.data.arrays import Candidates, Floats, Mask
from fasthough.training.tuning import Aligning

_ROUNDNESSES = np.linspace(0, 1, 5)
USUAL_ROUNDNESS = 0.5
_LOG_ASPECTS = np.arange(0, 3.3, 0.1)
_AXES = np.arange(0, 180, 2.5)
_SPREADS = np.linspace(-2.5, 2.5, 11)


class Silhouette(NamedTuple):
    """A class's shape.

    Attributes:
        aspect, spread: the typical log of width over height, and its deviation.
        roundness: see `boxes.upright_sides`.
    """

    aspect: float
    spread: float
    roundness: float

    def place(self, xyxy: Floats, angles: Floats, mirrored: Mask) -> tuple[Candidates, Floats]:
        """(n, k) objects that fill (n, 4) boxes at (n, k) angles, and how badly each does."""
        drawn = boxes.sides(xyxy)[:, None]
        shapes = _unit_sides(self.aspect + self.spread * _SPREADS)
        spans = boxes.upright_sides(shapes, angles[..., None], self.roundness)
        misfits = _errors(spans, drawn[:, None]) ** 2 + _SPREADS**2
        best = misfits.argmin(axis=-1)
        spans = np.take_along_axis(spans, best[..., None, None], axis=2)[:, :, 0]
        sides = shapes[best] * np.sqrt((drawn / spans).prod(axis=-1, keepdims=True))
        # Square to the image, a box is the object's own rectangle.
        square = boxes.wrapped(angles, 90)[..., None] == 0
        sides = np.where(square, boxes.upright_sides(drawn, angles), sides)
        centres = boxes.centres(xyxy).repeat(angles.shape[1], axis=0)
        flips = np.broadcast_to(mirrored, angles.shape).ravel()
        rows = candidates.place(centres, sides.reshape(-1, 2), angles.ravel(), flips)
        return rows.reshape(angles.shape), misfits.min(axis=-1)


def fit_silhouette(
    xyxy: Floats, angles: Floats, mirrored: Mask, axis_costs: Floats | None = None
) -> tuple[Silhouette, float]:
    """The shape that best explains these boxes, and the turn that lays its long axis along x.

    Args:
        angles: (n,) of the objects, up to one turn that all share.
        axis_costs: what else speaks against each of `axes()` as that turn.
    """
    drawn, hand = boxes.sides(xyxy), np.where(mirrored, -1, 1)
    shapes = _unit_sides(_LOG_ASPECTS)[:, None, None]
    turned = angles + hand * _AXES[:, None]
    costs = np.empty((len(_ROUNDNESSES), len(_LOG_ASPECTS), len(_AXES)))
    for index, roundness in enumerate(_ROUNDNESSES):
        spans = boxes.upright_sides(shapes, turned, roundness)
        costs[index] = _cost(spans, drawn) + (roundness - USUAL_ROUNDNESS) ** 2 * 4
    # Where the boxes leave it open, the object is no thinner than it must be.
    costs += _LOG_ASPECTS[:, None] / 2 + (0 if axis_costs is None else axis_costs)
    rounding, aspect, axis = np.unravel_index(costs.argmin(), costs.shape)
    spans = boxes.upright_sides(shapes[aspect, 0], turned[axis], _ROUNDNESSES[rounding])
    spread = 2 * np.median(abs(_errors(spans, drawn))) * Aligning.box_noise
    silhouette = Silhouette(_LOG_ASPECTS[aspect], max(float(spread), 0.03), _ROUNDNESSES[rounding])
    return silhouette, float(_AXES[axis])


def axes() -> Floats:
    """The turns that `fit_silhouette` tries, in degrees."""
    return _AXES


def fit_roundness(placements: Candidates, xyxy: Floats) -> float:
    """The roundness at which turned rectangles best give these upright boxes."""
    spans = boxes.upright_sides(
        candidates.sides(placements), placements["angle"], _ROUNDNESSES[:, None]
    )
    return float(
        _ROUNDNESSES[np.median(abs(np.log(spans / boxes.sides(xyxy))), axis=(1, 2)).argmin()]
    )


def _unit_sides(log_aspects: Floats) -> Floats:
    return np.exp(log_aspects[..., None] * [0.5, -0.5])


def _errors(spans: Floats, drawn: Floats) -> Floats:
    """How far the aspect of each upright box is from the drawn one's, in deviations."""
    ratios = spans[..., 0] / spans[..., 1] * (drawn[..., 1] / drawn[..., 0])
    return np.log(ratios) / Aligning.box_noise


def _cost(spans: Floats, drawn: Floats) -> Floats:
    """Minus the log likelihood of the boxes: their aspects should fit, and their sizes agree."""
    log_sizes = np.log((drawn / spans).prod(axis=-1)) / 2
    variety = np.log(log_sizes.var(axis=-1) + Aligning.box_noise**2) * len(drawn) / 2
    return np.log1p(_errors(spans, drawn) ** 2 / 2).sum(axis=-1) + variety
