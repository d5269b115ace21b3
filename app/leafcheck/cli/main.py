"""The `leafcheck` command. Heavy imports wait inside the command that needs them."""

import sys
import warnings

import typer

from leafcheck.cli.calibrate import calibrate
from leafcheck.cli.evaluate import evaluate
from leafcheck.cli.identify import identify
from leafcheck.cli.learn import learn
from leafcheck.cli.series import series
from leafcheck.cli.serve import serve
from leafcheck.cli.terminal import note
from leafcheck.errors import LeafcheckError


def main() -> None:
    # Pillow warns about odd metadata, and quotes it.
    warnings.filterwarnings("ignore", module=r"PIL\.")
    cli = typer.Typer(
        help="Diagnose plant diseases from leaf photos.",
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
    )
    for command in (serve, identify, series, learn, calibrate, evaluate):
        cli.command()(command)
    try:
        cli()
    except LeafcheckError as error:
        for fault in error.args:
            note(f"Error: {fault}")
        sys.exit(2)
