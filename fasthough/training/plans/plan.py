"""One way to search for a class, and the poses that it votes for."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from fasthough.data import candidates
from fasthough.data.arrays import Candidates, Floats, Ints
from fasthough.data.settings import Recipe
from fasthough.kernels.parts import Sizes
from fasthough.model.class_model import SMALLEST_SIZE
from fasthough.search.scales import override
from fasthough.training.examples.screening import Census
from fasthough.training.examples.views import Symmetry
from fasthough.training.tuning import Posing, Tracing
from fasthough.voting.orientations import Orientations
from fasthough.voting.poses import Poses


@dataclass(frozen=True, eq=False)
class Plan:
    """A class's objects, each with its pose and its component, and the freedom that they have.

    Attributes:
        classes: how many are learned in all.
        label_sizes, placements, components: (objects,) each one's size as labelled, where it lies,
            and the number of its component.
        either_way: the degrees that objects may turn.
        by_quarters: whether they do so only by right angles.
        mirror: whether mirror images are searched.
        symmetries: the turns and flips that leave an object looking the same.
        roundness, mirror_turn: see `Component`.
        is_guessed: whether the angles were worked out from upright boxes.
        is_shapeless: whether the objects have so little in common that their surroundings say much.
        floor_share: what is left of the contrast floors, if the objects are faint.
        handicap: the held-out AP by which it must beat a plainer plan.
    """

    census: Census
    recipe: Recipe
    classes: int
    label_sizes: Floats
    placements: Candidates
    components: Ints
    either_way: float = 0.0
    by_quarters: bool = False
    mirror: bool = False
    symmetries: tuple[Symmetry, ...] = (Symmetry(),)
    roundness: float = 0.0
    mirror_turn: float = 0.0
    is_guessed: bool = False
    is_shapeless: bool = False
    floor_share: float = 1.0
    handicap: float = 0.0

    def but(self, **changes: object) -> Self:
        return replace(self, **changes)  # type: ignore[arg-type]

    @property
    def turns_freely(self) -> bool:
        return self.either_way > 0 and not self.by_quarters

    @cached_property
    def sizes(self) -> Sizes:
        """The range to search. A turned object is smaller than its upright box."""
        (low, high), own = self.census.sizes, candidates.sizes(self.placements)
        ratio = min(float(np.quantile(own, 0.1) / np.quantile(self.label_sizes, 0.1)), 1.0)
        sizes = (max(min(low * ratio, float(own.min())), SMALLEST_SIZE), high)
        return override(sizes, self.recipe.min_size, self.recipe.max_size)

    @property
    def has_templates(self) -> bool:
        """Whether each component will be aligned with its own picture."""
        return self.recipe.templates and len(self.placements) <= Tracing.most_pictures

    @property
    def leans(self) -> bool:
        """Whether a candidate's angle is refined, if only by the little that a camera tilts.

        Quarter turns are those of drawings, whose thin symbols any lean would fatten.
        """
        return self.turns_freely or (self.recipe.examines and not self.by_quarters)

    @property
    def object_size(self) -> float:
        """The pixels that objects are scaled to for voting. With a scout, coarse votes will do."""
        size = self.recipe.voting.object_size
        if not self.recipe.examines:
            return size
        useful = max(self.sizes[0] * Posing.enlargement, Posing.least_size)
        return min(size * (Posing.turning_size if self.either_way else 1), useful)

    @property
    def vote_trust(self) -> float:
        """How much the votes count beside the later stages. Coarse or thinned ones say little."""
        trust = min(self.object_size / Posing.trusted_size, 1.0) ** 2
        return trust * Posing.turning_trust if self.either_way else trust

    @cached_property
    def poses(self) -> list[Poses]:
        """Those of each component."""
        aspects = self.placements["width"] / self.placements["height"]
        return [
            self._poses(aspects[self.components == n]) for n in range(self.components.max() + 1)
        ]

    def _poses(self, aspects: Floats) -> Poses:
        shapes = self._shapes(aspects)
        # Each level also votes for objects a little off its scale, so the pyramid can be coarse.
        # With many classes or angles the votes outweigh the pyramid, and that no longer pays.
        few = self.classes <= Posing.few_classes and not self.either_way
        ratios = 2 ** (
            np.array([-0.25, 0.25] if few else [0.0]) / self.recipe.voting.levels_per_octave
        )
        return Poses(
            (ratios[:, None, None] * shapes).reshape(-1, 2), self._orientations(shapes.max())
        )

    @property
    def _usual_angle(self) -> float:
        """The right angle nearest to how objects lie: labels need not start at the top left."""
        angles = np.radians(self.placements["angle"]) * np.where(self.placements["mirrored"], -1, 1)
        return 90.0 * round(np.angle(np.exp(1j * angles).sum(), deg=True) / 90)

    def _orientations(self, length: float) -> Orientations:
        period = 360 / sum(not form.mirrored for form in self.symmetries)
        if self.turns_freely:
            step = np.clip(math.degrees(2 * Posing.tip_travel / length), *Posing.angle_steps)
            return Orientations.spanning(
                self.either_way, float(step), period, self.mirror, self._usual_angle
            )
        count = round(period / 90) if self.by_quarters else 1
        return Orientations(count, 90.0, period, False, self.mirror)

    def _shapes(self, aspects: Floats) -> Floats:
        """(shapes, 2) sides in bins, across the middle 80% of the aspects."""
        settings, (low, high) = self.recipe.voting, np.log(np.quantile(aspects, [0.1, 0.9]))
        most = 1 if self.turns_freely else Posing.most_aspects[self.recipe.examines]
        count = min(max(math.ceil((high - low) / settings.aspect_step), 1), most)
        roots = np.exp((low + (high - low) * (np.arange(count) + 0.5) / count) / 2)
        shapes, usual = np.column_stack([roots, 1 / roots]), self.object_size / settings.bin_pixels
        turning = min(Posing.longest_turning_side * usual, Posing.most_bins)
        return shapes * min(
            usual * max(1, Posing.short_side / shapes.min()),
            (turning if self.turns_freely else Posing.longest_side) / shapes.max(),
            Posing.most_bins / shapes.max(axis=0).prod() ** 0.5,
        )
