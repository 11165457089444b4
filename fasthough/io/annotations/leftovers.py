"""Name the images and label files that loading a data set passed over."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from fasthough.io.annotations.finding import PICTURE_SUFFIXES, Finder
from fasthough.io.annotations.recognition import MAX_FOLDER_DEPTH, Survey
from fasthough.io.annotations.records import Part, Record
from fasthough.io.folders import list_files
from fasthough.io.images import UNREADABLE_SUFFIXES


def leftovers(
    survey: Survey, loaded: dict[Path, list[Record]], unread: list[Part], finder: Finder
) -> Iterator[str]:
    """A note for each folder and reason. What belongs to the unread splits is not passed over."""
    sources = {record.source for records in loaded.values() for record in records}
    is_folder = survey.root.is_dir()
    folders = {image.parent for image in loaded}
    pictures = {file for folder in folders for file in list_files(folder, PICTURE_SUFFIXES, 0)}
    labels = set(survey.label_files)
    if is_folder:
        pictures.update(list_files(survey.root, PICTURE_SUFFIXES, MAX_FOLDER_DEPTH))
    else:  # A file answers only for the images that it names, or would if they could be read.
        pictures = set() if labels else set(filter(_is_unreadable, pictures))
    left = (pictures | labels) - loaded.keys() - sources
    if unread:  # Other folders are not worth reading the other splits for.
        folders |= {source.parent for source in sources}
        left = {file for file in left if file.parent in folders or _is_unreadable(file)}
    for part in unread:
        with suppress(ValueError, OSError):  # A split's faults are for whoever loads it.
            for record in part.read().records if left else ():
                left -= {record.source, finder.image_of(record)}

    unreadable = set(filter(_is_unreadable, left))
    reasons = {
        **survey.passed_over,
        "in no split, or its image has other labels": left & labels,
        "the image format is not read; convert to JPEG or PNG": unreadable,
        "not labelled": left - labels - unreadable,
    }
    for reason, files in reasons.items():
        for folder, names in _by_folder(set(files) - sources).items():
            yield f"{folder}: passed over {len(names)} file(s) ({reason}): {', '.join(names)}"


def _is_unreadable(file: Path) -> bool:
    return file.suffix.lower() in UNREADABLE_SUFFIXES


def _by_folder(files: Iterable[Path]) -> dict[Path, list[str]]:
    names: dict[Path, list[str]] = {}
    for file in sorted(files):
        names.setdefault(file.parent, []).append(file.name)
    return names
