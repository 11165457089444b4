from pathlib import Path

import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from fasthough import Detections, Sample, evaluate
from fasthough.data.boxes import areas, around, sides

LEFT, RIGHT, NOWHERE = [0, 0, 10, 10], [20, 0, 30, 10], [50, 50, 60, 60]
NAMES = ["cat", "dog"]


def found(xyxy, scores, labels=None):
    labels = ["cat"] * len(scores) if labels is None else labels
    return Detections(np.reshape(xyxy, (-1, 4)), np.array(scores), np.array(labels, str))


def sample(xyxy, labels, ignore=(), ignore_labels=()):
    return Sample(
        Path("unread.png"),
        np.reshape(xyxy, (-1, 4)),
        np.array(labels, str),
        np.reshape(ignore, (-1, 4)),
        np.array(ignore_labels, str),
    )


def crowded_images(rng, count=30):
    """Overlapping objects and crowd regions, with several noisy detections of each."""

    def boxes(n, side):
        return around(rng.uniform(0, 100, (n, 2)), rng.uniform(side, 2 * side, (n, 2)))

    detections, samples = [], []
    for n in rng.integers(0, 14, count):
        xyxy, labels = boxes(n, 20), rng.choice(NAMES, n)
        samples.append(sample(xyxy, labels, boxes(1, 30), rng.choice(NAMES, 1)))
        guesses = np.r_[np.tile(xyxy, (2, 1)) + rng.normal(0, 3, (2 * n, 4)), boxes(4, 20)]
        guessed = np.r_[labels, labels, rng.choice(NAMES, 4)]
        detections.append(found(guesses, rng.random(len(guesses)), guessed))
    return detections, samples


def coco_rows(image, xyxy, labels, **fields):
    return [
        {
            "image_id": image,
            "category_id": NAMES.index(labels[row]),
            "bbox": [*box[:2], *sides(box)],
            "area": areas(box),
            **{key: np.broadcast_to(values, len(xyxy))[row] for key, values in fields.items()},
        }
        for row, box in enumerate(xyxy)
    ]


def run_pycocotools(detections, samples, min_iou=None):
    annotations, results = [], []
    for image, (guess, true) in enumerate(zip(detections, samples, strict=True)):
        annotations += coco_rows(image, true.xyxy, true.labels, iscrowd=0)
        annotations += coco_rows(image, true.ignore, true.ignore_labels, iscrowd=1)
        results += coco_rows(image, guess.xyxy, guess.labels, score=guess.scores)
    truth = COCO()
    truth.dataset = {
        "images": [{"id": image} for image in range(len(samples))],
        "categories": [{"id": 0}, {"id": 1}],
        "annotations": [{"id": number, **row} for number, row in enumerate(annotations, 1)],
    }
    truth.createIndex()
    coco = COCOeval(truth, truth.loadRes(results), "bbox")
    if min_iou:
        coco.params.iouThrs, coco.params.areaRng = np.array([min_iou]), [[0, 1e10]]
    coco.evaluate()
    coco.accumulate()
    return coco


@pytest.mark.parametrize("min_iou", [0.3, 0.5, 0.7])
def test_matching_and_ap_agree_with_pycocotools(min_iou):
    detections, samples = crowded_images(np.random.default_rng(0))
    ours = evaluate(detections, samples, min_iou=min_iou)
    coco = run_pycocotools(detections, samples, min_iou)
    for category, name in enumerate(NAMES):
        images = [image for image in coco.evalImgs if image and image["category_id"] == category]
        scores = np.concatenate([image["dtScores"] for image in images])
        matched = np.concatenate([image["dtMatches"][0] > 0 for image in images])
        ignored = np.concatenate([image["dtIgnore"][0] for image in images])
        assert ignored.any()
        assert set(ours.false_alarms(name).scores) == set(scores[~matched])
        assert set(ours.curves[name].thresholds) == set(scores[~ignored])
        coco_ap = coco.eval["precision"][0, :, category, 0, -1].mean()
        assert ours.curves[name].ap == pytest.approx(coco_ap, abs=1 / 101)


def test_ap_over_all_overlaps_agrees_with_pycocotools():
    detections, samples = crowded_images(np.random.default_rng(1))
    ours = evaluate(detections, samples, min_iou=0.3)  # which has no say in it
    coco = run_pycocotools(detections, samples)
    coco.summarize()
    assert ours.ap_50_95 == pytest.approx(coco.stats[0], abs=0.005)  # it samples 101 recalls
    by_class = coco.eval["precision"][..., 0, -1].mean(axis=(0, 1))
    assert [ours.class_ap_50_95[name] for name in NAMES] == pytest.approx(by_class, abs=0.005)


def test_ap_over_all_overlaps_follows_the_rule():
    square = [[0, 0], [10, 0], [10, 10], [0, 10]]
    inside = [[5, -1], [11, 5], [5, 11], [-1, 5]]  # IoU 68 / 104
    detections = [Detections([LEFT], [0.9], ["cat"], [inside])]
    assert evaluate(detections, [[square]]).ap_50_95 == 1
    assert evaluate(detections, [[square]], rule="oriented").ap_50_95 == pytest.approx(0.4)


def test_the_counting_error_is_by_image_and_class():
    detections = [
        found([LEFT, NOWHERE, RIGHT], [0.9, 0.8, 0.3]),
        found([NOWHERE], [0.9]),  # in the wrong place, but the right count
        found([LEFT], [0.4], ["dog"]),
        found([NOWHERE], [0.9]),
    ]
    truth = [
        sample([LEFT], ["cat"]),
        sample([LEFT], ["cat"]),
        sample([LEFT, RIGHT], ["dog", "cat"]),
        sample([], [], [NOWHERE], [""]),
    ]
    result = evaluate(detections, truth)
    assert result.miscounts("cat").tolist() == [2, 0, -1, 0]
    assert result.count_error() == (3 / 4 + 0) / 2
    assert result.count_error(0.5) == (2 / 4 + 1 / 4) / 2
    assert result.count_error({"cat": 0.85}) == (1 / 4 + 0) / 2


