"""Score one component's candidates: its proposals, or every window."""

import math
from functools import partial

import numpy as np

from fasthough.data import candidates
from fasthough.data.arrays import Candidates
from fasthough.features.pyramid import Pyramid
from fasthough.model.component import Component
from fasthough.model.rules import SearchRules
from fasthough.runtime.profiling import stage
from fasthough.runtime.threads import map_threads
from fasthough.search.scales import Sizes, check_enlargement, scan_sizes

_PATCHES_AT_ONCE = 16  # as many as stay in cache


def verify_proposals(
    component: Component,
    pyramid: Pyramid,
    proposals: Candidates,
    sizes: Sizes,
    first: int,
    rules: SearchRules,
    workers: int,
) -> Candidates:
    """Score the `first` proposals, then more, until a long run of them holds no likely object."""
    patience, rows = max(first // 4, rules.patience), candidates.join([proposals])

    def score(batch: Candidates) -> None:
        if component.verifier:
            component.verifier.refine(pyramid, batch, sizes)
        batch["log_odds"] = component.scoring.log_odds(batch)

    with stage("verify") as timing:
        done, due = 0, min(first, len(rows))
        while done < due:
            starts = range(done, due, _PATCHES_AT_ONCE)
            map_threads(score, [rows[:due][i : i + _PATCHES_AT_ONCE] for i in starts], workers)
            likely = np.flatnonzero(rows["log_odds"][:due] > rules.still_finding)
            done, due = due, min(likely[-1] + 1 + patience, len(rows)) if len(likely) else 0
        timing.count("proposals", done)
    return rows[:done]


def slide_window(
    component: Component, pyramid: Pyramid, sizes: Sizes, stride: float, workers: int
) -> Candidates:
    """Score every window at the component's median aspect ratio."""
    verifier = component.verifier
    assert verifier
    check_enlargement(pyramid, sizes[0] / math.sqrt(verifier.hog.box_pixels.prod()))
    scan = partial(verifier.scan, pyramid, stride=stride)
    rows = candidates.join(map_threads(scan, scan_sizes(pyramid, sizes, stride), workers))
    rows["log_odds"] = component.scoring.log_odds(rows)
    return rows
