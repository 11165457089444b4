import numpy as np
import pytest
from numpy.testing import assert_allclose

from fasthough.kernels.histograms import CHANNELS
from fasthough.kernels.intersection import KNOTS, gram_matrix, table_scores
from fasthough.verify.svm import ExactSvm
from tests.naive import scores as naive

pytestmark = [
    pytest.mark.parametrize("cells", [1, 5]),
    pytest.mark.parametrize("count", [1, 2, 3, 4, 5, 63, 64, 65, 131]),
]


@pytest.fixture
def features(rng, count, cells):
    """Of few values, so that they often equal each other."""
    return rng.integers(0, 9, (count, cells, CHANNELS)).astype(np.float32) / 8


def test_gram_matrix(features, count):
    found = gram_matrix(features.reshape(count, -1))
    assert_allclose(found, naive.intersections(features, features), rtol=1e-6)


def test_table_scores(rng, features, cells):
    knots = rng.random((KNOTS, CHANNELS), np.float32)
    slopes = rng.standard_normal((cells, KNOTS, CHANNELS), np.float32)
    expected = naive.table_scores(features, knots, slopes)
    assert_allclose(table_scores(features, knots, slopes), expected, atol=1e-4)


def test_exact_scores_below_among_and_above_the_support_values(rng, features, count, cells):
    svm = ExactSvm(features, rng.normal(size=count), rng.random((cells, CHANNELS)), 0.25)
    queries = np.vstack([features, rng.uniform(-0.2, 1.2, features.shape)])
    expected = naive.intersections(queries, features, svm.scales) @ svm.coefficients + 0.25
    assert_allclose(svm.decision_function(queries), expected, atol=1e-4)
