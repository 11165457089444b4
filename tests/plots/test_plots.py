import io
import subprocess
import sys

import matplotlib
import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

import fasthough
from fasthough import Detections, Detector, Sample, plots
from fasthough.api.standings import Comparison, Contender
from fasthough.cli.scenes import make_scenes
from fasthough.data import boxes
from fasthough.evaluation.timing import Timing
from fasthough.io.images import Page
from fasthough.plots.style import literal
from fasthough.search.explain import Explanation

NAME = r"_$\bad{$"  # not valid mathtext, and hidden from a legend by default


def drawn_text(figure):
    """Render the figure, and return the words in it."""
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(drawing := io.StringIO(), format="svg")
    return drawing.getvalue()


def drawn_boxes(axes, layer):
    return np.array([path.vertices[:4] for path in axes.collections[layer].get_paths()])


@pytest.fixture(scope="module")
def scenes():
    return make_scenes(10, seed=0, size=(320, 240))


@pytest.fixture(scope="module")
def detector(scenes):
    labels = [[NAME if n % 3 else "pot"] * len(xyxy) for n, xyxy in enumerate(scenes[1])]
    return Detector("prism").fit(*scenes, labels)


def test_the_explanation_draws_the_traced_votes(detector, scenes):
    image = np.hstack(scenes[0][1:3])
    trace = Explanation(detector.search(0), image).trace(1)
    figure = plots.plot_explanation(detector, image, 1, threshold=0)
    dots = figure.axes[5].collections[0]
    assert dots.get_array().sum() == pytest.approx(trace.score, rel=1e-4)
    assert {*map(tuple, dots.get_offsets())} == {*map(tuple, trace.xy)}
    text = drawn_text(figure)
    assert "voters of #2" in text and text.count(NAME) >= 1


def test_without_a_detection_the_best_reject_is_traced(detector, scenes):
    text = drawn_text(plots.plot_explanation(detector, scenes[0][1][..., 0], threshold=1))
    assert "Detections: 0" in text and "the best reject" in text


def test_blank_and_tiny_images(detector):
    blank = np.zeros((200, 300), np.uint8)
    assert "Detections: 0" in drawn_text(plots.plot_explanation(detector, blank))
    with pytest.raises(ValueError, match="too small"):
        plots.plot_explanation(detector, blank[:5, :5])


def test_words_include_negative_votes(detector):
    figure = plots.plot_words(detector, 4, [NAME])
    patterns = [image.get_array() for axes in figure.axes for image in axes.images]
    assert len(patterns) == 4 and patterns[0].max() > 0 > patterns[-1].min()
    assert NAME in drawn_text(figure)
    with pytest.raises(ValueError, match="no class 'mug'"):
        plots.plot_words(detector, classes=["mug"])


def test_curves_and_errors():
    xyxy = np.array([[0, 0, 20, 20], [30, 30, 50, 50], [60, 0, 80, 20]], float)
    truth = [Sample(np.zeros((60, 80), np.uint8), xyxy, np.array([NAME, NAME, "pot"]))]
    found = Detections(xyxy[[0, 2]], np.array([0.9, 0.8]), np.array([NAME] * 2))
    evaluation = fasthough.evaluate([found], truth)

    figure = plots.plot_curves(evaluation, {NAME: 0.85})
    curve, dot = figure.axes[0].lines[:2]
    assert curve.get_xydata().tolist() == [[0, 1], [0.5, 1], [0.5, 0.5]]
    assert dot.get_xydata().tolist() == [[0.5, 1]]
    assert f"AP 50.0  {NAME}" in drawn_text(figure)

    text = drawn_text(plots.plot_errors(evaluation, truth, NAME))
    assert "score 0.80, on pot" in text and "never found" in text and NAME in text
    assert "False alarms: none" in drawn_text(plots.plot_errors(evaluation, truth, NAME, 0.85))


def test_an_error_is_shown_on_its_own_page(tmp_path):
    black, white = (Image.new("L", (40, 40), shade) for shade in (0, 255))
    black.save(scan := tmp_path / "scan.tif", save_all=True, append_images=[white])
    found = Detections([[0, 0, 9, 9]], [0.9], ["object"])
    evaluation = fasthough.evaluate([found], [[[20, 20, 30, 30]]])
    alarm, _ = plots.plot_errors(evaluation, [Page(scan, 1)], "object").axes
    assert alarm.images[0].get_array().min() == 255


