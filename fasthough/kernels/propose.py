"""The first stage in one call: from pixels to the peaks that each component's scout passes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fasthough.data.arrays import Candidates, Floats, Ints
from fasthough.data.candidates import CANDIDATE
from fasthough.kernels.describe import geometric_blur
from fasthough.kernels.edges import CELL, oriented_edges
from fasthough.kernels.glance import sift
from fasthough.kernels.jit import kernel, routine
from fasthough.kernels.laps import Stage, lap
from fasthough.kernels.match import nearest_words
from fasthough.kernels.packing import retyped, unpack
from fasthough.kernels.parts import Canvas, Proposer, Sizes, Words
from fasthough.kernels.patches import tile_frame
from fasthough.kernels.peaks import find_peaks
from fasthough.kernels.resample import resample
from fasthough.kernels.vote import cast_votes

# The columns of a tile: its number, then the fields of `features.pyramid.Tile`.
NUMBER, LEVEL, X, Y, STEP, WIDTH, HEIGHT, CORE = range(8)
# The columns of a target: the sizes searched, the steps of the levels that see them, and how many
# peaks are wanted for each unit of a tile's area, or 0 for all.
SMALLEST, LARGEST, FIRST_STEP, LAST_STEP, DEPTH = range(5)
_DEEPER = 3.0  # how many times as many peaks a crowd gets
_FEW = 200.0  # peaks; where the floor has left fewer, no smaller share of them goes on

Known = tuple[Ints, Ints, Floats]  # a tile's points, words and weights


@routine
def _appended(found: Candidates, count: int, rows: Candidates) -> Candidates:
    grown = found
    if count + len(rows) > len(found):
        grown = np.empty(2 * (count + len(rows)), CANDIDATE)
        for n in range(count):
            grown[n] = found[n]
    for n in range(len(rows)):
        grown[count + n] = rows[n]
    return grown


@kernel
def propose(
    canvas: Canvas,
    tiles: Floats,
    known: Known,
    model: tuple[Ints, Ints, NDArray[Any]],
    targets: Floats,
    rules: tuple[float, float],
    laps: Ints,
) -> Candidates:
    """Each tile's peaks, for each component that it serves.

    Args:
        known: the features of the one tile; or words of no columns, to have them found here.
        model: the packed `Words` and `Proposer`s, and an array of the type that votes add up in.
        targets: a row for each `Proposer`.
        rules: the power of a tile's bins that is its area here; and the share of its peaks that are
            likely objects in a crowd.
    """
    (area_power, crowded), codebook = rules, unpack(model[0], 0, Words)
    found, count, (points, words, weights) = np.empty(64, CANDIDATE), 0, known
    spacing = codebook.sampling[0]
    lap(laps, Stage.START, 0, 0)
    for t in range(len(tiles)):
        tile, level = tiles[t], int(tiles[t, LEVEL])
        bins = (int(tile[WIDTH]), int(tile[HEIGHT]))
        core = (int(tile[CORE]), int(tile[CORE + 1]), int(tile[CORE + 2]), int(tile[CORE + 3]))
        if not known[1].shape[1]:
            frame = tile_frame(tile[X], tile[Y], tile[STEP] / (CELL * spacing))
            cells = (bins[0] * spacing, bins[1] * spacing)
            planes = resample(canvas, frame, CELL * cells[0] + 3, CELL * cells[1] + 2)
            lap(laps, Stage.RESIZE, level, 0)
            maps, points = oriented_edges(planes, cells, codebook.sampling)
            lap(laps, Stage.EDGES, level, len(points))
            descriptors = geometric_blur(
                maps, cells[1], points, codebook.pattern, codebook.projection, codebook.offset
            )
            lap(laps, Stage.DESCRIBE, level, 0)
            words, weights = nearest_words(descriptors, codebook.words, codebook.falloff)
            lap(laps, Stage.MATCH, level, 0)
        area = ((core[2] - core[0]) * (core[3] - core[1])) ** area_power
        for number in range(len(targets)):
            if not targets[number, FIRST_STEP] <= tile[STEP] < targets[number, LAST_STEP]:
                continue
            owner, component, (starts, places, values), table, scout = unpack(
                model[1], number, Proposer
            )
            patterns = (starts, places, retyped(values, model[2]))
            votes = cast_votes(points, words, weights, patterns, bins, table.radius, table.planes)
            lap(laps, Stage.VOTE, level, words.size * table.mean_votes)
            quota, is_due = targets[number, DEPTH] * area, True
            while is_due:
                place = (tile[X], tile[Y], tile[STEP])
                peaks, has_more = find_peaks(
                    votes, table.lanes, table.radius, core, place, table.heights, quota
                )
                lap(laps, Stage.PEAKS, level, 0)
                passed, likely = len(peaks), 0
                if len(scout.looks):
                    sizes = (targets[number, SMALLEST], targets[number, LARGEST])
                    passed, likely, glances = sift(canvas, peaks, scout, sizes, quota)
                    lap(laps, Stage.SCOUT, level, glances)
                is_due, quota = has_more and likely > crowded * quota, quota * _DEEPER
            for peak in peaks[:passed]:
                peak["owner"], peak["component"], peak["part"] = owner, component, number
                peak["tile"] = tile[NUMBER]
            found, count = _appended(found, count, peaks[:passed]), count + passed
    return found[:count]


@kernel
def scout_peaks(
    canvas: Canvas, rows: Candidates, proposers: Ints, number: int, sizes: Sizes
) -> int:
    """Move the peaks that one component's scout passes to the front, and count them."""
    quota = max(float(len(rows)), _FEW)
    return sift(canvas, rows, unpack(proposers, number, Proposer).scout, sizes, quota)[0]
