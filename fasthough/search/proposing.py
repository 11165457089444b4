"""The first stage on one image: vote in each tile, and let the scouts sift the peaks."""

from collections.abc import Sequence

import numpy as np

from fasthough.data import candidates
from fasthough.data.arrays import Candidates, Ints
from fasthough.features.codebook import Features
from fasthough.features.pyramid import Pyramid, Tile
from fasthough.kernels.laps import Laps
from fasthough.kernels.parts import Sizes
from fasthough.kernels.propose import FIRST_STEP, LAST_STEP, propose, scout_peaks
from fasthough.model import Model
from fasthough.runtime.profiling import stage
from fasthough.runtime.threads import map_threads
from fasthough.search.narrowing import Region
from fasthough.search.scales import Target, plan_tiles

_BINS_AT_ONCE = 30_000  # in one call, so that Ctrl-C is answered soon
_NOT_KNOWN = (np.empty((0, 4), np.int32), np.empty((0, 0), np.int32), np.empty((0, 0), np.float32))


class Proposing:
    """The plan for one image, and its execution.

    Args:
        wishes: for each part, the sizes to search, its `DEPTH` (see `kernels.propose`), and whether
            it is wanted. The levels lie where they would if all were.
    """

    def __init__(
        self,
        model: Model,
        pyramid: Pyramid,
        wishes: Sequence[tuple[Sizes, float, bool]],
        lift: float,
        region: Region | None,
        workers: int,
    ) -> None:
        assert model.codebook
        self._model, self._codebook, self._pyramid, self._workers = (
            model,
            model.codebook,
            pyramid,
            workers,
        )
        levels, radius = model.rules.levels_per_octave, model.parts.radius
        targets = [
            Target(sizes, part.votes.size, radius)
            for (sizes, _, _), part in zip(wishes, model.parts.components, strict=True)
            if part.votes
        ]
        self._targets = np.array(
            [
                (*sizes, *(target.band(pyramid, levels) if is_wanted else (0, 0)), depth)
                for (sizes, depth, is_wanted), target in zip(wishes, targets, strict=True)
            ]
        )
        anchor = model.parts.least_step if model.rules.lift > 1 else None
        self.tiles = plan_tiles(pyramid, model.codebook, targets, levels, lift, anchor)
        if region:
            cuts = (region.part_of(tile, radius, model.codebook.halo) for tile in self.tiles)
            self.tiles = [cut for cut in cuts if cut]
        if not all(is_wanted for _, _, is_wanted in wishes):
            self.tiles = [tile for tile in self.tiles if len(self.served(tile))]

    def served(self, tile: Tile) -> Ints:
        """The parts that look for objects in it."""
        first, last = self._targets[:, FIRST_STEP], self._targets[:, LAST_STEP]
        return np.flatnonzero((first <= tile.step) & (tile.step < last))

    def peaks(self, described: Sequence[Features] | None) -> Candidates:
        if described is not None:
            found = map_threads(
                lambda job: self._in_known(*job), [*enumerate(described)], self._workers
            )
        elif self._codebook.reach or self._model.parts.mixed:
            found = map_threads(self._in_steps, [*enumerate(self.tiles)], self._workers)
        else:
            found = map_threads(self._in_tiles, self._batches(), self._workers)
        return found[0] if len(found) == 1 else candidates.join(found)

    def _batches(self) -> list[list[tuple[int, Tile]]]:
        """Runs of tiles, about equal in work: several for each thread, if there are threads."""
        batches: list[list[tuple[int, Tile]]] = []
        most, bins = _BINS_AT_ONCE if self._workers == 1 else _BINS_AT_ONCE // 15, np.inf
        for number, tile in enumerate(self.tiles):
            if bins > most:
                batches.append([])
                bins = 0
            batches[-1].append((number, tile))
            bins += tile.width * tile.height
        return batches

    def _in_tiles(
        self, tiles: Sequence[tuple[int, Tile]], known: Features | None = None
    ) -> Candidates:
        rules, table = (
            self._model.rules,
            np.array([(n, *tile[:-1], *tile.core) for n, tile in tiles], float),
        )
        with Laps(len(tiles) * (4 + 9 * len(self._targets))) as laps:
            return propose(
                self._pyramid.canvas,
                table,
                known[1:] if known else _NOT_KNOWN,
                self._model.parts.first_stage,
                self._targets,
                (rules.depth_power, rules.crowded),
                laps,
            )

    def _in_steps(self, job: tuple[int, Tile]) -> Candidates:
        """Soft matching and mixtures need the features outside the kernel."""
        return self._in_known(job[0], self._codebook.features(self._pyramid, job[1]))

    def _in_known(self, number: int, features: Features) -> Candidates:
        peaks = self._in_tiles([(number, features.tile)], features)
        if not self._model.parts.mixed:
            return peaks
        return candidates.join(
            self._climbed(features, peaks.compress(peaks["part"] == part), part)
            for part in self.served(features.tile)
        )

    def _climbed(self, features: Features, peaks: Candidates, part: int) -> Candidates:
        component = self._model.parts.components[part]
        if not (component.mixtures and component.votes):
            return peaks
        peaks = component.mixtures.climb(
            features, peaks, component.votes.poses, component.votes.radius
        )
        peaks["scout"] = peaks["votes"]
        sizes = tuple(self._targets[part, :FIRST_STEP].tolist())
        return scouted(self._model, part, self._pyramid, peaks, sizes) if component.scout else peaks


def scouted(
    model: Model, part: int, pyramid: Pyramid, peaks: Candidates, sizes: Sizes
) -> Candidates:
    """Those of a part's peaks that its scout passes, corrected."""
    with stage("scout"):
        rows = candidates.join([peaks])
        return rows[: scout_peaks(pyramid.canvas, rows, model.parts.scouts.table, part, sizes)]
