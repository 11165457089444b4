"""Tell one image from several, and check the lists that `fit` and `score` take."""

from collections.abc import Iterable
from typing import Any

from fasthough.data.dataset import Sample
from fasthough.runtime.checks import require


def is_several(images: object) -> bool:
    """A path, an image's bytes and its file can be iterated too, but are each one."""
    is_one = isinstance(images, str | bytes | bytearray | memoryview)
    return isinstance(images, Iterable) and not (is_one or hasattr(images, "read"))


def columns(
    images: Iterable[Any], boxes: Any, labels: Any
) -> tuple[list[Any], list[Any] | None, list[Any] | None]:
    """The arguments as lists of one length. The boxes are None only for a dataset's samples."""
    require(is_several(images), "pass a list of images with their boxes, or a dataset")
    given = list(images)
    require(given, "there are no images")
    if all(isinstance(item, Sample) for item in given):
        require(boxes is None and labels is None, "a dataset brings its own boxes and labels")
    else:
        require(boxes is not None, "each image needs boxes: an (n, 4) or (n, 4, 2) array")
    return given, _column("boxes", boxes, len(given)), _column("labels", labels, len(given))


def _column(name: str, values: Any, images: int) -> list[Any] | None:
    if values is None:
        return None
    require(isinstance(values, Iterable), f"{name} must hold one array for each image")
    listed = list(values)
    require(len(listed) == images, f"got {images} images but {len(listed)} arrays of {name}")
    return listed
