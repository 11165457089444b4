"""Choose among the annotation files that a folder holds."""

from pathlib import Path
from typing import NoReturn, TypeAlias

from fasthough.io.annotations import results
from fasthough.io.annotations.documents import listed, read_start
from fasthough.io.annotations.finding import Finder, folded
from fasthough.io.annotations.formats import PER_IMAGE, Format
from fasthough.io.annotations.splits import is_layout_folder
from fasthough.io.annotations.yolo_config import is_config

Found: TypeAlias = dict[Format, list[Path]]

LAST_RESORTS = (Format.CSV, Format.RESULTS)


def set_drafts_apart(found: Found, finder: Finder) -> tuple[Found, Found]:
    """The other files, and those that began as `detect`'s drafts, which go with any data set."""
    others: Found = {}
    drafts: Found = {}
    for kind, files in found.items():
        for file in files:
            is_draft = kind in PER_IMAGE and not is_config(file) and finder.is_drafted(file)
            (drafts if is_draft else others).setdefault(kind, []).append(file)
    if drafts:  # which win over results
        others.pop(Format.RESULTS, None)
        tables = others.pop(Format.CSV, [])
        if tables := [file for file in tables if not results.is_table(read_start(file))]:
            others[Format.CSV] = tables
    return others, drafts


def home_of(file: Path, root: Path) -> tuple[str, ...]:
    """The steps from the root to the data set that a file is a piece of."""
    steps = file.parts[len(root.parts) : -1]
    while steps and is_layout_folder(steps[-1]):
        steps = steps[:-1]
    return steps


def _nearest(files: list[Path], root: Path) -> list[Path]:
    """The files of the root's own layout or, without any, all of them."""
    return [file for file in files if not home_of(file, root)] or files


def choose_formats(root: Path, found: Found) -> list[Format]:
    """Any layout wins over CSV, that over results, and the folder's own over unrelated ones."""
    last_resorts = [kind for kind in LAST_RESORTS if kind in found]
    kinds = [kind for kind in found if kind not in last_resorts] or last_resorts[:1]
    if Format.DOTA in kinds and all(map(is_config, found.get(Format.YOLO, []))):
        kinds = [kind for kind in kinds if kind is not Format.YOLO]  # DOTA comes with a data.yaml.
    own = [kind for kind in kinds if any(not home_of(file, root) for file in found[kind])]
    rivals = {kind: found[kind] for kind in own or kinds}
    if len(rivals) > 1 and not _is_one_job(root, rivals):
        refuse(root, rivals)
    return list(rivals)


def _is_one_job(root: Path, found: Found) -> bool:
    """Whether a tool was switched between formats, as against a data set exported twice."""
    if not found.keys() <= PER_IMAGE:
        return False
    groups = [[file for file in files if not is_config(file)] for files in found.values()]
    if set.intersection(*({file.parent for file in files} for files in groups)):
        return True
    stems = [{folded(file.stem) for file in files} for files in groups]
    homes = [{home_of(file, root) for file in files} for files in groups]
    return bool(set.intersection(*homes)) and sum(map(len, stems)) == len(set().union(*stems))


def refuse(root: Path, found: Found) -> NoReturn:
    choices = []
    for kind, files in found.items():
        if kind in PER_IMAGE or kind is Format.GROUNDTRUTH:
            files = list(filter(is_config, files)) or sorted({file.parent for file in files})
        choices += [f"{choice.relative_to(root)} ({kind})" for choice in files]
    raise ValueError(
        f"{root} holds more than one set of annotations; pass one of them, "
        f"or move the others away: {listed(choices)}"
    )


def files_to_read(root: Path, kind: Format, files: list[Path]) -> list[Path]:
    if kind is Format.YOLO:
        files = _nearest(files, root)
        configs = list(filter(is_config, files))
        configs = [file for file in configs if file.stem.lower() == "data"] or configs
        if len(configs) > 1:
            refuse(root, {kind: configs})
        return configs or files
    if kind in PER_IMAGE or kind is Format.GROUNDTRUTH:
        return files
    files = _nearest(files, root)
    return [file for file in files if not file.name.startswith("person_keypoints_")] or files
