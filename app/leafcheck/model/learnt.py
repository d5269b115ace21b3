"""A folder that `leafcheck learn` wrote: a base model, and what was learnt on top of it."""

import hashlib
import logging
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leafcheck.confidence.params import CalibrationParams, LinearScore
from leafcheck.confidence.scaling import Floats
from leafcheck.confidence.signals import Signals
from leafcheck.errors import ModelError
from leafcheck.model import SHIPPED_MODEL, calibration
from leafcheck.model.arrays import read_arrays, write_arrays
from leafcheck.model.farm import Baseline, Farm, Opinion, Vectors, unit
from leafcheck.model.guide import read_wordings
from leafcheck.model.manifest import Manifest, read_manifest
from leafcheck.model.session import Model, ModelOutput, signals_of
from leafcheck.taxonomy.classes import USUAL_ORDER

FILE_NAME = "learnt.npz"
BASE_FOLDER = "base"
INCOMING_FOLDER = ".incoming"


@dataclass(frozen=True)
class Learnt:
    baseline: Baseline
    added: list[str]  # the classes that the lesson needs, beside the base model's
    farm: Farm | None  # None when no label helped

    def opinion(self, logits: Floats, signals: Signals, embeddings: Vectors) -> Opinion:
        """From the base model's outputs."""
        base = self.baseline.opinion(logits, signals)
        return self.farm.opinion(base, embeddings, self.baseline.classes) if self.farm else base

    def write(self, folder: Path, base_fingerprint: str) -> str:
        """Returns the learnt model's fingerprint."""
        order = [leaf.class_name for leaf in self.baseline.classes.served]
        arrays = {"added": np.array(self.added, str), "order": np.array(order)}
        if self.farm:
            arrays |= {name: np.asarray(value) for name, value in asdict(self.farm).items()}
        write_arrays(folder / FILE_NAME, base_fingerprint, arrays)
        return _fingerprint(base_fingerprint, arrays)


class LearntModel(Model):
    """Its outputs are already calibrated, and its outside classes hold all that is out of scope."""

    def __init__(self, folder: Path, cpus: int = 1) -> None:
        super().__init__(folder / BASE_FOLDER, cpus)
        # A plain model can run on the defaults, but what was learnt would be misread under them.
        for path in (at / calibration.FILE_NAME for at in (folder, folder / BASE_FOLDER)):
            if not path.exists():
                raise ModelError(
                    f"{path} is missing, and a learnt folder gives wrong answers without it. "
                    "Restore it, or run `leafcheck learn` again on your photos."
                )
        base_params = calibration.load_calibration(self, folder / BASE_FOLDER, None)
        self.base_fingerprint = self.fingerprint
        with read_arrays(folder / FILE_NAME, self.fingerprint) as arrays:
            self.fingerprint = self.graph_only_fingerprint = _fingerprint(self.fingerprint, arrays)
            added, order = arrays.pop("added").tolist(), list(arrays.pop("order", USUAL_ORDER))
            farm = Farm(**{name: _field(one) for name, one in arrays.items()}) if arrays else None
            self.learnt = Learnt(Baseline(self.classes, base_params, added, order), added, farm)
            self.classes = self.learnt.baseline.classes
            signals = self.run(np.zeros((self.framing.height, self.framing.width, 3), "u1")).signals
        self.wordings = read_wordings(self.classes, folder)
        _note_older_base(folder, self.manifest)
        version = f"{self.manifest.version}+learnt.{self.fingerprint[:8]}"
        self.manifest = self.manifest.model_copy(update={"version": version})
        self.signal_names = list(signals)

    def run(self, pixels: NDArray[np.uint8], *, alone: bool = False) -> ModelOutput:
        output = super().run(pixels, alone=alone)
        signals = signals_of([output])
        opinion = self.learnt.opinion(output.logits[None], signals, unit(output.embedding[None]))
        logits, signals = opinion.as_outputs(signals)
        own = {name: float(values[0]) for name, values in signals.items()}
        return replace(output, logits=logits[0], signals=own)


def settled(folder: Path) -> Path:
    """Where the model is whole: while one replaces another, that is its own folder inside."""
    return incoming if (incoming := folder / INCOMING_FOLDER).is_dir() else folder


def is_learnt(folder: Path) -> bool:
    return (settled(folder) / FILE_NAME).exists()


def served_order(folder: Path) -> list[str]:
    """The class names of the learnt model there, by index. One that won't open has no users."""
    try:
        model = LearntModel(settled(folder)) if is_learnt(folder) else None
    except ModelError:
        return []
    return [leaf.class_name for leaf in model.classes.served] if model else []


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


def _note_older_base(folder: Path, base: Manifest) -> None:
    shipped = read_manifest(SHIPPED_MODEL)
    if (
        base.name == shipped.name
        and base.version.isdigit()
        and int(base.version) < int(shipped.version)
    ):
        logging.getLogger("leafcheck").warning(
            "%s was learnt on model %s, and this release ships model %s. It works as before. To "
            "move on, run `leafcheck learn` on all your photos with the same --out and no --model.",
            folder,
            base.version,
            shipped.version,
        )


def _field(array: NDArray[Any]) -> Any:
    return array if array.ndim else float(array)


def _fingerprint(base_fingerprint: str, arrays: dict[str, NDArray[Any]]) -> str:
    """Calibration files store it: never change the recipe."""
    digest = hashlib.sha256(base_fingerprint.encode())
    for name in sorted(arrays):
        digest.update(arrays[name].tobytes())
    return digest.hexdigest()[:16]
