"""The command line and the Markdown that every benchmark shares."""

import argparse
import inspect
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from time import perf_counter

from bench.datasets import FIELD, NAMES, MissingDataError
from fasthough.evaluation.timing import Timing, describe_machine


@dataclass(frozen=True)
class Options:
    """How much to run."""

    sets: Sequence[str] = NAMES + FIELD
    seeds: int = 3
    repeats: int = 3
    jobs: int = 1
    retrain: bool = False

    def among(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if name in self.sets]


# A section yields tables. Its docstring is printed above them: a title, then the method.
Section = Callable[[Options], Iterator[str]]


def main(sections: Sequence[Section], arguments: Sequence[str] | None = None) -> None:
    by_name = {section.__name__: section for section in sections}
    parser = argparse.ArgumentParser(argument_default=argparse.SUPPRESS)
    parser.add_argument("sections", nargs="*", default=[], help=f"of {', '.join(by_name)}")
    parser.add_argument("--sets", nargs="+", choices=NAMES + FIELD, help="only these data sets")
    parser.add_argument("--seeds", type=_positive, help="fits of each detector, for accuracy")
    parser.add_argument("--repeats", type=_positive, help="timed passes, for speed")
    parser.add_argument("--jobs", type=_positive, help="processes, for accuracy")
    parser.add_argument("--retrain", action="store_true", help="time dlib's trainer afresh")
    given = vars(parser.parse_args(arguments))
    chosen = given.pop("sections") or list(by_name)
    if unknown := [name for name in chosen if name not in by_name]:
        parser.error(f"the sections are {', '.join(by_name)}, not {', '.join(unknown)}")
    print(f"Measured on {describe_machine()}.\n")
    try:
        for name in chosen:
            started = perf_counter()
            print(f"## {inspect.getdoc(by_name[name])}\n", flush=True)
            for block in by_name[name](Options(**given)):
                print(f"{block}\n", flush=True)
            print(f"{name} took {perf_counter() - started:.0f} s", file=sys.stderr)
    except MissingDataError as error:
        sys.exit(f"error: {error}")
    except ModuleNotFoundError as error:
        sys.exit(f"error: {error}; the peers come with the extra fasthough[bench]")


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] + ["---:"] * (len(header) - 1), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def percent(*shares: float) -> str:
    """The mean, and the range if there are several."""
    mean = f"{100 * fmean(shares):.1f}"
    return f"{mean} ({100 * min(shares):.1f} to {100 * max(shares):.1f})" if shares[1:] else mean


def milliseconds(timing: Timing) -> str:
    """The median, and half the range of the repeats."""
    return f"{timing.median * 1e3:,.2f} ±{timing.spread / 2:.0%}"


def ratio(slower: Timing, faster: Timing) -> str:
    return f"{slower.median / faster.median:.2f}x"


def _positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be at least 1, not {text}")
    return int(text)
