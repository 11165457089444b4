"""The tuned numbers of a search. They are saved, so a model keeps those it was calibrated with."""

import math
from dataclasses import dataclass
from typing import Any

from fasthough.runtime.checks import require_number


@dataclass(frozen=True)
class SearchRules:
    """How finely to search, and for how long.

    Attributes:
        levels_per_octave, proposals: see `VotingSettings`.
    """

    levels_per_octave: int = 2
    proposals: int = 18

    # How much coarser the finest level is than a default range asks: that level is half the work,
    # and the range has a margin. Above 1, levels also stay where they are for any `min_size`.
    lift: float = 1.2
    # A scout sees `depth * bins ** depth_power` peaks of a tile, over the number of components to
    # the power `sharing`; and more, if above `crowded` of them are likely objects.
    depth: float = 1.8
    depth_power: float = 0.62
    sharing: float = 0.55
    crowded: float = 0.3
    # The IoU and the degrees at which two proposals would be refined to one place.
    same_proposal: float = 0.72
    same_angle: float = 20.0

    # The image that gets `proposals`, in squares of its smallest object; how the budget grows
    # beyond that; and what a small image gets of it, and any one component.
    reference_area: float = 640 * 480 / 64**2
    area_power: float = 0.45
    least_areas: float = 0.6
    least_share: float = 0.55
    # Beyond the last object with these log odds, so many more proposals are tried, or this share
    # of its rank. That finds more in crowds, more slowly.
    still_finding: float = -2.75
    patience: int = 10
    overrun: float = 0.7
    # How many classes get a first look at one place, and further ones. Those need these log odds,
    # and no other class so far ahead.
    most_rivals: int = 8
    most_settled: int = 2
    worth_settling: float = -3.5
    far_behind: float = 3.0
    # A template with these log odds is also tried the other way round, and verified again in its
    # exact pose. The best few that are not `sure` are tried on each side, this share of it away.
    worth_retrying: float = -6.0
    sure: float = 3.0
    retries: int = 2
    retry_shift: float = 0.1
    # See `kernels.patches.straighten`. A range of angles may be overstepped by half the lean.
    widening: float = 1.8
    most_lean: float = 20.0

    # With `sure`, how the boxes that are dropped count; see `kernels.merge`.
    merging: float = 0.5
    support: float = 0.6
    # Up to this IoU, a box that its class's limits suppress stays, with log odds below minus
    # `doubt`: it may be an object behind another, or the whole of a part.
    doubtful_iou: float = 0.5
    doubt: float = 1.5
    same_object: float = 0.6  # the IoU at which boxes of different classes claim one object

    def __post_init__(self) -> None:
        require_number("levels_per_octave", self.levels_per_octave, 1, 16, whole=True)
        require_number("reference_area", self.reference_area, 1, 1e6)
        require_number("overrun", self.overrun, 0, 100)
        require_number("widening", self.widening, 0, 10)
        require_number("support", self.support, 0, 100)
        require_number("lift", self.lift, 1, 2)
        require_number("depth", self.depth, 0.01, 1e4)
        require_number("same_angle", self.same_angle, 0, 179)
        for name in ("proposals", "patience", "retries", "most_rivals", "most_settled"):
            require_number(name, getattr(self, name), 1, 10_000, whole=True)
        for name in (
            "retry_shift",
            "area_power",
            "least_areas",
            "least_share",
            "same_proposal",
            "same_object",
            "merging",
            "depth_power",
            "sharing",
            "crowded",
            "doubtful_iou",
        ):
            require_number(name, getattr(self, name), 0, 1)

    def lifted(self, is_given: bool, turns: bool) -> float:
        """A least size that was given has no margin; but an upright class votes for two sizes."""
        return self.lift ** (0.5 * (not turns) if is_given else 1.0)

    def budget(self, image_area: float, min_size: float, classes: int, effort: float) -> int:
        """How many proposals are verified at first: more in a large image, fewer among classes."""
        areas = max(image_area / min_size**2 / self.reference_area, self.least_areas)
        areas = min(areas, areas**self.area_power)
        share = max(areas / max(classes - 2, 1), self.least_share)
        return math.ceil(effort * self.proposals * share)


# Stages that learned from made scenes rank real objects less well, so more is searched at first,
# and less later. A pattern may repeat within a picture, so proposals may lie closer.
TEMPLATE_RULES: dict[str, Any] = {
    "lift": 1.0,
    "depth": 3.0,
    "reference_area": 36.0,
    "area_power": 0.7,
    "patience": 6,
    "same_proposal": 0.8,
    "merging": 0.0,
}
# The paper's search: proposals in proportion to the area, and nothing after local search.
PLAIN_RULES: dict[str, Any] = {
    "lift": 1.0,
    "still_finding": -2.0,
    "same_proposal": 0.65,
    "area_power": 1.0,
    "overrun": 0.0,
    "most_rivals": 10_000,
    "merging": 0.0,
    "doubtful_iou": 0.0,
}
