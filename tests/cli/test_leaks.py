import json
import shutil

import pytest

import fasthough
from fasthough.api.standings import Comparison, Contender
from fasthough.cli.leaks import count_shared, doubt_about_split, set_apart
from fasthough.evaluation.timing import Timing


@pytest.fixture
def raced(monkeypatch):
    """The sizes of the two sets that `bench` hands over, to a race that trains nothing."""
    sizes = []

    def compare(train, test, **_):
        sizes.extend([len(train), len(test)])
        ours, theirs = (Contender(stride, Timing((1,)), 1, 1, 1) for stride in (None, 0.5))
        return Comparison(ours, (theirs,), "a machine")

    monkeypatch.setattr("fasthough.api.comparison.compare", compare)
    return sizes


def test_a_score_on_training_images_says_so_beside_the_figure(run, model, data):
    for same in ([data, "--split", "training"], [data / "train"]):
        assert "Too good" in run("evaluate", model, *same).out
        assert "Too good" in json.loads(run("evaluate", model, *same, "--json").out)["warning"]
    assert json.loads(run("evaluate", model, data, "--json").out)["warning"] is None


def test_a_model_knows_its_images_under_any_name(run, model, data, tmp_path):
    other = shutil.copytree(data / "test", tmp_path / "other")
    assert "Too good" not in run("evaluate", model, other).out
    shutil.copy(data / "train/5.jpg", other / "0.jpg")
    assert json.loads(run("evaluate", model, other, "--json").out)["training_images"] == 1


@pytest.mark.parametrize(
    ("folders", "is_doubtful"),
    [(["valid"], True), (["trainval", "val"], True), (["train", "val"], False)],
)
def test_a_split_that_training_would_take_is_doubted(data, tmp_path, folders, is_doubtful):
    for folder in folders:
        shutil.copytree(data / "test", tmp_path / folder)
    assert bool(doubt_about_split(tmp_path, None)) == is_doubtful


def test_bench_splits_one_folder(run, data, raced):
    race = json.loads(run("bench", data / "test", "--json").out)
    assert raced == [4, 2]
    assert (race["images"], race["training_images"], race["warning"]) == (2, 0, None)


def test_bench_counts_the_test_images_that_it_trained_on(run, data, tmp_path, raced):
    other = shutil.copytree(data / "test", tmp_path / "other")
    shutil.copy(data / "train/0.jpg", other / "0.jpg")
    race = json.loads(run("bench", data / "test", other, "--json").out)
    assert raced == [6, 6]
    assert race["training_images"] == 5 and "5 of the 6 images" in race["warning"]


def test_a_split_keeps_copies_of_an_image_together(data, tmp_path):
    folder = shutil.copytree(data / "test", tmp_path / "copies")
    shutil.copy(folder / "1.jpg", folder / "2.jpg")
    dataset = fasthough.load_dataset(folder)
    train, test = set_apart(dataset, dataset)
    assert (len(train), len(test), count_shared(train, test)) == (3, 3, 0)
    with pytest.raises(ValueError, match="at least two"):
        set_apart(dataset[:1], dataset[:1])
