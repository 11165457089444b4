"""Find files whose stored paths are stale, absolute, from Windows or in another letter case."""

import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath

from fasthough.io.annotations.ledger import Ledger
from fasthough.io.annotations.records import Record
from fasthough.io.annotations.splits import IMAGE_FOLDERS, LABEL_FOLDERS, split_named_by
from fasthough.io.images import IMAGE_SUFFIXES, UNREADABLE_SUFFIXES

PICTURE_SUFFIXES = IMAGE_SUFFIXES | UNREADABLE_SUFFIXES

_LONGEST_TAIL = 16
_MASK_FOLDER = re.compile(r"(?i)masks?|segmentation(class|object)\w*")
_MASK_STEM = re.compile(r"(?i)[-_.]mask$")
_UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}(-|__)")  # Label Studio's


def steps_of(stored: str) -> tuple[str, ...]:
    """The folders and name in a path written on any system. A root ends in a slash."""
    path = stored.replace("\\", "/")
    if root := re.match(r"[A-Za-z]:/|//[^/]+/[^/]+/", path):  # a drive, or a share
        return root[0], *PurePosixPath(path[root.end() :].lstrip("/")).parts
    return PurePosixPath(path).parts


def tails(steps: Sequence[str]) -> list[Sequence[str]]:
    """The ways that a path can end, longest first."""
    return [steps[at:] for at in range(len(steps)) if not at or len(steps) - at <= _LONGEST_TAIL]


def is_picture(name: str) -> bool:
    return f".{name.rpartition('.')[2].lower()}" in PICTURE_SUFFIXES and "." in name


def is_mask(image: Path) -> bool:
    """Whether its name or folder says that an image is a mask, and no photograph."""
    is_so_named = _MASK_FOLDER.fullmatch(image.parent.name) or _MASK_STEM.search(image.stem)
    return bool(is_so_named) and not _is_jpeg(image.name)


def folded(name: str) -> str:
    """A name without the differences that copying between systems makes."""
    return unicodedata.normalize("NFC", name).casefold()


