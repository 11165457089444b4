"""What kernels read of a model. Each field is the attribute of that name in the model's part.

A part that is missing has empty arrays.
"""

from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fasthough.data.arrays import Bytes, Floats, Ints, Mask

Box = tuple[float, float, float, float]
Sizes = tuple[float, float]
# A pyramid: its packed `Octave`s; where the first lies in the image (x, y, and image pixels to one
# of its own); and the image's width and height.
Canvas = tuple[Ints, tuple[float, float, float], tuple[int, int]]
# (cells, 4) rectangles of a window's finest grid, of which the last is the whole window; and the
# context, the share of a box's side that its window adds on each side.
Grid = tuple[Annotated[Ints, np.int32, 2], float]
# The knots, slopes and bias of `kernels.intersection`.
Table = tuple[Annotated[Floats, np.float32, 2], Annotated[Floats, np.float32, 3], float]

# What the lanes of a vote map stand for; see `Poses.lanes`.
Lanes = tuple[
    Annotated[Floats, np.float64, 2],
    Annotated[Mask, np.bool_, 2],
    Annotated[Ints, np.int64, 3],
    float,
]


class Octave(NamedTuple):
    pixels: Annotated[Bytes, np.uint8, 3]


class Words(NamedTuple):
    """Of a `Codebook`."""

    sampling: tuple[int, int, float, float]
    pattern: Annotated[Ints, np.int32, 2]
    projection: Annotated[Floats, np.float32, 3]
    offset: Annotated[Floats, np.float32, 1]
    words: Annotated[Floats, np.float32, 2]
    falloff: float


class Patterns(NamedTuple):
    """A vote table as runs of lanes; see `kernels.vote`.

    Attributes:
        starts: (words + 1,) each word's first run.
        places: (runs, 2) where each run begins: its row times the planes plus its plane; its lane.
        values: (runs, RUN), int16 or float32. Votes add up in the same type.
    """

    starts: Annotated[Ints, np.int64, 1]
    places: Annotated[Ints, np.uint32, 2]
    values: Annotated[NDArray[Any], None, 2]


class Votes(NamedTuple):
    """Of a `VoteTable`."""

    lanes: Lanes
    radius: tuple[int, int]
    planes: tuple[int, int]
    heights: tuple[float, float, float]
    mean_votes: int


class Machine(NamedTuple):
    """Of a `KernelMachine`."""

    projection: Annotated[Ints, np.int8, 2]
    scales: Annotated[Floats, np.float32, 1]
    origin: Annotated[Floats, np.float32, 1]
    landmarks: Annotated[Ints, np.int16, 4]
    lengths: Annotated[Floats, np.float32, 1]
    weights: Annotated[Floats, np.float32, 2]
    offsets: Annotated[Floats, np.float64, 1]


class Scouting(NamedTuple):
    """Of a `Scout`."""

    box: Box
    contrast_floor: float
    weights: Annotated[Floats, np.float32, 4]
    offsets: Annotated[Floats, np.float64, 1]
    per_vote: float
    limits: Annotated[Floats, np.float64, 1]
    looks: Annotated[Floats, np.float64, 2]
    likely: float
    machine: Machine
    coding: Annotated[Floats, np.float32, 3]


class Window(NamedTuple):
    """Of a `PyramidHog`."""

    box: Box
    patch_blocks: tuple[int, int]
    grid: Grid
    bank: Annotated[Floats, np.float32, 2]
    contrast_floor: float


class Examining(NamedTuple):
    """Of an `Examiner`."""

    machine: Machine
    limits: Annotated[Floats, np.float64, 1]
    share: float
    floor: float
    steps: int
    looks: int
    settled: float
    probing: Annotated[Floats, np.float64, 1]


class Exact(NamedTuple):
    """Of an `ExactSvm`."""

    ranked: tuple[
        Annotated[Floats, np.float32, 2],
        Annotated[Floats, np.float64, 2],
        Annotated[Floats, np.float64, 2],
    ]
    bias: float


class Verifying(NamedTuple):
    """Of a `Verifier`."""

    hog: Window
    table: Table
    moves: Annotated[Floats, np.float64, 2]
    examiner: Examining
    exact: Exact


class Weighing(NamedTuple):
    """Of a `Scoring`."""

    per_verifier: float
    per_vote: float
    per_match: float
    per_size: float
    usual_size: float
    offset: float


class Proposer(NamedTuple):
    """A component's first stage."""

    owner: int
    number: int
    patterns: Patterns
    votes: Votes
    scout: Scouting


class Scorer(NamedTuple):
    """A component's second stage."""

    verifier: Verifying
    scoring: Weighing
