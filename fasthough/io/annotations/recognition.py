"""Work out which annotations a file or folder holds, and how they divide into splits."""

import logging
import os
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from fasthough.io.annotations import (
    coco,
    createml,
    csv_table,
    cvat,
    dota,
    groundtruth,
    imglab,
    label_studio,
    labelme,
    opencv_info,
    results,
    voc,
    yolo,
)
from fasthough.io.annotations.choosing import (
    LAST_RESORTS,
    Found,
    choose_formats,
    files_to_read,
    home_of,
    refuse,
    set_drafts_apart,
)
from fasthough.io.annotations.documents import listed, read_start
from fasthough.io.annotations.finding import Finder, is_picture
from fasthough.io.annotations.formats import PER_IMAGE, SUFFIXES, Format, format_of, may_hold_labels
from fasthough.io.annotations.records import Contents, Part
from fasthough.io.annotations.splits import parts_by_folder, split_named_by
from fasthough.io.annotations.yolo_config import is_config
from fasthough.io.annotations.yolo_lists import is_list
from fasthough.io.folders import list_files

logger = logging.getLogger(__name__)

MAX_FOLDER_DEPTH = 6
_WHOLE_FILE_READERS = {
    Format.COCO: coco.read,
    Format.IMGLAB: imglab.read,
    Format.LABEL_STUDIO: label_studio.read,
    Format.OPENCV: opencv_info.read,
    Format.RESULTS: results.read,
}


class Survey(NamedTuple):
    """What a file or folder holds.

    Attributes:
        label_files: those of single images, which the parts are expected to read.
        passed_over: the files that no part reads, by the reason.
    """

    root: Path
    parts: list[Part]
    label_files: list[Path]
    passed_over: dict[str, list[Path]]


def survey(path: str | os.PathLike[str]) -> Survey:
    if not isinstance(path, str | os.PathLike):
        raise ValueError(f"a data set is given by its path, not by a {type(path).__name__}")
    given = root = Path(os.path.abspath(Path(path).expanduser()))  # noqa: PTH100 (keeps links)
    if not os.path.exists(root):  # noqa: PTH110 (never raises)
        raise FileNotFoundError(f"{path}: no such file or folder")
    finder = Finder()
    unknown: list[Path] = []
    if root.is_dir():
        found, unknown = _sort_files(root, finder)
        if not found and (labels := yolo.twin(root, "labels", finder)):
            root, (found, unknown) = labels, _sort_files(labels, finder)
    else:
        kind = _format_of_named(root, finder)
        found = {kind: [root]} if kind else {}
    if not found:
        raise ValueError(
            f"{path}: found no annotations in any of {', '.join(Format)}; {_saw(given)}"
        )

    own, drafts = set_drafts_apart(found, finder)
    chosen = {kind: files_to_read(root, kind, own[kind]) for kind in choose_formats(root, own)}
    for kind in chosen.keys() & drafts.keys() - {Format.YOLO}:  # as lists of splits may name them
        chosen[kind] = sorted(chosen[kind] + drafts.pop(kind))
    parts = [part for kind, files in chosen.items() for part in parts_of(root, kind, files)]
    parts = _mixed(parts) if len(chosen) > 1 else parts
    for kind, files in drafts.items():
        is_yolo = kind is Format.YOLO
        parts += yolo.drafted_parts(root, files) if is_yolo else parts_of(root, kind, files)
    formats = " and ".join(chosen | drafts)
    logger.info("%s: reading %s annotations", root, formats)
    label_files = [file for kind in PER_IMAGE & chosen.keys() for file in own[kind]]
    label_files += chain.from_iterable(drafts.values())
    read = {*label_files, *chain.from_iterable(chosen.values())}
    others = [file for file in chain.from_iterable(found.values()) if file not in read]
    return Survey(
        given,
        parts,
        sorted(file for file in label_files if not is_config(file)),
        {
            f"the {formats} annotations were read instead": others,
            "the format is unknown, or damaged": unknown,
        },
    )


