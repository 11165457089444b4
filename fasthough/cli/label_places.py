"""Where the label file of an image goes, and which images a person has labelled."""

import filecmp
import os
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from fasthough.cli.inputs import full_path
from fasthough.cli.text_files import has_receipt
from fasthough.io.annotations.coverage import Labelled, files_around, labelled_by
from fasthough.io.annotations.finding import Finder
from fasthough.io.annotations.formats import SUFFIXES
from fasthough.io.annotations.splits import LABEL_FOLDERS
from fasthough.io.annotations.yolo_config import is_name_list
from fasthough.io.folders import list_files

LABEL_SUFFIXES = (".json", ".xml", ".txt")


def label_paths(
    images: Sequence[Path], named: Sequence[Path], top: Path, suffix: str, finder: Finder
) -> dict[Path, Path]:
    """In the label folder of a layout, or else beside the image, or else in mirrored folders."""
    given = [full_path(path) for path in named if path.exists()]
    root = Path(os.path.commonpath([at if at.is_dir() else at.parent for at in given] or [top]))
    real_top = top.resolve()

    @cache
    def folder_for(images: Path) -> Path:
        for place in map(Path.resolve, [*_label_folders(images, suffix, top, finder), images]):
            if place.is_relative_to(real_top):
                return top / place.relative_to(real_top)
        return top / images.relative_to(root)

    return {image: folder_for(full_path(image).parent) / (image.stem + suffix) for image in images}


def _label_folders(images: Path, suffix: str, top: Path, finder: Finder) -> list[Path]:
    """As `images/train` has `labels/train`, and `JPEGImages` has `Annotations`."""
    names = ["labels"] if suffix == ".txt" else LABEL_FOLDERS
    for folder in images, *images.parents:
        if folder.name.lower() in ("images", "jpegimages"):
            homes = filter(None, (finder.follow(folder.parent, [name]) for name in names))
            new = [top] if top.parent == folder.parent and top.name.lower() in names else []
            return [home / images.relative_to(folder) for home in (*homes, *new)]
    return []


def labelled_by_hand(top: Path, images: Sequence[Path], finder: Finder) -> list[Labelled]:
    """By the files in the output folder and, if the images lie there too, those around it."""
    if not top.is_dir():
        return []
    real_top = top.resolve()
    holds_images = any(image.parent.resolve().is_relative_to(real_top) for image in images)
    files = {*list_files(top, SUFFIXES), *(files_around([top]) if holds_images else ())}
    return [
        labelled
        for file in sorted(files)
        if not (finder.is_untouched(file) or has_receipt(file))
        for labelled in labelled_by(file, finder)
    ]


def files_of_stem(label: Path) -> list[Path]:
    """The existing files that would label the same image, in any format."""
    return [file for file in map(label.with_suffix, LABEL_SUFFIXES) if os.path.lexists(file)]


def obstacle(image: Path, label: Path, paired: Mapping[Path, Path], finder: Finder) -> str | None:
    """Why the tools, which pair files by their stems, would not take the label for this image's.

    Args:
        paired: the images that existing files are known to label.
    """
    if label.suffix == ".txt" and is_name_list(label):
        return f"{label.name} is the name of a class list; rename the image"
    if rivals := sorted(set(finder.likeliest_of_stem(full_path(image))) - {image.name}):
        return f"it would share {label.name} with {rivals[0]}; rename one of them"
    files = files_of_stem(label)
    owner = next(filter(None, map(paired.get, files)), None) or finder.namesake_of(label)
    is_claimed = owner and (files or owner.parent == label.parent)
    if owner and is_claimed and not filecmp.cmp(owner, image, shallow=False):
        return f"{label} is for {owner}; name another folder"
    return None
