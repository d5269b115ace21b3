from pathlib import Path
from typing import Annotated

import typer
from pydantic.alias_generators import to_camel

from leafcheck.cli import options
from leafcheck.cli.output_file import check_writable, write_atomically
from leafcheck.cli.terminal import note
from leafcheck.errors import InputError

_FEWEST_RIGHT_IN_A_SAMPLE = 0.1


def calibrate(
    labelled: options.LabelledPhotos,
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where to write the calibration.")],
    error_rate: Annotated[
        float, typer.Option(min=0.001, max=0.5, help="The share of high answers that may be wrong.")
    ] = 0.05,
    refit_signals: Annotated[
        bool,
        typer.Option(
            "--refit-signals",
            help="Also refit the out-of-scope, disease and per-photo temperature weights.",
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
    import numpy as np

    from leafcheck.cli.labelled import observe, print_figures, read_labelled
    from leafcheck.confidence.params import Fit
    from leafcheck.diagnosis.workers import Workers, printable
    from leafcheck.fitting.calibration import Adaptation
    from leafcheck.fitting.evaluation import chance_warnings, figures
    from leafcheck.fitting.explanation import what_changed, what_more_would_do
    from leafcheck.fitting.labels import Reading
    from leafcheck.fitting.table import Columns

    check_writable(out, labelled)
    workers = Workers(options.settings_with(model=model, calibration=calibration))
    classes, start = workers.pipeline.classes, workers.pipeline.params
    reading = Reading(Columns(path_column, label_column, plant_column), plant)
    examples, read = observe(read_labelled(labelled, classes, reading), workers)
    data = examples.dataset(classes)
    in_scope = int(data.in_scope.sum())
    if read.skipped_rows and in_scope - data.mistakes < _FEWEST_RIGHT_IN_A_SAMPLE * in_scope:
        raise InputError(
            "Nearly all the rows that were used correct the model, and the other "
            f"{read.skipped_rows} were skipped. Mistakes alone can't show how often it is right: "
            "also label or confirm a random sample of its right answers."
        )

    # A leaf is evidence once, however often it was photographed.
    distinct = data[np.unique(examples.duplicate_groups(with_given=False))]
    fit = Adaptation(start, distinct, error_rate).fit(refit_signals=refit_signals)
    record = Fit(
        source=printable(Path(labelled.resolve().name)),
        photos=len(examples),
        mistakes=data.mistakes,
        error_rate=error_rate,
        fitted=[to_camel(name) for name in fit.changes],
    )
    params = fit.recorded(record, workers.pipeline.model.fingerprint)
    write_atomically(out, params.model_dump_json(indent=2) + "\n")

    before = data.answers(start)
    columns = {"Before": figures(before), "After": figures(data.answers(params))}
    print_figures(f"These {len(examples)} photos, with 95% intervals", columns)
    for text in what_changed(start, params):
        print(text)
    if not (fit.obstacle or fit.changes):
        print("Nothing changed: these photos give no evidence against the calibration in force.")
    if fit.two_sided and not fit.obstacle:
        print(what_more_would_do(distinct[distinct.in_scope].answers(params), error_rate))
    for text in chance_warnings(before) + fit.notes:
        note(text)
    use = options.serve_command(model=model, calibration=out)
    note(f"Wrote {out}. {f'Use it with: {use}' if fit.changes else 'It changes no answer.'}")
