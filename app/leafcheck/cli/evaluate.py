from pathlib import Path
from typing import Annotated

import typer

from leafcheck.cli import options
from leafcheck.cli.options import SummaryFormat
from leafcheck.cli.output_file import check_writable, write_atomically
from leafcheck.cli.terminal import note


def evaluate(
    labelled: options.LabelledPhotos,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Also write a page with charts.")
    ] = None,
    output: Annotated[SummaryFormat, typer.Option("--format")] = SummaryFormat.TABLE,
    model: options.ModelFolder = None,
    calibration: options.CalibrationFile = None,
    plant: options.PlantOfLabels = "",
    path_column: options.PathColumn = "path",
    label_column: options.LabelColumn = "label",
    plant_column: options.PlantColumn = None,
) -> None:
    """Measure accuracy and calibration on labelled photos."""
    from leafcheck.cli.labelled import print_figures, untaught_photos
    from leafcheck.confidence.params import CalibrationParams
    from leafcheck.diagnosis.workers import Workers
    from leafcheck.fitting import evaluation
    from leafcheck.fitting.labels import Reading
    from leafcheck.fitting.table import Columns
    from leafcheck.settings import settings_with

    if report:
        check_writable(report, labelled)
    settings = settings_with(model=model, calibration=calibration)
    workers, columns = Workers(settings), Columns(path_column, label_column, plant_column)
    examples, read = untaught_photos(labelled, Reading(columns, plant), workers, settings.model)
    pipeline = workers.pipeline
    data, sources = examples.dataset(pipeline.classes), [photo.source for photo in read.photos]
    answers, defaults = data.answers(pipeline.params), data.answers(CalibrationParams())
    result = evaluation.evaluate(answers, defaults, sources, pipeline.model_name, read.notes)

    if output is SummaryFormat.JSON:
        print(result.model_dump_json(indent=2))
    else:
        for group in result.groups:
            both = {"Value (95% interval)": group.figures, "With defaults": group.with_defaults}
            print_figures(group.name, both)
        for title, per_class in result.class_tables().items():
            print_figures(title, {"Top-1 accuracy": per_class})
    for warning in result.warnings:
        note(warning)
    if report:
        from leafcheck.fitting.report import render_report

        write_atomically(report, render_report(result, answers, defaults, read.photos))
