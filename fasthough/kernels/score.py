"""The second stage in one call: from the proposals of any components to scored candidates."""

import numpy as np

from fasthough.data.arrays import Candidates, Floats, Ints
from fasthough.data.candidates import CANDIDATE
from fasthough.kernels.examine import examine
from fasthough.kernels.histograms import BLOCK, integral_histograms
from fasthough.kernels.intersection import exact_scores, table_scores
from fasthough.kernels.jit import brief_kernel, inner, kernel
from fasthough.kernels.laps import NO_LEVEL, Stage, lap
from fasthough.kernels.memory import empty, zeros
from fasthough.kernels.packing import unpack
from fasthough.kernels.parts import Canvas, Scorer, Weighing
from fasthough.kernels.patches import patch_frames
from fasthough.kernels.resample import resample
from fasthough.kernels.windows import local_search, window_features

_AT_ONCE = 8  # patches; as many as stay in cache


@inner
def _weigh(rows: Candidates, n: int, scoring: Weighing) -> None:
    row = rows[n]
    odds = scoring.per_verifier * row["verifier"] + scoring.per_vote * row["votes"] + scoring.offset
    smallness = min(np.log(np.sqrt(row["width"] * row["height"]) / scoring.usual_size), 0.0)
    row["log_odds"] = odds + scoring.per_match * row["match"] + scoring.per_size * smallness


@brief_kernel
def weigh(rows: Candidates, scorers: Ints) -> None:
    """Set each candidate's log odds from its stages' scores; see `Scoring`."""
    for n in range(len(rows)):
        _weigh(rows, n, unpack(scorers, rows[n]["part"], Scorer).scoring)


@kernel
def score(
    canvas: Canvas,
    rows: Candidates,
    chosen: Ints,
    scorers: Ints,
    unusual: bool | None,
    sizes: Floats,
    least: float,
    laps: Ints,
) -> None:
    """Verify and weigh the chosen rows.

    Args:
        scorers, sizes: for each part, its packed `Scorer` and the range that is searched.
        unusual: None spares compiling local search and exact scores, if no part needs them.
        least: minus infinity for a first look. Otherwise an examiner looks again, until the box has
            come to rest or its log odds are below this.
    """
    batch, places, first = np.empty(_AT_ONCE, CANDIDATE), empty((_AT_ONCE,), np.int64), 0
    settle = least > -np.inf
    lap(laps, Stage.START, NO_LEVEL, 0)
    while first < len(chosen):
        part, count = rows[chosen[first]]["part"], 0
        while first < len(chosen) and count < _AT_ONCE and rows[chosen[first]]["part"] == part:
            batch[count], places[count] = rows[chosen[first]], chosen[first]
            first, count = first + 1, count + 1
        (hog, table, moves, examiner, exact), scoring = unpack(scorers, part, Scorer)
        (across, down), limits = hog.patch_blocks, (sizes[part, 0], sizes[part, 1])
        for n in range(count):
            _weigh(rows, places[n], scoring)
        for _ in range(examiner.looks if settle else min(len(moves), 1)):
            seen = batch[:count]
            frames = patch_frames(seen, hog.box)
            planes = resample(canvas, frames, across * BLOCK + 3, down * BLOCK + 2)
            lap(laps, Stage.PATCHES, NO_LEVEL, 0)
            integrals = integral_histograms(
                planes, frames, hog.patch_blocks, canvas[2], hog.bank, hog.contrast_floor
            )
            lap(laps, Stage.HISTOGRAMS, NO_LEVEL, 0)
            if unusual is None or examiner.steps:
                window = (hog.box, hog.grid, table)
                found, moving, windows = examine(integrals, seen, window, examiner, limits, settle)
            else:
                found, windows = local_search(
                    integrals, seen, hog.box, hog.grid, table, moves, limits
                )
                moving = zeros((count,), np.bool_)
            if unusual is not None and len(exact.ranked[0]):
                features = window_features(integrals, found, hog.grid)
                in_full = exact_scores(features.reshape(count, -1), *exact.ranked)
                by_table = table_scores(features, table[0], table[1])
                for n in range(count):
                    error = in_full[n] + exact.bias - by_table[n] - table[2]
                    seen[n]["verifier"] += (1 - examiner.share) * error
            count = 0
            for n in range(len(seen)):
                _weigh(seen, n, scoring)
                rows[places[n]] = seen[n]
                batch[count], places[count] = seen[n], places[n]
                count += moving[n] and batch[count]["log_odds"] > least
            lap(laps, Stage.SEARCH, NO_LEVEL, windows)
            if not count:
                break


@brief_kernel
def due(rows: Candidates, budgets: Ints, patience: int, overrun: float, likely: float) -> Ints:
    """The rows that should be scored next: each part's budget, then more while objects turn up.

    Args:
        rows: by part, best first, with log odds of minus infinity until they are scored.
        patience: the least that is tried beyond the last row whose log odds are above `likely`.
        overrun: or this share of its rank, if that is more.
    """
    chosen, count, part, start, end = empty((len(rows),), np.int64), 0, -1, 0, 0
    for n in range(len(rows)):
        if rows[n]["part"] != part:
            part, start = rows[n]["part"], n
            end = n + budgets[part]
        if rows[n]["log_odds"] > likely:
            end = max(end, n + 1 + max(budgets[part] // 4, patience, int(overrun * (n - start))))
        chosen[count] = n
        count += n < end and rows[n]["log_odds"] == -np.inf
    return chosen[:count]
