"""The commands, gathered."""

from typing import Annotated

import typer

import fasthough
from fasthough.cli.bench import bench
from fasthough.cli.demo import demo
from fasthough.cli.detect import detect
from fasthough.cli.evaluate import evaluate
from fasthough.cli.explain import explain
from fasthough.cli.profile import profile
from fasthough.cli.train import train

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (demo, train, detect, evaluate, explain, bench, profile):
    app.command()(command)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"fasthough {fasthough.__version__}")
        raise typer.Exit


@app.callback(help=fasthough.__doc__)
def _common(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None: ...
