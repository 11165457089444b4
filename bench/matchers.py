"""The template matchers that `bench.templates` races, each on one thread."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from time import perf_counter
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from fasthough.data.arrays import Bytes, Floats

YARDSTICK_ANGLES = 72
SAME_PLACE = 0.15  # of the template's shorter side
REFINED_WITHIN = 2  # pixels, at each level; corrmatch's default of 8 is several times slower


class Tuned(NamedTuple):
    """A matcher at one setting, and how many of the objects it finds."""

    setting: str
    match: Callable[[], object]
    found: int
    seconds: float


def yardstick(template: Bytes, scene: Bytes) -> None:
    """OpenCV's correlation at every 5 degrees, with the scene turned on a canvas that holds it."""
    import cv2

    cv2.setNumThreads(1)
    sides = np.array(scene.shape[1::-1])
    for angle in np.linspace(0, 360, YARDSTICK_ANGLES, endpoint=False):
        turn = cv2.getRotationMatrix2D((sides / 2).tolist(), angle, 1)
        canvas = (abs(turn[:, :2]) @ sides).round().astype(int)
        turn[:, 2] += (canvas - sides) / 2
        turned = cv2.warpAffine(scene, turn, canvas.tolist())
        cv2.minMaxLoc(cv2.matchTemplate(turned, template, cv2.TM_CCOEFF_NORMED))


def best_corrmatch(template: Bytes, scene: Bytes, centres: Floats) -> Tuned:
    """The setting that finds most of the objects at these centres, and of those the fastest."""
    tried = _corrmatch_settings(template[..., 0], scene[..., 0], centres)
    return max(tried, key=lambda attempt: (attempt.found, -attempt.seconds))


def _corrmatch_settings(template: Bytes, scene: Bytes, centres: Floats) -> Iterator[Tuned]:
    import corrmatch

    deepest = int(np.log2(min(template.shape) / 6)) + 1  # its last level keeps 6 px a side
    for levels, step, spare in product((deepest, deepest - 1), (10.0, 20.0), (1, 2)):
        beam = spare * len(centres)
        compiled = corrmatch.Template(template).compile(
            corrmatch.CompileConfig(max_levels=levels, coarse_step_deg=step)
        )
        search = corrmatch.MatchConfig(
            rotation="enabled",
            parallel=False,
            max_image_levels=levels,
            beam_width=beam,
            roi_radius=REFINED_WITHIN,
            per_angle_topk=len(centres),
        )
        match = partial(compiled.matcher(search).match_topk, scene, beam)
        match()  # it turns the template as it first needs each angle
        started = perf_counter()
        corners = np.reshape([(hit.x, hit.y) for hit in match()], (-1, 2))
        seconds = perf_counter() - started
        distances = cdist(centres, corners + np.divide(template.shape[::-1], 2))
        found = int((distances <= SAME_PLACE * min(template.shape)).any(axis=1).sum())
        yield Tuned(f"{levels} levels, {step:.0f} degrees, beam {beam}", match, found, seconds)
