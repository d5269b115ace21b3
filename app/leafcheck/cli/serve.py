from typing import Annotated

import typer

from leafcheck.cli.options import CalibrationFile, ModelFolder


def serve(
    host: Annotated[str | None, typer.Option(show_default="127.0.0.1")] = None,
    port: Annotated[int | None, typer.Option(show_default="8000")] = None,
    model: ModelFolder = None,
    calibration: CalibrationFile = None,
) -> None:
    """Start the HTTP service."""
    from leafcheck.api import server

    server.serve(host=host, port=port, model=model, calibration=calibration)
