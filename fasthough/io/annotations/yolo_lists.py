"""Where a YOLO data set's splits are: the paths in `data.yaml`, and Darknet's lists of images."""

from collections.abc import Iterable
from pathlib import Path

from fasthough.io.annotations.documents import read_lines, read_start
from fasthough.io.annotations.finding import Finder, is_picture, steps_of, tails
from fasthough.io.annotations.records import Record
from fasthough.io.annotations.splits import canonical, is_split, split_named_by
from fasthough.io.annotations.yolo_config import darknet_settings
from fasthough.io.folders import list_files


def bases(config: Path, stored: str, finder: Finder) -> list[Path]:
    """Where the paths in a `data.yaml` may start, given its `path`, likeliest first."""
    ends = tails(steps_of(stored))
    near = [finder.follow(config.parent, end) for end in ends]
    # Ultralytics starts from a folder `datasets`, in the project or beside it.
    far = [
        finder.follow(folder, [*lead, *end])
        for folder in config.parents[:3]
        for lead in (["datasets"], [])
        for end in ends
    ]
    return list(dict.fromkeys(filter(None, [*near, config.parent, *far])))


def locate(stored: str, places: list[Path], finder: Finder) -> Path | None:
    """Follow the longest end of a stale path that exists, and that still names its split."""
    steps = steps_of(stored)
    split = split_named_by(*steps[:-4:-1])
    ends = [end for end in tails(steps) or [()] if not split or split_named_by(*end[::-1]) == split]
    return next(filter(None, (finder.follow(place, end) for end in ends for place in places)), None)


def listed_images(listing: Path, places: list[Path], finder: Finder) -> list[Path]:
    images = []
    for line in read_lines(listing):
        image = locate(line, [listing.parent, *places], finder)
        if not (image and image.is_file()):
            image = finder.image_of(Record(listing, line))
        if not image:
            raise FileNotFoundError(f"{listing}: cannot find the image {line!r:.200}")
        images.append(image)
    return list(dict.fromkeys(images))


def darknet_lists(root: Path, folders: Iterable[Path], finder: Finder) -> list[tuple[str, Path]]:
    """The lists of each split's images, in the folders of labels or above them."""
    above = {
        at for folder in folders for at in (folder, *folder.parents) if at.is_relative_to(root)
    }
    found = []
    for folder in sorted(above):
        files = list_files(folder, {".data", ".txt"}, max_depth=0)
        named = [
            (canonical(key), listing)
            for file in files
            if file.suffix.lower() == ".data"
            for key, stored in darknet_settings(file).items()
            if is_split(key) and (listing := locate(stored, [folder], finder))
        ]
        taken = {*(split for split, _ in named), *(listing for _, listing in named)}
        named += [
            (split, file)
            for file in files
            if (split := split_named_by(file.stem)) and not taken & {split, file}
        ]
        found += [(split, file) for split, file in named if file.is_file() and is_list(file)]
    return found


def is_list(file: Path) -> bool:
    return is_picture(read_start(file).strip().partition("\n")[0].strip())