def test_the_explanation_draws_turned_boxes(flag_detector, new_flags):
    seen = Explanation(flag_detector().search(), new_flags.images[0])
    figure = plots.plot_explanation(flag_detector(), new_flags.images[0])
    assert_allclose(drawn_boxes(figure.axes[4], 0), seen.found.corners)
    assert_allclose(drawn_boxes(figure.axes[5], 1), [seen.trace(0).corners])
    assert "at the best angle" in drawn_text(figure)


def test_words_vote_within_turned_boxes(flag_detector):
    patterns = [axes for axes in plots.plot_words(flag_detector()).axes if axes.images]
    assert len({boxes.angles(drawn_boxes(axes, 0)).item() for axes in patterns}) > 2


def test_errors_are_turned_boxes(new_flags):
    image, truth = new_flags.images[0], new_flags.corners[0]
    across = truth[:1] + (truth[:1, 2] - truth[:1, 1])[:, None] / 2
    found = Detections(boxes.bounds(across), [0.9], ["object"], across)
    evaluation = fasthough.evaluate([found], [truth], rule="oriented")
    alarm, miss, *_ = plots.plot_errors(evaluation, [image], "object").axes
    for axes, corners in [(alarm, across), (miss, truth[:1])]:
        assert_allclose(np.diff(drawn_boxes(axes, 1), axis=1), np.diff(corners, axis=1))


def test_each_component_has_its_own_words(houses):
    images, truth = houses
    detector = Detector(verify=False).fit(
        images, [np.vstack([truth[0], [0, 3, 200, 43]]), *truth[1:]]
    )
    assert "object (view 2 of 2)" in drawn_text(plots.plot_words(detector, 2))


def test_the_comparison_names_its_opponent():
    ours, *theirs = (
        Contender(stride, Timing((seconds, seconds)), 1, ap, 1)
        for stride, seconds, ap in [(None, 0.001, 0.9), (0.25, 0.002, 0.5), (0.125, 0.008, 0.9)]
    )
    text = drawn_text(plots.plot_comparison(Comparison(ours, tuple(theirs), "a machine")))
    assert "8.0x as fast as the sliding window at stride 0.125" in text


def test_the_comparison_shows_other_detectors_names_as_they_are():
    ours, theirs = (Contender(stride, Timing((0.1,)), 1, 0.9, 1, True) for stride in (None, 0.2))
    guest = Contender(None, Timing((0.5,)), None, 0.8, None, label="_net $x^$")
    figure = plots.plot_comparison(Comparison(ours, (theirs,), "a machine", (guest,)))
    assert "_net $x^$" in drawn_text(figure).replace("\\$", "$")


@pytest.mark.parametrize("by_level", [False, True])
def test_the_profile_has_a_bar_for_each_stage(detector, scenes, by_level):
    with fasthough.profile() as stages:
        with pytest.raises(ValueError, match="empty"):
            plots.plot_profile(stages)
        detector.detect(scenes[0][0])
    figure = plots.plot_profile(stages, by_level)
    widths = [bar.get_width() / 1000 for bar in figure.axes[0].containers[0]]
    assert widths == pytest.approx([total.seconds for total in stages.stages.values()])
    assert ("pyramid level" in drawn_text(figure)) == by_level


def test_names_become_one_short_line():
    assert literal("a\nb\x00") == r"a\nb\x00"
    assert len(literal("x" * 500)) == 32


def test_pyplot_is_never_imported(detector, tmp_path):
    detector.save(tmp_path / "model.npz")
    script = (
        "import sys, fasthough, fasthough.search.explain\n"
        "assert 'matplotlib' not in sys.modules\n"
        "from fasthough.plots import plot_words\n"
        "plot_words(fasthough.load(sys.argv[1]), 1).savefig(sys.argv[1] + '.png')\n"
        "assert 'matplotlib.pyplot' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", script, tmp_path / "model.npz"]).returncode == 0
