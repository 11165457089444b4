from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from fasthough.kernels.examine import examine
from tests.kernels.inner_parts import record_of
from tests.naive import windows as naive
from tests.naive.models import random_examiner
from tests.naive.outlines import assert_same_rows, random_rows, steered
from tests.naive.windows import BOX, Patch

CASES = {  # what is changed; and the windows scored before any probe
    "one step": ({"steps": 1}, 1),
    "three steps": ({"steps": 3}, 3),
    "out of the patch": ({"offsets": np.array([0.9, 0, 0, 0, 0, 0])}, 1),
}


def examined(patch, rows, examiner, sizes=(1.0, 1000.0), probes=False):
    """The moved rows, and what the kernel returns."""
    rows, window = rows.copy(), (tuple(BOX.tolist()), patch.grid, patch.table)
    integrals = patch.integral[None].repeat(len(rows), axis=0)
    return rows, *examine(integrals, rows, window, record_of(examiner), sizes, probes)


@pytest.mark.parametrize("probes", [False, True])
@pytest.mark.parametrize("sizes", [(1.0, 1000.0), (15.0, 25.0)])
@pytest.mark.parametrize("case", CASES)
def test_a_candidate_follows_the_steps_taken_in_its_patch(rng, case, sizes, probes):
    (changes, steps), patch, rows = CASES[case], Patch(rng, (4, 4)), random_rows(rng, 9)
    examiner = random_examiner(rng, 16, **changes)
    box, score, way, windows = naive.examine(patch, BOX, examiner, probes)
    expected = steered(rows, np.tile(way, (len(rows), 1)), examiner.limits, sizes)
    expected["verifier"] = score

    moved, found, _, scored = examined(patch, rows, examiner, sizes, probes)
    assert_allclose(found - box, 0, atol=0.01)
    assert_same_rows(moved, expected, 0.05)
    assert scored == len(rows) * windows and windows == steps + 8 * probes


def test_each_candidate_is_scored_in_its_own_histogram(rng):
    first, second, examiner = Patch(rng, (4, 4)), Patch(rng, (4, 4)), random_examiner(rng, 16)
    second.table, rows = first.table, random_rows(rng, 2)
    both, window = (
        np.array([first.integral, second.integral]),
        (tuple(BOX.tolist()), first.grid, first.table),
    )
    examine(both, rows, window, record_of(examiner), (1.0, 1000.0), False)
    expected = [naive.examine(patch, BOX, examiner, False)[1] for patch in (first, second)]
    assert_allclose(rows["verifier"], expected, atol=5e-3)


@pytest.mark.parametrize("probes", [False, True])
def test_a_hopeless_candidate_is_scored_once_and_left_where_it_is(rng, probes):
    patch, rows, examiner = (
        Patch(rng, (4, 4)),
        random_rows(rng, 3),
        random_examiner(rng, 16, floor=1e9),
    )
    moved, found, moving, scored = examined(patch, rows, examiner, probes=probes)
    rows["verifier"] = naive.examine(patch, BOX, examiner, probes)[1]
    assert_same_rows(moved, rows, 5e-3)
    assert (found == BOX).all() and not moving.any() and scored == len(rows)


@pytest.mark.parametrize(("output", "just_settled"), [*enumerate([0.01, 0.01, 0.02, 0.02, 0.6])])
def test_a_box_is_at_rest_once_no_edge_moves_far(rng, output, just_settled):
    patch, rows = Patch(rng, (4, 4)), random_rows(rng, 1)
    examiner = random_examiner(rng, 16, steps=1, settled=0.01)
    for times in (-1.1, -0.9, 0.9, 1.1):
        offsets = np.eye(len(examiner.machine.offsets))[output] * just_settled * times
        machine = replace(examiner.machine, weights=0 * examiner.machine.weights, offsets=offsets)
        steady = replace(examiner, machine=machine)
        assert examined(patch, rows, steady)[2].tolist() == [abs(times) > 1]
