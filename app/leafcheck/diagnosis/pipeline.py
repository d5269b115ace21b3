"""The one path from a photo's bytes to a diagnosis."""

import base64
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path

import numpy as np
from pydantic import MISSING

from leafcheck.confidence.belief import Belief, calibrate, narrow_to_plant
from leafcheck.confidence.entropy import entropy, entropy_confidence, plausible_classes
from leafcheck.confidence.pooling import pool, rows_to_use
from leafcheck.confidence.scaling import Floats
from leafcheck.confidence.verdict import Decision, decide
from leafcheck.diagnosis.replies import (
    AppliedCalibration,
    Confidence,
    Diagnosis,
    ModelName,
    OutsideClass,
    PhotoResult,
    Prediction,
    SymptomMap,
)
from leafcheck.images import decode
from leafcheck.model.calibration import load_calibration
from leafcheck.model.labels import ClassInfo
from leafcheck.model.learnt import open_model
from leafcheck.model.session import ModelOutput
from leafcheck.text.languages import Language, negotiate
from leafcheck.text.messages import message, set_aside_notes
from leafcheck.text.names import named
from leafcheck.text.situations import message_key

DEFAULT_TOP_K = 5


@dataclass(frozen=True)
class Observation:
    """What the model made of one photo, before calibration."""

    filename: str
    output: ModelOutput
    box: tuple[float, float, float, float]  # what the model saw, as fractions of the upright photo
    decoding_s: float
    inference_s: float
    taken_at: datetime | None = None
    preview: bytes | None = None


def stacked(observations: Sequence[Observation]) -> tuple[Floats, dict[str, Floats]]:
    """Logits and signals, with one row for each photo."""
    outputs = [observation.output for observation in observations]
    signals = {
        name: np.array([out.signals[name] for out in outputs]) for name in outputs[0].signals
    }
    return np.array([out.logits for out in outputs]), signals


class Pipeline:
    def __init__(self, model_folder: Path, calibration: Path | None = None, cpus: int = 1) -> None:
        self.model = open_model(model_folder, cpus)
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
        *,
        preview: bool = False,
    ) -> Observation:
        """The slow half, safe to call from several threads."""
        started = time.perf_counter()
        photo = decode(data, self.model.framing, preview=preview, reserve_memory=reserve_memory)
        decoded = time.perf_counter()
        output = self.model.run(photo.pixels, alone=is_alone())
        times = decoded - started, time.perf_counter() - decoded
        return Observation(filename, output, photo.box, *times, photo.taken_at, photo.preview)

    def diagnose(
        self,
        observations: Sequence[Observation],
        plant: int | None = None,
        top_k: int = DEFAULT_TOP_K,
        *,
        language: Language | None = None,
        symptom_map: bool = False,
    ) -> Diagnosis:
        """One answer from photos of one plant; `plant` is a position in classes.plant_ids."""
        language, plant_is_named = language or negotiate(), plant is not None

        def hinted(belief: Belief) -> Belief:
            return belief if plant is None else narrow_to_plant(belief, plant, self.params)

        beliefs = calibrate(*stacked(observations), self.params, self.classes)
        own_beliefs = [hinted(beliefs[row]) for row in range(len(observations))]
        decisions = [decide(own, self.params) for own in own_beliefs]
        used = rows_to_use(decisions, beliefs.disease, plant_is_named=plant_is_named)
        # With no usable photo, the first speaks for all: an average could pass for a leaf.
        rows = used or [0]
        embeddings = np.array([observations[row].output.embedding for row in rows])
        belief = hinted(pool(beliefs[rows], embeddings, self.params))

        decision, probabilities = decide(belief, self.params), belief.probabilities
        nats = float(entropy(probabilities))
        likeliest = np.argsort(-probabilities, kind="stable")[:top_k]
        outside = _likely_outside(belief)
        key = message_key(decision, belief, self.params, outside, plant_is_named=plant_is_named)
        set_aside = {row: own.reasons for row, own in enumerate(decisions) if row not in used}
        filenames = [observation.filename for observation in observations]
        notes = set_aside_notes(filenames, set_aside, language) if used else []
        photos = [
            _photo_result(*photo, language, used=row in used, symptom_map=symptom_map)
            for row, photo in enumerate(zip(observations, own_beliefs, decisions, strict=True))
        ]
        return Diagnosis(
            verdict=decision.verdict,
            reasons=decision.reasons,
            message=" ".join([message(key, belief, outside, language), *notes]),
            message_key=key,
            predictions=[
                Prediction.of(index, probabilities, self.classes, language) for index in likeliest
            ],
            confidence=_confidence(decision, probabilities, nats),
            calibration=AppliedCalibration(
                temperature=float(belief.temperature),
                entropy=nats,
                entropy_confidence=float(entropy_confidence(probabilities)),
            ),
            disease_probability=float(belief.disease),
            out_of_scope_probability=float(belief.out_of_scope),
            outside_class=_outside_class(outside, belief, language) if outside else None,
            plausible_classes=plausible_classes(probabilities, self.params.plausible_threshold),
            probabilities=probabilities.tolist(),
            photos=photos,
            inference_time_ms=1000 * sum(observation.inference_s for observation in observations),
            model=self.model_name,
        )


def _photo_result(
    seen: Observation,
    belief: Belief,
    decision: Decision,
    language: Language,
    *,
    used: bool,
    symptom_map: bool,
) -> PhotoResult:
    jpeg = base64.b64encode(seen.preview or b"").decode()
    return PhotoResult(
        filename=seen.filename,
        verdict=decision.verdict,
        reasons=decision.reasons,
        prediction=Prediction.of(
            decision.class_index, belief.probabilities, belief.classes, language
        ),
        used=used,
        taken_at=seen.taken_at.isoformat() if seen.taken_at else None,
        symptom_map=_symptom_map(seen) if symptom_map else MISSING,
        preview=f"data:image/jpeg;base64,{jpeg}" if jpeg else MISSING,
    )


def _symptom_map(seen: Observation) -> SymptomMap | None:
    if (scores := seen.output.symptoms) is None:
        return None
    return SymptomMap(box=seen.box, cells=np.nan_to_num(scores).clip(0, 1).round(3).tolist())


def _confidence(decision: Decision, probabilities: Floats, nats: float) -> Confidence:
    return Confidence(
        raw=probabilities[decision.class_index],
        adjusted=decision.adjusted,
        label=decision.label,
        entropy=nats,
        class_index=decision.class_index,
    )


def _likely_outside(belief: Belief) -> ClassInfo | None:
    likely = (belief.classes.outside[index] for index in np.flatnonzero(belief.outside > 0.5))
    return next((info for info in likely if info.is_named), None)


def _outside_class(info: ClassInfo, belief: Belief, language: Language) -> OutsideClass:
    fields = asdict(info) | named(info, language)
    return OutsideClass(**fields, probability=belief.outside.max())
