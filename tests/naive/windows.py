"""Oracles for the windows of one patch, and for the examiner that moves among them."""

import numpy as np

from fasthough.data import boxes
from fasthough.kernels.examine import ROOT_UNITS
from fasthough.kernels.histograms import BLOCK, CHANNELS
from fasthough.kernels.intersection import KNOTS
from fasthough.kernels.patches import SCORE, TURN
from tests.naive import machines, pixels, scores

BOX = np.array([21.0, 19.0, 51.0, 47.0])  # well inside 18 by 17 blocks
_PROBES = np.array([[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1.4, 1.4], [0, 0, 1.4, -1.4]])


class Patch:
    """Random histograms and a random table, for the kernels and for the oracle."""

    def __init__(self, rng, grid, blocks=(18, 17)):
        self.blocks = rng.random((*blocks, CHANNELS))
        padding = [(1, 1), (1, 1), (0, 0)]
        self.integral = np.pad(self.blocks.cumsum(0).cumsum(1), padding).astype(np.float32)
        self.grid = pixels.pyramid_hog(*grid).grid
        slopes = rng.standard_normal((len(self.grid[0]), KNOTS, CHANNELS), np.float32) / 10
        self.table = (rng.random((KNOTS, CHANNELS), np.float32), slopes, 0.5)

    def features(self, box):
        return pixels.window_features(self.blocks, box, *self.grid)

    def score(self, box):
        return scores.table_scores(self.features(box)[None], *self.table[:2])[0] + self.table[2]

    def holds(self, box):
        window = boxes.around(boxes.centres(box), boxes.sides(box) * (1 + 2 * self.grid[1]))
        return window.min() >= 0 and (window[2:] / BLOCK <= self.blocks.shape[:2]).all()


def corrected(box, off):
    sides = boxes.sides(box)
    return boxes.around(boxes.centres(box) + off[:2] * sides, sides * np.exp(off[2:TURN]))


def examine(patch, start, examiner, probes):
    """The last box scored, its score, the whole correction from `start`, and the windows scored."""
    ahead, windows = start, 0
    while windows < examiner.steps and (not windows or patch.holds(ahead)):
        box, windows = ahead, windows + 1
        finest = patch.features(box)[: patch.grid[0][-1, 2:].prod()]
        outputs = machines.opinion(np.sqrt(abs(finest)) * ROOT_UNITS, examiner.machine)
        own = patch.score(box)
        score = (1 - examiner.share) * own + examiner.share * outputs[SCORE]
        if score <= examiner.floor:
            return box, score, np.zeros(SCORE), windows
        ahead = corrected(box, outputs)
    if probes:
        distance, damping, per_regression, per_ascent = examiner.probing
        moves, windows = _PROBES * distance, windows + 2 * len(_PROBES)
        before, after = np.array(
            [[patch.score(corrected(box, sign * move)) for move in moves] for sign in (-1, 1)]
        )
        tops = (after - before) / 2 / ((2 * own - before - after).clip(0) + damping)
        ahead = corrected(
            box, per_regression * outputs[:TURN] + per_ascent * tops.clip(-1, 1) @ moves
        )
    shift = (boxes.centres(ahead) - boxes.centres(start)) / boxes.sides(start)
    way = np.r_[shift, np.log(boxes.sides(ahead) / boxes.sides(start)), outputs[TURN]]
    return box, score, way, windows
