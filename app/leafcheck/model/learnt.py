"""A folder that `leafcheck learn` wrote: a base model, and what was learnt on top of it."""

import hashlib
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leafcheck.confidence.params import CalibrationParams, LinearScore
from leafcheck.model.arrays import read_arrays, write_arrays
from leafcheck.model.calibration import load_calibration
from leafcheck.model.farm import Baseline, Farm, unit
from leafcheck.model.guide import guided_classes
from leafcheck.model.session import Model, ModelOutput

FILE_NAME = "learnt.npz"
BASE_FOLDER = "base"


class LearntModel(Model):
    """Its outputs are already calibrated, and its outside classes hold all that is out of scope."""

    def __init__(self, folder: Path, cpus: int = 1) -> None:
        super().__init__(folder / BASE_FOLDER, cpus)
        base_params = load_calibration(self, folder / BASE_FOLDER, None)
        with read_arrays(folder / FILE_NAME, self.fingerprint) as arrays:
            self.fingerprint = self.release_1_fingerprint = _fingerprint(self.fingerprint, arrays)
            self.baseline = Baseline(self.classes, base_params, arrays.pop("added").tolist())
            self.farm = Farm(**{name: _field(array) for name, array in arrays.items()})
            self.classes = self.baseline.classes
            signals = self.run(np.zeros((self.framing.height, self.framing.width, 3), "u1")).signals
        self.guided_classes = guided_classes(self.classes, folder)
        version = f"{self.manifest.version}+learnt.{self.fingerprint[:8]}"
        self.manifest = self.manifest.model_copy(update={"version": version})
        self.signal_names = list(signals)

    def run(self, pixels: NDArray[np.uint8], *, alone: bool = False) -> ModelOutput:
        output = super().run(pixels, alone=alone)
        signals = {name: np.array([value]) for name, value in output.signals.items()}
        base = self.baseline.opinion(output.logits[None], signals)
        opinion = self.farm.opinion(base, unit(output.embedding[None]), self.classes)
        logits, signals = opinion.as_outputs(signals)
        own = {name: float(values[0]) for name, values in signals.items()}
        return replace(output, logits=logits[0], signals=own)


def is_learnt(folder: Path) -> bool:
    return (folder / FILE_NAME).exists()


def open_model(folder: Path, cpus: int = 1) -> Model:
    return (LearntModel if is_learnt(folder) else Model)(folder, cpus)


def as_learnt(params: CalibrationParams) -> CalibrationParams:
    """The same thresholds, for outputs that need no scaling and no scores."""
    return params.model_copy(
        update={
            "calibrated": True,
            "temperature": 1.0,
            "temperature_weights": {},
            "disease_score": LinearScore(weights={"sick": 1}),
            "scope_scores": None,
        }
    )


def write_learnt(folder: Path, base_fingerprint: str, added: list[str], farm: Farm) -> str:
    """Returns the learnt model's fingerprint."""
    arrays = {name: np.asarray(value) for name, value in asdict(farm).items()}
    arrays["added"] = np.array(added, str)
    write_arrays(folder / FILE_NAME, base_fingerprint, arrays)
    return _fingerprint(base_fingerprint, arrays)


def _field(array: NDArray[Any]) -> Any:
    return array if array.ndim else float(array)


def _fingerprint(base_fingerprint: str, arrays: dict[str, NDArray[Any]]) -> str:
    """Calibration files store it: never change the recipe."""
    digest = hashlib.sha256(base_fingerprint.encode())
    for name in sorted(arrays):
        digest.update(arrays[name].tobytes())
    return digest.hexdigest()[:16]
