"""The second stage in one call gives what its steps give one by one."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from fasthough.data import candidates
from fasthough.features.pyramid import Pyramid
from fasthough.kernels.examine import examine
from fasthough.kernels.histograms import CHANNELS
from fasthough.kernels.intersection import KNOTS
from fasthough.kernels.laps import Laps
from fasthough.kernels.score import due, score, weigh
from fasthough.kernels.windows import local_search, window_features
from fasthough.model.component import Scoring
from fasthough.verify.svm import ExactSvm, TableSvm
from fasthough.verify.verifier import Verifier
from tests.kernels.inner_parts import record_of
from tests.naive import models, ranks
from tests.naive.outlines import assert_same_rows, random_rows, rows_over
from tests.naive.pixels import pyramid_hog

MOVES = np.array([[-0.05, -0.05, 0.05, 0.05, -1e9], [0.1, 0, 0.1, 0, -1e9]])


def random_part(rng, grid=None, examined=False, exact=False):
    scoring = Scoring(*rng.uniform(0.5, 2, 5), usual_size=30.0)
    if not grid:
        return models.voting_part(rng, scoring)
    hog = pyramid_hog(*grid)
    shape = (len(hog.cells), CHANNELS)
    table = TableSvm(
        rng.random((KNOTS, CHANNELS)), rng.normal(0, 0.1, (shape[0], KNOTS, CHANNELS)), 0.5
    )
    in_full = ExactSvm(rng.random((5, *shape)), rng.normal(0, 0.1, 5), rng.random(shape), -0.2)
    examiner = models.random_examiner(rng, grid[0] * grid[1], settled=0.04)
    verifier = Verifier(
        hog, table, 1.0, MOVES, 0.0, in_full if exact else None, examiner if examined else None
    )
    return models.voting_part(rng, scoring, verifier=verifier)


def log_odds(rows, scoring):
    smallness = np.minimum(np.log(candidates.sizes(rows) / scoring.usual_size), 0)
    weights = scoring.per_verifier, scoring.per_vote, scoring.per_match, scoring.per_size
    return (
        np.dot(weights, [rows["verifier"], rows["votes"], rows["match"], smallness])
        + scoring.offset
    )


def look_once(pyramid, row, verifier, sizes, settle):
    """Move and score a (1,) row, and tell whether it is still moving."""
    hog, examiner, moving = verifier.hog, verifier.examiner, [False]
    integrals = hog.integrals(pyramid, hog.frames(row), hog.patch_blocks)
    window = hog.box, hog.grid, verifier.table
    if examiner:
        found, moving, _ = examine(integrals, row, window, record_of(examiner), sizes, settle)
    else:
        found, _ = local_search(integrals, row, *window, verifier.moves, sizes)
    if verifier.exact:
        features = window_features(integrals, found, hog.grid)
        error = verifier.exact.decision_function(features) - verifier.svm.decision_function(
            features
        )
        row["verifier"] += error * (1 - examiner.share if examiner else 1)
    return moving[0]


def in_steps(pyramid, row, component, sizes, least):
    verifier, settle = component.verifier, least > -np.inf
    further = verifier.examiner.looks if verifier and verifier.examiner else 0
    for _ in range(further if settle else bool(verifier)):
        is_moving = look_once(pyramid, row, verifier, sizes, settle)
        if not is_moving or log_odds(row, component.scoring) <= least:
            break
    row["log_odds"] = log_odds(row, component.scoring)


def scored_rows(rng, rows, parts):
    rows["part"] = np.sort(rng.integers(parts, size=len(rows)))
    rows["verifier"], rows["votes"], rows["match"] = rng.normal(size=(3, len(rows)))
    return rows


@pytest.mark.parametrize("colours", [1, 3])
@pytest.mark.parametrize("least", [-np.inf, -1e6, 0.0, 1e6], ids="{:g}".format)
@pytest.mark.parametrize("unusual", [None, True])
def test_one_call_gives_what_the_steps_give(rng, colours, least, unusual):
    components = [random_part(rng, (4, 4), True), random_part(rng), random_part(rng, (7, 2), True)]
    if unusual:
        exact = random_part(rng, (3, 5), True, exact=True)
        components += [
            exact,
            random_part(rng, (4, 4)),
            replace(exact, verifier=replace(exact.verifier, examiner=None)),
        ]
    parts = models.model_of(models.random_codebook(rng), components).parts
    assert parts.unusual is unusual
    pyramid = Pyramid(rng.integers(0, 256, (90, 131, colours), np.uint8))
    rows = scored_rows(rng, rows_over(rng, 15 * len(parts), (131, 90)), len(parts))
    chosen, expected = np.flatnonzero(rng.random(len(rows)) < 0.8), rows.copy()
    sizes = np.sort(rng.uniform(5, 80, (len(parts), 2)))
    for n, part in zip(chosen, rows["part"][chosen], strict=True):
        in_steps(pyramid, expected[n : n + 1], components[part], tuple(sizes[part].tolist()), least)
    with Laps(0) as laps:
        score(pyramid.canvas, rows, chosen, parts.scorers.table, unusual, sizes, least, laps)
    assert_same_rows(rows, expected, 1e-3)


@pytest.mark.parametrize("count", [0, 1, 40])
def test_the_log_odds_are_each_parts_weighted_sum(rng, count):
    components = [random_part(rng) for _ in range(3)]
    parts = models.model_of(models.random_codebook(rng), components).parts
    rows = scored_rows(rng, random_rows(rng, count), len(parts))
    weigh(rows, parts.scorers.table)
    for part, component in enumerate(components):
        own = rows[rows["part"] == part]
        assert_allclose(own["log_odds"], log_odds(own, component.scoring))


@pytest.mark.parametrize("limits", [(1, 0.0, 0.0), (4, 0.7, 1.0), (2, 3.0, 9.0)])
@pytest.mark.parametrize("count", [0, 1, 300])
def test_proposals_are_due_within_the_budget_and_beyond_a_likely_object(rng, count, limits):
    rows, budgets = scored_rows(rng, random_rows(rng, count), 4), np.array([0, 3, 24, 500])
    rows["log_odds"], chosen = -np.inf, [None]
    while len(chosen):
        expected = [
            n
            for part, budget in enumerate(budgets)
            for own in [np.flatnonzero(rows["part"] == part)]
            for n in own[ranks.due(rows["log_odds"][own], budget, *limits)]
        ]
        chosen = due(rows, budgets, *limits)
        assert chosen.tolist() == expected
        rows["log_odds"][chosen] = rng.normal(size=len(chosen))
