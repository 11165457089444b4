"""The first stage in one call gives what its steps give one by one."""

from collections import Counter

import numpy as np
import pytest

from fasthough import profile
from fasthough.data import candidates
from fasthough.features import pyramid as pyramids
from fasthough.features.pyramid import Pyramid
from fasthough.kernels.peaks import find_peaks
from fasthough.kernels.propose import _DEEPER
from fasthough.search.proposing import Proposing
from fasthough.voting.orientations import Orientations
from tests.kernels.inner_parts import sift
from tests.naive import models
from tests.naive.outlines import assert_same_rows

# For each part: the sizes searched, the depth, and whether it is wanted.
WISHES = [
    ((20.0, 60.0), 0.5, True),
    ((35.0, 45.0), 0.2, True),
    ((20.0, 30.0), 0.0, True),
    ((20.0, 60.0), 0.05, True),
    ((20.0, 60.0), 0.5, False),
]


@pytest.fixture(params=[0.0, 2.0], ids=["whole votes", "weighted votes"])
def model(request, rng):
    turning = models.random_votes(rng, 2, Orientations(12, 30.0, between=True, mirror=True))
    upright, turned, unscouted, crowded, unwanted = (
        models.voting_part(rng, scout=models.random_scout(rng)),
        models.voting_part(rng, scout=models.random_scout(rng, across=9), votes=turning),
        models.voting_part(rng),
        models.voting_part(rng, scout=models.random_scout(rng, likely=-99.0)),
        models.voting_part(rng),
    )
    codebook = models.random_codebook(rng, request.param)
    return models.model_of(codebook, [upright, turned], [unscouted], [crowded, unwanted])


def in_steps(model, pyramid, features, part, counts):
    """What one part makes of one tile."""
    (sizes, depth, _), tile, parts = WISHES[part], features.tile, model.parts
    table, area = parts.components[part].votes, np.prod(np.subtract(tile.core[2:], tile.core[:2]))
    votes, quota = table._cast(features), depth * area**model.rules.depth_power
    where = table.lanes, table.radius, tile.core, (tile.x, tile.y, tile.step), table.heights
    while True:
        peaks, has_more = find_peaks(votes, *where, quota)
        if not parts.components[part].scout:
            return peaks
        passed, likely, glances = sift(
            pyramid.canvas, peaks, parts.scouts.table, part, sizes, quota
        )
        counts["glances"] += glances
        if not has_more or likely <= model.rules.crowded * quota:
            return peaks[:passed]
        quota *= _DEEPER
        counts["deeper"] += 1


@pytest.mark.parametrize("shape", [(24, 24, 1), (67, 131, 3), (400, 33, 1)])
def test_one_call_gives_what_the_steps_give(rng, monkeypatch, model, shape):
    monkeypatch.setattr(pyramids, "TILE_PIXELS", 64)
    pyramid, counts, expected = Pyramid(rng.integers(0, 256, shape, np.uint8)), Counter(), []
    work = Proposing(model, pyramid, WISHES, 1.0, None, 1)
    described = [model.codebook.features(pyramid, tile) for tile in work.tiles]
    for number, features in enumerate(described):
        for part in work.served(features.tile):
            expected.append(rows := in_steps(model, pyramid, features, part, counts))
            rows["owner"], rows["component"] = model.parts.owners[part], model.parts.numbers[part]
            rows["part"], rows["tile"] = part, number
    expected = candidates.join(expected)
    assert shape[0] < 50 or (set(expected["part"]) == {0, 1, 2, 3} and counts["deeper"])

    assert_same_rows(work.peaks(None), expected)
    assert_same_rows(work.peaks(described), expected)
    with profile() as stages:
        assert_same_rows(work.peaks(None), expected)
    assert stages.counts["glances"] == counts["glances"]
    assert stages.counts["edge points"] == sum(len(one.points) for one in described) > 0
