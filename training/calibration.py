"""Calibrate a new model folder, and store the examples that `leafcheck learn` needs."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from leafcheck.confidence.params import CalibrationParams
from leafcheck.diagnosis.workers import Workers
from leafcheck.fitting.calibration import calibrated
from leafcheck.fitting.examples import Examples, write_examples
from leafcheck.model.calibration import FILE_NAME
from leafcheck.settings import Settings
from training.photos import Photo
from training.recipe import Calibration
from training.samples import Sampler

_EXAMPLES = 1000


def calibrate_folder(folder: Path, photos: Sequence[Photo], recipe: Calibration) -> None:
    (folder / FILE_NAME).unlink(missing_ok=True)
    workers = Workers(Settings(model=folder, calibration=None))
    model = workers.pipeline.model
    data = Examples.observed(workers, [(one.path, one.label) for one in photos]).distinct()
    start = CalibrationParams(**recipe.start, model_fingerprint=model.fingerprint)
    fit = calibrated(
        start, data.dataset(model.classes), "calibration", recipe.error_rate, refit_signals=True
    )
    text = fit.params.model_dump_json(indent=2, exclude={"max_entropy"})
    (folder / FILE_NAME).write_text(text + "\n")


def store_examples(folder: Path, sampler: Sampler) -> None:
    """Drawn as training draws them, so that a large source doesn't crowd out the small ones."""
    count, shares = min(_EXAMPLES, len(sampler.photos)), sampler.weights / sampler.weights.sum()
    rows = np.random.default_rng(0).choice(len(shares), count, replace=False, p=shares)
    photos = (sampler.photos[row] for row in np.sort(rows))
    write_examples(folder, [(photo.path, photo.detail or photo.label) for photo in photos])
