"""What describes a YOLO data set: `data.yaml`, Darknet's `.data`, or a list of class names."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from fasthough.io.annotations.documents import (
    MAX_NESTING,
    naming,
    read_bytes,
    read_lines,
    read_start,
    read_text,
)
from fasthough.io.annotations.splits import canonical, is_layout_folder
from fasthough.io.annotations.values import class_name, text
from fasthough.io.folders import list_files

SUFFIXES = (".yaml", ".yml")
MAX_ALIASES = 16

_NAME_LISTS = ("classes.txt", "labels.txt", "_darknet.labels", "predefined_classes.txt")
_NAME_SUFFIXES = {".txt", ".names", ".labels"}


@dataclass
class Config:
    """Class names by index, and the stored paths of each split's images, relative to `base`."""

    names: dict[int, str] = field(default_factory=dict)
    splits: dict[str, list[str]] = field(default_factory=dict)
    base: str = ""
    task: str = ""
    source: Path | None = None


def recognises(data: bytes) -> bool:
    keys = set(re.findall(rb"\b(names|kpt_shape|train|val)[\"']? *:", data))
    is_only_a_task = re.fullmatch(rb"\W*task *: *\w+\s*", data) is not None
    return bool(keys & {b"names", b"kpt_shape"}) or len(keys) == 2 or is_only_a_task


def is_config(path: Path) -> bool:
    return path.suffix.lower() in (*SUFFIXES, ".data")


def darknet_settings(path: Path) -> dict[str, str]:
    pairs = (line.partition("=") for line in read_start(path).splitlines())
    return {key.strip(): value.strip() for key, _, value in pairs if value.strip()}


def is_name_list(path: Path) -> bool:
    return path.name.lower() in _NAME_LISTS or path.suffix.lower() == ".names"


def read_config(path: Path) -> Config:
    if path.suffix.lower() not in SUFFIXES:  # Darknet's names and lists are found by looking.
        return Config()
    with naming(path):
        document = _read_yaml(path)
        names = document.get("names") or {}
        if isinstance(names, str):
            raise ValueError("names must be a list, or a mapping from index to name")
        indexed = enumerate(names) if isinstance(names, list) else names.items()
        splits = {
            canonical(key): [
                text(entry) for entry in (value if isinstance(value, list) else [value])
            ]
            for key, value in document.items()
            if canonical(key) in ("train", "val", "test") and value not in ("", "~", "null", [])
        }
        names = {int(index): class_name(name) for index, name in indexed}
        task = "pose" if "kpt_shape" in document else text(document.get("task"))
        return Config(names, splits, text(document.get("path")), task, path)


def config_near(labels: Path) -> Config:
    """The names given in a folder of labels, or in the folders of the layout above it."""
    for folder in labels, *labels.parents:
        for file in list_files(folder, {*SUFFIXES, *_NAME_SUFFIXES}, 0) if folder.is_dir() else ():
            is_yaml = file.suffix.lower() in SUFFIXES and recognises(read_bytes(file))
            if is_yaml and (config := read_config(file)).names:
                return config
            if is_name_list(file):
                return Config(_names_in(file), source=file)
        if folder != labels and not is_layout_folder(folder.name):
            break
    return Config()


def sole_names(root: Path) -> dict[int, str]:
    """The names in the lists anywhere below a folder, if they all agree."""
    lists = [_names_in(file) for file in list_files(root, _NAME_SUFFIXES, 3) if is_name_list(file)]
    return lists[0] if lists and all(names == lists[0] for names in lists) else {}


def _names_in(file: Path) -> dict[int, str]:
    return dict(enumerate(map(class_name, read_lines(file))))


def _read_yaml(path: Path) -> Any:
    import yaml

    source = read_text(path)
    try:
        depth = aliases = 0
        for event in yaml.parse(source, yaml.BaseLoader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            aliases += isinstance(event, yaml.AliasEvent)
            if depth > MAX_NESTING or aliases > MAX_ALIASES:
                raise ValueError(f"over the limit of {MAX_NESTING} levels or {MAX_ALIASES} aliases")
        # This loader builds only text, so that classes named `no` or `010` keep their names.
        return yaml.load(source, yaml.BaseLoader) or {}
    except yaml.YAMLError as error:
        raise ValueError(f"not valid YAML: {' '.join(str(error).split()):.300}") from None
