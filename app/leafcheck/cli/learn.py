from pathlib import Path
from typing import Annotated

import typer

from leafcheck.cli import options


def learn(
    labelled: options.LabelledPhotos,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write the model folder.")],
    model: options.ModelFolder = None,
    calibration: options.CalibrationFile = None,
    plant: options.PlantOfLabels = "",
    path_column: options.PathColumn = "path",
    label_column: options.LabelColumn = "label",
    plant_column: options.PlantColumn = None,
) -> None:
    """Write a model folder that is better on your photos, and serves the labels that they add."""
    from leafcheck.cli.learning import learn_into
    from leafcheck.fitting.labels import Reading
    from leafcheck.fitting.table import Columns
    from leafcheck.settings import settings_with

    columns = Columns(path_column, label_column, plant_column)
    settings = settings_with(model=model, calibration=calibration)
    learn_into(out, labelled, Reading(columns, plant, takes_new_labels=True), settings)
