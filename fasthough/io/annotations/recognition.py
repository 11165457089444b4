"""Work out which annotations a file or folder holds, and how they divide into splits."""

import logging
import os
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple, NoReturn, TypeAlias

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
    voc,
    yolo,
)
from fasthough.io.annotations.documents import listed
from fasthough.io.annotations.finding import Finder, folded, is_picture
from fasthough.io.annotations.formats import PER_IMAGE, SUFFIXES, Format, format_of, may_hold_labels
from fasthough.io.annotations.records import Contents, Part
from fasthough.io.annotations.splits import is_layout_folder, parts_by_folder, split_named_by
from fasthough.io.annotations.yolo_config import is_config
from fasthough.io.annotations.yolo_lists import is_list
from fasthough.io.images import list_files

logger = logging.getLogger(__name__)

Found: TypeAlias = dict[Format, list[Path]]

MAX_FOLDER_DEPTH = 6
_WHOLE_FILE_READERS = {
    Format.COCO: coco.read,
    Format.IMGLAB: imglab.read,
    Format.LABEL_STUDIO: label_studio.read,
    Format.OPENCV: opencv_info.read,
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

    chosen = {
        kind: _files_to_read(root, kind, found[kind]) for kind in _choose_formats(root, found)
    }
    logger.info("%s: reading %s annotations", root, " and ".join(chosen))
    parts = [part for kind, files in chosen.items() for part in _parts(root, kind, files)]
    label_files = [file for kind in PER_IMAGE & chosen.keys() for file in found[kind]]
    read = {*label_files, *chain.from_iterable(chosen.values())}
    others = [file for file in chain.from_iterable(found.values()) if file not in read]
    return Survey(
        given,
        _mixed(parts) if len(chosen) > 1 else parts,
        sorted(file for file in label_files if not is_config(file)),
        {
            f"the {' and '.join(chosen)} annotations were read instead": others,
            "the format is unknown, or damaged": unknown,
        },
    )


def _format_of_named(file: Path, finder: Finder) -> Format | None:
    """A file that the user named is given the benefit of the doubt."""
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
    peers = {(file.suffix.lower(), _home(file, root)) for file in recognised}
    for file, error in faults.items():
        suffix = file.suffix.lower()
        may_be_the_data = (suffix, _home(file, root)) in peers or found.keys() <= {Format.CSV}
        if not found or (may_be_the_data and suffix != ".txt"):
            raise error
    return found, unknown


class _AnySuffix:
    def __contains__(self, suffix: object) -> bool:
        return True


def _saw(root: Path) -> str:
    if not root.is_dir():
        return f"{root.name} is in none of them"
    names = [
        str(file.relative_to(root)) for file in list_files(root, _AnySuffix(), MAX_FOLDER_DEPTH)
    ]
    others = [name for name in names if not is_picture(name)]
    return f"it holds {len(names) - len(others)} image(s) and {listed(others) or 'no other file'}"


def _home(file: Path, root: Path) -> tuple[str, ...]:
    """The steps from the root to the data set that a file is a piece of."""
    steps = file.parts[len(root.parts) : -1]
    while steps and is_layout_folder(steps[-1]):
        steps = steps[:-1]
    return steps


def _nearest(files: list[Path], root: Path) -> list[Path]:
    """The files of the root's own layout or, without any, all of them."""
    return [file for file in files if not _home(file, root)] or files


def _choose_formats(root: Path, found: Found) -> list[Format]:
    """Any layout wins over CSV, and the folder's own over those in unrelated subfolders."""
    kinds = [kind for kind in found if kind is not Format.CSV or len(found) == 1]
    if Format.DOTA in kinds and all(map(is_config, found.get(Format.YOLO, []))):
        kinds = [kind for kind in kinds if kind is not Format.YOLO]  # DOTA comes with a data.yaml.
    own = [kind for kind in kinds if any(not _home(file, root) for file in found[kind])]
    rivals = {kind: found[kind] for kind in own or kinds}
    if len(rivals) > 1 and not _is_one_job(root, rivals):
        _refuse(root, rivals)
    return list(rivals)


def _is_one_job(root: Path, found: Found) -> bool:
    """Whether a tool was switched between formats, as against a data set exported twice."""
    if not found.keys() <= PER_IMAGE:
        return False
    groups = [[file for file in files if not is_config(file)] for files in found.values()]
    if set.intersection(*({file.parent for file in files} for files in groups)):
        return True
    stems = [{folded(file.stem) for file in files} for files in groups]
    homes = [{_home(file, root) for file in files} for files in groups]
    return bool(set.intersection(*homes)) and sum(map(len, stems)) == len(set().union(*stems))


def _mixed(parts: list[Part]) -> list[Part]:
    """A part for each split. An image without a YOLO file may be labelled in another format."""

    def read(members: list[Part]) -> Contents:
        contents = [part.read() for part in members]
        return Contents(
            [one for content in contents for one in content.records if one.source != one.image],
            [note for content in contents for note in content.notes],
            [name for content in contents for name in content.classes],
        )

    alike: dict[tuple[str | None, bool], list[Part]] = {}
    for part in parts:
        alike.setdefault((part.split, part.repeats), []).append(part)
    return [Part(split, partial(read, own), repeats) for (split, repeats), own in alike.items()]


def _refuse(root: Path, found: Found) -> NoReturn:
    choices = []
    for kind, files in found.items():
        if kind in PER_IMAGE or kind is Format.GROUNDTRUTH:
            files = list(filter(is_config, files)) or sorted({file.parent for file in files})
        choices += [f"{choice.relative_to(root)} ({kind})" for choice in files]
    raise ValueError(
        f"{root} holds more than one set of annotations; pass one of them, "
        f"or move the others away: {listed(choices)}"
    )


def _files_to_read(root: Path, kind: Format, files: list[Path]) -> list[Path]:
    if kind is Format.YOLO:
        files = _nearest(files, root)
        configs = list(filter(is_config, files))
        configs = [file for file in configs if file.stem.lower() == "data"] or configs
        if len(configs) > 1:
            _refuse(root, {kind: configs})
        return configs or files
    if kind in PER_IMAGE or kind is Format.GROUNDTRUTH:
        return files
    files = _nearest(files, root)
    return [file for file in files if not file.name.startswith("person_keypoints_")] or files


def _parts(root: Path, kind: Format, files: list[Path]) -> list[Part]:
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
            _refuse(root, {kind: files})
    return list(zip(splits, files, strict=True))
