"""YOLO: a text file for each image, with a class index and fractions of the image on each line."""

import re
from functools import partial
from pathlib import Path

from fasthough.io.annotations.documents import naming, read_bytes, read_each, read_lines, read_text
from fasthough.io.annotations.finding import Finder, folded, steps_of, tails
from fasthough.io.annotations.records import (
    Box,
    Contents,
    Part,
    Record,
    Units,
    from_centre_and_sides,
    from_outline,
    numbers,
)
from fasthough.io.annotations.splits import parts_by_folder, split_named_by
from fasthough.io.annotations.yolo_config import (
    SUFFIXES,
    Config,
    config_near,
    is_name_list,
    read_config,
)
from fasthough.io.images import IMAGE_SUFFIXES, list_files, list_images

_ROW = re.compile(rb"(?m)^\W{0,8}\d[\d.]{0,8}(?:[ \t,;]++[-\d.eE+]++){4}")


def recognises(path: Path, data: bytes) -> bool:
    """Whether a text file is a label file: by its rows, and by where it lies."""
    if is_name_list(path) or not _ROW.search(data[:4096]):
        return False
    suffixes = (case(suffix) for case in (str.lower, str.upper) for suffix in IMAGE_SUFFIXES)
    in_labels = "labels" in map(str.lower, path.parts[-5:-1])
    return in_labels or any(path.with_suffix(suffix).exists() for suffix in suffixes)


def parts(root: Path, files: list[Path]) -> list[Part]:
    """The splits that a `data.yaml` among the files lists, or else those of the folders."""
    finder = Finder()
    config = read_config(files[0]) if files[0].suffix.lower() in SUFFIXES else None
    if config and config.splits:
        return [_listed_part(files[0], config, split, finder) for split in config.splits]
    if config:
        root = files[0].parent
        files = [file for file in list_files(root, {".txt"}) if twin(file.parent, "labels", finder)]
    elif root.is_file():
        boxes = _boxes(root, config_near(root.parent))
        record = Record(root, "", boxes, Units.FRACTIONS, namesake=True)
        return [Part(None, partial(Contents, [record]))]

    # All of `labels/` pairs with all of `images/`, whose other subfolders hold backgrounds.
    folders = {_top(folder, root) for folder in {file.parent for file in files}}
    found = []
    for labels in sorted(folders):
        images = twin(labels, "images", finder) or labels
        read = partial(_read, config=config or config_near(labels), finder=finder)
        found += parts_by_folder(root, _labelled_images(images, finder), read)
    return found


def twin(folder: Path, name: str, finder: Finder) -> Path | None:
    """The same place under `images/` or `labels/`, for a folder under either of them."""
    for top in folder, *folder.parents:
        if top.name.lower() in ("images", "jpegimages", "labels"):
            below = folder.relative_to(top).parts
            spellings = (finder.follow(top.parent, [lead + name, *below]) for lead in ("", "jpeg"))
            return next(filter(None, spellings), None)
    return None


def _top(folder: Path, root: Path) -> Path:
    above = (top for top in (folder, *folder.parents) if top.is_relative_to(root))
    return next((top for top in above if top.name.lower() == "labels"), folder)


def _listed_part(path: Path, config: Config, split: str, finder: Finder) -> Part:
    bases = [finder.follow(path.parent, tail) for tail in tails(steps_of(config.base))]
    places = list(filter(None, [*bases, path.parent]))
    sources = [_locate(entry, places, finder) for entry in config.splits[split]]
    lost = [entry for entry, at in zip(config.splits[split], sources, strict=True) if not at]
    complaint = f"{path}: cannot find the {split} images, {', '.join(map(repr, lost))}"
    if split != "train" and not any(sources):  # Exports list splits that they do not contain.
        return Part(None, lambda: Contents([], [complaint]))

    def read() -> Contents:
        if lost:
            raise FileNotFoundError(complaint)
        images = [image for at in sources if at for image in _images_at(at, places, finder)]
        return _read(list(dict.fromkeys(images)), config, finder)

    return Part(split, read)


def _locate(stored: str, places: list[Path], finder: Finder) -> Path | None:
    """Follow the longest end of a stale path that exists, and that still names its split."""
    steps = steps_of(stored)
    split = split_named_by(*steps[:-4:-1])
    ends = [end for end in tails(steps) or [()] if not split or split_named_by(*end[::-1]) == split]
    return next(filter(None, (finder.follow(place, end) for end in ends for place in places)), None)


def _images_at(source: Path, places: list[Path], finder: Finder) -> list[Path]:
    """The images in a folder, or in a text file that lists them."""
    if source.is_dir():
        return _labelled_images(finder.follow(source, ["images"]) or source, finder)
    images = []
    for line in read_lines(source):
        image = _locate(line, [source.parent, *places], finder)
        if not (image and image.is_file()) and not (image := finder.image_of(Record(source, line))):
            raise FileNotFoundError(f"{source}: cannot find the image {line!r:.200}")
        images.append(image)
    return images


def _labelled_images(folder: Path, finder: Finder) -> list[Path]:
    """The images in a folder, once it is clear that no label file has lost its image."""
    images = list_images(folder)
    stems = {folded(image.stem) for image in images}
    labels = twin(folder, "labels", finder) or folder
    for file in list_files(labels, {".txt"}):
        if folded(file.stem) not in stems and _ROW.search(read_bytes(file)[:4096]):
            raise FileNotFoundError(f"{file}: cannot find its image in {folder}")
    return images


def _read(images: list[Path], config: Config, finder: Finder) -> Contents:
    folders = {image.parent for image in images}
    twins = {folder: twin(folder, "labels", finder) or folder for folder in folders}
    records = []
    for image in images:
        name = [f"{image.stem}.txt"]
        file = finder.follow(twins[image.parent], name) or finder.follow(image.parent, name)
        boxes = _boxes(file, config) if file and not is_name_list(file) else []
        records.append(Record(file or image, image, boxes, Units.FRACTIONS))
    notes = []
    if images and all(record.source == record.image for record in records):
        notes.append(f"{images[0].parent}: found no label files, so every image is background")
    return Contents(records, notes, list(config.names.values()))


def _boxes(path: Path, config: Config) -> list[Box]:
    def box(line: str) -> Box | None:
        if not (fields := line.partition("#")[0].split()):
            return None
        index, *values = numbers(fields)
        if not index.is_integer() or index < 0 or (config.names and index not in config.names):
            raise ValueError(f"no class has the index {fields[0]:.20}")
        if len(values) == 5 or config.has_keypoints:  # A confidence or a pose follows the box.
            values = values[:4]
        if sum(value > 2 for value in values) > 1:
            raise ValueError("the numbers must be fractions of the image, not pixels")
        corners = from_outline(values) if len(values) > 4 else from_centre_and_sides(values)
        return Box(config.names.get(int(index), str(int(index))), corners)

    with naming(path):
        return read_each(read_text(path).splitlines(), "line", box)
