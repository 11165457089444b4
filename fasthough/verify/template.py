"""The last stage for an object that was given as one picture: its exact pose, and its match."""

from dataclasses import dataclass

import numpy as np

from fasthough.data.arrays import Candidates, Floats, Ints
from fasthough.features.pyramid import Pyramid
from fasthough.kernels import align
from fasthough.kernels.simd import FLOATS
from fasthough.runtime.checks import ANY, Checked, own_array, require, require_number
from fasthough.runtime.profiling import stage

MAX_LEVELS = 24


@dataclass(frozen=True, eq=False)
class Template(Checked):
    """A picture's edges at several resolutions, coarsest first; see `kernels.align`.

    Attributes:
        width, height: of the picture, in its pixels.
        points: (groups, 10, 16) those of all levels, a point to a lane.
        starts: (levels + 1,) where each level's groups begin.
        levels, rules: (levels, 4) and (5,).
        mix: (3,) how red, green and blue add up to the shade that is read.
    """

    width: float
    height: float
    points: Floats
    starts: Ints
    levels: Floats
    rules: Floats
    mix: Floats

    def __post_init__(self) -> None:
        require_number("a template's width", self.width, 1, 1e6)
        require_number("a template's height", self.height, 1, 1e6)
        own_array(self, "points", np.float32, (ANY, align.INNER + 1, FLOATS), 1e6)
        own_array(self, "levels", np.float64, (range(1, MAX_LEVELS + 1), align.FLOOR + 1), 1e6)
        own_array(self, "starts", np.int64, (len(self.levels) + 1,))
        own_array(self, "rules", np.float64, (align.DISSENT + 1,), 100)
        own_array(self, "mix", np.float64, (3,), 100)
        ends, divisors = (
            self.starts[[0, -1]].tolist(),
            self.points[:, [align.SLOPE, align.CONTRAST]],
        )
        is_divided = ends == [0, len(self.points)] and (np.diff(self.starts) > 0).all()
        require(is_divided, "a template's levels do not divide its points")
        require(
            min(divisors.min(), self.rules[: align.OUTSIDE].min()) >= 1e-3,
            "a template has no contrast",
        )
        steps, weights, iterations = self.levels[:, : align.FLOOR].T
        in_range = steps.min() >= 1e-3 and weights.min() >= 0 and iterations.max() <= 50
        require(in_range, "a template's levels are out of range")

    def align(self, pyramid: Pyramid, rows: Candidates, sizes: tuple[float, float]) -> None:
        """Move each candidate to its exact pose, and give it its `match`, from -1 to 1."""
        edges, sides = (
            (self.points, self.starts, self.levels, self.mix),
            (float(self.width), float(self.height)),
        )
        with stage("align"):
            align.align(pyramid.canvas[0], rows, edges, sides, self.rules, sizes)
