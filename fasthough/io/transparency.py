"""Lay a transparent image over a background that keeps its outline."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fasthough.data.arrays import Bytes
from fasthough.io.tones import strips, to_bytes

_BACKGROUNDS = np.array([255, 0, 128])  # in order of preference
_CLEAR_CONTRAST = 64  # grey levels; more makes an outline no easier to find
_NEARLY_BEST = 0.8
_STRAYS = 8  # pixels
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


def alpha_mask(pixels: NDArray[Any]) -> Bytes | None:
    """The last of 2 or 4 channels as (h, w) uint8, unless it is the same all over."""
    if pixels.shape[2] % 2:
        return None
    alpha = to_bytes(pixels[..., -1:], stretch=False)[..., 0]
    # An even alpha outlines nothing, and screen grabs leave it at zero.
    usual = np.uint8(np.median(alpha[:: len(alpha) // 16 + 1, :: alpha.shape[1] // 16 + 1]))
    unusual = sum(np.count_nonzero(alpha[rows] != usual) for rows in strips(alpha))
    return alpha if unusual > min(_STRAYS, alpha.size // 64) else None


def lay_over_background(colour: Bytes, alpha: Bytes, out: Bytes) -> None:
    """Blend (h, w, c) with white, black or grey, whichever shows its outline. `out` may be it."""
    background = np.float32(_background(colour, alpha))
    for rows in strips(colour):
        cover = alpha[rows, :, None] / np.float32(255)
        out[rows] = np.rint(background + (colour[rows] - background) * cover)


def _background(colour: Bytes, alpha: Bytes) -> int:
    contrasts = abs(_BACKGROUNDS[:, None] - np.arange(256)).clip(max=_CLEAR_CONTRAST)
    kept = (contrasts * _outline_shades(colour, alpha)).sum(axis=1)
    return int(_BACKGROUNDS[np.argmax(kept >= _NEARLY_BEST * kept.max())])


def _outline_shades(colour: Bytes, alpha: Bytes) -> NDArray[Any]:
    """A histogram of the lightness just inside each step of the alpha, weighted by the step."""
    shades = np.zeros(256)
    for plane, image in (alpha, colour), (alpha.T, colour.swapaxes(0, 1)):
        for rows in strips(plane, overlap=1):
            steps = np.diff(plane[rows].astype(np.int16), axis=0)
            y, x = np.nonzero(steps)
            inside = image[rows][y + (steps[y, x] > 0), x]
            lightness = np.rint((inside * _LUMA).sum(axis=1)).astype(np.uint8)
            shades += np.bincount(lightness, abs(steps[y, x]), 256)
    return shades
