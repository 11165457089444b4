"""Gradient ascent on the votes of Gaussian mixtures."""

import numpy as np

from fasthough.data.arrays import Floats, Ints
from fasthough.kernels.jit import inner, kernel
from fasthough.kernels.memory import empty

# The columns of a component: a Gaussian over the x and y offset, each over the object's side,
# and over the log aspect ratio.
MEAN, PRECISION, AMPLITUDE = 0, 3, 6

Place = tuple[float, float, float]  # x and y in bins, and log scale
Voters = tuple[Floats, Ints, Floats]  # (n, 2) positions in bins, (n, k) words and weights


@inner
def _score(
    voters: Voters, chosen: Ints, components: Floats, place: Place, width: float, height: float
) -> tuple[float, float, float, float]:
    """The votes per unit of scale at a place, and their gradient in object sizes."""
    positions, words, weights = voters
    scale, aspect = np.exp(place[2]), np.log(width / height)
    score = along_x = along_y = along_scale = 0.0
    for i in chosen:
        u = (place[0] - positions[i, 0]) / (width * scale)
        v = (place[1] - positions[i, 1]) / (height * scale)
        for match in range(words.shape[1]):
            word = words[i, match]
            for k in range(components.shape[1]):
                amplitude = components[word, k, AMPLITUDE]
                if amplitude == 0:  # dropped components come last
                    break
                du, dv = u - components[word, k, MEAN], v - components[word, k, MEAN + 1]
                pull_u = du * components[word, k, PRECISION]
                pull_v = dv * components[word, k, PRECISION + 1]
                off_aspect = aspect - components[word, k, MEAN + 2]
                exponent = du * pull_u + dv * pull_v
                exponent += off_aspect**2 * components[word, k, PRECISION + 2]
                vote = weights[i, match] * amplitude * np.exp(-0.5 * exponent) / scale
                score += vote
                along_x -= vote * pull_u
                along_y -= vote * pull_v
                along_scale += vote * (pull_u * u + pull_v * v - 1)
    return score, along_x, along_y, along_scale


@kernel
def mixture_votes(
    voters: Voters, chosen: Ints, components: Floats, place: Place, sides: tuple[float, float]
) -> Floats:
    """(n,) what each chosen voter adds to the score of a seed of these sides, moved to `place`."""
    votes = empty((len(chosen),), np.float64)
    for i in range(len(chosen)):
        votes[i] = _score(voters, chosen[i : i + 1], components, place, sides[0], sides[1])[0]
    return votes


@kernel
def ascend(
    voters: Voters,
    traced: tuple[Ints, Ints],
    components: Floats,
    orientations: Ints,
    seeds: Floats,
    schedule: tuple[int, float, float],
) -> Floats:
    """Climb from each seed in continuous position and scale.

    Args:
        traced: each seed's voters, from `trace_voters`.
        components: (orientations, words, k, 7), of which each seed has one of `orientations`.
        seeds: (n, 4) centre x, y, width and height, in bins.
        schedule: the steps to take; the first one's length, as a share of the object's size; and
            how far the log scale may move.

    Returns:
        (n, 4) x, y, log scale and score.
    """
    (starts, indices), (steps, first_step, leash) = traced, schedule
    found = empty((len(seeds), 4), np.float64)
    for n in range(len(seeds)):
        chosen, width, height = indices[starts[n] : starts[n + 1]], seeds[n, 2], seeds[n, 3]
        place, step = (seeds[n, 0], seeds[n, 1], 0.0), 2 * first_step
        best, own = (-np.inf, 0.0, 0.0, 0.0), components[orientations[n]]
        for _ in range(steps + 1):
            # A change of scale moves the voters less than a shift does, so it takes longer steps.
            rate = step / (np.sqrt(best[1] ** 2 + best[2] ** 2 + 4 * best[3] ** 2) + 1e-12)
            scale = max(-leash, min(place[2] + 4 * rate * best[3], leash))
            trial = (place[0] + rate * best[1] * width, place[1] + rate * best[2] * height, scale)
            result = _score(voters, chosen, own, trial, width, height)
            if result[0] > best[0]:
                place, best = trial, result
            else:
                step /= 2
        found[n, 0], found[n, 1], found[n, 2], found[n, 3] = place[0], place[1], place[2], best[0]
    return found
