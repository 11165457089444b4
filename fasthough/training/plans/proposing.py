"""Which plans are worth training for a class. Held-out objects then decide among them."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fasthough.data import boxes, candidates
from fasthough.data.arrays import Floats
from fasthough.data.settings import Recipe
from fasthough.training.examples.sampling import Crop
from fasthough.training.examples.screening import Census
from fasthough.training.examples.views import Symmetry
from fasthough.training.plans import components
from fasthough.training.plans.alignment import Aligner, Alignment
from fasthough.training.plans.likeness import Agreement
from fasthough.training.plans.plan import Plan
from fasthough.training.tuning import Planning


class Option(NamedTuple):
    """A plan, and the same with more components, which is tried only if that plan wins."""

    plan: Plan
    split: Plan | None


def propose_plans(
    census: Census, crops: Sequence[Crop], recipe: Recipe, classes: int, rng: np.random.Generator
) -> list[Option]:
    """The plainest first."""
    planner = _Planner(census, crops, recipe, classes)
    return [Option(plan, planner.split(plan, rng)) for plan in planner.plans()]


class _Planner:
    def __init__(self, census: Census, crops: Sequence[Crop], recipe: Recipe, classes: int) -> None:
        self.crops, self.aligner = crops, Aligner(crops)
        self.rotation, self.mirror = recipe.rotation, recipe.mirror
        self.can_tell = len(crops) >= Planning.least_objects and recipe.method is not None
        upright = self.aligner.upright
        labelled = upright if self.corners is None else candidates.from_corners(self.corners)
        sizes, groups = candidates.sizes(labelled), components.by_aspect(upright)
        self.upright = Plan(census, recipe, classes, sizes, upright, groups)

    def plans(self) -> list[Plan]:
        if self.rotation != "auto":
            either_way = 180.0 if self.rotation is True else float(self.rotation)
            return self._turning(either_way) if either_way else self._unturned()
        if self._labels_turn:
            return self._turning(180.0)
        if not self.can_tell:
            return self._unturned()
        still, turned = (
            self.aligner.sketch(0, self._may_mirror),
            self.aligner.sketch(180, self._may_mirror),
        )
        if (handicap := self._handicap(still, turned)) is None:
            return self._unturned()
        square = self.aligner.sketch(180, self._may_mirror, every=90)
        by_quarters = square.likeness >= Planning.quarter_share * turned.likeness
        return [self._unturned()[0], self._turning(180.0, by_quarters)[-1].but(handicap=handicap)]

    def split(self, plan: Plan, rng: np.random.Generator) -> Plan | None:
        if (
            not self.can_tell
            or plan.components.any()
            or len(self.crops) < 2 * Planning.least_component
        ):
            return None
        groups = components.by_looks(self.aligner.looks_of_all(plan.placements), rng)
        return None if groups is None else plan.but(components=groups, handicap=Planning.handicap)

    @cached_property
    def corners(self) -> Floats | None:
        """Every object's labelled rectangle, if the labels are turned ones."""
        if all(crop.corners is None for crop in self.crops):
            return None
        return np.array(
            [boxes.corners_of(c.xyxy) if c.corners is None else c.corners for c in self.crops]
        )

    @property
    def _labels_turn(self) -> bool:
        """Whether people drew rectangles at an angle, rather than tracing outlines or none."""
        if self.corners is None:
            return False
        is_tilted = abs(boxes.wrapped(boxes.angles(self.corners), 90)) > Planning.tilted_degrees
        drawn = self.aligner.xyxy
        is_drawn = (
            abs(boxes.bounds(self.corners) - drawn) <= 0.02 * boxes.sizes(drawn)[:, None]
        ).all(axis=1)
        return bool(np.mean(is_tilted & is_drawn) >= Planning.least_turned)

    @property
    def _may_mirror(self) -> bool:
        return self.mirror is True or (self.mirror == "auto" and self.can_tell)

    def _unturned(self) -> list[Plan]:
        plain = self._with_symmetries(self.upright)
        return self._with_mirror(plain, 0) if self._may_mirror else [plain]

    def _turning(self, either_way: float, by_quarters: bool = False) -> list[Plan]:
        base = self.upright.but(either_way=either_way, by_quarters=by_quarters)
        plain = self._aligned(base)
        return self._with_mirror(plain, either_way) if self._may_mirror else [plain]

    def _with_mirror(self, plain: Plan, either_way: float) -> list[Plan]:
        """`plain`, and after it the same with mirror images if there is a sign of them."""
        if self.mirror is True:
            return [self._aligned(plain.but(mirror=True))]
        every = 90 * plain.by_quarters
        one_way, both = (self.aligner.sketch(either_way, flip, every) for flip in (False, True))
        if (handicap := self._handicap(one_way, both)) is None:
            return [plain]
        mirrored = self._aligned(plain.but(mirror=True, handicap=handicap))
        return [plain] if any(form.mirrored for form in mirrored.symmetries) else [plain, mirrored]

    def _handicap(self, plain: Agreement, freer: Agreement) -> float | None:
        """What more freedom must gain in AP; None if too few objects, or too little, gain by it."""
        gain = freer.likeness / max(plain.likeness, 1e-3)
        if gain < Planning.least_gain or self.aligner.share_unusual(freer) < Planning.least_turned:
            return None
        is_evident = gain >= Planning.evident_gain and freer.likeness >= Planning.evident_likeness
        return -Planning.head_start if is_evident else Planning.handicap

    def _aligned(self, plan: Plan) -> Plan:
        placements, roundness, mirror_turn = self._align(plan)
        placed = plan.but(
            placements=placements,
            components=components.by_aspect(placements),
            roundness=roundness,
            mirror_turn=mirror_turn,
            is_guessed=plan.turns_freely and not self._has_angles,
        )
        return self._with_symmetries(placed)

    @property
    def _has_angles(self) -> bool:
        return self.corners is not None and bool(self._labels_turn or not self.can_tell)

    def _align(self, plan: Plan) -> Alignment:
        aligner = self.aligner
        if not plan.either_way:
            return aligner.by_mirroring()
        if self.corners is not None and (self._has_angles or plan.by_quarters):
            return aligner.by_labels(self.corners, plan.mirror)
        if plan.by_quarters:
            return aligner.by_quarter_turns(plan.mirror)
        sketch = aligner.sketch(plan.either_way, plan.mirror)
        return aligner.at_any_angle(sketch, plan.either_way, plan.mirror)

    def _with_symmetries(self, plan: Plan) -> Plan:
        """Forms that look the same need no search of their own, and give more views."""
        if not self.can_tell or not plan.either_way:
            return plan
        measured = self.aligner.asymmetries(plan.placements)
        same = [form for form, value in measured.items() if value < Planning.least_asymmetry]
        turns = [0.0]
        if plan.either_way >= 180 and Symmetry(180.0) in same:
            turns = [0.0, 90.0, 180.0, -90.0] if Symmetry(90.0) in same else [0.0, 180.0]
        forms = [Symmetry(turn) for turn in turns]
        if self.mirror == "auto" and (flips := [form for form in same if form.mirrored]):
            axis = min(flips, key=measured.__getitem__).angle
            forms += [Symmetry(axis + turn, True) for turn in turns]
        return plan.but(symmetries=tuple(forms))
