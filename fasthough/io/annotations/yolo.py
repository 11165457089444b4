"""YOLO: a text file for each image, with a class index and fractions of the image on each line."""

from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from fasthough.io.annotations import yolo_rows
from fasthough.io.annotations.documents import naming, read_each, read_start
from fasthough.io.annotations.finding import PICTURE_SUFFIXES, Finder, folded, is_mask
from fasthough.io.annotations.records import Box, Contents, Part, Record, Units
from fasthough.io.annotations.splits import LABEL_FOLDERS, parts_by_folder, split_named_by
from fasthough.io.annotations.yolo_config import (
    Config,
    config_near,
    is_config,
    is_name_list,
    read_config,
    sole_names,
)
from fasthough.io.annotations.yolo_lists import bases, darknet_lists, is_list, listed_images, locate
from fasthough.io.folders import list_files
from fasthough.io.images import IMAGE_SUFFIXES


def recognises(path: Path, start: str, finder: Finder) -> bool:
    """Whether a text file is a label file: by its rows, and by where it lies."""
    if is_name_list(path) or not yolo_rows.has_rows(start):
        return not start.strip() and finder.is_drafted(path) and bool(finder.namesake_of(path))
    return "labels" in map(str.lower, path.parts[-5:-1]) or finder.namesake_of(path) is not None


def parts(root: Path, files: list[Path]) -> list[Part]:
    """The splits that a `data.yaml` among the files lists, or else Darknet's, or the folders'."""
    finder = Finder()
    config = read_config(files[0]) if is_config(files[0]) else Config()
    if config.splits:
        reader = _Reader(files[0].parent, config, finder)
        return [reader.configured_part(files[0], split) for split in config.splits]
    if is_config(files[0]):
        root = files[0].parent
        texts = list_files(root, {".txt"})
        files = [file for file in texts if recognises(file, read_start(file), finder)]
        files = [file for file in files if not finder.distant_image(file)]
    reader = _Reader(root if root.is_dir() else root.parent, config, finder)
    if root.is_dir():
        return reader.folder_parts(files)
    if is_list(root):
        return [Part(split_named_by(root.stem), partial(reader.read_listed, root))]
    return [Part(None, partial(reader.read_records, [Record(root, "", namesake=True)]))]


def drafted_parts(root: Path, files: list[Path]) -> list[Part]:
    """`detect` gives each image that it searched a file, so the others are no backgrounds."""
    finder = Finder()
    reader = _Reader(root if root.is_dir() else root.parent, Config(), finder)

    def read(own: list[Path]) -> Contents:
        return reader.read_records([Record(file, finder.namesake_of(file) or "") for file in own])

    return parts_by_folder(root, files, read)


def twin(folder: Path, name: str, finder: Finder) -> Path | None:
    """The same place under `images/` or `labels/`, for a folder under either of them."""
    for top in folder, *folder.parents:
        if top.name.lower() in ("images", "jpegimages", "labels"):
            below = folder.relative_to(top).parts
            others = ["jpegimages"] if name == "images" else LABEL_FOLDERS
            spellings = (finder.follow(top.parent, [other, *below]) for other in (name, *others))
            return next(filter(None, spellings), None)
    return None


