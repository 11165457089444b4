import numpy as np
import pytest

from fasthough import profile
from fasthough.data import candidates
from fasthough.model.rules import SearchRules
from fasthough.search.report import probability
from fasthough.search.suppression import UNCUT, decide
from tests.naive import models
from tests.naive.shapes import assert_same, assert_well_formed


@pytest.mark.parametrize("verify", [True, False])
def test_scores_are_ordered_probabilities_without_ties(teapot_detector, new_teapots, verify):
    detector, scores = teapot_detector(verify=verify), []
    for image in new_teapots[0]:
        found = detector.detect(image, threshold=0)
        assert_well_formed(found, image)
        scores.extend(found.scores)
    assert len(set(scores)) == len(scores) > 30


def test_extreme_log_odds_keep_their_order():
    scores = probability(np.linspace(-300, 300, 6001))
    assert (np.diff(scores) > 0).all() and scores[0] > 0 and scores[-1] < 1
    assert probability(np.log([1.0, 3.0])) == pytest.approx([0.5, 0.75])


def test_a_threshold_only_filters(teapot_detector, new_teapots):
    detector, image = teapot_detector(), new_teapots[0][0]
    with profile() as whole:
        everything = detector.detect(image, threshold=0)
    for threshold in (None, 0.001, everything.scores[1], 1):
        with profile() as filtered:
            found = detector.detect(image, threshold=threshold)
        least = detector.model_.classes[0].threshold if threshold is None else threshold
        assert_same(found, everything[everything.scores >= least])
        assert filtered.counts == whole.counts


def test_the_budget_of_proposals_grows_with_the_area():
    def budget(area, min_size, power):
        return SearchRules(proposals=10, area_power=power).budget(area, min_size, 1, 1.0)

    assert budget(6400 * 4800, 64, 1.0) == 100 * budget(640 * 480, 64, 1.0)
    assert budget(640 * 480, 32, 1.0) == 4 * budget(640 * 480, 64, 1.0)
    assert budget(6400 * 4800, 64, 0.5) == 100


@pytest.fixture
def decided(rng):
    """The survivors' log odds by their former ones, among two classes that allow an IoU of 0.3."""

    def decided(xyxy, log_odds, owners=0, **rules):
        classes = ([models.voting_part(rng)] for _ in range(2))
        model = models.model_of(models.random_codebook(rng), *classes, **rules)
        rows = candidates.from_boxes(np.array(xyxy, float))
        rows["log_odds"], rows["verifier"], rows["owner"] = log_odds, log_odds, owners
        return dict(decide(model, rows, UNCUT)[["verifier", "log_odds"]].tolist())

    return decided


def test_a_rival_reading_of_an_object_is_demoted(decided):
    found = decided([[0, 0, 10, 10], [0, 0, 10, 11], [50, 0, 60, 10]], (4, 3, 1), (0, 1, 1))
    assert (found[4], found[1]) == (4, 1) and found[3] < 0


def test_a_box_that_may_be_a_second_object_stays_with_a_low_score(decided):
    best, same, beside, within = [0, 0, 10, 10], [1, 0, 11, 10], [-4, 0, 6, 10], [5, 5, 9, 9]
    scene = [best, same, beside, within], (9, 8, 7, 6)
    found = decided(*scene, doubtful_iou=0.5, doubt=2.0, support=0.0)
    assert found.keys() == {9, 7, 6} and found[9] == 9 and found[6] < found[7] < -2
    assert decided(*scene, doubtful_iou=0.0).keys() == {9}
