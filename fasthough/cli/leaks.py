"""Keep images that were trained on out of a score, or say that they are in it."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from fasthough.cli.inputs import TEST_SPLITS, TRAINING_SPLITS, choose_split
from fasthough.cli.terminal import counted, note
from fasthough.cli.text_files import file_digest

if TYPE_CHECKING:
    from fasthough.api.estimator import Estimator
    from fasthough.data.dataset import Dataset, Sample

_HELD_OUT_EVERY = 3


def caveat(trained_on: int, scored: int) -> str | None:
    if not trained_on:
        return None
    return f"Too good: {trained_on:,} of the {counted(scored, 'image')} scored were in training."


def count_trained_on(detector: "Estimator", samples: Sequence["Sample"]) -> int | None:
    """How many of the images the model learned from; None if it does not know its images."""
    import numpy as np

    from fasthough.data.dataset import fingerprint

    if (known := detector.model_.fingerprints) is None:
        return None
    return int(np.isin([fingerprint(sample.path) for sample in samples], known).sum())


def doubt_about_split(data: Path, split: str | None) -> str | None:
    """For a model that does not know its images: could `train` have taken these?"""
    from fasthough.io.annotations import list_splits
    from fasthough.io.annotations.splits import canonical

    splits = list_splits(data)
    scored = canonical(split) if split else choose_split(splits, TEST_SPLITS)
    trained = choose_split(splits, TRAINING_SPLITS)
    if scored and trained and scored not in trained and trained not in scored:  # as in "trainval"
        return None
    return "Too good if the model was trained on this data: `train` would take these same images."


def set_apart(train: "Dataset", test: "Dataset") -> tuple["Dataset", "Dataset"]:
    """The two sets as they are or, if they are the same images, split. Copies stay together."""
    from fasthough.data.dataset import Dataset

    copies: dict[str, list[Sample]] = {}
    for sample in train:
        copies.setdefault(file_digest(sample.path), []).append(sample)
    if copies.keys() != {file_digest(sample.path) for sample in test}:
        return train, test
    if sum(len(group[0].xyxy) > 0 for group in copies.values()) < 2:
        raise ValueError("one set of images needs at least two with boxes, to be split")
    # In order of their classes, so that each class gets its share, and backgrounds last.
    groups = sorted(copies.values(), key=lambda group: sorted(set(group[0].labels)), reverse=True)
    held_out = {sample for group in groups[1::_HELD_OUT_EVERY] for sample in group}
    note(f"Using {len(held_out):,} of these images to test on, and the others to learn from.")
    return (
        Dataset(sample for sample in train if sample not in held_out),
        Dataset(sample for sample in train if sample in held_out),
    )


def count_shared(train: "Dataset", test: "Dataset") -> int:
    """How many test images are also in training, under any name."""
    trained_on = {file_digest(sample.path) for sample in train}
    return sum(file_digest(sample.path) in trained_on for sample in test)
