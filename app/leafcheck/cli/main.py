"""The `leafcheck` command."""

import sys
import warnings
from importlib import import_module
from typing import Annotated

import typer

import leafcheck

# Each is the function of that name in the module of that name.
_COMMANDS = {
    "serve": "Start the HTTP service.",
    "identify": "Diagnose photos.",
    "series": "Follow a plant through a folder of photos.",
    "learn": "Teach the model your own photos and labels.",
    "calibrate": "Fit the model's confidence to labelled photos.",
    "evaluate": "Measure accuracy and calibration on labelled photos.",
}


def main() -> None:
    # Pillow warns about odd metadata, and quotes it.
    warnings.filterwarnings("ignore", module=r"PIL\.")
    cli = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
    cli.callback()(_options)
    for name, summary in _COMMANDS.items():
        # Commands need heavy libraries, so one that isn't asked for is only listed.
        module = import_module(f"leafcheck.cli.{name}") if name in sys.argv else None
        cli.command(name, short_help=summary)(getattr(module, name) if module else lambda: None)
    try:
        cli()
    except leafcheck.LeafcheckError as error:
        from leafcheck.cli.terminal import note

        for fault in error.args:
            note(f"Error: {fault}")
        sys.exit(2)


def _print_versions(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"leafcheck {version('leafcheck')}")
        model = leafcheck.load(threads=1).model
        print(f"model {model.name} {model.version}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_versions, help="Show the version and the model."),
    ] = False,
) -> None:
    """Diagnose plant diseases from leaf photos."""
