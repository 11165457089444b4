"""Accuracy floors on real photographs: the mugs of the ETHZ shape classes."""

import pytest

from bench import datasets
from fasthough import Detector


@pytest.fixture
def score(data_dir):
    mugs = datasets.load("mugs")
    return lambda detector: mugs.score(mugs.detect(mugs.fit(detector)))


def test_the_whole_detector(score):
    report = score(Detector())
    assert report.detection_rate(0.3) >= 0.93 and report.ap >= 0.92


def test_max_margin_votes_beat_both_baselines(score):
    uniform, naive_bayes, max_margin = (
        score(Detector(voting, verify=False)) for voting in ("uniform", "naive_bayes", "m2ht")
    )
    assert max_margin.detection_rate(1.0) >= 0.75
    assert max_margin.ap > max(uniform.ap, naive_bayes.ap)
