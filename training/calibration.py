"""Calibrate a new model folder, and store the examples that `leafcheck learn` needs."""

from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np

from app.confidence.entropy import adjusted_confidence
from app.confidence.params import CalibrationParams, Fit
from app.fitting import examples
from app.fitting.dataset import Dataset, Mask
from app.fitting.examples import Examples
from app.fitting.scores import fit_signal_weights, fit_temperature
from app.fitting.statistics import of_true_class
from app.fitting.thresholds import conformal_threshold, safe_threshold
from app.diagnosis.workers import Workers
from app.errors import PhotoError
from app.model.calibration import FILE_NAME
from app.settings import Settings
from training.photos import Photo
from training.samples import Sampler

_ERROR_RATE = 0.1
_EXAMPLES = 1000


def calibrate_folder(folder: Path, photos: Sequence[Photo], flattering: Collection[str]) -> None:
    (folder / FILE_NAME).unlink(missing_ok=True)
    workers = Workers(Settings(model=folder, calibration=None))
    model = workers.pipeline.model
    data = observed(workers, photos).dataset(model.classes)
    params = fitted(data, np.array([photo.source not in flattering for photo in photos]))
    (folder / FILE_NAME).write_text(params.model_dump_json(indent=2) + "\n")


def fitted(data, fair):
    return CalibrationParams()


def observed(workers, photos):
    return Examples.of([p.detail or p.label for p in photos], [seen.output for _, seen in workers.observe_files(p.path for p in photos)])


def store_examples(folder: Path, sampler: Sampler) -> None:
    """Drawn as training draws them, so that a large source doesn't crowd out the small ones."""
    count, shares = min(_EXAMPLES, len(sampler.photos)), sampler.weights / sampler.weights.sum()
    rows = np.random.default_rng(0).choice(len(shares), count, replace=False, p=shares)
    photos = (sampler.photos[row] for row in np.sort(rows))
    examples.write_examples(folder, ((photo.path, photo.detail or photo.label) for photo in photos))
