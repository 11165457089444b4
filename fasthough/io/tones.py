"""From deep or floating-point values to 8 bits."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fasthough.data.arrays import Bytes

_FULL_SCALES = np.array([1, 255, 1023, 4095, 16383, 65535])
_DIMMEST = 0.75  # of white: an image whose highlights are lower is brightened to this
_FLATTEST = 0.5  # of black to white: an image that spans less is stretched to this
_FEWEST_STEPS = 64  # of the type's resolution, from black to white; fewer would only show noise
_SPECK = 6  # pixels: what is no wider or no higher than this does not set the range
_STRIP_VALUES = 1 << 17  # worked on at a time, so that the temporaries stay in cache


class Window(NamedTuple):
    """The value that stands for black, and the distance from there to white."""

    black: float
    width: float


def to_bytes(values: NDArray[Any], stretch: bool = True) -> Bytes:
    """Map (h, w, c) values to 0..255 along one straight line. uint8 is returned as it is.

    Args:
        stretch: whether to raise low contrast. If not, black stays at zero.
    """
    if values.dtype == np.uint8:
        return values
    if values.dtype.kind not in "buif":
        raise ValueError(f"an image must hold integers, floats or booleans, not {values.dtype}")
    black, width = Window(0, 1) if values.dtype.kind == "b" else _window(values, stretch)
    result = np.empty(values.shape, np.uint8)
    for rows in strips(values):
        with np.errstate(over="ignore"):
            levels = np.subtract(values[rows], black, dtype=_working_type(values))
            levels *= 255 / width
        result[rows] = np.rint(levels.clip(0, 255, out=levels), out=levels)
    return result


def strips(pixels: NDArray[Any], overlap: int = 0) -> Iterator[slice]:
    """The rows, a few at a time, each strip with `overlap` rows of the next."""
    rows = max(1, _STRIP_VALUES // pixels[0].size)
    return (slice(top, top + rows + overlap) for top in range(0, len(pixels) - overlap, rows))


def robust_range(values: NDArray[Any]) -> tuple[float, float]:
    """The lowest and highest value of anything in (h, w, c) that is larger than a speck.

    A percentile would let a stuck pixel into a small image, and keep a small object out of a large
    one. Here a value must be reached by two neighbours, in several rows and in several columns.
    """
    height, width, channels = values.shape
    if min(height, width) < 4:
        return float(values.min()), float(values.max())
    # Reducing half floats and foreign byte orders is slow.
    native = _working_type(values) if values.dtype.kind == "f" else values.dtype.newbyteorder("=")
    row_lows, row_highs = [], []
    column_lows = column_highs = None
    for rows in strips(values, overlap=1):
        strip = np.ascontiguousarray(values[rows], native).reshape(-1, width * channels)
        row_lows.append(np.maximum(strip[1:], strip[:-1]).min(axis=1))
        row_highs.append(np.minimum(strip[1:], strip[:-1]).max(axis=1))
        left, right = strip[:, :-channels], strip[:, channels:]
        lows, highs = np.maximum(left, right).min(axis=0), np.minimum(left, right).max(axis=0)
        column_lows = lows if column_lows is None else np.minimum(column_lows, lows)
        column_highs = highs if column_highs is None else np.maximum(column_highs, highs)
    by_column = (width - 1, channels)
    low = max(
        -_past_specks(-np.concatenate(row_lows, dtype=float)),
        -_past_specks(-np.array(column_lows, float).reshape(by_column).min(axis=1)),
    )
    high = min(
        _past_specks(np.concatenate(row_highs, dtype=float)),
        _past_specks(np.array(column_highs, float).reshape(by_column).max(axis=1)),
    )
    # They cross where every pixel differs from its neighbours, as in stripes one pixel wide.
    return min(low, high), max(low, high)


def _past_specks(highs: NDArray[Any]) -> float:
    """The highest of the lines' values, but for the few lines that a speck may cross."""
    return float(np.sort(highs)[-min(_SPECK, len(highs) // 4 + 1)])


def _window(values: NDArray[Any], stretch: bool) -> Window:
    """The data's full scale if that shows the image well, else the nearest window that does.

    Each step is continuous in the image's range, so the frames of a fade are mapped alike.
    """
    is_float = values.dtype.kind == "f"
    if is_float and not all(np.isfinite(values[rows]).all() for rows in strips(values)):
        raise ValueError("the image holds NaN or infinite values")
    low, high = robust_range(values)
    step = 1.0
    if is_float:
        precision = max(np.finfo(values.dtype).eps, np.finfo(np.float32).eps)
        step = float(precision) * max(abs(low), abs(high), 1e-25)
    black = min(low, 0)
    full = max(_white(high - black), _FEWEST_STEPS * step)
    width = min(max((high - low) / _FLATTEST, _FEWEST_STEPS * step), full) if stretch else full
    # The more the window narrows, the nearer to mid-grey it brings the middle of the range.
    middle = (low + high) / 2
    shade = 0.5 + ((middle - black) / full - 0.5) * width / full
    return Window(black if width == full else middle - shade * width, width)


def _white(high: float) -> float:
    """The full scale that `high` nearly fills. Between two of them, a blend of both."""
    knots = np.outer(_FULL_SCALES, [_DIMMEST, 1]).ravel()
    return max(high, float(np.interp(high, [0, *knots], [0, *_FULL_SCALES.repeat(2)])))


def _working_type(values: NDArray[Any]) -> np.dtype[Any]:
    return np.result_type(values.dtype, np.float32)
