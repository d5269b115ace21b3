"""Calibrate a new model folder, and store the examples that `leafcheck learn` needs."""

from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np
from pydantic.alias_generators import to_camel

from leafcheck.confidence.entropy import adjusted_confidence
from leafcheck.confidence.params import CalibrationParams, Fit, LinearScore, ScopeScores
from leafcheck.diagnosis.workers import Workers
from leafcheck.fitting.calibration import Adaptation
from leafcheck.fitting.dataset import Dataset, Mask
from leafcheck.fitting.examples import Examples, write_examples
from leafcheck.fitting.labels import LAB_SOURCE
from leafcheck.fitting.scores import fit_signal_weights, fit_temperature
from leafcheck.fitting.thresholds import safe_threshold
from leafcheck.model.calibration import FILE_NAME
from leafcheck.settings import Settings
from training.photos import Photo
from training.samples import Sampler

_ERROR_RATE = 0.08
_EXAMPLES = 1000
# The model's own scores stay in force where there are too few photos to fit better ones.
_AS_TRAINED = CalibrationParams(
    disease_score=LinearScore(weights={"sick": 1}),
    scope_scores=ScopeScores(
        not_a_leaf=LinearScore(weights={"notALeaf": 1}),
        other_plant=LinearScore(weights={"otherPlant": 1}),
        other_disease=LinearScore(weights={"otherDisease": 1}),
    ),
    # Naming a disease on the wrong plant costs about three times a needless refusal.
    unfamiliar_plant_threshold=0.25,
    unfamiliar_symptoms_threshold=0.25,
)


def calibrate_folder(folder: Path, photos: Sequence[Photo], flattering: Collection[str]) -> None:
    """`flattering` are the sources whose camera and ground the model has seen."""
    (folder / FILE_NAME).unlink(missing_ok=True)
    workers = Workers(Settings(model=folder, calibration=None))
    model = workers.pipeline.model
    data = Examples.observed(workers, [(one.path, one.label) for one in photos])
    fair = np.array([photo.source not in flattering for photo in photos])
    outdoors = np.array([photo.source != LAB_SOURCE for photo in photos])
    params = _fitted(data.dataset(model.classes), outdoors, fair)
    own = params.model_copy(update={"model_fingerprint": model.fingerprint})
    (folder / FILE_NAME).write_text(own.model_dump_json(indent=2, exclude={"max_entropy"}) + "\n")


def _fitted(everything: Dataset, outdoors: Mask, fair: Mask) -> CalibrationParams:
    changes = fit_signal_weights(everything, _AS_TRAINED)
    changes.pop("disease_score", None)  # seen farms would make it too sure of new ones
    changes["temperature"] = fit_temperature(everything, _AS_TRAINED.model_copy(update=changes))
    scaled = _AS_TRAINED.model_copy(update=changes)
    changes |= Adaptation(scaled, everything[fair]).fit_thresholds().changes

    # Growers bring other plants and problems too, so those count against the `high` threshold.
    leaves = everything[outdoors & (everything.labels != everything.classes.not_a_leaf)]
    probabilities = leaves.beliefs(scaled).probabilities
    wrong = probabilities.argmax(axis=1) != leaves.labels
    high = safe_threshold(adjusted_confidence(probabilities, scaled), wrong, _ERROR_RATE) or 1.0
    high = max(high, changes.get("confidence_medium", 0), scaled.confidence_high)
    changes |= {"confidence_high": high, "confidence_high_healthy": high}
    fit = Fit(
        source="calibration",
        photos=len(everything.labels),
        mistakes=everything.mistakes,
        error_rate=_ERROR_RATE,
        fitted=list(map(to_camel, changes)),
    )
    return CalibrationParams(**dict(scaled) | changes | {"calibrated": True, "fitted_on": [fit]})


def store_examples(folder: Path, sampler: Sampler) -> None:
    """Drawn as training draws them, so that a large source doesn't crowd out the small ones."""
    count, shares = min(_EXAMPLES, len(sampler.photos)), sampler.weights / sampler.weights.sum()
    rows = np.random.default_rng(0).choice(len(shares), count, replace=False, p=shares)
    photos = (sampler.photos[row] for row in np.sort(rows))
    write_examples(folder, [(photo.path, photo.detail or photo.label) for photo in photos])
