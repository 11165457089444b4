"""What a component's verifier looks at: its grid, its context and the weight of each channel."""

import numpy as np

from fasthough.data import candidates
from fasthough.data.arrays import Floats
from fasthough.kernels.histograms import CHANNELS
from fasthough.training.examples.views import Views
from fasthough.training.plans.plan import Plan
from fasthough.training.tuning import Verifying
from fasthough.verify.channels import HUES, LIGHTNESS, SIGNED, UNSIGNED, channel_bank
from fasthough.verify.hog import PyramidHog


def shape_window(objects: Views, aspect: float, plan: Plan, cells: int) -> PyramidHog:
    """A grid halfway to the objects' shape, with no more context than the images can show.

    Context that lay outside most training images would teach the verifier to look for a border.
    """
    examines = plan.recipe.examines
    most = Verifying.shapeless_context if plan.is_shapeless and examines else Verifying.context
    context = float(np.clip(objects.room, 0, most))
    across, down = (max(round(cells * aspect**power), 3) for power in (0.25, -0.25))
    rendering = Verifying.rendering if examines else Verifying.for_local_search
    if examines and np.median(candidates.sizes(objects.placements)) < Verifying.small_size:
        rendering = Verifying.for_small
    shape = (across, down, Verifying.levels, context, *rendering)
    return PyramidHog(*shape, channel_bank(), Verifying.contrast_floor * plan.floor_share)


def channel_weights(plain: bool) -> Floats:
    weights = np.zeros(CHANNELS)
    weights[UNSIGNED] = 1
    if not plain:
        weights[SIGNED], weights[LIGHTNESS] = 1, Verifying.lightness_weight
        weights[HUES] = Verifying.hue_weight
    return weights
