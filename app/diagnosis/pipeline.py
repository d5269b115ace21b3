"""The one path from a photo's bytes to a diagnosis."""

import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from app.confidence.belief import Belief, calibrate, narrow_to_plant
from app.confidence.entropy import entropy, entropy_confidence, plausible_classes
from app.confidence.pooling import pool
from app.confidence.scaling import Floats
from app.confidence.verdict import UNUSABLE, Decision, decide
from app.diagnosis.replies import (
    AppliedCalibration,
    Confidence,
    Diagnosis,
    ModelName,
    OutsideClass,
    PhotoResult,
    Prediction,
)
from app.images import decode
from app.model.calibration import load_calibration
from app.model.session import Model, ModelOutput
from app.text.messages import message, set_aside_note

DEFAULT_TOP_K = 5


@dataclass(frozen=True)
class Observation:
    """What the model made of one photo, before calibration."""

    filename: str
    output: ModelOutput
    box: tuple[float, float, float, float]  # what the model saw, as fractions of the upright photo
    decoding_s: float
    inference_s: float


def stacked(observations: Sequence[Observation]) -> tuple[Floats, dict[str, Floats]]:
    """Logits and signals, with one row for each photo."""
    outputs = [observation.output for observation in observations]
    signals = {
        name: np.array([out.signals[name] for out in outputs]) for name in outputs[0].signals
    }
    return np.array([out.logits for out in outputs]), signals


class Pipeline:
    def __init__(self, model_folder: Path, calibration: Path | None = None, cpus: int = 1) -> None:
        self.model = Model(model_folder, cpus)
        self.classes = self.model.classes
        self.params = load_calibration(self.model, model_folder, calibration)
        self.model_name = ModelName(
            name=self.model.manifest.name, version=self.model.manifest.version
        )

    def observe(
        self,
        filename: str,
        data: bytes,
        reserve_memory: Callable[[int], AbstractContextManager[object]] = nullcontext,
        is_alone: Callable[[], bool] = lambda: False,
    ) -> Observation:
        """The slow half, safe to call from several threads."""
        started = time.perf_counter()
        photo = decode(data, self.model.framing, reserve_memory=reserve_memory)
        decoded = time.perf_counter()
        output = self.model.run(photo.pixels, alone=is_alone())
        return Observation(
            filename, output, photo.box, decoded - started, time.perf_counter() - decoded
        )

    def diagnose(
        self,
        observations: Sequence[Observation],
        plant: int | None = None,
        top_k: int = DEFAULT_TOP_K,
    ) -> Diagnosis:
        """One answer from photos of one plant; `plant` is a position in classes.plant_ids."""

        def hinted(belief: Belief) -> Belief:
            return belief if plant is None else narrow_to_plant(belief, plant, self.params)

        beliefs = calibrate(*stacked(observations), self.params, self.classes)
        photos = [
            self._photo_result(observation.filename, hinted(beliefs[row]))
            for row, observation in enumerate(observations)
        ]
        # With no usable photo, the first speaks for all: an average could pass for a leaf.
        rows = [row for row, photo in enumerate(photos) if photo.used] or [0]
        embeddings = np.array([observations[row].output.embedding for row in rows])
        belief = hinted(pool(beliefs[rows], embeddings, self.params))

        decision, probabilities = decide(belief, self.params), belief.probabilities
        nats = float(entropy(probabilities))
        likeliest = np.argsort(-probabilities, kind="stable")[:top_k]
        words = message(decision, probabilities, self.classes)
        if 0 < len(unused := [photo.filename for photo in photos if not photo.used]) < len(photos):
            words += set_aside_note(unused)
        return Diagnosis(
            verdict=decision.verdict,
            reasons=decision.reasons,
            message=words,
            predictions=[Prediction.of(index, probabilities, self.classes) for index in likeliest],
            confidence=_confidence(decision, probabilities, nats),
            calibration=AppliedCalibration(
                temperature=float(belief.temperature),
                entropy=nats,
                entropy_confidence=float(entropy_confidence(probabilities)),
            ),
            disease_probability=float(belief.disease),
            out_of_scope_probability=float(belief.out_of_scope),
            outside_class=_outside_class(belief),
            plausible_classes=plausible_classes(probabilities, self.params.plausible_threshold),
            probabilities=probabilities.tolist(),
            photos=photos,
            inference_time_ms=1000 * sum(observation.inference_s for observation in observations),
            model=self.model_name,
        )

    def _photo_result(self, filename: str, belief: Belief) -> PhotoResult:
        decision = decide(belief, self.params)
        return PhotoResult(
            filename=filename,
            verdict=decision.verdict,
            reasons=decision.reasons,
            prediction=Prediction.of(decision.class_index, belief.probabilities, self.classes),
            used=UNUSABLE.isdisjoint(decision.reasons),
        )


def _confidence(decision: Decision, probabilities: Floats, nats: float) -> Confidence:
    return Confidence(
        raw=probabilities[decision.class_index],
        adjusted=decision.adjusted,
        label=decision.label,
        entropy=nats,
        class_index=decision.class_index,
    )


def _outside_class(belief: Belief) -> OutsideClass | None:
    for index in np.flatnonzero(belief.outside > 0.5):
        if (info := belief.classes.outside[index]).is_named:
            return OutsideClass(**asdict(info), probability=belief.outside[index])
    return None
