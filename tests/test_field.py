"""An accuracy floor on real turned objects: tennis courts seen from above."""

from bench import datasets
from fasthough import Detector


def test_courts_are_found_at_any_angle(data_dir):
    courts = datasets.load("courts")
    detector = courts.fit(Detector())
    assert {choice.rotation for choice in detector.summary_.choices.values()} == {"any angle"}
    assert courts.score(courts.detect(detector)).ap >= 0.88
