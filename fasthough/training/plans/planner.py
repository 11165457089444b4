"""Which plans are worth training for a class. Held-out objects then decide among them."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from fasthough.data import boxes, candidates
from fasthough.data.arrays import Floats
from fasthough.data.settings import Recipe
from fasthough.training.examples.sampling import Crop
from fasthough.training.examples.screening import Census
from fasthough.training.examples.views import Symmetry
from fasthough.training.plans import components
from fasthough.training.plans.alignment import Aligner, Alignment
from fasthough.training.plans.completion import completed
from fasthough.training.plans.contrast import floor_share
from fasthough.training.plans.likeness import Agreement
from fasthough.training.plans.plan import Plan
from fasthough.training.plans.silhouette import USUAL_ROUNDNESS
from fasthough.training.tuning import Planning


class Planner:
    """Offers a costlier plan only where the objects' looks give some sign that it could help."""

    def __init__(self, census: Census, crops: Sequence[Crop], recipe: Recipe, classes: int) -> None:
        self.crops, self.aligner = crops, Aligner(crops)
        self.rotation, self.mirror = recipe.rotation, recipe.mirror
        self.as_given = recipe.templates
        self.can_tell = (
            len(crops) >= Planning.least_objects and bool(recipe.method) and not self.as_given
        )
        upright = completed(crops)
        labelled = (
            self.aligner.upright if self.corners is None else candidates.from_corners(self.corners)
        )
        sizes, groups = candidates.sizes(labelled), components.by_aspect(upright)
        self._base = Plan(
            census, recipe, classes, sizes, upright, groups, mirror=self.mirror is True
        )
        if recipe.examines:
            self._base = self._base.but(floor_share=floor_share(crops))
        if self._base.has_templates:
            self._base = self._base.but(components=np.arange(len(crops)))
        elif self.as_given:
            self._base = self._base.but(roundness=USUAL_ROUNDNESS)
        self.first_plans = [self._aligned(plan) for plan in self._rotations()]
        self.aligner.forget()

    def mirrored(self, plan: Plan) -> Plan | None:
        """The plan with mirror images, if both hands of an object seem to occur."""
        if self.mirror != "auto" or not self.can_tell:
            return None
        every = 90 * plan.by_quarters
        one_hand, either = (
            self.aligner.sketch(plan.either_way, every, flip) for flip in (False, True)
        )
        handicap = self._handicap(one_hand, either, Planning.mirror_handicap)
        both = None if handicap is None else self._aligned(plan.but(mirror=True, handicap=handicap))
        self.aligner.forget()
        return both if both and not any(form.mirrored for form in both.symmetries) else None

    def split(self, plan: Plan, rng: np.random.Generator) -> Plan | None:
        """The plan with more components, if its objects look like several kinds."""
        is_too_few = len(self.crops) < 2 * Planning.least_component
        if is_too_few or not self.can_tell or plan.components.any():
            return None
        groups = components.by_looks(self.aligner.looks_of_all(plan.placements), rng)
        return None if groups is None else plan.but(components=groups, handicap=Planning.handicap)

    def _rotations(self) -> list[Plan]:
        """Upright, turning, or both to be compared."""
        base, flip = self._base, self.mirror is not False
        if self.rotation != "auto":
            either_way = 180.0 if self.rotation is True else min(float(self.rotation), 180.0)
            return [base.but(either_way=either_way)]
        if self.as_given or self._labels_turn:
            return [base.but(either_way=180.0)]
        if not self.can_tell:
            return [base]
        still, turned = self.aligner.sketch(0, 0, flip), self.aligner.sketch(180, 0, flip)
        if (handicap := self._handicap(still, turned, Planning.turning_handicap)) is None:
            return [base]
        by_quarters = (
            self.aligner.sketch(180, 90, flip).likeness >= Planning.quarter_share * turned.likeness
        )
        return [base, base.but(either_way=180.0, by_quarters=by_quarters, handicap=handicap)]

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

    def _handicap(self, plain: Agreement, freer: Agreement, usual: float) -> float | None:
        """What more freedom must gain in AP; None if too few objects, or too little, gain by it."""
        gain = freer.likeness / max(plain.likeness, 1e-3)
        if gain < Planning.least_gain or self.aligner.share_unusual(freer) < Planning.least_turned:
            return None
        is_evident = gain >= Planning.evident_gain and freer.likeness >= Planning.evident_likeness
        return -Planning.head_start if is_evident else usual

    def _aligned(self, plan: Plan) -> Plan:
        if self.as_given:
            return plan
        if not (plan.either_way or plan.mirror):
            likeness = self.aligner.sketch(0, 0, False).likeness if self.can_tell else 1.0
            plan = plan.but(is_shapeless=likeness < Planning.shapeless_likeness)
            # Mirror images add variety. In a rigid class they would only blur its details.
            return self._with_symmetries(plan) if likeness < Planning.varied_likeness else plan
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
        """Whether the labels say how objects lie. Upright boxes among turned ones do not."""
        if self.corners is None:
            return False
        is_turned = abs(boxes.angles(self.corners)) > Planning.tilted_degrees
        return bool(is_turned.mean() >= Planning.least_turned or not self.can_tell)

    def _align(self, plan: Plan) -> Alignment:
        aligner = self.aligner
        if not plan.either_way:
            return aligner.by_mirroring()
        if self.corners is not None and self._has_angles:
            return aligner.by_labels(self.corners, plan.mirror)
        if plan.by_quarters:
            return aligner.by_quarter_turns(plan.mirror)
        sketch = aligner.sketch(plan.either_way, 0, plan.mirror)
        return aligner.at_any_angle(sketch, plan.either_way, plan.mirror)

    def _with_symmetries(self, plan: Plan) -> Plan:
        """Forms that look the same need no search of their own, and give more views."""
        if not self.can_tell:
            return plan
        measured = self.aligner.asymmetries(plan.placements)
        flipping = Planning.turned_asymmetry if plan.turns_freely else Planning.least_asymmetry
        limits = {True: flipping, False: Planning.least_asymmetry}
        same = [form for form, value in measured.items() if value < limits[form.mirrored]]
        turns = [0.0]
        if plan.either_way >= 180 and Symmetry(180.0) in same:
            turns = [0.0, 90.0, 180.0, -90.0] if Symmetry(90.0) in same else [0.0, 180.0]
        forms = [Symmetry(turn) for turn in turns]
        if self.mirror == "auto" and (flips := [form for form in same if form.mirrored]):
            axis = min(flips, key=measured.__getitem__).angle
            forms += [Symmetry(axis + turn, True) for turn in turns]
        return plan.but(symmetries=tuple(forms))