class _Reader:
    """Pairs the images of one data set with their label files, and those with their class names."""

    def __init__(self, root: Path, config: Config, finder: Finder) -> None:
        self._root, self._config, self._finder = root, config, finder
        self._found_labels: dict[Path, Path] = {}  # by the folder of their images
        self._label_folders = cache(self._folders_with_labels)
        self._configs = cache(self._config_for)
        self._sole_names = cache(partial(sole_names, root))

    def folder_parts(self, files: list[Path]) -> list[Part]:
        one_each = {file.parent: file for file in files}
        folders = dict.fromkeys(self._image_folder(file) for file in one_each.values())
        images = [image for folder in sorted(folders) for image in self._images_in(folder)]
        lists = darknet_lists(self._root, [*one_each, *folders], self._finder)
        listed = [
            Part(split, partial(self.read_listed, listing, *folders), repeats=True)
            for split, listing in lists
        ]
        by_folder = parts_by_folder(self._root, dict.fromkeys(images), self._read)
        # A folder called train may hold both lists' images.
        decided = {split for split, _ in lists}
        return listed + [
            part._replace(split=None) if part.split in decided else part for part in by_folder
        ]

    def configured_part(self, path: Path, split: str) -> Part:
        places, entries = bases(path, self._config.base, self._finder), self._config.splits[split]
        sources = [locate(entry, places, self._finder) for entry in entries]
        lost = [entry for entry, at in zip(entries, sources, strict=True) if not at]
        complaint = f"{path}: cannot find the {split} images, {', '.join(map(repr, lost))}"
        if split != "train" and not any(sources):  # Exports list splits that they do not contain.
            return Part(None, lambda: Contents([], [complaint]))

        def images_at(source: Path) -> list[Path]:
            if source.is_dir():
                return self._images_in(self._finder.follow(source, ["images"]) or source)
            return listed_images(source, places, self._finder)

        def read() -> Contents:
            if lost:
                raise FileNotFoundError(complaint)
            images = (image for at in sources if at for image in images_at(at))
            return self._read(list(dict.fromkeys(images)))

        return Part(split, read)

    def read_listed(self, listing: Path, *places: Path) -> Contents:
        return self._read(listed_images(listing, [self._root, *places], self._finder))

    def read_records(self, records: list[Record]) -> Contents:
        """Fill in the boxes of the records whose source is a label file."""
        labelled = [record for record in records if record.source != record.image]
        if not labelled:
            complaint = "found no label files, so every image is background"
            return Contents(
                records, [f"{first.source.parent}: {complaint}" for first in records[:1]]
            )
        rows = [yolo_rows.read(record.source) for record in labelled]
        configs = [
            self._configs(record.source.parent, Path(record.image).parent) for record in labelled
        ]
        with naming(labelled[0].source.parent):
            layout = yolo_rows.layout_of([row[1:] for own in rows for row in own], configs[0].task)
        for record, own, config in zip(labelled, rows, configs, strict=True):
            with naming(record.source):
                record.boxes = read_each(own, "row", partial(_box, config.names, layout))
                record.units = Units.FRACTIONS
        distinct = {id(config): config for config in configs}.values()
        names = [name for config in distinct for name in config.names.values()]
        return Contents(records, classes=names)

    def _read(self, images: list[Path]) -> Contents:
        records: dict[Path, Record] = {}
        for image in images:
            name = [f"{image.stem}.txt"]
            files = (self._finder.follow(at, name) for at in self._label_folders(image.parent))
            file = next(filter(self._labels_its_namesake, filter(None, files)), None)
            if file or (image.suffix.lower() in IMAGE_SUFFIXES and not is_mask(image)):
                record = Record(file or image, image, units=Units.FRACTIONS)
                if (other := records.setdefault(record.source, record).image) != image:
                    raise ValueError(f"{file}: its image could be {other} or {image}; keep one")
        return self.read_records(list(records.values()))

    def _labels_its_namesake(self, file: Path) -> bool:
        return not (is_name_list(file) or self._finder.distant_image(file))

    def _image_folder(self, file: Path) -> Path:
        """All of `labels/` pairs with all of `images/`, whose other subfolders hold backgrounds."""
        above = (top for top in file.parents if top.is_relative_to(self._root))
        top = next((top for top in above if top.name.lower() == "labels"), None)
        if top and (images := twin(top, "images", self._finder)):
            return images
        if not (image := self._finder.namesake_of(file)):
            return file.parent
        if (other := self._found_labels.setdefault(image.parent, file.parent)) != file.parent:
            raise ValueError(
                f"{image.parent} has labels in both {other} and {file.parent}; pass one of them"
            )
        return image.parent

    def _folders_with_labels(self, images: Path) -> list[Path]:
        folders = [self._found_labels.get(images), twin(images, "labels", self._finder), images]
        return list(dict.fromkeys(filter(None, folders)))

    def _images_in(self, folder: Path) -> list[Path]:
        """One image of each name, once it is clear that no label file has lost its image."""
        pictures = list_files(folder, PICTURE_SUFFIXES)
        stems = {folded(picture.stem) for picture in pictures}
        labels = self._label_folders(folder)[0]
        for file in list_files(labels, {".txt"}):
            is_lost = folded(file.stem) not in stems and not self._finder.namesake_of(file)
            if is_lost and yolo_rows.has_rows(read_start(file)):
                raise FileNotFoundError(f"{file}: cannot find its image in {folder}")
        return [picture for picture in pictures if not self._finder.is_second_best(picture)]

    def _config_for(self, labels: Path, images: Path) -> Config:
        """labelImg leaves its `classes.txt` behind with the images when the labels are moved."""
        config = self._config
        for folder in labels, images:
            if not config.names and folder.is_absolute():
                near = config_near(folder)
                config = replace(near, task=config.task or near.task)
        return config if config.names else replace(config, names=self._sole_names())


def _box(names: dict[int, str], layout: yolo_rows.Layout, row: yolo_rows.Values) -> Box:
    index, *values = row
    if not index.is_integer() or index < 0 or (names and index not in names):
        raise ValueError(f"no class has the index {index:g}")
    return Box(names.get(int(index), str(int(index))), yolo_rows.shape_of(layout(values)))
