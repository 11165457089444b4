"""Work out which annotations a file or folder holds, and how they divide into splits."""

import logging
import os
from enum import StrEnum
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NoReturn

from fasthough.io.annotations import (
    coco,
    csv_table,
    groundtruth,
    imglab,
    labelme,
    voc,
    yolo,
    yolo_config,
)
from fasthough.io.annotations.documents import naming, read_bytes, read_json, root_tag
from fasthough.io.annotations.finding import Finder
from fasthough.io.annotations.records import Part
from fasthough.io.annotations.splits import is_layout_folder, parts_by_folder, split_named_by
from fasthough.io.images import list_files

logger = logging.getLogger(__name__)

MAX_FOLDER_DEPTH = 6
_CHOICES_SHOWN = 12
_SUFFIXES = {".json", ".xml", ".txt", ".groundtruth", *csv_table.SUFFIXES, *yolo_config.SUFFIXES}


class Format(StrEnum):
    COCO = "COCO"
    VOC = "Pascal VOC"
    YOLO = "YOLO"
    LABELME = "LabelMe"
    IMGLAB = "imglab"
    CSV = "CSV"
    GROUNDTRUTH = ".groundtruth"


def find_parts(path: str | os.PathLike[str]) -> list[Part]:
    """The parts of the data set in a file or folder."""
    if not isinstance(path, str | os.PathLike):
        raise ValueError(f"a data set is given by its path, not by a {type(path).__name__}")
    root = Path(os.path.abspath(Path(path).expanduser()))  # noqa: PTH100 (links keep their names)
    if not os.path.exists(root):  # noqa: PTH110 (never raises)
        raise FileNotFoundError(f"{path}: no such file or folder")
    if root.is_dir():
        found = _survey(root)
        if not found and (labels := yolo.twin(root, "labels", Finder())):
            root, found = labels, _survey(labels)
    else:
        kind = Format.CSV if root.suffix.lower() in csv_table.SUFFIXES else _format_of(root)
        found = {kind: [root]} if kind else {}
    if not found:
        raise ValueError(f"{path}: found no annotations in any of {', '.join(Format)}")
    kind = _choose_format(root, found)
    logger.info("%s: reading %s annotations", root, kind)
    return _parts(root, kind, found[kind])


def _format_of(file: Path) -> Format | None:
    """The format by a quick look. A file too damaged to tell raises ValueError."""
    suffix = file.suffix.lower()
    if suffix not in _SUFFIXES:
        return None
    if suffix == ".groundtruth":
        return Format.GROUNDTRUTH
    with naming(file):
        data = read_bytes(file)
        if suffix == ".xml":
            return {voc.ROOT_TAG: Format.VOC, imglab.ROOT_TAG: Format.IMGLAB}.get(root_tag(data))
        if suffix == ".json":
            if coco.recognises(data):
                return Format.COCO
            if labelme.recognises(data):
                return Format.LABELME
            read_json(file)
            return None
        if suffix in yolo_config.SUFFIXES:
            return Format.YOLO if yolo_config.recognises(data) else None
        if suffix == ".txt" and yolo.recognises(file, data):
            return Format.YOLO
        return Format.CSV if csv_table.recognises(data) else None


def _survey(root: Path) -> dict[Format, list[Path]]:
    """The annotation files below a folder, by format."""
    found: dict[Format, list[Path]] = {}
    faults: dict[Path, Exception] = {}
    for file in list_files(root, _SUFFIXES, MAX_FOLDER_DEPTH):
        try:
            if kind := _format_of(file):
                found.setdefault(kind, []).append(file)
        except (ValueError, FileNotFoundError) as fault:
            faults[file] = fault
    # A damaged file must not pass for an unrelated one, or its images would vanish unnoticed.
    recognised = chain.from_iterable(found.values()) if faults else ()
    peers = {(file.suffix.lower(), _home(file, root)) for file in recognised}
    for file, error in faults.items():
        suffix = file.suffix.lower()
        may_be_the_data = (suffix, _home(file, root)) in peers or found.keys() <= {Format.CSV}
        if not found or (may_be_the_data and suffix != ".txt"):
            raise error
    return found


def _home(file: Path, root: Path) -> tuple[str, ...]:
    """The steps from the root to the data set that a file is a piece of."""
    steps = file.parts[len(root.parts) : -1]
    while steps and is_layout_folder(steps[-1]):
        steps = steps[:-1]
    return steps


def _nearest(files: list[Path], root: Path) -> list[Path]:
    """The files of the root's own layout or, without any, all of them."""
    return [file for file in files if not _home(file, root)] or files


def _choose_format(root: Path, found: dict[Format, list[Path]]) -> Format:
    """Any layout wins over CSV, and the folder's own over those in unrelated subfolders."""
    kinds = [kind for kind in found if kind is not Format.CSV or len(found) == 1]
    own = [kind for kind in kinds if any(not _home(file, root) for file in found[kind])]
    if len(kinds := own or kinds) > 1:
        _refuse(root, {kind: found[kind] for kind in kinds})
    return kinds[0]


def _refuse(root: Path, found: dict[Format, list[Path]]) -> NoReturn:
    choices = []
    for kind, files in found.items():
        is_whole = kind in (Format.COCO, Format.IMGLAB, Format.CSV)
        configs = _configs(files)
        for choice in files if is_whole else configs or sorted({file.parent for file in files}):
            choices.append(f"{choice.relative_to(root)} ({kind})")
    more = f" and {len(choices) - _CHOICES_SHOWN} more" if choices[_CHOICES_SHOWN:] else ""
    raise ValueError(
        f"{root} holds more than one set of annotations; pass one of them, "
        f"or move the others away: {', '.join(choices[:_CHOICES_SHOWN])}{more}"
    )


def _configs(files: list[Path]) -> list[Path]:
    return [file for file in files if file.suffix.lower() in yolo_config.SUFFIXES]


def _parts(root: Path, kind: Format, files: list[Path]) -> list[Part]:
    match kind:
        case Format.VOC:
            return voc.parts(root, files)
        case Format.LABELME:
            return parts_by_folder(root, files, labelme.read)
        case Format.GROUNDTRUTH:
            return groundtruth.parts(root, files)
        case Format.YOLO:
            files = _nearest(files, root)
            configs = _configs(files)
            configs = [file for file in configs if file.stem.lower() == "data"] or configs
            if len(configs) > 1:
                _refuse(root, {kind: configs})
            return yolo.parts(root, configs or files)
        case Format.CSV:
            splits = _file_per_split(root, kind, files).items()
            return [part for split, file in splits for part in csv_table.parts(file, split)]
        case Format.COCO | Format.IMGLAB:
            read = coco.read if kind is Format.COCO else imglab.read
            splits = _file_per_split(root, kind, files).items()
            return [Part(split, partial(read, file)) for split, file in splits]


def _file_per_split(root: Path, kind: Format, files: list[Path]) -> dict[str | None, Path]:
    """For formats whose every file is a whole data set: each must be another split."""
    files = _nearest(files, root)
    files = [file for file in files if not file.name.startswith("person_keypoints_")] or files
    splits = {split_named_by(*file.parts[len(root.parts) :]): file for file in files}
    if len(files) > 1 and (len(splits) < len(files) or None in splits):
        _refuse(root, {kind: files})
    return splits
