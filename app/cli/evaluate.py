from pathlib import Path
from typing import Annotated

import typer

from app.cli.options import (
    CalibrationFile,
    LabelledPhotos,
    ModelFolder,
    SummaryFormat,
    settings_with,
)
from app.cli.output_file import check_writable, write_atomically
from app.cli.terminal import note
from app.diagnosis.workers import Workers


def evaluate(
    labelled: LabelledPhotos,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Also write a page with charts.")
    ] = None,
    output: Annotated[SummaryFormat, typer.Option("--format")] = SummaryFormat.TABLE,
    model: ModelFolder = None,
    calibration: CalibrationFile = None,
) -> None:
    """Measure accuracy and calibration on labelled photos."""
    from app.cli.labelled import observe_labelled, print_figures
    from app.fitting import evaluation

    if report:
        check_writable(report, labelled)
    workers = Workers(settings_with(model=model, calibration=calibration))
    data, photos = observe_labelled(labelled, workers)
    pipeline, sources = workers.pipeline, [photo.source for photo in photos]
    result = evaluation.evaluate(data, sources, pipeline.params, pipeline.model_name)

    if output is SummaryFormat.JSON:
        print(result.model_dump_json(indent=2))
    else:
        for group in result.groups:
            columns = {"Value (95% interval)": group.figures, "With defaults": group.with_defaults}
            print_figures(group.name, columns)
        print_figures("By class", {"Top-1 accuracy": result.per_class})
    for warning in result.warnings:
        note(warning)
    if report:
        from app.fitting.report import render_report

        write_atomically(report, render_report(result, data, photos, pipeline.params))
