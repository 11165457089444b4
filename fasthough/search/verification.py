"""The second stage on one image: score the proposals of all components."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fasthough.data import boxes, candidates
from fasthough.data.arrays import Candidates, Floats, Ints
from fasthough.features.pyramid import Pyramid
from fasthough.kernels.laps import Laps
from fasthough.kernels.patches import correct, straighten
from fasthough.kernels.score import due, score, weigh
from fasthough.model.parts import Parts
from fasthough.model.rules import SearchRules
from fasthough.runtime.checks import require
from fasthough.runtime.profiling import stage
from fasthough.runtime.threads import map_threads
from fasthough.search.suppression import distinct, leaders, suppress

_ROWS_AT_ONCE = 512  # in one call, so that Ctrl-C is answered soon
_ROWS_FOR_A_THREAD = 8  # fewer are done sooner than a thread starts
_LAPS_PER_ROW = 3 * 16
_SHIFTS = np.vstack([np.eye(2, 5), -np.eye(2, 5)])  # corrections: right, down, left and up


class Verification(NamedTuple):
    """`sizes` holds the range that each part searches."""

    parts: Parts
    rules: SearchRules
    pyramid: Pyramid
    sizes: Floats
    workers: int

    def run(self, proposals: Candidates, budgets: Sequence[int]) -> Candidates:
        """The candidates that come of the proposals, which are by part and best first."""
        rows = self.settled(proposals, budgets)
        for part in self.parts.templates:
            tries = self._second_tries(rows.compress(rows["part"] == part), part)
            rows = self._judged_in_place(candidates.join([rows, tries]), part)
        for part in self.parts.ranged:  # corrections add up, and may leave the range of angles
            own, turns = rows["part"] == part, self.parts.components[part].orientations
            apart = turns.apart(rows["angle"][own], rows["mirrored"][own]).min(axis=1)
            rows["log_odds"][own] -= np.maximum(apart - (turns.step + self.rules.most_lean) / 2, 0)
        straighten(rows, self.parts.stands, self.rules.widening, self.rules.most_lean)
        return rows

    def settled(self, proposals: Candidates, budgets: Sequence[int]) -> Candidates:
        """After a first look, and further ones at those that lead. They may still lean."""
        rows = self.first_looks(proposals, budgets)
        if self.parts.settles:
            with stage("settle"):
                rows, chosen = leaders(rows, self.parts, self.rules)
                self._score(rows, chosen, self.rules.worth_settling, aligns=False)
        return rows

    def first_looks(self, proposals: Candidates, budgets: Sequence[int]) -> Candidates:
        """Score each part's budget of proposals, then more, until a long run holds no object."""
        require(proposals.dtype == candidates.CANDIDATE, "these are not candidates")
        require(len(budgets) == len(self.parts), "there must be a budget for each part")
        with stage("verify") as timing:
            rows, rules, each = (
                candidates.join([proposals]),
                self.rules,
                np.array(budgets, np.int64),
            )
            rows["log_odds"] = -np.inf
            while len(
                chosen := due(rows, each, rules.patience, rules.overrun, rules.still_finding)
            ):
                self._score(rows, chosen)
            rows = rows.compress(rows["log_odds"] > -np.inf)
            timing.count("proposals", len(rows))
            return rows

    def _score(
        self, rows: Candidates, chosen: Ints, least: float = -np.inf, aligns: bool = True
    ) -> None:
        """See `kernels.score` for `least`."""
        settle, canvas, parts = least > -np.inf, self.pyramid.canvas, self.parts
        scorers = parts.scorers.table

        def work(some: Ints) -> None:
            with Laps(_LAPS_PER_ROW * len(some)) as laps:
                score(canvas, rows, some, scorers, parts.unusual, self.sizes, least, laps)
            for part in parts.templates if aligns else ():
                self._align(rows, some[rows["part"][some] == part], part)

        fewest = 1 if settle else _ROWS_FOR_A_THREAD
        each = len(chosen) if self.workers == 1 else len(chosen) // (4 * self.workers)
        each = min(max(each, fewest), _ROWS_AT_ONCE)
        map_threads(work, [chosen[n : n + each] for n in range(0, len(chosen), each)], self.workers)

    def _align(self, rows: Candidates, chosen: Ints, part: int) -> None:
        template, own = self.parts.components[part].template, rows.take(chosen)
        assert template
        template.align(self.pyramid, own, tuple(self.sizes[part].tolist()))
        weigh(own, self.parts.scorers.table)
        rows.put(chosen, own)

    def _second_tries(self, found: Candidates, part: int) -> Candidates:
        """A match is a local maximum. The votes often cannot tell an object from itself half a turn
        round; and a near miss may be one period off, in a pattern that repeats."""
        rules, turns = self.rules, self.parts.components[part].orientations
        tries = found.compress((found["log_odds"] > rules.worth_retrying) | (found["verifier"] > 0))
        tries = suppress(tries, "log_odds", rules.same_proposal)
        near_misses = tries.compress(tries["log_odds"] < rules.sure)[: rules.retries]
        shifted = near_misses.repeat(len(_SHIFTS))
        correct(shifted, np.tile(_SHIFTS * rules.retry_shift, (len(near_misses), 1)))
        tries["angle"] = boxes.wrapped(tries["angle"] + 180)
        allowed = turns.apart(tries["angle"], tries["mirrored"]).min(axis=1) <= turns.step
        rows = candidates.join([self._untried(tries.compress(allowed), found), shifted])
        self._score(rows, np.arange(len(rows)))
        return rows

    def _judged_in_place(self, rows: Candidates, part: int) -> Candidates:
        """The verifier saw a match before it was aligned. In its exact pose, it tells it from a
        look-alike much better."""
        is_hopeful = (rows["part"] == part) & (rows["log_odds"] > self.rules.worth_retrying)
        matches = distinct(rows.compress(is_hopeful), "log_odds", self.rules)
        judged = matches.copy()  # as a look also moves them
        self._score(judged, np.arange(len(judged)), aligns=False)
        matches["verifier"] = judged["verifier"]
        weigh(matches, self.parts.scorers.table)
        return candidates.join([rows.compress(~is_hopeful), matches])

    def _untried(self, rows: Candidates, found: Candidates) -> Candidates:
        rows = candidates.join([found, rows])
        rows["scout"][: len(found)] = np.inf
        rows = distinct(rows, "scout", self.rules)
        return rows.compress(rows["scout"] < np.inf)
