import itertools
import json
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
import pytest

from fasthough import Detector, profile
from fasthough.features.pyramid import Pyramid
from fasthough.runtime import profiling
from fasthough.runtime.profiling import stage
from tests.naive.shapes import assert_same

FIRST_STAGE = ["resize", "edges", "describe", "match", "vote", "peaks", "scout"]
SECOND_STAGE = ["patches", "histograms", "search"]


@pytest.fixture
def image(new_houses):
    return new_houses[0][0]


@pytest.fixture
def detection(house_detector, image):
    with profile() as recorded:
        house_detector.detect(image)
    return recorded


@pytest.fixture
def nested(monkeypatch):
    """Two stages inside a third, on a clock that ticks a second at each reading."""
    monkeypatch.setattr(profiling, "perf_counter", itertools.count().__next__)
    with profile() as recorded, stage("outer"):
        for level in (0, 1):
            with stage("inner", level) as timing:
                timing.count("things", 10 + level)
    return recorded


def test_a_stage_is_not_charged_for_those_inside_it(nested):
    totals = {name: (total.seconds, total.calls) for name, total in nested.stages.items()}
    assert totals == {"outer": (3, 1), "inner": (2, 2)}
    assert list(nested.levels) == [("outer", None), ("inner", 0), ("inner", 1)]
    assert nested.counts == {"things": 21}


def test_the_table(nested):
    rows = [line.split() for line in str(nested).splitlines()]
    assert rows[2] == ["inner", "2", "2000.000", "40.0%", "21", "things"]
    assert rows[3] == ["total", "5000.000"]


def test_the_json(nested):
    report = json.loads(nested.to_json())
    assert [row["seconds"] for row in report["stages"]] == [3, 2]
    last = {"stage": "inner", "level": 1, "seconds": 1, "calls": 1, "counts": {"things": 11}}
    assert report["levels"][-1] == last and report["counts"] == {"things": 21}


def test_the_trace(nested):
    events = json.loads(nested.to_chrome_trace())["traceEvents"]
    spans = [
        (event["name"], event["ph"], event["ts"] / 1e6, event["dur"] / 1e6) for event in events
    ]
    assert spans == [("outer", "X", 0, 5), ("inner", "X", 1, 1), ("inner", "X", 3, 1)]


def test_an_empty_profile_still_reports():
    with profile() as recorded:
        pass
    assert "total" in str(recorded) and json.loads(recorded.to_json())["stages"] == []
    assert json.loads(recorded.to_chrome_trace())["traceEvents"] == []


def test_detection_reports_its_stages_in_order(detection):
    expected = ["read", *FIRST_STAGE, "verify", *SECOND_STAGE, "suppress"]
    assert [name for name in detection.stages if name in expected] == expected
    counts = detection.counts
    assert min(counts["windows"], counts["glances"]) >= counts["proposals"] >= 2


@pytest.mark.parametrize(
    "parameters", [{}, {"voting": "prism_gmm"}, {"verify": False}, {"mirror": True}], ids=str
)
def test_a_profile_changes_no_detection(flag_detector, new_flags, parameters):
    detector, image = flag_detector(**parameters), new_flags.images[0]
    with profile() as recorded:
        found = detector.detect(image, threshold=0)
    assert_same(found, detector.detect(image, threshold=0))
    assert {*FIRST_STAGE} - {"scout"} <= {*recorded.stages}
    assert {*SECOND_STAGE} <= {*recorded.stages} or not detector.verify


def test_the_stages_inside_kernels_are_charged_once(detection):
    assert min(span.seconds for span in detection.spans) >= 0
    first = min(span.start for span in detection.spans)
    last = max(span.end for span in detection.spans)
    assert sum(span.seconds for span in detection.spans) <= last - first


def test_the_counts_are_those_of_each_level(detection, house_detector, image):
    model, pyramid = house_detector.model_, Pyramid(image)
    weights = model.classes[0].votes.weights
    for tile, _ in house_detector.search().plan(pyramid):
        points = len(model.codebook.edges(pyramid, tile).points)
        assert detection.levels["edges", tile.level].counts == {"edge points": points}
        votes = points * (np.count_nonzero(weights) // len(weights))
        assert detection.levels["vote", tile.level].counts["votes"] == votes


def test_training_reports_its_stages(houses):
    with profile() as recorded:
        Detector().fit(*houses)
    assert {"sample", "codebook", "learn votes", "learn verifier", "calibrate"} <= {
        *recorded.stages
    }


def test_other_threads_are_recorded_on_tracks_of_their_own(detection, house_detector, image):
    with profile() as recorded, ThreadPoolExecutor(1) as pool:
        elsewhere = pool.submit(house_detector.detect, image)
        assert_same(house_detector.detect(image), elsewhere.result())
    assert recorded.counts == detection.counts + detection.counts
    assert {event["tid"] for event in json.loads(recorded.to_chrome_trace())["traceEvents"]} == {
        1,
        2,
    }


def test_profiles_nest_and_stop_recording_when_closed(house_detector, image):
    with profile() as outer:
        with pytest.raises(ValueError), profile() as inner:
            house_detector.detect(None)
        house_detector.detect(image)
    house_detector.detect(image)
    assert (inner.stages["read"].calls, outer.stages["read"].calls) == (1, 2)


def test_compiling_is_kept_apart():
    with profile() as recorded, stage("work") as span:
        numba.njit(lambda: 1)()
    assert list(recorded.stages) == ["work"] and recorded.compile_seconds > 0
    assert span.seconds + recorded.compile_seconds == pytest.approx(span.end - span.start)
