"""What people see: results on stdout; notes, warnings and progress on stderr."""

import io
import logging
import sys
import unicodedata
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeAlias

Progress: TypeAlias = Callable[[str, int, int], None]

MAX_WARNINGS = 20
# Control and direction marks, line breaks, and the undecodable bytes of a file name.
_UNSAFE_CATEGORIES = {"Cc", "Cf", "Cs", "Zl", "Zp"}


def plain(text: object) -> str:
    """One line that a terminal will show and not obey."""
    return "".join(
        ascii(char)[1:-1] if unicodedata.category(char) in _UNSAFE_CATEGORIES else char
        for char in str(text)
    )


def say(text: object = "") -> None:
    print(plain(text))


def note(text: object) -> None:
    print(plain(text), file=sys.stderr)


def counted(number: int, singular: str, plural: str = "") -> str:
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Names on the left and figures on the right. Nothing is cut to fit the window."""
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(
        *header, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1)
    )
    for column in table.columns[1:]:
        column.justify = "right"
    for row in rows:
        table.add_row(*map(plain, row))
    Console(width=10_000, markup=False, emoji=False, highlight=False).print(table)


@contextmanager
def progress_bar(shown: bool = True) -> Iterator[Progress]:
    """A callback for the library's `progress=`: a bar on a terminal, else a line per stage."""
    if not shown:
        yield lambda stage, done, total: None
    elif sys.stderr.isatty():
        with _live_bar() as report:
            yield report
    else:
        yield _stage_lines()


def _stage_lines() -> Progress:
    seen = set()

    def report(stage: str, done: int, total: int) -> None:
        if stage not in seen:
            seen.add(stage)
            note(f"{stage} ...")

    return report


@contextmanager
def _live_bar() -> Iterator[Progress]:
    from rich import progress
    from rich.console import Console

    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True, soft_wrap=True, markup=False, emoji=False),
        transient=True,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task("starting", total=None)

        def report(stage: str, done: int, total: int) -> None:
            bar.tasks[0].finished_time = None  # or the clock would stop with the first stage
            bar.tasks[0].total = total or None  # A video may not say how long it is.
            bar.update(task, description=plain(stage), completed=done)

        yield report


class _Notes(logging.Handler):
    """Shows warnings, and the kernels' reason for a wait."""

    warned = 0

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.WARNING:
            self.warned += 1
            if self.warned <= MAX_WARNINGS:
                note(f"warning: {record.getMessage()}")
        elif record.name == "fasthough.kernels":
            note(record.getMessage())


@contextmanager
def prepared_terminal() -> Iterator[None]:
    """Route the library's logging and Python's warnings to stderr, a line each."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # By line, so that a closed pipe shows during the command and not as Python exits.
        sys.stdout.reconfigure(line_buffering=True, errors="backslashreplace")
    logger, handler = logging.getLogger("fasthough"), _Notes()
    level = logger.level
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: note(f"warning: {message}")
            yield
    finally:
        if handler.warned > MAX_WARNINGS:
            note(f"{counted(handler.warned - MAX_WARNINGS, 'more warning')} not shown.")
        logger.removeHandler(handler)
        logger.setLevel(level)
        try:
            sys.stdout.flush()
        except OSError:  # already reported; Python would complain of it again as it exits
            sys.stdout = io.StringIO()
