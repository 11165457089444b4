"""Tell pictures of single objects from a data set, and give each picture its class."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from statistics import median

from fasthough.cli.inputs import find_images, full_path
from fasthough.cli.terminal import counted, note
from fasthough.cli.text_files import has_receipt
from fasthough.io.annotations.coverage import files_around
from fasthough.io.annotations.finding import Finder, is_picture
from fasthough.io.annotations.formats import Format, format_of
from fasthough.io.annotations.splits import is_layout_folder
from fasthough.io.folders import list_files
from fasthough.io.images import image_size
from fasthough.io.seals import is_sealed

_PHOTOGRAPH_PIXELS = 320 * 240  # few crops are as large, and few photographs smaller
_UNRELATED_SUFFIXES = (".npz", ".md", ".ini")  # of files that hold neither pictures nor labels


def are_templates(paths: Sequence[Path]) -> bool:
    """Pictures, or folders with nothing else and no trace of a data set's layout."""
    return all(_holds_crops(path) if path.is_dir() else is_picture(path.name) for path in paths)


def find_templates(
    paths: Sequence[Path], classes: Sequence[str] | None, backgrounds: Sequence[Path]
) -> dict[Path, str]:
    """Each picture and its class. Says what it took them for."""
    labels: dict[Path, str] = {}
    for path in paths:
        labels |= _crops_in(path, backgrounds) if path.is_dir() else {path: path.stem}
    if labelled := next(_label_files(paths, [*labels]), None):
        raise ValueError(
            f"{labelled} seems to label these pictures, so they are not taken for templates: "
            "give the data set's folder or file, or copy the pictures elsewhere"
        )
    known = sorted(set(labels.values()))
    if unknown := sorted(set(classes or ()) - set(known)):
        raise ValueError(f"there is no class {unknown[0]!r}: the classes are {', '.join(known)}")
    labels = {path: name for path, name in labels.items() if name in (classes or known)}
    if not labels:
        raise ValueError("there are no templates: every picture is a background, or fasthough's")
    note(f"Using {counted(len(labels), 'picture')} without labels, each as one whole object.")
    return labels


def find_backgrounds(folder: Path | None) -> list[Path]:
    if folder and not folder.exists():
        raise FileNotFoundError(f"{folder}: no such folder")
    return find_images([folder]) if folder else []


def doubt_about_templates(pictures: Sequence[Path]) -> str | None:
    areas = [width * height for width, height in map(image_size, pictures)]
    if len(areas) == 1 or median(areas) < _PHOTOGRAPH_PIXELS:
        return None
    return (
        "these pictures are as large as photographs, and each was taken for one object from edge "
        "to edge. If they are scenes, crop the objects or draw boxes around them."
    )


def _holds_crops(folder: Path) -> bool:
    files = [
        file.relative_to(folder)
        for file in list_files(folder)
        if file.suffix.lower() not in _UNRELATED_SUFFIXES and file.name != "Thumbs.db"
    ]
    names = {name for file in files for name in file.parts[:-1]} or {full_path(folder).name}
    return (
        bool(files)
        and all(is_picture(file.name) for file in files)
        and not any(map(is_layout_folder, names))
    )


def _crops_in(folder: Path, backgrounds: Sequence[Path]) -> dict[Path, str]:
    others = set(map(full_path, backgrounds))
    crops = [
        path for path in find_images([folder]) if not (full_path(path) in others or is_sealed(path))
    ]
    loose = [path for path in crops if path.parent == folder]
    if loose and len(loose) < len(crops):
        raise ValueError(f"{loose[0]} has no class: move it into a subfolder, as the others are")
    own_name = full_path(folder).name
    return {path: own_name if loose else path.relative_to(folder).parts[0] for path in crops}


def _label_files(paths: Sequence[Path], pictures: Sequence[Path]) -> Iterator[Path]:
    """Those around the paths that are named after one of the pictures, or name one."""
    stems, finder = {picture.stem for picture in pictures}, Finder()
    names = {bytes(Path(picture.name)) for picture in pictures}
    for file in files_around(map(full_path, paths)):
        if has_receipt(file):  # results
            continue
        is_annotation = False
        with suppress(OSError, ValueError):
            if format_of(file, finder) not in (None, Format.RESULTS):
                is_annotation = any(map(file.read_bytes().__contains__, names))
        if is_annotation or file.stem in stems:
            yield file
