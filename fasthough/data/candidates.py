"""The one record that stands for a possible object, from its peak in the votes to the report.

| Field | Holds |
|---|---|
| `x`, `y`, `width`, `height` | The centre and the sides of its rectangle, in image pixels |
| `angle`, `mirrored` | Its turn, in degrees clockwise; whether it is flipped left to right first |
| `votes`, `scout`, `verifier`, `match` | Each stage's score. With no scout, `scout` is `votes` |
| `log_odds` | Their weighted sum |
| `owner`, `component`, `part` | Its class, and its component's number there and in the model |
| `tile`, `bin_x`, `bin_y`, `pose` | The peak that it came from |
| `proposal` | Its rank among its class's proposals |

Training says where its examples lie in the same records, and calls those placements.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from fasthough.data import boxes
from fasthough.data.arrays import Candidates, Floats, Ints

WAVES = 9
_MEASURES = (
    "x",
    "y",
    "width",
    "height",
    "angle",
    "votes",
    "scout",
    "verifier",
    "match",
    "log_odds",
)
_NUMBERS = ("owner", "component", "part", "tile", "bin_x", "bin_y", "pose", "proposal")
CANDIDATE = np.dtype(
    [
        *((name, np.float64) for name in _MEASURES),
        *((name, np.int32) for name in _NUMBERS),
        ("mirrored", np.bool_),
    ],
    align=True,
)


def place(centres: Floats, sides: Floats, angles: Any = 0.0, mirrored: Any = False) -> Candidates:
    """Records for (n, 2) centres. The rest may be given once for all."""
    rows = np.zeros(len(centres), CANDIDATE)
    rows["x"], rows["y"] = centres.T
    rows["width"], rows["height"] = sides.T
    rows["angle"], rows["mirrored"] = angles, mirrored
    return rows


def from_boxes(xyxy: Floats) -> Candidates:
    return place(boxes.centres(xyxy), boxes.sides(xyxy))


def from_corners(corners: Floats) -> Candidates:
    """The rectangles closest to (n, 4, 2) corners, which labels seldom draw exactly."""
    across = (corners[:, 1] - corners[:, 0] + corners[:, 2] - corners[:, 3]) @ [0.5, 0.5j]
    down = (corners[:, 3] - corners[:, 0] + corners[:, 2] - corners[:, 1]) @ [0.5, 0.5j]
    angles = np.angle(across * abs(across) - 1j * down * abs(down), deg=True)
    return place(corners.mean(axis=1), abs(np.column_stack([across, down])), angles)


def centres(rows: Candidates) -> Floats:
    return np.column_stack([rows["x"], rows["y"]])


def sides(rows: Candidates) -> Floats:
    return np.column_stack([rows["width"], rows["height"]])


def sizes(rows: Candidates) -> Floats:
    return np.sqrt(rows["width"] * rows["height"])


def bins(rows: Candidates) -> Ints:
    """(n, 2) the x and y of each one's peak in its tile."""
    return np.column_stack([rows["bin_x"], rows["bin_y"]]).astype(np.int64)


def upright_boxes(rows: Candidates, roundness: Any = 0.0, bulges: Floats | None = None) -> Floats:
    """(n, 4) the box that one would draw around each.

    Args:
        roundness: see `boxes.upright_sides`.
        bulges: (WAVES,) or (n, WAVES) weights of `edge_waves`, which give how much further than
            that the object reaches in each of its own directions, as a share of its size.
    """
    xyxy = boxes.around(centres(rows), boxes.upright_sides(sides(rows), rows["angle"], roundness))
    if bulges is None or not bulges.any():
        return xyxy
    beyond = (edge_waves(rows) * bulges[..., None, :]).sum(axis=-1) * sizes(rows)[:, None]
    return xyxy + beyond * [-1, -1, 1, 1]


def edge_waves(rows: Candidates) -> Floats:
    """(n, 4, WAVES) a Fourier basis at the direction of each edge of the upright box, as the
    object sees it."""
    directions = np.radians([180, 270, 0, 90] - rows["angle"][:, None])
    directions = np.where(rows["mirrored"][:, None], np.pi - directions, directions)
    waves = np.exp(1j * directions[..., None] * np.arange(WAVES // 2 + 1))
    return np.concatenate([waves.real, waves.imag[..., 1:]], axis=-1)


def join(parts: Iterable[Candidates]) -> Candidates:
    """`np.concatenate`, without its slow comparison of every part's fields."""
    return np.frombuffer(bytearray().join(part.view(np.uint8).data for part in parts), CANDIDATE)


def best_first(rows: Candidates, score: str, most: int | None = None) -> Candidates:
    """By falling value of the field `score`; equals keep their order."""
    return rows.take(np.argsort(-rows[score], kind="stable")[:most])
