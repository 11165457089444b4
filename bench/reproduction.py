"""Maji and Malik's tables, figures and claims, beside ours."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean

from bench import published, trials
from bench.datasets import CARS, ETHZ, load
from bench.report import Options, percent, table
from bench.trials import Design, Figure, Outcome, Trial, per_seed, recall_at, run_together
from fasthough import VerifierSettings
from fasthough.data.settings import Voting

BASELINES: tuple[Voting, ...] = ("uniform", "naive_bayes")
METHODS: tuple[Voting, ...] = (*BASELINES, "m2ht", "prism", "prism_gmm")
TWO_STAGE, SLIDING, VOTES = Design(), Design(None), Design(verify=False)
DESIGNS: dict[str, Design] = {
    **{str(method): Design(method, verify=False) for method in METHODS},
    **{f"{method} + verifier": Design(method) for method in METHODS},
    "sliding window": SLIDING,
}
C_VALUES = (0.01, 0.1, 1.0, 10.0, 100.0)
MATCHES_WITHIN = 0.01  # of recall, for one detector to match another


def dlib_outcome(name: str) -> Outcome:
    from bench.peers import dlib_detections

    unmeasured = float("nan")
    return Outcome(
        load(name).score(dlib_detections(load(name))), unmeasured, unmeasured, unmeasured
    )


def groups(options: Options) -> list[tuple[str, list[str], Figure]]:
    """The paper's three sets, each with the figure that it reports for a whole detector."""
    every = [
        ("ETHZ", options.among(ETHZ), recall_at(0.3)),
        ("horses", options.among(["horses"]), recall_at(1.0)),
        ("cars", options.among(["cars"]), trials.equal_error),
    ]
    return [group for group in every if group[1]]


def ethz(options: Options) -> Iterator[str]:
    """ETHZ shapes

    Percent: the mean and range over seeds. The paper's split lists are lost; ours has the same
    numbers of test objects. Times are CPU time on every fourth test image, decoded.
    """
    if not (names := options.among(ETHZ)):
        return
    run_together(DESIGNS.values(), names, options)
    figures = {f"at {fppi} FPPI": recall_at(fppi) for fppi in (0.3, 0.4, 1.0)} | {"AP": trials.ap}
    yield _overview(names, figures, options)
    columns, rows = [*([name] for name in names), names], []
    for method, fppi in published.TABLE_1:
        ours = (per_seed(recall_at(fppi), DESIGNS[method], some, options) for some in columns)
        theirs = (published.table_1(method, fppi, some) for some in columns)
        rows.append([f"{method}, {fppi} FPPI", *(percent(*seeds) for seeds in ours)])
        rows.append(["*published*", *(f"*{percent(share)}*" for share in theirs)])
    yield table(["Table 1", *names, "mean"], rows)


def horses(options: Options) -> Iterator[str]:
    """INRIA horses

    The test part has 130 horses, where the paper's figures suggest 129.
    """
    for name in options.among(["horses"]):
        yield _overview([name], {"at 1.0 FPPI": recall_at(1.0), "AP": trials.ap}, options)


def cars(options: Options) -> Iterator[str]:
    """UIUC cars"""
    for name in options.among(CARS):
        yield _overview([name], {"at equal error": trials.equal_error, "AP": trials.ap}, options)


def settings(options: Options) -> Iterator[str]:
    """At the paper's own settings

    One seed; soft matching, the plain verifier, and the paper's sizes, codebooks and bins. The
    descriptor and the verifier's grid stay ours. At these sizes, voting saves no time.
    Recall of the votes alone is at 1.0 FPPI. For whole detectors it is at 0.3 FPPI on ETHZ, at
    1.0 on the horses, and at equal error on the cars.
    """
    methods, once = dict.fromkeys(m for m, _ in published.TABLE_1), replace(options, seeds=1)

    def design(method: str, name: str) -> Design:
        votes, plain = published.paper_settings(name), VerifierSettings(plain=True)
        return replace(DESIGNS[method], votes=votes, verifier=plain)

    sets = [name for _, names, _ in groups(options) for name in names]
    trials.prepare((Trial(design(m, n), n, 0) for n in sets for m in methods), options.jobs)
    rows = []
    for title, names, headline in groups(options):
        for method in methods:
            runs = [trials.outcomes(design(method, name), [name], once)[0][0] for name in names]
            whole = DESIGNS[method].verify
            recall = percent(fmean(map(headline if whole else recall_at(1.0), runs)))
            theirs = published.HEADLINES.get((method, title), "")
            if title == "ETHZ":
                theirs = percent(published.table_1(method, 0.3 if whole else 1.0, names))
            rows.append([f"{title}, {method}", recall, theirs, *_costs(runs)])
    yield table(["", "recall", "published", "windows", "ms"], rows)


