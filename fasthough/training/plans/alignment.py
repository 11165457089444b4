"""Work out how each object of a class lies: its angle, its front, and whether it is mirrored."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fasthough.data import boxes, candidates
from fasthough.data.arrays import Candidates, Floats, Ints, Mask
from fasthough.training.examples.sampling import Crop
from fasthough.training.examples.views import Symmetry, reoriented
from fasthough.training.plans import silhouette
from fasthough.training.plans.likeness import Agreement, Window, agree, asymmetry, seeded_starts
from fasthough.training.tuning import Aligning, Planning

_QUARTERS = np.array([0.0, 90.0, 180.0, -90.0])
_NUDGES = np.array([0, -0.2, 0.2, -0.4, 0.4])  # in steps of angle
_FINE_NUDGES = np.append(_NUDGES, [-0.7, 0.7])


class Alignment(NamedTuple):
    """Each object's placement, and what `Component` needs to report it as it was labelled."""

    placements: Candidates
    roundness: float = 0.0
    mirror_turn: float = 0.0


class Aligner:
    """Aligns one class's objects with each other, in each of the ways that they might turn."""

    def __init__(self, crops: Sequence[Crop]) -> None:
        self.pyramids = [crop.pyramid for crop in crops]
        self.xyxy = np.array([crop.xyxy for crop in crops])
        self.upright = candidates.from_boxes(self.xyxy)
        count = min(len(crops), Aligning.founders)
        self._founders = np.linspace(0, len(crops) - 1, count).astype(int)
        self._step = 360 / Aligning.angles
        self._angles, self._mirrored = _with_mirrors(np.arange(Aligning.angles) * self._step, True)

    def sketch(self, either_way: float, every: float, mirror: bool) -> Agreement:
        """The founders' rough poses, seen through a round window that needs no shape.

        Args:
            either_way: the most degrees that an object may be turned.
            every: if set, only multiples of this angle are tried.
        """
        allowed = (abs(self._angles) <= either_way + self._step / 2) & (mirror | ~self._mirrored)
        allowed &= self._angles % every == 0 if every else True
        columns = np.flatnonzero(allowed)
        looks = self._round_looks[:, columns]
        bonus = np.broadcast_to((columns == 0) * Aligning.upright_bonus, looks.shape[:2])
        found = agree(looks, bonus, seeded_starts(looks, bonus), Aligning.passes)
        return found._replace(choices=columns[found.choices])

    def forget(self) -> None:
        """Free the memory that sketches need; many classes wait their turn."""
        vars(self).pop("_round_looks", None)

    def share_unusual(self, sketch: Agreement) -> float:
        """Of the objects, those that do not lie about as the most do."""
        angles, mirrored = self._angles[sketch.choices], self._mirrored[sketch.choices]
        near = abs(boxes.wrapped(angles[:, None] - angles)) <= Planning.upright_degrees
        return 1 - float((near & (mirrored[:, None] == mirrored)).mean(axis=1).max())

    def at_any_angle(self, sketch: Agreement, either_way: float, mirror: bool) -> Alignment:
        """From a sketch: the class's shape, then each object's pose in a window of that shape."""
        stands = either_way < 180 or self.share_unusual(sketch) < Planning.least_turned
        placed = self._place_roughly(sketch, mirror, stands)
        founders, mirrored = placed[self._founders], placed["mirrored"][:, None]
        shape, axis = silhouette.fit_silhouette(
            self.xyxy[self._founders],
            founders["angle"],
            founders["mirrored"],
            _staying_costs(len(founders)),
        )
        angles = placed["angle"][:, None] + np.where(mirrored, -axis, axis)
        rows, misfits = shape.place(self.xyxy, angles + _FINE_NUDGES * self._step, mirrored)
        placed = self._settle(rows, _box_bonus(misfits), shape.aspect, np.zeros(len(founders), int))
        if stands:  # the objects agree with each other at any tilt that they all share
            hand = np.where(mirrored, -1, 1)
            tilt = np.median(hand * boxes.wrapped(placed["angle"][:, None], 90))
            placed = shape.place(self.xyxy, placed["angle"][:, None] - hand * tilt, mirrored)[0][
                :, 0
            ]
        return Alignment(_usually_upright(placed, stands), shape.roundness)

    def by_quarter_turns(self, mirror: bool) -> Alignment:
        rows, bonus, aspect = _quarter_turned(self.upright, mirror)
        bonus[:, 0] += Aligning.upright_bonus
        return Alignment(_usually_upright(self._settle(rows, bonus, aspect), True))

    def by_mirroring(self) -> Alignment:
        rows = np.column_stack([self.upright, reoriented(self.upright, 0.0, True)])
        bonus = np.tile([Aligning.upright_bonus, 0], (len(rows), 1))
        placed = self._settle(rows, bonus, _log_aspect(self.upright))
        return Alignment(_usually_upright(placed, True))

    def by_labels(self, corners: Floats, mirror: bool) -> Alignment:
        """Labels give each rectangle, but may start at any of its corners."""
        labelled = candidates.from_corners(corners)
        rows, bonus, aspect = _quarter_turned(labelled, mirror)
        turns = np.tile(np.arange(4), 1 + mirror)
        as_labelled = (turns == 0) | (rows["mirrored"][0] & (turns == 2))
        start = np.zeros(len(self._founders), int)
        looks = self._looks(rows[:, :4], aspect)
        first = agree(looks, bonus[self._founders, :4], start[None], 0)
        agreeing = np.mean((first.scores + bonus[self._founders, :4]).argmax(axis=1) == 0)
        trusted = agreeing >= Aligning.label_agreement or len(rows) < Planning.least_objects
        bonus += as_labelled * (Aligning.label_bonus if trusted else 1e-6)
        placed = self._settle(rows, bonus, aspect, start if trusted and not mirror else None)

        # The objects now agree with each other. Let as many as can agree with their labels, too.
        placed = reoriented(placed, 0.0, placed["mirrored"].mean() > 0.5)
        plain, flipped = placed[~placed["mirrored"]], placed["mirrored"]
        placed = reoriented(placed, _commonest_turn(labelled[~flipped]["angle"] - plain["angle"]))
        mirror_turn = _commonest_turn(labelled[flipped]["angle"] - placed[flipped]["angle"])
        roundness = silhouette.fit_roundness(placed, self.xyxy)
        return Alignment(placed, roundness, 180.0 * (mirror_turn == 180))

    def asymmetries(self, placements: Candidates) -> dict[Symmetry, float]:
        """How much each turn or flip that keeps the class's rectangle changes its looks."""
        aspect = _log_aspect(placements)
        turns = _QUARTERS if abs(aspect) < 0.2 else _QUARTERS[::2]
        forms = [Symmetry(turn, flip) for flip in (False, True) for turn in turns.tolist()]
        rows = np.column_stack([reoriented(placements[self._founders], *form) for form in forms])
        looks = Window(aspect).measure([self.pyramids[n] for n in self._founders], rows)
        return {form: asymmetry(looks[:, 0], looks[:, n]) for n, form in enumerate(forms) if n}

    def looks_of_all(self, placements: Candidates) -> Floats:
        """(n, d) each object as it is placed, less what it shares with itself lying otherwise."""
        rows = np.column_stack([reoriented(placements, turn) for turn in (0.0, 40.0, 90.0, 130.0)])
        return Window(_log_aspect(placements)).looks(self.pyramids, rows)[:, 0]

    def _place_roughly(self, sketch: Agreement, mirror: bool, stands: bool) -> Candidates:
        """Every object at the best of all the steps of angle."""
        angles, mirrored = self._angles[sketch.choices], self._mirrored[sketch.choices]
        shape, axis = silhouette.fit_silhouette(
            self.xyxy[self._founders], angles, mirrored, self._axis_costs(sketch, stands)
        )
        angles = angles + np.where(mirrored, -axis, axis)
        tried, flips = _with_mirrors(np.arange(Aligning.angles) * self._step, mirror)
        apart = abs(boxes.wrapped(angles[:, None] - tried)) + 360 * (mirrored[:, None] != flips)
        # A thin object's box tells its angle more finely than the steps do.
        nudged = (np.tile(tried + nudge * self._step, (len(self.xyxy), 1)) for nudge in _NUDGES)
        options = (shape.place(self.xyxy, own, flips) for own in nudged)
        rows, misfits = map(np.array, zip(*options, strict=True))
        best = (misfits + (2 * _NUDGES[:, None, None]) ** 2).argmin(axis=0)[None]
        rows, misfits = (np.take_along_axis(part, best, 0)[0] for part in (rows, misfits))
        return self._settle(rows, _box_bonus(misfits), shape.aspect, apart.argmin(axis=1))

    def _looks(self, rows: Candidates, log_aspect: float) -> Floats:
        return Window(log_aspect).looks(
            [self.pyramids[n] for n in self._founders], rows[self._founders]
        )

    @cached_property
    def _round_looks(self) -> Floats:
        rows = self.upright[self._founders, None].repeat(len(self._angles), axis=1)
        rows["width"] = rows["height"] = Aligning.window * np.hypot(rows["width"], rows["height"])
        rows["angle"], rows["mirrored"] = self._angles, self._mirrored
        return Window(is_round=True).looks([self.pyramids[n] for n in self._founders], rows)

    def _axis_costs(self, sketch: Agreement, stands: bool) -> Floats:
        """An object's axes tend to lie along its line of symmetry, and square to the image.

        If the objects stand upright, or are said to, the second is all that counts.
        """
        angles, mirrored = self._angles[sketch.choices], self._mirrored[sketch.choices]
        hand, objects = np.where(mirrored, -1, 1), np.arange(len(angles))
        turns = np.arange(Aligning.angles) * self._step
        steps = np.rint((angles + hand * turns[:, None]) / self._step).astype(int) % Aligning.angles
        mean = self._round_looks[objects, sketch.choices].mean(axis=0)
        flipped = (self._round_looks @ mean)[objects, steps + Aligning.angles * ~mirrored].mean(
            axis=1
        )
        axes = silhouette.axes()
        symmetry = np.maximum(
            *(np.interp(2 * axes + half, turns, flipped, period=360) for half in (0, 180))
        )
        square = np.cos(np.radians(4 * (angles + hand * axes[:, None]))).mean(axis=1)
        if stands:
            return Aligning.upright_weight * len(angles) * (square.max() - square)
        return -len(angles) * (symmetry / (mean @ mean + 1e-9) + 0.5 * square**3)

    def _settle(
        self, rows: Candidates, bonus: Floats, log_aspect: float, start: Ints | None = None
    ) -> Candidates:
        """The best of each object's (n, k) placements: the founders agree, and the rest follow."""
        window, founders = Window(log_aspect), self._founders
        looks, own = (
            window.looks([self.pyramids[n] for n in founders], rows[founders]),
            bonus[founders],
        )
        starts = seeded_starts(looks, own) if start is None else start[None]
        choices = np.zeros(len(rows), int)
        choices[founders] = agree(looks, own, starts, Aligning.passes).choices
        mean = looks[np.arange(len(founders)), choices[founders]].mean(axis=0)
        for n in np.setdiff1d(np.arange(len(rows)), founders):
            choices[n] = (window.looks([self.pyramids[n]], rows[[n]])[0] @ mean + bonus[n]).argmax()
        return rows[np.arange(len(rows)), choices]


