"""What sets pictures of single objects apart from labelled images, before training and after."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from PIL import Image

from fasthough.data.dataset import DEFAULT_LABEL
from fasthough.io.arguments import is_several
from fasthough.io.images import Page, file_content, is_all_transparent, read_alpha, read_image
from fasthough.model.class_model import ClassModel
from fasthough.runtime.checks import require
from fasthough.training.examples.inputs import Example, background
from fasthough.training.examples.sampling import Crop
from fasthough.training.tuning import Screening, Tracing
from fasthough.training.verifier.template import trace_template

LEAST_SIDE = 8  # pixels
_LEAST_RANGE = 4  # grey levels


def gather_templates(templates: Any, labels: Any, backgrounds: Any) -> list[Example]:
    """Each template as an image that its one box fills, then the backgrounds."""
    pictures, photographs = _listed(templates), _listed(backgrounds)
    require(pictures, "there are no templates to learn from")
    names = (
        [labels or DEFAULT_LABEL] * len(pictures)
        if isinstance(labels, str | None)
        else list(labels)
    )
    require(len(names) == len(pictures), f"got {len(pictures)} templates but {len(names)} labels")
    examples = [_template(*item) for item in enumerate(zip(pictures, names, strict=True))]
    return examples + [background(*item) for item in enumerate(photographs, len(examples))]


def with_templates(
    kind: ClassModel, crops: Sequence[Crop], examples: Sequence[Example]
) -> ClassModel:
    """A class with a component for each picture, made to align those and to trust the match."""
    components = []
    for component, crop in zip(kind.components, crops, strict=True):
        example, old = examples[crop.image], component.scoring
        if template := trace_template(read_image(example.image), example.mask):
            scoring = old.scaled(Tracing.verifier_share, -Tracing.per_match * Tracing.even_match)
            scoring = replace(scoring, per_match=Tracing.per_match)
            component = replace(component, scoring=scoring, template=template)
        components.append(component)
    return replace(
        kind,
        components=tuple(components),
        threshold=Tracing.threshold,
        max_iou=Tracing.max_iou,
        max_inside=Tracing.max_inside,
    )


def _listed(images: Any) -> list[Any]:
    """One image is as good as a list of it."""
    is_one = not is_several(images)
    if isinstance(images, np.ndarray):
        is_one = images.ndim == 2 or (images.ndim == 3 and images.shape[2] <= 4)
    is_known = isinstance(images, Iterable | os.PathLike | Image.Image | Page | None)
    require(is_known or hasattr(images, "read"), f"{type(images).__name__} is not a list of images")
    return [] if images is None else [images] if is_one else list(images)


def _template(number: int, labelled: tuple[Any, Any]) -> Example:
    picture, label = labelled
    name = str(picture) if isinstance(picture, str | os.PathLike | Page) else f"template {number}"
    try:
        picture = file_content(picture) if hasattr(picture, "read") else picture  # read twice
        pixels, mask = read_image(picture), read_alpha(picture)
    except ValueError as error:
        raise ValueError(str(error) if name in str(error) else f"{name}: {error}") from error
    height, width = pixels.shape[:2]
    require(
        min(width, height) >= LEAST_SIDE,
        f"{name} is {width} x {height}; a template must be at least {LEAST_SIDE} px a side",
    )
    require(
        max(width, height) <= Screening.most_aspect * min(width, height),
        f"{name} is thinner than 1:{Screening.most_aspect}",
    )
    require(not is_all_transparent(picture), f"{name} is all transparent")
    require(
        np.ptp(pixels, axis=(0, 1)).max() >= _LEAST_RANGE, f"{name} is blank: it shows no edges"
    )
    box, nothing = np.array([[0.0, 0, width, height]]), np.empty((0, 4))
    return Example(
        name, pixels, box, np.array([str(label)]), nothing, np.empty(0, np.str_), None, mask
    )