class Finder:
    """Looks names up in folders, listing each folder once."""

    def __init__(self) -> None:
        self._names = cache(_names_in)
        self._images = cache(self._images_by_stem)
        self._places = cache(self._usual_places)
        self.ledger = cache(Ledger)

    def follow(self, folder: Path, steps: Sequence[str]) -> Path | None:
        """What lies at these steps from a folder, if anything."""
        if steps and steps[0].endswith("/"):
            root = Path(steps[0])
            # To look at another machine's share would hand it the user's Windows login.
            if not root.anchor or (root.drive.startswith("\\") and root.drive != folder.drive):
                return None
            if os.path.exists(whole := root.joinpath(*steps[1:])):  # noqa: PTH110 (never raises)
                return Path(os.path.normpath(whole))
            folder, steps = root, steps[1:]
        for step in steps:
            if step == "..":
                folder = folder.parent
            elif name := _choose(folder, step, self._names(folder).get(folded(step), [])):
                folder /= name
            else:
                return None
        return folder

    def image_of(self, record: Record) -> Path | None:
        if isinstance(record.image, Path):
            return record.image
        if record.namesake and (distant := self.distant_image(record.source)):
            return distant
        found = filter(None, self._candidates(record, record.image))
        if not (image := _photograph(found) if record.namesake else next(found, None)):
            return None
        if record.image and is_mask(image) and not _is_named(image, record.image):
            return None  # All that is left of the image is its mask.
        if image.suffix.lower() in UNREADABLE_SUFFIXES:  # A converted copy may lie beside it.
            return self._with_stem(image.parent, image.stem)
        return image

    def namesake_of(self, file: Path) -> Path | None:
        """An image that is named like a file."""
        return self.distant_image(file) or self._usual_namesake(file)

    def is_drafted(self, file: Path) -> bool:
        """Whether `detect` drafted labels of this stem here, whatever became of them."""
        return file.stem in self.ledger(file.parent).images

    def is_untouched(self, file: Path) -> bool:
        """Whether `detect` wrote the file, as it is now."""
        return self.ledger(file.parent).is_untouched(file)

    def distant_image(self, file: Path) -> Path | None:
        """The image that labels were drafted for, if it is not the one in the usual places."""
        if not (way := self.ledger(file.parent).images.get(file.stem)):
            return None
        usual = self._usual_namesake(file)
        if usual and usual.parent == file.parent:
            return None
        image = self.follow(file.parent.resolve(), steps_of(way))
        return image if image and not (usual and usual.resolve() == image.resolve()) else None

    def is_second_best(self, image: Path) -> bool:
        """Whether another image of the same stem beside it is more likely the labelled one."""
        return image.name not in self.likeliest_of_stem(image)

    def likeliest_of_stem(self, file: Path) -> list[str]:
        """The images beside a file that labels of its stem would be taken for."""
        return _likeliest(self._images(file.parent).get(folded(file.stem), []))

    def _usual_namesake(self, file: Path) -> Path | None:
        places = self._places(file.parent, None)
        return _photograph(
            place / name for place in places for name in self.likeliest_of_stem(place / file.name)
        )

    def _candidates(self, record: Record, stored: str) -> Iterator[Path | None]:
        places = self._places(record.source.parent, record.subset)
        steps = steps_of(stored)
        *folders, name = steps or [""]
        # Files get renamed in pairs, and the name inside is left behind. But a namesake with
        # another suffix may be a mask, so the stored name comes before that.
        namesake = record.source.stem + PurePosixPath(name).suffix
        if record.namesake:
            nearby = [step for step in folders if not step.endswith("/")]
            yield from self._files([*nearby, namesake], places)
        yield from self._files(steps, places)
        if record.namesake:
            yield from (self._with_stem(place, record.source.stem) for place in places)
        for *above, last in tails(steps):  # The suffix was left off, or has changed since.
            for folder in filter(None, (self.follow(place, above) for place in places)):
                yield self._with_stem(folder, last)
                yield self._with_stem(folder, _image_stem(last))
        if (original := _UPLOAD_PREFIX.sub("", name)) != name:
            yield from self._files([*folders, original], places)
        if record.last_seen:
            yield from self._files(steps_of(record.last_seen), places)

    def _files(self, steps: Sequence[str], places: list[Path]) -> Iterator[Path]:
        for tail in tails(steps):
            for place in places:
                if (path := self.follow(place, tail)) and path.is_file():
                    yield path

    def _with_stem(self, folder: Path, stem: str | None) -> Path | None:
        names = _likeliest(self._images(folder).get(folded(stem or ""), []))
        exact = [name for name in names if _image_stem(name) == stem]
        name = _choose(folder, stem or "", exact or names)
        return folder / name if name else None

    def _images_by_stem(self, folder: Path) -> dict[str, list[str]]:
        images: dict[str, list[str]] = {}
        for key, names in self._names(folder).items():
            if stem := _image_stem(key):
                images.setdefault(stem, []).extend(names)
        return images

    def _usual_places(self, folder: Path, subset: str | None) -> list[Path]:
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
            for inner in self._subset_folders(place, subset) if subset else ():
                places += [inner, *(self.follow(inner, steps) for steps in images)]
            places.append(place)
        return list(dict.fromkeys(filter(None, places)))

    def _subset_folders(self, place: Path, subset: str) -> list[Path]:
        names = [names[0] for names in self._names(place).values()]
        same = [name for name in names if folded(name) == folded(subset)]
        split = split_named_by(subset)
        alike = [name for name in names if split and split_named_by(name) == split]
        return [place / name for name in same + alike if (place / name).is_dir()]


def _names_in(folder: Path) -> dict[str, list[str]]:
    names: dict[str, list[str]] = {}
    with suppress(OSError):
        for name in sorted(os.listdir(folder)):  # noqa: PTH208 (a Path for each name is slow)
            names.setdefault(folded(name), []).append(name)
    return names


def _image_stem(name: str) -> str | None:
    return name.rpartition(".")[0] if is_picture(name) else None


def _photograph(images: Iterable[Path]) -> Path | None:
    """The first image that is unlikely to be a mask, else the first. Masks are kept with labels."""
    first = None
    for image in images:
        is_with_labels = image.parent.name.lower() in LABEL_FOLDERS and not _is_jpeg(image.name)
        if not (is_with_labels or is_mask(image)):
            return image
        first = first or image
    return first


def _is_named(image: Path, stored: str) -> bool:
    """Apart from being renamed, which keeps the suffix."""
    return not is_picture(stored) or stored.lower().endswith(image.suffix.lower())


def _is_jpeg(name: str) -> bool:
    return name.lower().endswith((".jpg", ".jpeg"))


def _likeliest(names: list[str]) -> list[str]:
    """Of images with one stem: those that can be read and, as no mask is one, the JPEGs."""
    readable = [name for name in names if PurePosixPath(name).suffix.lower() in IMAGE_SUFFIXES]
    return list(filter(_is_jpeg, readable)) or readable or names


def _choose(folder: Path, wanted: str, names: list[str]) -> str | None:
    if wanted in names:
        return wanted
    if len(names) > 1:
        raise ValueError(f"{folder}: {wanted!r} could be any of {', '.join(names)}")
    return names[0] if names else None
