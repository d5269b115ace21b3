"""Options that the commands share."""

import shlex
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

ModelFolder = Annotated[
    Path | None,
    typer.Option("--model", metavar="DIR", help="A model folder, instead of the shipped one."),
]
CalibrationFile = Annotated[
    Path | None,
    typer.Option("--calibration", metavar="FILE", help="A file from `leafcheck calibrate`."),
]
LabelledPhotos = Annotated[
    Path,
    typer.Argument(
        metavar="FOLDER_OR_TABLE",
        exists=True,
        help="A folder with a subfolder for each label, or a TSV, CSV or .xlsx table of labels.",
    ),
]
PlantOfLabels = Annotated[str, typer.Option("--plant", help="The plant of labels that name none.")]
PathColumn = Annotated[str, typer.Option(metavar="NAME", help="The table's column of photos.")]
LabelColumn = Annotated[
    str,
    typer.Option(
        "--label-column",
        "--problem-column",
        metavar="NAME",
        help="Its column of labels, or of problems if it has a column of plants.",
    ),
]
PlantColumn = Annotated[str | None, typer.Option(metavar="NAME", help="Its column of plants.")]
PlantId = Annotated[str, typer.Option("--plant", help="The plant, if known, such as tomato.")]


class SummaryFormat(StrEnum):
    TABLE = "table"
    JSON = "json"


def serve_command(**paths: Path | None) -> str:
    given = (f" --{name} {shlex.quote(str(path))}" for name, path in paths.items() if path)
    return f"leafcheck serve{''.join(given)}"
