"""A search with its working shown: edges, words, votes, and who voted for a detection."""

from typing import NamedTuple

import numpy as np

from fasthough.data import boxes
from fasthough.data.arrays import Floats, Ints
from fasthough.features.codebook import Features
from fasthough.features.pyramid import Pyramid, Tile
from fasthough.io.images import ImageLike, read_image
from fasthough.kernels.ascend import AMPLITUDE
from fasthough.kernels.edges import CELL, ORIENTATIONS
from fasthough.kernels.vote import BIN_X, POSE, SCORE, TILE, trace_voters
from fasthough.model import Model
from fasthough.runtime.checks import require
from fasthough.search.candidates import VOTES, survivors
from fasthough.search.pipeline import Search
from fasthough.voting.mixtures import gaussians
from fasthough.voting.table import VoteTable


class Trace(NamedTuple):
    """Where one detection's vote score came from.

    Attributes:
        owner: the number of its class.
        tile: the part of the pyramid that proposed it.
        proposal: (4,) its box before the verifier moved it.
        score: the proposal's votes.
        xy: (n, 2) the edge points within reach of it, in image pixels.
        contributions: (n,) their votes, which sum to `score`.
    """

    owner: int
    tile: Tile
    proposal: Floats
    score: float
    xy: Floats
    contributions: Floats


def vote_tables(model: Model) -> list[VoteTable]:
    """Each class's table."""
    require(model.codebook, "a sliding-window model casts no votes, so there are none to explain")
    return [one.votes for one in model.classes if one.votes]


def word_weights(table: VoteTable) -> Floats:
    """(words,) the sum of each word's votes: the paper's w, where offsets are a distribution."""
    return table.weights.sum(axis=(1, 2, 3))


class Explanation:
    """What each stage of `detector.search()` makes of one image.

    Attributes:
        pixels: the upright image.
        proposals: each class's (n, 9) peaks, best first.
        candidates: each class's (m, 7) verified rows, for its first m proposals.
        found: what `detect` returns.
    """

    def __init__(self, search: Search, image: ImageLike) -> None:
        self.model, self.tables = search.model, vote_tables(search.model)
        assert search.model.codebook
        self.codebook = search.model.codebook
        self.pixels = read_image(image)
        self.pyramid = Pyramid(self.pixels)
        self.plan = search.plan(self.pyramid)
        self.proposals = search.vote(self.pyramid)
        self.candidates = search.verify(self.pyramid, self.proposals)
        classes = zip(self.model.classes, self.candidates, strict=True)
        self._kept = [survivors(one, self.pyramid, rows) for one, rows in classes]
        self.found = search.report(self._kept)

    def features(self, tile: Tile) -> Features:
        return self.codebook.features(self.pyramid, tile)

    def edges(self, tile: Tile) -> Floats:
        """(orientations, height, width) edge strengths, in cells."""
        edges = self.codebook.edges(self.pyramid, tile)
        return edges.maps[:ORIENTATIONS, :, : edges.height].transpose(0, 2, 1)

    def positions(self, features: Features) -> Floats:
        """(n, 2) the edge points, in image pixels."""
        tile = features.tile
        cell = tile.step * CELL / self.codebook.bin_pixels
        return (features.points[:, :2] + 0.5) * cell + (tile.x, tile.y)

    def trace(self, detection: int = 0) -> Trace:
        """Follow one of `found` back to the edge points that voted for it."""
        count = len(self.found)
        require(0 <= detection < count, f"there is no such detection: the image has {count}")
        owner = [one.name for one in self.model.classes].index(self.found.labels[detection])
        kept = self._kept[owner]
        votes = kept[(kept[:, :4] == self.found.xyxy[detection]).all(axis=1), VOTES][0]
        # Identical objects tie, and then the nearest proposal is the one that led here.
        tied = self.proposals[owner][self.proposals[owner][:, SCORE] == votes]
        peak = tied[boxes.iou(tied[:, :4], self.found.xyxy[[detection]]).argmax()]
        features = self.features(self.plan[int(peak[TILE])][0])
        voters, contributions = self._votes_for(peak, features, owner)
        xy = self.positions(features)[voters]
        return Trace(owner, features.tile, peak[:4], float(votes), xy, contributions)

    def _votes_for(self, peak: Floats, features: Features, owner: int) -> tuple[Ints, Floats]:
        table, mixtures = self.tables[owner], self.model.classes[owner].mixtures
        place, pose = peak[BIN_X:POSE].astype(np.int64), int(peak[POSE])
        margin = 1 if mixtures else 0  # ascent can leave the peak's bin
        reach = (table.radius[0] + margin, table.radius[1] + margin)
        _, voters = trace_voters(features.points, place[None], reach)
        bins, words = features.points[voters, 2:], features.words[voters]
        if mixtures:
            tile = features.tile
            box = (peak[:4] - (tile.x, tile.y) * 2) / tile.step
            votes = _mixture_votes(mixtures.components, words, bins + 0.5, box)
            votes *= table.poses[pose, 0] / boxes.sides(box)[0]  # votes are per unit of scale
        else:
            dx, dy = (place - bins + table.radius).T
            votes = table.weights[words, pose, dy[:, None], dx[:, None]]
        return voters, (votes * features.weights[voters]).sum(axis=1, dtype=float)


def _mixture_votes(components: Floats, words: Ints, xy: Floats, box: Floats) -> Floats:
    """(n, k) what the words at (n, 2) places say of a box."""
    offsets = (boxes.centres(box) - xy) / boxes.sides(box)
    invariants = np.column_stack([offsets, np.full(len(xy), np.log(boxes.aspects(box)))])
    by_word = np.einsum("wc,wcn->wn", components[..., AMPLITUDE], gaussians(components, invariants))
    return by_word[words, np.arange(len(xy))[:, None]]
