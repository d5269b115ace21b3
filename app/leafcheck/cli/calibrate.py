from pathlib import Path
from typing import Annotated

import typer

from leafcheck.cli import options
from leafcheck.cli.output_file import check_writable, write_atomically
from leafcheck.cli.terminal import note
from leafcheck.errors import InputError

_FEWEST_RIGHT_IN_A_SAMPLE = 0.1


def calibrate(
    labelled: options.LabelledPhotos,
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where to write the calibration.")],
    error_rate: Annotated[
        float,
        typer.Option(min=0.001, max=0.5, help="The share of high disease names that may be wrong."),
    ] = 0.05,
    refit_signals: Annotated[
        bool,
        typer.Option(
            "--refit-signals",
            help="Also refit the out-of-scope scores, and a disease score if there is one.",
        ),
    ] = False,
    model: options.ModelFolder = None,
    calibration: options.CalibrationFile = None,
    plant: options.PlantOfLabels = "",
    path_column: options.PathColumn = "path",
    label_column: options.LabelColumn = "label",
    plant_column: options.PlantColumn = None,
) -> None:
    """Adapt the temperature and the thresholds to labelled photos, as far as they give evidence."""
    from leafcheck.cli.labelled import print_figures, untaught_photos
    from leafcheck.diagnosis.workers import Workers, printable
    from leafcheck.fitting.calibration import calibrated
    from leafcheck.fitting.evaluation import chance_warnings, figures
    from leafcheck.fitting.explanation import what_changed, what_was_shown
    from leafcheck.fitting.labels import Reading
    from leafcheck.fitting.table import Columns
    from leafcheck.settings import settings_with

    check_writable(out, labelled)
    settings = settings_with(model=model, calibration=calibration)
    workers, columns = Workers(settings), Columns(path_column, label_column, plant_column)
    classes, start = workers.pipeline.classes, workers.pipeline.params
    examples, read = untaught_photos(labelled, Reading(columns, plant), workers, settings.model)
    data = examples.dataset(classes)
    in_scope = int(data.in_scope.sum())
    if read.skipped_rows and in_scope - data.mistakes < _FEWEST_RIGHT_IN_A_SAMPLE * in_scope:
        raise InputError(
            "Nearly all the rows that were used correct the model, and the other "
            f"{read.skipped_rows} were skipped. Mistakes alone can't show how often it is right: "
            "also label or confirm a random sample of its right answers."
        )

    distinct, source = (
        examples.distinct().dataset(classes),
        printable(Path(labelled.resolve().name)),
    )
    fit = calibrated(start, distinct, source, error_rate, refit_signals=refit_signals)
    params = fit.params.model_copy(update={"model_fingerprint": workers.pipeline.model.fingerprint})
    write_atomically(out, params.model_dump_json(indent=2) + "\n")

    before, record = data.answers(start), params.fitted_on[-1]
    both = {"Before": figures(before), "After": figures(data.answers(params))}
    print_figures(f"These {len(examples)} photos, with 95% intervals", both)
    for text in what_changed(start, params):
        print(text)
    if fit.names:
        print(what_was_shown(fit.names, record))
    for text in chance_warnings(before) + fit.notes:
        note(text)
    use = options.serve_command(model=model, calibration=out)
    note(f"Wrote {out}. {f'Use it with: {use}' if record.fitted else 'It changes no answer.'}")
