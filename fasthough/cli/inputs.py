"""From the paths on the command line to images and data sets."""

import glob
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from fasthough.cli.terminal import Progress, counted, note
from fasthough.io.folders import list_files
from fasthough.io.seals import is_sealed
from fasthough.io.video import NEEDS_PYAV, VIDEO_SUFFIXES, Frame, has_pyav, is_video

if TYPE_CHECKING:
    from fasthough.data.dataset import Dataset
    from fasthough.data.detections import Detections
    from fasthough.io.images import Page

Source: TypeAlias = "Path | Page"  # a page only where the file has several
Searched: TypeAlias = "Source | Frame"
ImageKey: TypeAlias = tuple[Path, int]

# In order of preference. Training falls back on the validation split so as to spare the test one.
TRAINING_SPLITS = ("train", "trainval", "val")
TEST_SPLITS = ("test", "val")


def full_path(path: str | Path) -> Path:
    """One spelling for a path. Links keep their own names."""
    return Path(os.path.normpath(Path(path).absolute()))


def file_of(image: Searched) -> Path:
    return image if isinstance(image, Path) else Path(image.path)


def key_of(image: Searched) -> ImageKey:
    if isinstance(image, Frame):
        return full_path(image.path), image.number
    return full_path(file_of(image)), 0 if isinstance(image, Path) else image.index


def expand_wildcards(name: str) -> list[str]:
    """What a Unix shell makes of `*`, `**` and `?`. Brackets are only brackets, as on Windows."""
    if not {"*", "?"} & set(name) or os.path.lexists(name):
        return [name]
    return sorted(glob.glob(name.replace("[", "[[]"), recursive=True)) or [name]  # noqa: PTH207


def expanded(paths: Iterable[Path]) -> list[Path]:
    return [Path(name) for pattern in paths for name in expand_wildcards(str(pattern))]


def find_images(sources: Sequence[Path], videos_too: bool = False) -> list[Path]:
    """The files, and the images in the folders, each once and in the order given."""
    images: dict[Path, Path] = {}
    for source in sources:
        for path in _images_in(source, videos_too) if source.is_dir() else [source]:
            images.setdefault(full_path(path), path)
    if not images:
        raise ValueError(f"no images in {', '.join(map(str, sources))}")
    return list(images.values())


def searchable(files: list[Path], named: Sequence[Path], only_stills: str | None) -> list[Path]:
    """Without the videos, if they cannot be searched. One that was asked for by name is an error.

    Args:
        only_stills: the option that has no use for videos, if any.
    """
    videos = list(filter(is_video, files))
    if not videos or (not only_stills and has_pyav()):
        return files
    reason = f"{only_stills} is not for videos" if only_stills else NEEDS_PYAV
    if needed := (videos if videos == files else list(filter(is_video, named))):
        raise ValueError(f"{needed[0]}: {reason}")
    for video in videos:
        note(f"warning: {video} is passed over: {reason}")
    return [file for file in files if not is_video(file)]


def _images_in(folder: Path, videos_too: bool) -> Iterator[Path]:
    from fasthough.io.images import IMAGE_SUFFIXES, UNREADABLE_SUFFIXES

    wanted = IMAGE_SUFFIXES | VIDEO_SUFFIXES if videos_too else IMAGE_SUFFIXES
    for path in list_files(folder, wanted | UNREADABLE_SUFFIXES):
        if path.suffix.lower() in wanted:
            yield path
        else:
            note(f"warning: {path} is passed over: convert it to JPEG, PNG or TIFF")


def every_page(files: Iterable[Path]) -> Iterator[Source]:
    """The files, with each TIFF of several pages replaced by those."""
    from fasthough.io.images import IMAGE_SUFFIXES, list_pages

    one_page = IMAGE_SUFFIXES - {".tif", ".tiff"} | VIDEO_SUFFIXES
    for path in files:
        pages = []
        if path.suffix.lower() not in one_page and path.is_file():
            with suppress(OSError, ValueError):  # it is named when its turn comes
                pages = list_pages(path)
        yield from pages if len(pages) > 1 else [path]


def choose_split(splits: Sequence[str], preferred: Sequence[str]) -> str | None:
    return next((name for name in preferred if name in splits), None)


def load_split(
    path: Path, split: str | None, preferred: Sequence[str], classes: list[str] | None = None
) -> "Dataset":
    """The named split, else the first of the preferred ones that exists. Says which it took."""
    from fasthough.io.annotations import list_splits, load_dataset

    splits = list_splits(path)
    split = split or choose_split(splits, preferred)
    dataset = _without_own_pictures(load_dataset(path, split=split, classes=classes or None))
    boxes = counted(sum(len(sample.xyxy) for sample in dataset), "box", "boxes")
    which = f"the {split} split of" if split else "all of"
    lacking = (
        f", which has no {preferred[0]} split" if splits and preferred[0] not in splits else ""
    )
    note(f"Using {which} {path}{lacking}: {counted(len(dataset), 'image')}, {boxes}.")
    return dataset


def load_training(paths: Sequence[Path], split: str | None, classes: list[str] | None) -> "Dataset":
    """The data sets as one. Of those that label the same image, the first counts."""
    dataset, *others = (load_split(path, split, TRAINING_SPLITS, classes) for path in paths)
    for other in others:
        known = {sample.path.resolve() for sample in dataset}
        new = [at for at, sample in enumerate(other) if sample.path.resolve() not in known]
        if repeated := len(other) - len(new):
            note(f"Passing over {counted(repeated, 'image')} that an earlier data set labels too.")
        dataset += other[new]
    return dataset


def _without_own_pictures(dataset: "Dataset") -> "Dataset":
    """Where an image without labels is a background, a report or an annotated copy would be one."""
    from fasthough.data.dataset import Dataset

    kept = []
    for sample in dataset:
        if len(sample.xyxy) or not is_sealed(sample.path):
            kept.append(sample)
        else:
            note(f"Passing over {sample.path}, which fasthough drew.")
    return Dataset(kept, dataset.notes, dataset.category_ids)


def data_files(path: Path, dataset: "Dataset") -> list[Path]:
    """What no output may replace: the data's file or folder, and its images."""
    return [path, *(sample.path for sample in dataset)]


def note_failure(image: Searched, error: Exception) -> None:
    is_named = file_of(image).name in str(error)
    note(f"error: {error}" if is_named else f"error: {image}: {error}")


def skip_failures(
    images: Sequence[Source], outcomes: Iterable[Any], progress: Progress
) -> Iterator[tuple[int, "Detections"]]:
    """The index and detections of each image that could be read. The others are named."""
    for index, (image, outcome) in enumerate(zip(images, outcomes, strict=True)):
        if isinstance(outcome, Exception):
            note_failure(image, outcome)
        else:
            yield index, outcome
        progress("detecting", index + 1, len(images))
