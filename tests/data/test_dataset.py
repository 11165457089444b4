from pathlib import Path

import numpy as np
import pytest

from fasthough import Dataset, Sample


def dataset(names, notes=(), ids=None):
    box = np.array([[0, 0, 9, 9.0]])
    return Dataset((Sample(Path(name), box, np.array([name])) for name in names), notes, ids)


def names(samples):
    return "".join(sample.path.name for sample in samples)


@pytest.mark.parametrize(
    ("index", "expected"),
    [
        ([2, 0, 0, -1], "caad"),
        (np.array([1, 3], np.uint8), "bd"),
        ((3, 1), "db"),
        (range(2), "ab"),
        ([True, False, False, True], "ad"),
        (np.arange(4) > 1, "cd"),
        (slice(None, None, 2), "ac"),
        ([], ""),
    ],
    ids=str,
)
def test_positions_and_masks_select_a_dataset(index, expected):
    part = dataset("abcd", ["a note"], {"a": 1})[index]
    assert (names(part), part.notes, part.category_ids) == (expected, ("a note",), {"a": 1})


def test_a_numpy_integer_selects_a_sample():
    assert dataset("abcd")[np.int64(-2)].path.name == "c"


@pytest.mark.parametrize("index", [4, [4], [True, False], [0.5], [[0, 1]], ["a"]], ids=str)
def test_other_indices_are_refused(index):
    with pytest.raises(IndexError):
        dataset("abcd")[index]


def test_datasets_add():
    first, second = dataset("ab", ["x", "y"], {"a": 1}), dataset("c", ["y"], {"a": 1, "c": 2})
    both = first + second
    assert (names(both), both.classes, both.notes) == ("abc", ["a", "b", "c"], ("x", "y"))
    assert both.category_ids == {"a": 1, "c": 2}
    assert names(sum([second, first, second])) == "cabc" and names(first) == "ab"
    for other in (1, "text"):
        with pytest.raises(TypeError):
            other + first
        with pytest.raises(TypeError):
            first + other


@pytest.mark.parametrize("ids", [{"a": 2}, {"b": 1}])
def test_category_ids_that_contradict_are_dropped(ids):
    assert (dataset("a", ids={"a": 1}) + dataset("b", ids=ids)).category_ids == {}
