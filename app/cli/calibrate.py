from pathlib import Path
from typing import Annotated

import typer
from pydantic.alias_generators import to_camel

from app.cli.options import CalibrationFile, LabelledPhotos, ModelFolder, settings_with
from app.cli.output_file import check_writable, write_atomically
from app.cli.terminal import note
from app.confidence.params import CalibrationParams, Fit
from app.diagnosis.workers import Workers, printable


def calibrate(
    labelled: LabelledPhotos,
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
    model: ModelFolder = None,
    calibration: CalibrationFile = None,
) -> None:
    """Fit the temperature, the thresholds and the conformal set to labelled photos."""
    from app.cli.labelled import observe_labelled, print_figures
    from app.fitting.calibration import Fitter
    from app.fitting.evaluation import chance_warnings, figures

    check_writable(out, labelled)
    workers = Workers(settings_with(model=model, calibration=calibration))
    data, photos = observe_labelled(labelled, workers)
    start = workers.pipeline.params
    fitter = Fitter(start, error_rate, refit_signals)
    changes, notes = fitter.fit(data)
    for text in chance_warnings(data) + notes:
        note(text)

    after = fitter.cross_validated(data, [photo.group or str(photo.path) for photo in photos])
    columns = {"Before": figures(data.answers(start)), "After (cross-validated)": figures(after)}
    print_figures(f"{len(photos)} photos, with 95% intervals", columns)
    for name, value in changes.items():
        if isinstance(value, float):
            print(f"{to_camel(name)}: {getattr(start, name):.3f} -> {value:.3f}")

    fit = Fit(
        source=printable(Path(labelled.resolve().name)),
        photos=len(photos),
        mistakes=data.mistakes,
        error_rate=error_rate,
        fitted=[to_camel(name) for name in changes],
    )
    provenance = {
        "model_fingerprint": workers.pipeline.model.fingerprint,
        "calibrated": start.calibrated or bool(changes),
        "fitted_on": [*start.fitted_on, fit],
    }
    params = CalibrationParams(**dict(start) | changes | provenance)
    write_atomically(out, params.model_dump_json(indent=2) + "\n")
    note(f"Wrote {out}. Use it with: leafcheck serve --calibration {out}")
