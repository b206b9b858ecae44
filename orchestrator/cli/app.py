"""The commands and their options. Each imports what it needs late, to start quickly."""

import logging
import signal
import sys
from pathlib import Path
from typing import Annotated

import typer

from contactor_hil.fmus.errors import BadInputError, Place
from contactor_hil.fmus.version import TOOL

BAD_INPUT, INVALID_RUN = 2, 3
_EXIT_STATUS = {"passed": 0, "failed": 1, "invalid": INVALID_RUN}

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(asked: bool) -> None:
    if asked:
        print(TOOL)
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Co-simulate a contactor from FMUs, and judge the result.

    Exit status: 0 passed, 1 an expectation failed, 2 bad input, 3 invalid run.
    """


@app.command()
def run(
    scenario: Annotated[str, typer.Argument(help="A file, a shipped scenario's name, or an FMU.")],
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Folder for the results. Default: a new one in results/."),
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="C.VAR=VALUE", help="Set a start value. Repeatable."),
    ] = None,
    use: Annotated[
        list[str] | None,
        typer.Option(
            metavar="C=SOURCE", help="Swap in a built-in model, FILE.fmu or FILE.py:Class."
        ),
    ] = None,
    step: Annotated[str | None, typer.Option(metavar="T", help="Base step, such as 50us.")] = None,
    stop: Annotated[str | None, typer.Option(metavar="T", help="Stop time, such as 2s.")] = None,
    no_report: Annotated[bool, typer.Option("--no-report", help="Skip report.html.")] = False,
) -> None:
    """Run a scenario, print its metrics and verdict, and write its results."""
    from ..api import require_stop
    from ..results.recording import new_folder
    from ..simulation import Simulation, prepare
    from .printing import print_result, progress

    experiment = prepare(scenario, _pairs("--set", settings), _pairs("--use", use), step, stop)
    end = require_stop(experiment)
    folder = out or new_folder(Path("results"), experiment.draft.name)
    try:
        simulation = Simulation._of(experiment, folder, not no_report)
    except BadInputError:
        if out is None and not any(folder.iterdir()):
            folder.rmdir()
        raise
    with simulation, progress(end, experiment.time) as on_progress:
        result, _ = simulation._run_to_stop(on_progress)
    print_result(result.summary, folder)
    raise typer.Exit(_EXIT_STATUS[result.verdict])


@app.command()
def build(
    models: Annotated[
        list[str] | None,
        typer.Argument(metavar="[MODEL]...", help="Built-in names or FILE.py:Class. Default: all."),
    ] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Folder for the FMUs.")] = Path("fmu"),
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="VAR=VALUE", help="Change a start value. Repeatable."),
    ] = None,
) -> None:
    """Build models as FMUs."""
    from .. import building

    for file in building.build(*models or (), out=out, set=_pairs("--set", settings)):
        print(file)


@app.command("list")
def list_shipped() -> None:
    """List the shipped scenarios, systems and models."""
    from ..catalogue import shipped
    from .printing import print_shipped

    print_shipped(shipped())


@app.command()
def inspect(
    target: Annotated[str, typer.Argument(help="A model, an FMU, a system or a scenario.")],
) -> None:
    """Show a model's variables, or check a scenario and show its system."""
    from .. import catalogue
    from .printing import print_inspection

    print_inspection(catalogue.inspect(target))


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(help="Where the project goes.")] = Path(),
) -> None:
    """Start a project with a scenario, an input table and a model of your own."""
    from .. import catalogue

    for file in catalogue.init(folder):
        print(file)
    print(f"Next: chil run {folder / 'scenario.yaml'}")


def _pairs(option: str, given: list[str] | None) -> dict[str, str]:
    pairs = {}
    for text in given or ():
        name, equals, value = text.partition("=")
        if not equals or not name.strip():
            raise BadInputError("expected NAME=VALUE", Place(f"{option} {text}"))
        pairs[name.strip()] = value.strip()
    return pairs


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    # A CI job that is cancelled keeps its results, as after Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    logger = logging.getLogger("contactor_hil")
    logger.addHandler(logging.StreamHandler())
    logger.setLevel(logging.INFO)
    try:
        app(prog_name="chil")
    except BadInputError as error:
        for problem in error.problems:
            print(f"error: {problem}", file=sys.stderr)
        sys.exit(BAD_INPUT)