def test_confusions_count_each_mistaken_object_once():
    detections = [
        found([LEFT, LEFT, RIGHT], [0.9, 0.8, 0.7], ["dog", "dog", "dog"]),
        found([LEFT, LEFT, RIGHT], [0.9, 0.3, 0.8], ["dog", "cat", "cat"]),
    ]
    truth = [sample([LEFT, RIGHT], ["cat", "cat"]), sample([LEFT, RIGHT], ["cat", "fox"])]
    result = evaluate(detections, truth, classes=NAMES)
    assert list(result.confusions().items()) == [(("cat", "dog"), 2), (("fox", "cat"), 1)]
    assert result.confusions({"cat": 0.85}) == {("cat", "dog"): 3}
    assert result.confusions(1) == {}


def test_truth_against_itself_is_perfect_even_in_one_huge_crowd():
    corners = np.indices((100, 100)).reshape(2, -1).T * 10.0
    xyxy = np.c_[corners, corners + 12]
    result = evaluate([found(xyxy, np.ones(len(xyxy)))], [xyxy], min_iou=1)
    assert result.ap == result.equal_error_rate == result.detection_rate(0) == 1


def test_no_detections_score_zero():
    result = evaluate([found([], [])], [sample([LEFT], ["cat"])])
    assert result.ap == result.equal_error_rate == result.detection_rate(1) == 0
    assert result.curves["cat"].best_f1 == result.curves["cat"].f1_at(0.5) == 0


def test_a_class_without_truth_has_a_curve_but_stays_out_of_the_means():
    result = evaluate([found([LEFT, RIGHT], [0.9, 0.8], NAMES)], [sample([LEFT], ["cat"])])
    assert result.ap == 1
    assert result.curves["dog"].fppi.tolist() == [1]


def test_classes_can_be_chosen():
    detections, truth = [found([LEFT], [0.9])], [sample([LEFT, RIGHT], NAMES)]
    assert evaluate(detections, truth).ap == 0.5
    assert evaluate(detections, truth, classes=["cat"]).ap == 1


@pytest.mark.parametrize(("ignored_for", "ap"), [("cat", 1), ("", 1), ("dog", 0.5)])
def test_a_region_is_ignored_for_its_class_or_for_all(ignored_for, ap):
    truth = sample([LEFT], ["cat"], [[0, 0, 99, 99]], [ignored_for])
    assert evaluate([found([NOWHERE, LEFT], [0.9, 0.8])], [truth]).ap == ap


def test_errors_say_where_they_are():
    detections = [found([LEFT], [0.3]), found([NOWHERE, RIGHT], [0.2, 0.9])]
    result = evaluate(detections, [sample([LEFT], ["cat"])] * 2)
    assert result.false_alarms("cat").xyxy.tolist() == [RIGHT, NOWHERE]
    assert result.false_alarms("cat", 0.5).images.tolist() == [1]
    assert result.misses("cat").images.tolist() == [1]
    np.testing.assert_equal(result.misses("cat", 0.5).scores, [0.3, np.nan])


@pytest.mark.parametrize(
    ("dx", "dy", "dw", "one_scale", "many_scales"),
    [
        (25, 0, 0, 1, 1),
        (25.9, 0, 0, 1, 1),
        (26, 0, 0, 0, 0),
        (0, -10, 0, 1, 1),
        (0, 11, 0, 0, 0),
        (20, 8, 0, 0, 0),
        (0, 0, 24, 1, 1),
        (0, 0, 26, 1, 0),
    ],
)
def test_the_uiuc_ellipse(dx, dy, dw, one_scale, many_scales):
    truth = [np.array([[-10, 0, 90, 40]])]
    detections = [found(around(np.array([40 + dx, 20 + dy]), np.array([100 + dw, 40])), [1])]
    assert evaluate(detections, truth, rule="uiuc").ap == one_scale
    assert evaluate(detections, truth, rule="uiuc_scale").ap == many_scales


@pytest.mark.parametrize(
    ("truth", "options", "cause"),
    [
        ([[LEFT], [LEFT]], {}, "1 images and truth for 2"),
        ([[]], {}, "no true boxes"),
        ([[[0, 0, 1]]], {}, "shape"),
        ([[[0, 0, 1, np.nan]]], {}, "NaN"),
        ([sample([LEFT], NAMES)], {}, "1 boxes but 2 labels"),
        ([[LEFT]], {"rule": "voc"}, "rule"),
        ([[LEFT]], {"min_iou": 0}, "min_iou"),
    ],
)
def test_bad_input_names_its_cause(truth, options, cause):
    with pytest.raises(ValueError, match=cause):
        evaluate([found([LEFT], [1])], truth, **options)


def test_unnamed_detections_are_scored_against_named_truth():
    box = np.array([[0.0, 0, 10, 10]])
    truth = [Sample(Path("a.png"), box, np.array(["mug"]))]
    unnamed, misnamed = (Detections(box, np.ones(1), np.array([n])) for n in ("object", "cup"))
    assert evaluate([unnamed], truth).ap == evaluate([unnamed], truth, classes=["object"]).ap == 1
    assert evaluate([misnamed], truth).ap == 0


def test_one_class_may_be_given_by_its_name():
    found = Detections([[0, 0, 9, 9], [20, 0, 29, 9]], [0.9, 0.8], ["cup", "jug"])
    assert list(evaluate([found], [found], classes="cup").curves) == ["cup"]
