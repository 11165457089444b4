"""Accuracy against time, and time by stage."""

from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import BoundaryNorm
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from fasthough.api.standings import Comparison, Contender
from fasthough.plots import style
from fasthough.runtime.checks import require
from fasthough.runtime.profiling import Profile


def plot_comparison(comparison: Comparison) -> Figure:
    """Each contender's AP against its time per image. Bars span the fastest and slowest pass."""
    figure = style.new_figure(8, 5)
    axes = figure.subplots()
    plain = [rival for rival in comparison.sliding if not rival.refine]
    refined = [rival for rival in comparison.sliding if rival.refine]
    _draw_group(axes, [comparison.two_stage], "two-stage", "*", 16)
    _draw_group(axes, plain, "sliding window, by stride", "o-", 7, above=False)
    _draw_group(axes, refined, "refined sliding window", "s-", 6)
    for guest in comparison.others:
        _draw_group(axes, [guest], style.literal(guest.name), "D", 7)
    axes.set(xscale="log", xlabel="milliseconds per image, on one thread", ylabel="AP (%)")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.margins(x=0.15)
    everyone = [100 * contender.ap for contender in comparison.contenders]
    room = max(0.2 * np.ptp(everyone), 2)
    axes.set_ylim(max(min(everyone) - 2 * room, -1), max(everyone) + room)
    axes.yaxis.set_major_formatter(lambda tick, _: f"{tick:g}" if 0 <= tick <= 100 else "")
    axes.grid(alpha=0.3)
    # Named outright, as Matplotlib would leave out a name that starts with an underscore.
    axes.legend(axes.containers, [str(bars.get_label()) for bars in axes.containers], loc="best")
    axes.set_title("\n".join(comparison.verdict), size=10)
    figure.supxlabel(comparison.machine.replace("; ", "\n"), size=7, color="0.4", parse_math=False)
    return figure


def _draw_group(
    axes: Axes, group: Sequence[Contender], label: str, marks: str, size: int, above: bool = True
) -> None:
    if not group:
        return
    times = 1000 * np.array([np.quantile(member.time.seconds, [0, 0.5, 1]) for member in group])
    scores = [100 * member.ap for member in group]
    axes.errorbar(times[:, 1], scores, xerr=np.diff(times).T, fmt=marks, ms=size, label=label)
    for member, time, score in zip(group, times[:, 1], scores, strict=True):
        caption = f"{member.stride:g}" if member.stride else f"{time:.3g} ms"
        offset = (0, 10 if above else -16)
        axes.annotate(
            caption, (time, score), offset, textcoords="offset points", ha="center", size=9
        )


def plot_profile(profile: Profile, by_level: bool = False) -> Figure:
    """A bar for each stage, in the order they ran; `by_level` divides it among pyramid levels."""
    stages = {name: 1000 * total.seconds for name, total in profile.stages.items()}
    require(stages, "the profile is empty: nothing ran while it was open")
    whole = sum(stages.values())
    figure = style.new_figure(8, 1.3 + 0.3 * len(stages))
    axes = figure.subplots()
    bars = axes.barh(list(stages), list(stages.values()), color="0.7" if by_level else "C0")
    axes.bar_label(bars, [f"{time / whole:.1%}" for time in stages.values()], padding=3, size=9)
    levels = {key: total for key, total in profile.levels.items() if key[1] is not None}
    if by_level and levels:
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
