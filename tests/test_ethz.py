"""Accuracy floors on real photographs: the ETHZ shape classes."""

from statistics import fmean

import pytest

from bench import datasets
from fasthough import Detector, SlidingWindowDetector


@pytest.fixture
def score(data_dir):
    mugs = datasets.load("mugs")
    return lambda detector: mugs.score(mugs.detect(mugs.fit(detector)))


def test_the_whole_detector(score):
    report = score(Detector())
    assert report.detection_rate(0.3) >= 0.93 and report.ap >= 0.92


def test_the_sliding_window_learns_objects_as_its_windows_show_them(data_dir):
    swans = datasets.load("swans")  # their aspects vary
    assert swans.score(swans.detect(swans.fit(SlidingWindowDetector()))).ap >= 0.85


def test_max_margin_votes_beat_both_baselines(data_dir):
    def mean_ap(voting):
        sets = [datasets.load(name) for name in ("mugs", "giraffes", "swans")]
        fitted = ((own, own.fit(Detector(voting, verify=False, rotation=False))) for own in sets)
        return fmean(own.score(own.detect(detector)).ap for own, detector in fitted)

    assert mean_ap("m2ht") > max(mean_ap("uniform"), mean_ap("naive_bayes"), 0.7)
