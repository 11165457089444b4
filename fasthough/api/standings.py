"""The results of a race between detectors, and what they allow one to claim."""

from dataclasses import dataclass

from fasthough.evaluation.timing import Timing

AP_TOLERANCE = 0.02


@dataclass(frozen=True)
class Contender:
    """One detector's results.

    Attributes:
        stride: a sliding window's step as a fraction of its size; None for other detectors.
        time: seconds per test image, already decoded.
        windows: how many the verifier scored per test image; None if it is not one of ours.
        ap: mean average precision, from 0 to 1.
        fit_seconds: one training run; None if it came fitted.
        refine: whether it is a sliding window with local search.
        label: its name among the `others`.
    """

    stride: float | None
    time: Timing
    windows: float | None
    ap: float
    fit_seconds: float | None
    refine: bool = False
    label: str | None = None

    @property
    def name(self) -> str:
        return self.label or name_of(self.stride, self.refine)


def name_of(stride: float | None, refine: bool) -> str:
    return "two-stage" if stride is None else f"{'refined ' * refine}sliding window {stride:g}"


@dataclass(frozen=True)
class Comparison:
    """The two-stage detector, the sliding windows, any others, and where they were timed."""

    two_stage: Contender
    sliding: tuple[Contender, ...]
    machine: str
    others: tuple[Contender, ...] = ()

    @property
    def contenders(self) -> tuple[Contender, ...]:
        return self.two_stage, *self.sliding, *self.others

    @property
    def is_matched(self) -> bool:
        """Whether any sliding window is at most two points of AP below the two-stage detector."""
        return bool(self._as_accurate_as(self.two_stage))

    @property
    def opponent(self) -> Contender:
        """The fastest such sliding window; or else the fastest within two points of their best."""
        best = max(self._windows, key=lambda rival: rival.ap)
        accurate = self._as_accurate_as(self.two_stage) or self._as_accurate_as(best)
        return min(accurate, key=lambda rival: rival.time.median)

    @property
    def speedup(self) -> float:
        """How many times as fast as `opponent` the two-stage detector is."""
        return self.time_ratio(self.opponent)

    @property
    def verdict(self) -> tuple[str, str]:
        """Two sentences: how the speeds compare, and why against that opponent."""
        ours, theirs = self.two_stage, self.opponent
        rival = f"the {'refined ' * theirs.refine}sliding window at stride {theirs.stride:g}"
        scores = f"it has {100 * theirs.ap:.1f}, against {100 * ours.ap:.1f}"
        return (
            f"The two-stage detector is {self.speedup:.1f}x as fast as {rival}.",
            f"That is the fastest that is at most two points of AP behind: {scores}."
            if self.is_matched
            else f"None comes within two points of AP. This is the fastest of the best: {scores}.",
        )

    def time_ratio(self, other: Contender) -> float:
        return other.time.median / self.two_stage.time.median

    def window_ratio(self, other: Contender) -> float:
        ours, theirs = self.two_stage.windows, other.windows
        return theirs / ours if ours and theirs is not None else float("nan")

    @property
    def _windows(self) -> list[Contender]:
        return [rival for rival in self.contenders if rival.stride]

    def _as_accurate_as(self, leader: Contender) -> list[Contender]:
        return [rival for rival in self._windows if round(leader.ap - rival.ap, 9) <= AP_TOLERANCE]