def _format_of_named(file: Path, finder: Finder) -> Format | None:
    """A file that the user named is given the benefit of the doubt."""
    if file.suffix.lower() in results.SUFFIXES or results.recognises(file, read_start(file)):
        return Format.RESULTS
    if file.suffix.lower() in csv_table.SUFFIXES:
        return Format.CSV
    if is_config(file) and file.suffix.lower() == ".data":
        return Format.YOLO
    kind = format_of(file, finder)
    return kind or (Format.YOLO if file.suffix.lower() == ".txt" and is_list(file) else None)


def _sort_files(root: Path, finder: Finder) -> tuple[Found, list[Path]]:
    """The annotation files below a folder by format, and those that may be of another."""
    found: Found = {}
    unknown = []
    faults: dict[Path, Exception] = {}
    for file in list_files(root, SUFFIXES, MAX_FOLDER_DEPTH):
        try:
            if kind := format_of(file, finder):
                found.setdefault(kind, []).append(file)
                continue
        except (ValueError, FileNotFoundError) as fault:
            faults[file] = fault
        if may_hold_labels(file, finder):
            unknown.append(file)
    # A damaged file must not pass for an unrelated one, or its images would vanish unnoticed.
    recognised = chain.from_iterable(found.values()) if faults else ()
    peers = {(file.suffix.lower(), home_of(file, root)) for file in recognised}
    for file, error in faults.items():
        suffix = file.suffix.lower()
        may_be_the_data = (suffix, home_of(file, root)) in peers or found.keys() <= {*LAST_RESORTS}
        if not found or (may_be_the_data and suffix != ".txt"):
            raise error
    return found, unknown


def _saw(root: Path) -> str:
    if not root.is_dir():
        return f"{root.name} is in none of them"
    names = [str(file.relative_to(root)) for file in list_files(root, max_depth=MAX_FOLDER_DEPTH)]
    others = [name for name in names if not is_picture(name)]
    return f"it holds {len(names) - len(others)} image(s) and {listed(others) or 'no other file'}"


def _mixed(parts: list[Part]) -> list[Part]:
    """A part for each split. An image without a YOLO file may be labelled in another format."""

    def read(members: list[Part]) -> Contents:
        contents = [part.read() for part in members]
        records = chain.from_iterable(content.records for content in contents)
        return Contents(
            [record for record in records if record.source != record.image],
            [note for content in contents for note in content.notes],
            [name for content in contents for name in content.classes],
        )

    alike: dict[tuple[str | None, bool], list[Part]] = {}
    for part in parts:
        alike.setdefault((part.split, part.repeats), []).append(part)
    return [Part(split, partial(read, own), repeats) for (split, repeats), own in alike.items()]


def parts_of(root: Path, kind: Format, files: list[Path]) -> list[Part]:
    match kind:
        case Format.LABELME:
            return parts_by_folder(root, files, labelme.read)
        case Format.VOC:
            return voc.parts(root, files)
        case Format.YOLO:
            return yolo.parts(root, files)
        case Format.CREATEML:
            return createml.parts(root, files)
        case Format.DOTA:
            return dota.parts(root, files)
        case Format.GROUNDTRUTH:
            return groundtruth.parts(root, files)
        case Format.CSV | Format.CVAT:
            divide = csv_table.parts if kind is Format.CSV else cvat.parts
            splits = _file_per_split(root, kind, files)
            return [part for split, file in splits for part in divide(file, split)]
        case _:
            splits = _file_per_split(root, kind, files)
            return [Part(split, partial(_WHOLE_FILE_READERS[kind], file)) for split, file in splits]


def _file_per_split(root: Path, kind: Format, files: list[Path]) -> list[tuple[str | None, Path]]:
    """For formats whose every file is a whole data set: each must be another split."""
    splits = [split_named_by(*file.parts[len(root.parts) :]) for file in files]
    if len(files) > 1:
        if kind is Format.COCO and all(map(coco.has_image_folder, files)):
            return [(coco.split_of(file), file) for file in files]
        if len(set(splits)) < len(files) or None in splits:
            refuse(root, {kind: files})
    return list(zip(splits, files, strict=True))
