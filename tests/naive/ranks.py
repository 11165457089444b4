"""Oracles for the kernels that order, choose and merge candidates."""

import math

import numpy as np

from fasthough.data import boxes

BOX = ["x", "y", "width", "height"]


def cutoff(values, most, floor):
    """Just below the highest of 255 even steps above the floor that `most` values reach."""
    above = np.sort(values[values > floor])[::-1]
    if len(above) < most:
        return floor
    step = (above[0] - floor) / 255
    steps = int((above[math.ceil(most) - 1] - floor) / step)
    return floor + max(steps - 0.001, 0) * step


def due(log_odds, budget, patience, overrun, likely):
    """The ranks that should be scored next, among one part's proposals."""
    beyond = [
        rank + 1 + max(budget // 4, patience, int(overrun * rank))
        for rank in np.flatnonzero(log_odds > likely)
    ]
    return np.flatnonzero(log_odds[: max([budget, *beyond])] == -np.inf)


def merged(rows, winners, power, support, sure, max_turn):
    after = rows.copy()
    for n in np.flatnonzero(winners < 0):
        winner, group = rows[n], rows[(winners == n) | (np.arange(len(rows)) == n)]
        is_alike = abs(boxes.wrapped(group["angle"] - winner["angle"])) <= max_turn
        group = group[is_alike & (group["mirrored"] == winner["mirrored"])]
        weights = np.exp(group["log_odds"] - winner["log_odds"]) ** power
        doubt = 1 / (1 + np.exp(winner["log_odds"] - sure))
        for name in BOX:
            after[name][n] += doubt * (np.average(group[name], weights=weights) - winner[name])
        after["log_odds"][n] += support * np.log(weights.sum())
    return after
