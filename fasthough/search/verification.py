"""Score one component's candidates: its proposals, or every window."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from fasthough.data import boxes, candidates
from fasthough.data.arrays import Candidates
from fasthough.features.pyramid import Pyramid
from fasthough.kernels.patches import correct
from fasthough.model.component import Component
from fasthough.model.rules import SearchRules
from fasthough.runtime.profiling import stage
from fasthough.runtime.threads import map_threads
from fasthough.search.narrowing import Region
from fasthough.search.scales import Sizes, check_enlargement, scan_sizes
from fasthough.search.suppression import suppress

_PATCHES_AT_ONCE, _GLANCES_AT_ONCE = 16, 96  # as many as stay in cache
_SHIFTS = np.vstack([np.eye(2, 5), -np.eye(2, 5)])  # corrections: right, down, left and up


class Verification(NamedTuple):
    """One component's work on one image."""

    component: Component
    pyramid: Pyramid
    sizes: Sizes
    rules: SearchRules
    workers: int

    def run(self, proposals: Candidates, budget: int) -> Candidates:
        """The candidates that come of the proposals, which are best first."""
        scout, rules = self.component.scout, self.rules
        if not scout:
            return self._verify(proposals, budget)
        found, done, due = candidates.join([]), 0, math.ceil(budget * scout.depth)
        while done < min(due, len(proposals)):
            passed = self.shortlist(proposals[done:due], found)
            verified = self._verify(passed, math.ceil((due - done) / scout.depth))
            found = candidates.join([found, verified])
            # Go on for as long as objects turn up that no better proposal has led to.
            likely = found.compress(found["log_odds"] > rules.still_finding)
            news = suppress(likely, "votes", rules.same_object)
            deepest = np.count_nonzero(proposals["votes"] >= news["votes"].min(initial=np.inf))
            done, due = due, math.ceil(deepest * rules.overrun)
        return (
            candidates.join([found, self._second_tries(found)])
            if self.component.template
            else found
        )

    def shortlist(self, proposals: Candidates, known: Candidates) -> Candidates:
        """The proposals that the scout passes: corrected, best first, and not known already."""
        scout, rows = self.component.scout, candidates.join([proposals])
        assert scout
        with stage("scout") as timing:
            self._in_batches(
                partial(scout.inspect, self.pyramid, sizes=self.sizes), rows, _GLANCES_AT_ONCE
            )
            timing.count("glances", len(rows))
            return self._unknown(rows.compress(rows["scout"] > -np.inf), known)

    def slide(self, stride: float, region: Region | None = None) -> Candidates:
        """Every window at the component's median aspect ratio."""
        verifier, pyramid = self.component.verifier, self.pyramid
        assert verifier
        check_enlargement(pyramid, self.sizes[0] / math.sqrt(verifier.hog.box_pixels.prod()))

        def scan(size: float) -> Candidates:
            if not region:
                return verifier.scan(pyramid, size, stride)
            x1, y1, x2, y2 = region.pixels(
                pyramid, size * max(verifier.aspect, 1 / verifier.aspect) ** 0.5
            )
            if x1 == x2 or y1 == y2:
                return candidates.join([])
            rows = verifier.scan(Pyramid(pyramid.octaves[0][y1:y2, x1:x2]), size, stride)
            rows["x"] += x1
            rows["y"] += y1
            return rows

        rows = candidates.join(
            map_threads(scan, scan_sizes(pyramid, self.sizes, stride), self.workers)
        )
        rows["log_odds"] = self.component.scoring.log_odds(rows)
        return rows

    def refine_best(self, windows: Candidates, budget: int) -> Candidates:
        """Treat a scan's windows as the peaks of the votes are treated."""
        with stage("propose"):
            proposals = suppress(windows, "log_odds", self.rules.same_proposal)
        return self.run(proposals, budget)

    def _unknown(self, rows: Candidates, known: Candidates) -> Candidates:
        """Best first by the scout, without those that repeat each other or one of `known`."""
        rows = candidates.join([known, rows])
        rows["scout"][: len(known)] = np.inf
        rows = suppress(rows, "scout", self.rules.same_proposal, max_turn=self.rules.same_angle)
        return rows[np.count_nonzero(rows["scout"] == np.inf) :]

    def _second_tries(self, found: Candidates) -> Candidates:
        """A match is a local maximum. The votes often cannot tell an object from itself half a turn
        round; and a near miss may be one period off, in a pattern that repeats."""
        rules, turns = self.rules, self.component.orientations
        tries = found.compress((found["log_odds"] > rules.worth_retrying) | (found["verifier"] > 0))
        tries = suppress(tries, "log_odds", rules.same_proposal)
        near_misses = tries.compress(tries["log_odds"] < rules.sure)[: rules.retries]
        shifted = near_misses.repeat(len(_SHIFTS))
        correct(shifted, np.tile(_SHIFTS * rules.retry_shift, (len(near_misses), 1)))
        tries["angle"] = boxes.wrapped(tries["angle"] + 180)
        allowed = turns.apart(tries["angle"], tries["mirrored"]).min(axis=1) <= turns.step
        rows = candidates.join([self._unknown(tries.compress(allowed), found), shifted])
        self._in_batches(self._score, rows, _PATCHES_AT_ONCE)
        return rows

    def _verify(self, proposals: Candidates, first: int) -> Candidates:
        """Score the `first` proposals, then more, until a long run holds no likely object."""
        patience, rows = max(first // 4, self.rules.patience), candidates.join([proposals])
        with stage("verify") as timing:
            done, due = 0, min(first, len(rows))
            while done < due:
                self._in_batches(self._score, rows[done:due], _PATCHES_AT_ONCE)
                likely = np.flatnonzero(rows["log_odds"][:due] > self.rules.still_finding)
                done, due = due, min(likely[-1] + 1 + patience, len(rows)) if len(likely) else 0
            timing.count("proposals", done)
        return rows[:done]

    def _score(self, rows: Candidates) -> None:
        if self.component.verifier:
            self.component.verifier.refine(self.pyramid, rows, self.sizes)
        if self.component.template:
            self.component.template.align(self.pyramid, rows, self.sizes)
        rows["log_odds"] = self.component.scoring.log_odds(rows)

    def _in_batches(self, work: Callable[[Candidates], None], rows: Candidates, size: int) -> None:
        map_threads(
            work, [rows[start : start + size] for start in range(0, len(rows), size)], self.workers
        )
