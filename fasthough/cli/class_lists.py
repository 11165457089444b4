"""The class list that gives YOLO's indices their meaning. An existing order always stays."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from fasthough.io.annotations.finding import Finder
from fasthough.io.annotations.splits import is_layout_folder
from fasthough.io.annotations.values import class_name
from fasthough.io.annotations.yolo_config import Config, config_near, is_config, sole_names

NAME = "classes.txt"


class ClassList(NamedTuple):
    """Each class's index and, if the folder needs a list of its own, the text of that."""

    indices: dict[str, int]
    text: str | None = None


class ClassLists:
    """Finds the list for each folder of labels below an output folder.

    Args:
        theirs: the folders that hold a person's YOLO labels.
    """

    def __init__(
        self, top: Path, classes: Sequence[str], theirs: Sequence[Path], finder: Finder
    ) -> None:
        self._top, self._classes, self._theirs, self._finder = top, classes, theirs, finder
        self._sole_names = sole_names(top) if top.is_dir() else {}

    def for_folder(self, folder: Path, images: Path) -> ClassList:
        above = [parent for parent in folder.parents if parent.is_relative_to(self._top)]
        configs = map(config_near, (folder, *above, images, *self._theirs))
        config = next((config for config in configs if config.names), Config(self._sole_names))
        if not config.names and self._theirs:
            return ClassList(self._bare_indices())

        names = dict(config.names)
        lacking = [name for name in map(class_name, self._classes) if name not in names.values()]
        is_binding = config.source is not None and self._binds(config.source, folder)
        if lacking and is_binding:
            raise ValueError(
                f"{config.source} lacks the model's class {lacking[0]!r}: "
                "add it at the end, or choose the others with --class"
            )
        names |= enumerate(lacking, max(names, default=-1) + 1)
        by_name = {name: index for index, name in reversed(names.items())}
        indices = {name: by_name[class_name(name)] for name in self._classes}
        lines = (f"{names.get(index, index)}\n" for index in range(max(names) + 1))
        is_at_hand = is_binding and config_near(folder).source == config.source
        return ClassList(indices, None if is_at_hand else "".join(lines))

    def _binds(self, source: Path, folder: Path) -> bool:
        """Whether it is a person's, and a list of our own in the folder could not stand in."""
        if is_config(source):
            return source.is_relative_to(self._top) or is_layout_folder(self._top.name)
        return source.parent == folder and not self._finder.is_untouched(source)

    def _bare_indices(self) -> dict[str, int]:
        """Labels without a list train classes that are named by their indices."""
        if not all(name.isdecimal() for name in self._classes):
            raise ValueError(
                f"{self._top} holds YOLO labels but no names for their classes: "
                f"list those in {self._top / NAME}, one a line"
            )
        return {name: int(name) for name in self._classes}
