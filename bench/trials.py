"""Fit and score many detectors, over several processes, and none of them twice."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from statistics import fmean
from time import process_time
from typing import NamedTuple

from bench.datasets import load
from bench.report import Options
from fasthough import (
    Detector,
    Evaluation,
    SlidingWindowDetector,
    VerifierSettings,
    VotingSettings,
    profile,
)
from fasthough.api.estimator import Estimator
from fasthough.data.settings import Voting
from fasthough.data.summary import Summary

TIMED_EVERY = 4  # of the test images


@dataclass(frozen=True)
class Design:
    """A detector, short of its data and seed.

    Attributes:
        voting: None for the sliding window.
        soften: train on nearest words, then match softly in detection.
    """

    voting: Voting | None = "m2ht"
    verify: bool = True
    votes: VotingSettings = field(default_factory=VotingSettings)
    verifier: VerifierSettings = field(default_factory=VerifierSettings)
    soften: bool = False

    def with_votes(self, **changes: object) -> "Design":
        return replace(self, votes=replace(self.votes, **changes))  # type: ignore[arg-type]

    def fit(self, name: str, seed: int) -> Estimator:
        detector: Estimator = (
            Detector(self.voting, self.verify, voting_settings=self.votes)
            if self.voting
            else SlidingWindowDetector()
        )
        load(name).fit(detector.set_params(random_state=seed, verifier_settings=self.verifier))
        if self.soften and (codebook := detector.model_.codebook):
            soft = replace(codebook, reach=self.votes.reach)
            detector.model_ = replace(detector.model_, codebook=soft)
        return detector


class Trial(NamedTuple):
    design: Design
    name: str
    seed: int


class Outcome(NamedTuple):
    """Windows and seconds are per test image; F1 is the classes' mean at their own thresholds.

    A peer has no summary.
    """

    scores: Evaluation
    windows: float
    seconds: float
    default_f1: float
    summary: Summary | None = None


Figure = Callable[[Outcome], float]

_outcomes: dict[Trial, Outcome] = {}


def outcomes(design: Design, names: Sequence[str], options: Options) -> list[list[Outcome]]:
    """For each seed, the outcome on each set."""
    trials = [[Trial(design, name, seed) for name in names] for seed in range(options.seeds)]
    prepare((trial for row in trials for trial in row), options.jobs)
    return [[_outcomes[trial] for trial in row] for row in trials]


def per_seed(figure: Figure, design: Design, names: Sequence[str], options: Options) -> list[float]:
    """For each seed, the figure's mean over the sets."""
    return [fmean(map(figure, row)) for row in outcomes(design, names, options)]


def run_together(designs: Iterable[Design], names: Sequence[str], options: Options) -> None:
    """Run all that a table needs in one batch, which keeps every process busy."""
    seeds = range(options.seeds)
    prepare(
        (Trial(design, name, s) for design in designs for name in names for s in seeds),
        options.jobs,
    )


def prepare(trials: Iterable[Trial], jobs: int) -> None:
    waiting = [trial for trial in dict.fromkeys(trials) if trial not in _outcomes]
    if not waiting:
        return
    for name in {trial.name for trial in waiting}:  # forked processes inherit the pixels
        _ = load(name).train_images, load(name).test_images
    if not _outcomes:  # and, once one trial has run here, the loaded kernels
        first = waiting.pop()
        _outcomes[first] = _run(first)
    with ProcessPoolExecutor(jobs) if jobs > 1 else nullcontext() as pool:
        _outcomes.update(zip(waiting, (pool.map if pool else map)(_run, waiting), strict=True))


def _run(trial: Trial) -> Outcome:
    benchmark, detector = load(trial.name), trial.design.fit(trial.name, trial.seed)
    with profile() as stages:
        scores = benchmark.score(benchmark.detect(detector))
    timed, started = benchmark.test_images[::TIMED_EVERY], process_time()
    for image in timed:
        detector.detect(image)
    seconds = (process_time() - started) / len(timed)
    f1 = fmean(scores.curves[kind.name].f1_at(kind.threshold) for kind in detector.model_.classes)
    per_image = stages.counts["windows"] / len(benchmark.test)
    return Outcome(scores, per_image, seconds, f1, detector.summary_)


def ap(outcome: Outcome) -> float:
    return outcome.scores.ap


def equal_error(outcome: Outcome) -> float:
    return outcome.scores.equal_error_rate


def recall_at(fppi: float) -> Figure:
    return lambda outcome: outcome.scores.detection_rate(fppi)


def fppi_at_90(outcome: Outcome) -> float:
    return fmean(curve.fppi_at(0.9) for curve in outcome.scores.curves.values())


def best_f1(outcome: Outcome) -> float:
    return fmean(curve.best_f1 for curve in outcome.scores.curves.values())


def windows(outcome: Outcome) -> float:
    return outcome.windows


def milliseconds(outcome: Outcome) -> float:
    return outcome.seconds * 1e3
