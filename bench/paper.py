"""Accuracy: both papers' experiments, and data as users bring it."""

from collections.abc import Iterator
from dataclasses import replace
from statistics import fmean

from bench import reproduction, trials
from bench.datasets import ETHZ, NAMES
from bench.report import Options, main, percent, table
from bench.trials import Design, per_seed, recall_at, run_together

DROPPED_SHARES = (0.0, 0.25, 0.5, 0.75, 0.9)


def soft(options: Options) -> Iterator[str]:
    """PRISM: where to match softly

    The votes alone, on the ETHZ classes.
    """
    both = Design("prism", verify=False, soften=True).with_votes(soft_training=True)
    at_detection = both.with_votes(soft_training=False)
    designs = {
        "neither": replace(at_detection, soften=False),
        "in training": replace(both, soften=False),
        "at detection": at_detection,
        "both": both,
    }
    yield from _on_ethz("soft matching", designs, options)


def dropping(options: Options) -> Iterator[str]:
    """PRISM: dropping mixture components

    The votes alone, on the ETHZ classes.
    """
    mixtures = Design("prism_gmm", verify=False)
    designs = {f"{s:.0%}": mixtures.with_votes(mixture_dropping=s) for s in DROPPED_SHARES}
    yield from _on_ethz("dropped", designs, options)


def headline(options: Options) -> Iterator[str]:
    """The paper's three figures, at the defaults

    The detection rate at 0.3 FPPI on ETHZ (mean of five classes) and at 1.0 on the horses, and
    recall at equal error on the cars. Then AP, and its mean over IoU 0.5 to 0.95.
    """
    rows = []
    for title, names, figure in reproduction.groups(options):
        figures = (figure, trials.ap, lambda outcome: outcome.scores.ap_50_95)
        cells = [
            percent(*per_seed(own, Design(), names, options))
            for own in figures[: 2 + (title != "cars")]
        ]
        rows.append([title, *cells, ""][:4])
    yield table(["", "the paper's figure", "AP", "AP 50-95"], rows)


def everyday(options: Options) -> Iterator[str]:
    """Every set at the defaults

    AP against dlib's, with one dlib detector for each class. Then F1 at the model's own threshold
    against the best F1 at any threshold, as means over the classes.
    """
    design, names, rows = Design(), options.among(NAMES), []
    run_together([design], names, options)
    for name in names:
        ap, default, best = (
            per_seed(figure, design, [name], options)
            for figure in (trials.ap, lambda outcome: outcome.default_f1, trials.best_f1)
        )
        gaps = (most - got for most, got in zip(best, default, strict=True))
        peer = percent(trials.ap(reproduction.dlib_outcome(name)))
        f1 = [percent(fmean(default)), percent(fmean(best)), percent(*gaps)]
        rows.append([name, percent(*ap), peer, *f1])
    yield table(["", "AP", "dlib's AP", "F1 by default", "best F1", "gap"], rows)


def _on_ethz(title: str, designs: dict[str, Design], options: Options) -> Iterator[str]:
    if not (names := options.among(ETHZ)):
        return
    run_together(designs.values(), names, options)
    rows = []
    for label, design in designs.items():
        recall, ap, ms = (
            per_seed(figure, design, names, options)
            for figure in (recall_at(1.0), trials.ap, trials.milliseconds)
        )
        rows.append([label, percent(*recall), percent(*ap), f"{fmean(ms):.2f}"])
    yield table([title, "at 1.0 FPPI", "AP", "ms"], rows)


SECTIONS = (
    headline,
    reproduction.ethz,
    reproduction.horses,
    reproduction.cars,
    reproduction.claims,
    everyday,
    reproduction.sweep,
    soft,
    dropping,
    reproduction.settings,
)

if __name__ == "__main__":
    main(SECTIONS)
