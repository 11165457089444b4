import numpy as np
import pytest

from fasthough.data import candidates
from fasthough.kernels.merge import merge
from tests.naive import ranks as naive
from tests.naive.outlines import assert_same_rows, random_rows


@pytest.mark.parametrize("count", [0, 1, 2, 80])
@pytest.mark.parametrize(
    "rules", [(0.5, 0.6, 3.0, 20.0), (1.0, 0.0, -2.0, 179.0), (0.1, 2.0, 1e3, 90.0)]
)
def test_winners_move_toward_the_like_candidates_that_they_beat(rng, count, rules):
    rows, winners = random_rows(rng, count), np.full(count, -1)
    rows["log_odds"] = np.sort(rng.normal(0, 4, count))[::-1]
    for n in range(1, count):
        if rng.random() < 0.8:
            winners[n] = rng.choice(np.flatnonzero(winners[:n] < 0))
    expected = naive.merged(rows, winners, *rules)
    merge(rows, winners, rules)
    assert_same_rows(rows, expected)


@pytest.mark.parametrize(("log_odds", "x"), [(-1e6, 4), (3, 2), (1e6, 0)])
def test_the_surer_a_winner_the_less_it_moves(log_odds, x):
    rows = candidates.place(np.array([[0.0, 0], [8, 0]]), np.full(2, 50), [175, -175])
    rows["log_odds"] = log_odds
    merge(rows, np.array([-1, 0]), (0.5, 1.0, 3.0, 20.0))
    assert rows[["x", "log_odds"]][0].item() == pytest.approx((x, log_odds + np.log(2)), abs=1e-6)
