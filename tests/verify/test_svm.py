import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.svm import SVC

from fasthough import VerifierSettings
from fasthough.features.pyramid import Pyramid
from fasthough.kernels.histograms import CHANNELS
from fasthough.training.verifier.kernel_svm import choose_knots, intersection_gram, train_svm
from fasthough.verify.svm import ExactSvm
from tests.naive.scores import intersections

# Between the table and the exact score, where the SVM's margins lie at -1 and 1.
MEAN_TABLE_ERROR, WORST_TABLE_ERROR = 0.04, 0.2


@pytest.fixture
def examples(rng):
    features = rng.random((120, 3, CHANNELS), np.float32)
    positive = abs(features[:, 0, :2] - 0.5).sum(axis=1) + rng.normal(0, 0.1, 120) > 0.5
    return features, positive, rng.random((3, CHANNELS))


def test_the_exact_score_is_scikit_learns_decision_function(rng, examples):
    features, positive, scales = examples
    reference = SVC(kernel="precomputed").fit(intersections(features, features, scales), positive)
    support, coefficients = features[reference.support_], reference.dual_coef_[0]
    svm = ExactSvm(support, coefficients, scales, reference.intercept_[0])
    new = rng.random((50, 3, CHANNELS), np.float32)
    expected = reference.decision_function(intersections(new, features, scales))
    assert_allclose(svm.decision_function(new), expected, atol=1e-5)


def test_training_scores_its_examples_as_the_svm_will(examples):
    features, positive, scales = examples
    svm, scores = train_svm(features, positive, scales, intersection_gram(features, scales), 1.0)
    assert_allclose(svm.decision_function(features), scores, atol=1e-4)
    assert np.mean((scores > 0) == positive) > 0.95


def test_the_table_is_exact_where_the_functions_bend_only_at_knots(rng, examples):
    features, _, scales = examples
    knots = choose_knots(features)
    support = knots[rng.integers(len(knots), size=features.shape), np.arange(CHANNELS)]
    svm = ExactSvm(support, rng.normal(size=len(support)), scales, 0.5)
    found = svm.tabulate(knots).decision_function(features)
    assert_allclose(found, svm.decision_function(features), atol=1e-3)


def test_a_trained_table_is_close_to_the_exact_score(teapot_detector, new_teapots):
    detector = teapot_detector(verifier_settings=VerifierSettings(exact=True))
    verifier, errors = detector.model_.classes[0].verifier, []
    for image in new_teapots[0]:
        features = verifier.hog.features(Pyramid(image), detector.detect(image, threshold=0).xyxy)
        table, exact = (svm.decision_function(features) for svm in (verifier.svm, verifier.exact))
        errors.extend(abs(table - exact))
    assert np.mean(errors) < MEAN_TABLE_ERROR and max(errors) < WORST_TABLE_ERROR


def test_features_of_another_shape_are_refused(house_detector):
    with pytest.raises(ValueError, match="features must be"):
        house_detector.model_.classes[0].verifier.svm.decision_function(np.zeros((2, 3, CHANNELS)))
