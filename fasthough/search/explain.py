"""A search with its working shown: edges, words, votes, and who voted for a detection."""

from typing import NamedTuple

from fasthough.data import candidates
from fasthough.data.arrays import Candidates, Floats, Ints
from fasthough.features.codebook import Features
from fasthough.features.pyramid import Pyramid, Tile
from fasthough.io.images import ImageLike, read_image
from fasthough.kernels.edges import CELL, ORIENTATIONS
from fasthough.kernels.overlap import outlines
from fasthough.kernels.vote import trace_voters
from fasthough.model import Model
from fasthough.model.component import Component
from fasthough.runtime.checks import require
from fasthough.search.pipeline import Search
from fasthough.voting.table import VoteTable


class Trace(NamedTuple):
    """Where one detection's vote score came from.

    Attributes:
        owner, component: the number of its class, and of the component within that.
        tile: the part of the pyramid that proposed it.
        proposal: (4,) its upright box before the verifier moved it.
        corners: (4, 2) its turned rectangle then.
        score: the proposal's votes.
        xy: (n, 2) the edge points within reach of it, in image pixels.
        contributions: (n,) their votes, which sum to `score`.
    """

    owner: int
    component: int
    tile: Tile
    proposal: Floats
    corners: Floats
    score: float
    xy: Floats
    contributions: Floats


def vote_tables(model: Model) -> list[list[VoteTable]]:
    """Each class's tables, one for each component."""
    require(model.codebook, "a sliding-window model casts no votes, so there are none to explain")
    return [[part.votes for part in kind.components if part.votes] for kind in model.classes]


def word_weights(table: VoteTable) -> Floats:
    """(words,) the sum of each word's votes: the paper's w, where offsets are a distribution."""
    return table.weights.sum(axis=(1, 2, 3)) * table.unit


class Explanation:
    """What each stage of `detector.search()` makes of one image.

    Attributes:
        pixels: the upright image.
        proposals: each class's peaks, best first.
        candidates: each class's verified ones.
        found: what `detect` returns.
    """

    def __init__(self, search: Search, image: ImageLike) -> None:
        self.model, self.tables = search.model, vote_tables(search.model)
        assert search.model.codebook
        self.codebook = search.model.codebook
        self.pixels = read_image(image)
        self.pyramid = Pyramid(self.pixels)
        self.plan = search.plan(self.pyramid)
        self._proposed, scored, self._reported, self.found = search.run(self.pyramid)
        self.proposals = search.by_class(self._proposed, "scout")
        self.candidates = search.by_class(scored, "log_odds")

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
        owner, number, rank = self._reported[["owner", "component", "proposal"]][detection].item()
        peak, component = (
            self._proposed[[rank]],
            self.model.classes[owner].components[number],
        )
        features = self.features(self.plan[peak["tile"][0]][0])
        voters, votes = _contributions(component, features, peak)
        box, corners = (
            candidates.upright_boxes(peak, component.roundness, component.bulges)[0],
            outlines(peak)[0],
        )
        score, xy = float(peak["votes"][0]), self.positions(features)[voters]
        return Trace(owner, number, features.tile, box, corners, score, xy, votes)


def _contributions(
    component: Component, features: Features, peak: Candidates
) -> tuple[Ints, Floats]:
    """The points within reach of one (1,) peak, and their votes for it."""
    table, place = component.votes, candidates.bins(peak)
    assert table
    if mixtures := component.mixtures:  # a scout may have moved it from where it got its votes
        peaks, source = table.peaks(features), ["bin_x", "bin_y", "pose"]
        own = peaks.compress(peaks[source] == peak[source])
        climbed = mixtures.climb(features, own, table.poses, table.radius)
        return mixtures.contributions(features, climbed, table.poses, table.radius)
    _, voters = trace_voters(features.points, place, table.radius)
    dx, dy = (place - features.points[voters, 2:] + table.radius).T
    votes = table.weights[features.words[voters], peak["pose"], dy[:, None], dx[:, None]]
    return voters, (votes * features.weights[voters]).sum(axis=1, dtype=float) * table.unit
