"""Accuracy against time, and time by stage."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.cm import ScalarMappable
from matplotlib.colors import BoundaryNorm
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from fasthough.api.comparison import Comparison
from fasthough.plots import style
from fasthough.runtime.checks import require
from fasthough.runtime.profiling import Profile


def plot_comparison(comparison: Comparison) -> Figure:
    """Each contender's AP against its time per image. Bars span the fastest and slowest pass."""
    figure = style.new_figure(8, 5)
    axes = figure.subplots()
    groups = {
        "two-stage": ([comparison.two_stage], "*", 16),
        "sliding window": (comparison.sliding, "o-", 7),
    }
    for label, (group, marks, size) in groups.items():
        times = 1000 * np.array([np.quantile(one.time.seconds, [0, 0.5, 1]) for one in group])
        scores = [100 * one.ap for one in group]
        axes.errorbar(times[:, 1], scores, xerr=np.diff(times).T, fmt=marks, ms=size, label=label)
        for one, time, score in zip(group, times[:, 1], scores, strict=True):
            caption = f"stride {one.stride:g}\n" if one.stride else ""
            place: dict[str, Any] = {
                "xytext": (0, 10),
                "textcoords": "offset points",
                "ha": "center",
            }
            axes.annotate(f"{caption}{time:.3g} ms", (time, score), size=9, **place)
    axes.set(xscale="log", xlabel="milliseconds per image, on one thread", ylabel="AP (%)")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.margins(x=0.15)
    everyone = [100 * one.ap for one in (comparison.two_stage, *comparison.sliding)]
    room = max(0.2 * np.ptp(everyone), 2)
    axes.set_ylim(max(min(everyone) - 2 * room, -1), max(everyone) + room)
    axes.yaxis.set_major_formatter(lambda tick, _: f"{tick:g}" if 0 <= tick <= 100 else "")
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    axes.set_title(
        f"The two-stage detector is {comparison.speedup:.1f}x as fast as "
        f"the sliding window at stride {comparison.opponent.stride:g}"
    )
    figure.supxlabel(comparison.machine.replace("; ", "\n"), size=7, color="0.4", parse_math=False)
    return figure


def plot_profile(profile: Profile, by_level: bool = False) -> Figure:
    """A bar for each stage, in the order they ran; `by_level` divides it among pyramid levels."""
    stages = {name: 1000 * total.seconds for name, total in profile.stages.items()}
    require(stages, "the profile is empty: nothing ran while it was open")
    whole = sum(stages.values())
    figure = style.new_figure(8, 1.3 + 0.3 * len(stages))
    axes = figure.subplots()
    bars = axes.barh(list(stages), list(stages.values()), color="0.7" if by_level else "C0")
    axes.bar_label(bars, [f"{time / whole:.1%}" for time in stages.values()], padding=3, size=9)
    if by_level and (
        levels := {key: one for key, one in profile.levels.items() if key[1] is not None}
    ):
        count = 1 + max(level or 0 for _, level in levels)
        colours = colormaps["viridis"].resampled(count)
        starts = dict.fromkeys(stages, 0.0)
        for (name, level), total in levels.items():
            axes.barh(name, 1000 * total.seconds, left=starts[name], color=colours(level or 0))
            starts[name] += 1000 * total.seconds
        scale = ScalarMappable(BoundaryNorm(np.arange(count + 1) - 0.5, count), colours)
        figure.colorbar(scale, ax=axes, ticks=range(count), label="pyramid level, finest first")
    axes.set(xlabel="milliseconds, summed over threads", xlim=(0, 1.12 * max(stages.values())))
    axes.set_ylim(len(stages) - 0.4, -0.6)
    axes.set_title(f"Time by stage: {whole:,.1f} ms in all, without compiling")
    axes.spines[["top", "right"]].set_visible(False)
    return figure