def _with_mirrors(angles: Floats, mirror: bool) -> tuple[Floats, Mask]:
    return np.tile(boxes.wrapped(angles), 1 + mirror), np.arange(1 + mirror).repeat(len(angles)) > 0


def _log_aspect(rows: Candidates) -> float:
    return float(np.median(np.log(rows["width"] / rows["height"])))


def _box_bonus(misfits: Floats) -> Floats:
    return -2 * Aligning.box_weight * np.log1p(misfits / 2)


def _staying_costs(objects: int) -> Floats:
    """Of turning the axes once more: looks have had their say, so the boxes must speak clearly."""
    return objects * (boxes.wrapped(silhouette.axes(), 180) / 15) ** 2


def _quarter_turned(rows: Candidates, mirror: bool) -> tuple[Candidates, Floats, float]:
    """(n, 4 or 8) forms of each rectangle, a bonus for those of the usual aspect, and that."""
    aspects = np.log(rows["width"] / rows["height"])
    usual = float(np.copysign(np.median(abs(aspects)), np.median(aspects)))
    forms = np.column_stack(
        [reoriented(rows, *form) for form in zip(*_with_mirrors(_QUARTERS, mirror), strict=True)]
    )
    spread = 1.5 * np.median(abs(abs(aspects) - abs(usual))) + 2 * Aligning.box_noise
    misfits = ((np.log(forms["width"] / forms["height"]) - usual) / spread) ** 2
    return forms, -Aligning.box_weight * misfits, usual


def _commonest_turn(degrees: Floats) -> float:
    return float(
        _QUARTERS[np.bincount(np.rint(degrees / 90).astype(int) % 4, minlength=1).argmax()]
    )


def _usually_upright(placed: Candidates, always: bool) -> Candidates:
    """Let the class's own frame be the one that most objects have in the images, if any is."""
    placed = reoriented(placed, 0.0, placed["mirrored"].mean() > 0.5)
    turned = reoriented(placed, _commonest_turn(-placed["angle"][~placed["mirrored"]]))
    is_usual = np.mean(abs(turned["angle"]) <= Planning.upright_degrees) > 0.5
    return turned if always or is_usual else placed
