"""The detectors in scikit-learn's hands."""

import numpy as np
import pytest
from PIL import Image
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score, train_test_split
from sklearn.utils.validation import check_is_fitted

import fasthough
from fasthough import Dataset, Detector, Sample, SlidingWindowDetector, VotingSettings

QUICK = [Detector(rotation=False, mirror=False), SlidingWindowDetector(0.25, refine=True)]
both = pytest.mark.parametrize("detector", QUICK, ids=["voting", "sliding"])


@pytest.fixture(scope="module")
def dataset(houses, tmp_path_factory):
    folder, samples = tmp_path_factory.mktemp("houses"), []
    for number, (image, xyxy) in enumerate(zip(*houses, strict=True)):
        samples.append(Sample(folder / f"{number}.png", xyxy, np.full(len(xyxy), "house")))
        Image.fromarray(image).save(samples[-1].path)
    return Dataset(samples)


def test_the_score_is_the_mean_ap(house_detector, new_houses):
    images, truth = new_houses
    half_right = [np.vstack([xyxy[:1], [0, 0, 5, 5]]) for xyxy in truth]
    found = house_detector.detect_many(images, threshold=0)
    assert house_detector.score(images, half_right) == fasthough.evaluate(found, half_right).ap < 1
    assert house_detector.score(images, truth) == 1


def test_labels_count_in_the_score(houses):
    labels = [[7, 7]] * len(houses[0])
    detector = clone(QUICK[0]).fit(*houses, labels)
    assert detector.score(*houses, labels) == detector.score(*houses) == 1
    assert detector.score(*houses, np.add(labels, 1)) == 0


@pytest.mark.parametrize(
    ("detector", "name", "values"),
    [
        (QUICK[0], "voting_settings__words", np.array([32, 64])),
        (QUICK[1], "verifier_settings__c", [1.0, 5.0]),
    ],
)
def test_a_grid_search_over_nested_names(detector, name, values, dataset):
    search = GridSearchCV(detector, {name: values}, cv=2, error_score="raise").fit(dataset)
    best = fasthough.load(search.best_estimator_.to_bytes())
    assert best.get_params()[name] == search.best_params_[name]
    assert search.best_score_ > 0.9 and search.score(dataset) > 0.9
    assert best.classes_.tolist() == ["house"]


@both
def test_cross_validation_of_images_and_boxes(detector, houses):
    images, truth = [*houses[0], np.zeros((90, 70), np.uint8)], [*houses[1], np.empty((0, 4))]
    assert cross_val_score(detector, images, truth, cv=2, error_score="raise").min() > 0.9


def test_a_dataset_can_be_split(house_detector, dataset):
    _, test = train_test_split(dataset, test_size=2, random_state=0)
    assert house_detector.score(test) == 1


@both
def test_scikit_learn_knows_what_is_fitted(detector, house_file):
    check_is_fitted(fasthough.load(house_file))
    with pytest.raises(NotFittedError):
        check_is_fitted(detector)


def test_nested_settings_change_together_and_leave_the_rest():
    original = Detector(voting_settings=VotingSettings(words=64))
    changes = {"voting_settings__bin_pixels": 16, "voting_settings__object_size": 64}
    changed = clone(original).set_params(**changes)
    assert changed.voting_settings == VotingSettings(words=64, object_size=64, bin_pixels=16)
    assert original.voting_settings == VotingSettings(words=64)
    assert Detector(**changed.get_params(deep=False)).get_params() == changed.get_params()
    assert Detector().set_params(**changed.get_params()).get_params() == changed.get_params()


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("voting_settings__word", "'word' is not one of the voting_settings words, "),
        ("voting_settings__words", "words must be"),
        ("verifier_settings__plain", "True or False"),
        ("voting__words", "voting has no settings"),
    ],
)
def test_a_refused_parameter_changes_nothing(name, cause):
    detector = Detector()
    with pytest.raises(ValueError, match=cause):
        detector.set_params(min_size=30, **{name: 3})
    assert repr(detector) == "Detector()"
