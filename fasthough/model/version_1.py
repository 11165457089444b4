"""Format version 1, of release 0.1.0: each class is one upright component.

That release kept many of the numbers that define a model in its code. They stand here, and must
never change.
"""

from typing import Any

import numpy as np

from fasthough.model import Model, version_2
from fasthough.runtime.checks import require_number

_RULES = {
    "reference_area": 75.0,
    "area_power": 1.0,
    "least_areas": 0.75,
    "least_share": 0.55,
    "still_finding": -2.0,
    "patience": 10,
    "overrun": 0.0,
    "lift": 1.0,
    "widening": 1.0,
    "most_lean": 0.0,
    "most_rivals": 10_000,
    "same_proposal": 0.65,
    "same_angle": 0.0,
    "same_object": 0.6,
    "doubtful_iou": 0.0,
}
# Only scouts, examiners and templates read these, and version 1 has none.
_UNUSED = {"depth": 1.0, "retries": 1, "most_settled": 1} | dict.fromkeys(
    (
        "depth_power",
        "sharing",
        "far_behind",
        "merging",
        "support",
        "crowded",
        "worth_settling",
        "worth_retrying",
        "sure",
        "retry_shift",
        "doubt",
    ),
    0.0,
)
_UPRIGHT = {
    "count": 1,
    "step": 360.0,
    "period": 360.0,
    "between": False,
    "mirror": False,
    "middle": 0.0,
}
_EDGE_CONTRAST_FLOOR, _HOG_CONTRAST_FLOOR = 15.0, 10.0
_SAMPLE_RINGS = np.repeat([0, 1, 2], [1, 6, 9])
_SAMPLE_TURNS = np.r_[0, np.arange(6) / 6, (np.arange(9) + 0.25) / 9]
_MOVES = np.array(
    [
        [*np.multiply(way, step), least]
        for step, least in [(0.06, -1.4), (0.04, -0.9), (0.025, -0.6)]
        for way in [(1, 0, 1, 0), (0, 1, 0, 1), (-0.7, -0.7, 0.7, 0.7), (-0.7, 0.7, 0.7, -0.7)]
    ]
)


def read(tree: Any, arrays: dict[str, Any]) -> Model:
    """Rewrite the header's tree as version 2 has it, and read that."""
    upgrade = _Upgrade(arrays)
    rules = {name: tree.pop(name) for name in ("levels_per_octave", "proposals")}
    tree |= {
        "classes": [upgrade.class_model(kind) for kind in tree["classes"]],
        "codebook": tree["codebook"] and upgrade.codebook(tree["codebook"]),
        "rules": rules | _RULES | _UNUSED,
        "fingerprints": None,
    }
    return version_2.read(tree, arrays)


class _Upgrade:
    def __init__(self, arrays: dict[str, Any]) -> None:
        self._arrays = arrays

    def codebook(self, old: Any) -> Any:
        require_number("the blur radius", old["radius"], 1, 64)
        offsets = _SAMPLE_RINGS / 2 * old["radius"] / 2 * np.exp(2j * np.pi * _SAMPLE_TURNS)
        pattern = np.rint([offsets.real, offsets.imag, 4 * _SAMPLE_RINGS]).astype(np.int32)
        return old | {
            "pattern": self._supply(pattern),
            "blur_step": max(1, round(old["radius"] / 8)),
            "contrast_floor": _EDGE_CONTRAST_FLOOR,
        }

    def class_model(self, old: Any) -> Any:
        votes, mixtures, verifier = (old.pop(name) for name in ("votes", "mixtures", "verifier"))
        component = {
            "scoring": old.pop("scoring") | {"per_match": 0.0, "per_size": 0.0, "usual_size": 1.0},
            "votes": votes and self._votes(votes),
            "mixtures": mixtures and self._mixtures(mixtures),
            "verifier": verifier and self._verifier(verifier),
            "scout": None,
            "template": None,
            "bulges": None,
            "roundness": 0.0,
            "mirror_turn": 0.0,
        }
        return old | {"components": [component]}

    def _votes(self, old: Any) -> Any:
        poses = {"shapes": old["poses"], "orientations": _UPRIGHT}
        return old | {"poses": poses, "unit": 1.0, "least_share": 1.0}

    def _mixtures(self, old: Any) -> Any:
        gaussians = self._supply(self._arrays[old.pop("components")][None])
        ascent = {"steps": 6, "first_step": 0.04, "max_growth": old.pop("reach")}
        return old | ascent | {"gaussians": gaussians}

    def _verifier(self, old: Any) -> Any:
        hog = {"bank": self._supply(_bank()), "levels": 4, "contrast_floor": _HOG_CONTRAST_FLOOR}
        search = {"moves": self._supply(_MOVES), "scan_floor": -1.2, "examiner": None}
        return old | search | {"hog": old["hog"] | hog}

    def _supply(self, array: Any) -> str:
        name = f"supplied array {len(self._arrays)}"
        self._arrays[name] = array
        return name


def _bank() -> Any:
    """Nine unsigned orientations, four signed ones, lightness and two opponent colours."""
    angles = np.r_[np.arange(9) * np.pi / 9, np.arange(4) * 2 * np.pi / 4]
    cuts, counts = np.repeat([[np.cos(np.pi / 9), 0.05], [9, 4]], [9, 4], axis=1)
    edges = [
        np.cos(angles) / cuts,
        np.sin(angles) / cuts,
        counts == 9,
        cuts / (1 - cuts) * counts / 36,
    ]
    colours = np.array([[4, 6, -3], [4, -6, -3], [4, 0, 6], [0, 1530, 1530]]) / (12 * 255 * 16)
    return np.block([[np.array(edges), np.zeros((4, 3))], [np.zeros((4, 13)), colours]])
