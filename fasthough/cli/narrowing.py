"""The options of `detect` that say what to report."""

import math
from collections.abc import Sequence

from typer import BadParameter


def parse_thresholds(words: Sequence[str]) -> tuple[float | None, dict[str, float]]:
    """That for all classes, if given, and those given as `NAME=SCORE`."""
    common, by_class = None, {}
    for word in words:
        name, _, digits = word.rpartition("=")
        scores = _numbers(digits)
        if len(scores) != 1 or not 0 <= scores[0] <= 1:
            problem = f"{word!r} is not a score from 0 to 1, or NAME=SCORE"
            raise BadParameter(problem, param_hint="--threshold")
        if name:
            by_class[name] = scores[0]
        else:
            common = scores[0]
    return common, by_class


def parse_region(word: str | None) -> list[float] | None:
    if word is None:
        return None
    sides = _numbers(word)
    if len(sides) != 4 or not all(map(math.isfinite, sides)):  # JSON has no infinity.
        raise BadParameter(
            f"{word!r} is not four finite numbers X1,Y1,X2,Y2", param_hint="--region"
        )
    return sides


def _numbers(word: str) -> list[float]:
    try:
        return [float(digits) for digits in word.split(",")]
    except ValueError:
        return []
