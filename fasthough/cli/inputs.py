"""From the paths on the command line to images and data sets."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fasthough.cli.terminal import Progress, counted, note

if TYPE_CHECKING:
    from fasthough.data.dataset import Dataset
    from fasthough.data.detections import Detections

# In order of preference. Training falls back on the validation split so as to spare the test one.
TRAINING_SPLITS = ("train", "trainval", "val")
TEST_SPLITS = ("test", "val")


def full_path(path: str | Path) -> Path:
    """One spelling for a path. Links keep their own names."""
    return Path(os.path.normpath(Path(path).absolute()))


def find_images(sources: Sequence[Path]) -> list[Path]:
    """The files, and the images in the folders, each once and in the order given."""
    from fasthough.io.images import list_images

    images: dict[Path, Path] = {}
    for source in sources:
        for path in list_images(source) if source.is_dir() else [source]:
            images.setdefault(full_path(path), path)
    if not images:
        raise ValueError(f"no images in {', '.join(map(str, sources))}")
    return list(images.values())


def load_split(
    path: Path, split: str | None, preferred: Sequence[str], classes: list[str] | None = None
) -> "Dataset":
    """The named split, else the first of the preferred ones that exists. Says which it took."""
    from fasthough.io.annotations import list_splits, load_dataset

    splits = list_splits(path)
    split = split or next((name for name in preferred if name in splits), None)
    dataset = load_dataset(path, split=split, classes=classes or None)
    boxes = counted(sum(len(sample.xyxy) for sample in dataset), "box", "boxes")
    which = f"the {split} split of" if split else "all of"
    lacking = (
        f", which has no {preferred[0]} split" if splits and preferred[0] not in splits else ""
    )
    note(f"Using {which} {path}{lacking}: {counted(len(dataset), 'image')}, {boxes}.")
    return dataset


def data_files(path: Path, dataset: "Dataset") -> list[Path]:
    """What no output may replace: the data's own folder, other splits included, and its images."""
    return [path, *path.rglob("*"), *(sample.path for sample in dataset)]


def skip_failures(
    paths: Sequence[Path], outcomes: Iterable[Any], progress: Progress
) -> Iterator[tuple[int, "Detections"]]:
    """The index and detections of each image that could be read. The others are named."""
    for index, (path, outcome) in enumerate(zip(paths, outcomes, strict=True)):
        if isinstance(outcome, Exception):
            note(f"error: {outcome}" if path.name in str(outcome) else f"error: {path}: {outcome}")
        else:
            yield index, outcome
        progress("detecting", index + 1, len(paths))
