"""Find files whose stored paths are stale, absolute, from Windows or in another letter case."""

import os
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath

from fasthough.io.annotations.records import Record
from fasthough.io.annotations.splits import IMAGE_FOLDERS, LABEL_FOLDERS, split_named_by
from fasthough.io.images import IMAGE_SUFFIXES

_LONGEST_TAIL = 16


def steps_of(stored: str) -> tuple[str, ...]:
    """The folders and name in a path written on any system."""
    return PurePosixPath(stored.replace("\\", "/")).parts


def tails(steps: Sequence[str]) -> list[Sequence[str]]:
    """The ways that a path can end, longest first."""
    return [steps[-length:] for length in range(min(len(steps), _LONGEST_TAIL), 0, -1)]


def folded(name: str) -> str:
    """A name without the differences that copying between systems makes."""
    return unicodedata.normalize("NFC", name).casefold()


class Finder:
    """Looks names up in folders, listing each folder once."""

    def __init__(self) -> None:
        self._names = cache(_names_in)
        self._images = cache(self._images_by_stem)
        self._places = cache(self._usual_places)

    def follow(self, folder: Path, steps: Sequence[str]) -> Path | None:
        """What lies at these steps from a folder, if anything."""
        for step in steps:
            if step in ("/", ".."):
                folder = Path("/") if step == "/" else folder.parent
            elif name := _choose(folder, step, self._names(folder).get(folded(step), [])):
                folder /= name
            else:
                return None
        return folder

    def image_of(self, record: Record) -> Path | None:
        if isinstance(record.image, Path):
            return record.image
        return next(filter(None, self._candidates(record, record.image)), None)

    def _candidates(self, record: Record, stored: str) -> Iterator[Path | None]:
        places = self._places(record.source.parent, record.split)
        steps = steps_of(stored)
        if record.namesake:  # Files get renamed in pairs, and the name inside is left behind.
            stem, suffix = record.source.stem, PurePosixPath(*steps[-1:]).suffix
            yield from (self._image_with_stem(place, stem, stem + suffix) for place in places)
        for tail in tails(steps):
            for place in places:
                if (path := self.follow(place, tail)) and path.is_file():
                    yield path
        for *folders, name in tails(steps):  # The suffix was left off, or has changed since.
            for folder in filter(None, (self.follow(place, folders) for place in places)):
                yield self._image_with_stem(folder, name, name)
                yield self._image_with_stem(folder, _image_stem(name), name)

    def _image_with_stem(self, folder: Path, stem: str | None, preferred: str) -> Path | None:
        name = _choose(folder, preferred, self._images(folder).get(folded(stem or ""), []))
        return folder / name if name else None

    def _images_by_stem(self, folder: Path) -> dict[str, list[str]]:
        images: dict[str, list[str]] = {}
        for key, names in self._names(folder).items():
            if stem := _image_stem(key):
                images.setdefault(stem, []).extend(names)
        return images

    def _usual_places(self, folder: Path, split: str | None) -> list[Path]:
        """Where the images of an annotation file in this folder may be, likeliest first."""
        images: list[Sequence[str]] = [(name,) for name in IMAGE_FOLDERS]
        routes = [(folder, steps) for steps in [(), *images]]
        for labels in folder, *folder.parents[:3]:  # labels/train pairs with images/train
            if labels.name.lower() in LABEL_FOLDERS:
                below = folder.relative_to(labels).parts
                routes += [(labels.parent, (*steps, *below)) for steps in [*images, ()]]
        routes += [(folder.parent, steps) for steps in [*images, ()]]

        places: list[Path | None] = []
        for place in filter(None, (self.follow(*route) for route in routes)):
            for names in self._names(place).values() if split else ():
                if split_named_by(names[0]) == split and (inner := place / names[0]).is_dir():
                    places += [inner, *(self.follow(inner, steps) for steps in images)]
            places.append(place)
        return list(dict.fromkeys(filter(None, places)))


def _names_in(folder: Path) -> dict[str, list[str]]:
    names: dict[str, list[str]] = {}
    with suppress(OSError):
        for name in sorted(os.listdir(folder)):  # noqa: PTH208 (a Path for each name is slow)
            names.setdefault(folded(name), []).append(name)
    return names


def _image_stem(name: str) -> str | None:
    stem, _, suffix = name.rpartition(".")
    return stem if f".{suffix.lower()}" in IMAGE_SUFFIXES else None


def _choose(folder: Path, wanted: str, names: list[str]) -> str | None:
    if wanted in names:
        return wanted
    if len(names) > 1:
        raise ValueError(f"{folder}: {wanted!r} could be any of {', '.join(names)}")
    return names[0] if names else None
