"""Let the candidates that lost to a better one have their say in its box and its score."""

import numpy as np

from fasthough.data.arrays import Candidates, Ints
from fasthough.kernels.jit import brief_kernel
from fasthough.kernels.memory import zeros


@brief_kernel
def merge(rows: Candidates, winners: Ints, rules: tuple[float, float, float, float]) -> None:
    """Move each winner toward the weighted mean of those that it beat, and raise its log odds.

    Args:
        winners: from `contest`.
        rules: a loser weighs its odds over its winner's, to this power; what the log of the
            weights' sum adds to the log odds; the log odds at which a winner is so sure that it
            moves only half the way; and the most degrees by which a loser's angle may differ.
    """
    (power, support, sure, max_turn), sums = rules, zeros((len(rows), 5), np.float64)
    for n in range(len(rows) - 1, -1, -1):  # losers come after their winners
        row = rows[n]
        if winners[n] < 0:
            mass = 1 + sums[n, 4]
            share = 1 / (1 + np.exp(min(row["log_odds"] - sure, 50.0))) / mass
            row["x"] += share * sums[n, 0]
            row["y"] += share * sums[n, 1]
            row["width"] += share * sums[n, 2]
            row["height"] += share * sums[n, 3]
            row["log_odds"] += support * np.log(mass)
            continue
        winner, own = rows[winners[n]], sums[winners[n]]
        turn = abs((row["angle"] - winner["angle"] + 180) % 360 - 180)
        if turn <= max_turn and row["mirrored"] == winner["mirrored"]:
            weight = np.exp(power * (row["log_odds"] - winner["log_odds"]))
            own[0] += weight * (row["x"] - winner["x"])
            own[1] += weight * (row["y"] - winner["y"])
            own[2] += weight * (row["width"] - winner["width"])
            own[3] += weight * (row["height"] - winner["height"])
            own[4] += weight