def sweep(options: Options) -> Iterator[str]:
    """The votes alone as C varies

    As in the paper's Figures 7 and 9. FPPI is "inf" if a seed never reaches 90% recall.
    """
    designs: dict[str, Design] = {method: DESIGNS[method] for method in BASELINES}
    designs |= {f"m2ht, C = {c:g}": VOTES.with_votes(c=c) for c in C_VALUES}
    for name in options.among(["cars", "horses"]):
        run_together(designs.values(), [name], options)
        rows = []
        for title, design in designs.items():
            recalls = (per_seed(recall_at(fppi), design, [name], options) for fppi in (0.1, 1.0))
            fppi = fmean(per_seed(trials.fppi_at_90, design, [name], options))
            rows.append([title, *(percent(*seeds) for seeds in recalls), f"{fppi:.3f}"])
        yield table([name, "at 0.1 FPPI", "at 1.0 FPPI", "FPPI at 90% recall"], rows)


def claims(options: Options) -> Iterator[str]:
    """The paper's claims

    At our defaults, on the mean over seeds. To match is to come within one point.
    """

    def mean(figure: Figure, design: Design, names: Sequence[str]) -> float:
        return fmean(per_seed(figure, design, names, options))

    rows, weightings = [], [VOTES, *(DESIGNS[method] for method in BASELINES)]
    for title, names, headline in groups(options):
        ours, *others = (mean(recall_at(1.0), design, names) for design in weightings)
        said = f"{ours:.1%} against {others[0]:.1%} and {others[1]:.1%} at 1.0 FPPI"
        rows.append((f"{title}: max-margin beats both baselines", said, ours > max(others)))
        if title == "cars":
            ours, *others = (mean(trials.fppi_at_90, design, names) for design in weightings)
            said = f"{ours:.3f} FPPI against {others[0]:.3f} and {others[1]:.3f}"
            halves = ours < min(others) and ours <= min(others) / 2
            rows.append(("cars: it halves their false positives at 90% recall", said, halves))
        ours, theirs = (mean(headline, design, names) for design in (TWO_STAGE, SLIDING))
        fewer = mean(trials.windows, SLIDING, names) / mean(trials.windows, TWO_STAGE, names)
        said = f"{ours:.1%} against {theirs:.1%}, on {fewer:.1f}x fewer windows"
        held = ours >= theirs - MATCHES_WITHIN and fewer >= 10
        rows.append((f"{title}: two stages match the sliding window on 10x fewer", said, held))
    for name in options.among(["mugs", "giraffes"]):
        pair = (TWO_STAGE, TWO_STAGE.with_votes(aspect_step=100))
        ours, fixed = (mean(recall_at(0.3), design, [name]) for design in pair)
        aps = " against ".join(f"{mean(trials.ap, design, [name]):.1%}" for design in pair)
        said = f"{ours:.1%} against {fixed:.1%} at 0.3 FPPI; AP {aps}"
        rows.append((f"{name}: voting for aspect helps", said, ours > fixed))
    yield table(["claim", "figures", "held"], [(*r[:2], "yes" if r[2] else "no") for r in rows])


def _overview(names: list[str], figures: dict[str, Figure], options: Options) -> str:
    run_together(DESIGNS.values(), names, options)
    rows = []
    for title, design in DESIGNS.items():
        scores = (percent(*per_seed(figure, design, names, options)) for figure in figures.values())
        runs = [outcome for row in trials.outcomes(design, names, options) for outcome in row]
        rows.append([title, *scores, *_costs(runs)])
    peer = [dlib_outcome(name) for name in names]
    rows.append(
        ["dlib", *(percent(fmean(map(figure, peer))) for figure in figures.values()), "", ""]
    )
    rows += [
        [f"*published: {method}*", f"*{recall:.1f}*", *[""] * (len(figures) + 1)]
        for (method, name), recall in published.HEADLINES.items()
        if [name] == names
    ]
    title = names[0] if len(names) == 1 else f"mean of {len(names)} classes"
    return table([title, *figures, "windows", "ms"], rows)


def _costs(runs: Sequence[Outcome]) -> tuple[str, str]:
    windows, ms = (fmean(map(figure, runs)) for figure in (trials.windows, trials.milliseconds))
    return f"{windows:,.0f}", f"{ms:.2f}"
