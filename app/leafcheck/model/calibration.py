"""Read calibration files, and check that they belong to the model."""

import math
from pathlib import Path

import numpy as np

from leafcheck.confidence.params import CalibrationParams
from leafcheck.confidence.signals import with_derived_signals
from leafcheck.errors import ModelError
from leafcheck.model.documents import read_keys
from leafcheck.model.session import Model
from leafcheck.schema import invalid_as

FILE_NAME = "calibration.json"


def load_calibration(model: Model, folder: Path, override: Path | None) -> CalibrationParams:
    """The defaults, under the model folder's own file, under the keys that `override` sets."""
    params = CalibrationParams()
    own = folder / FILE_NAME
    for path in filter(None, [own if own.exists() else None, override]):
        with invalid_as(ModelError, f"{path} is not a valid calibration"):
            params = params.overlaid(read_keys(path))
        _check_belongs(params, model, path)
    return params.model_copy(update={"max_entropy": math.log(len(model.classes))})


def _check_belongs(params: CalibrationParams, model: Model, path: Path) -> None:
    if params.model_fingerprint not in (None, model.fingerprint, model.graph_only_fingerprint):
        raise ModelError(
            f"{path} was fitted for another model, or for other labels or preprocessing "
            f"(its modelFingerprint is {params.model_fingerprint}; this model's is "
            f"{model.fingerprint}). Either run `leafcheck calibrate` again, without this file, or "
            "serve the model folder that it was fitted for with --model."
        )
    own_signals = dict.fromkeys(model.signal_names, np.zeros(()))
    available = with_derived_signals(
        np.zeros(len(model.classes.scored)), own_signals, model.classes
    )
    if missing := sorted(params.signal_names() - set(available)):
        raise ModelError(f"{path} weighs signals that this model lacks: {', '.join(missing)}.")
