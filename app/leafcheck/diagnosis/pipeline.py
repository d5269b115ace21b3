"""The one path from a photo's bytes to a diagnosis."""

import base64
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from operator import itemgetter
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydantic import MISSING

from leafcheck.confidence.belief import Belief
from leafcheck.confidence.entropy import entropy, entropy_confidence, plausible_classes
from leafcheck.confidence.pooling import pool, rows_to_use
from leafcheck.confidence.scaling import Floats
from leafcheck.confidence.verdict import Decision, decide
from leafcheck.confidence.weighing import calibrate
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
from leafcheck.diagnosis.symptom_map import symptom_map_of
from leafcheck.images import decode
from leafcheck.images.sketch import sketch_of
from leafcheck.model.calibration import load_calibration
from leafcheck.model.learnt import open_model, settled
from leafcheck.model.session import ModelOutput, signals_of
from leafcheck.taxonomy.labels import ClassInfo
from leafcheck.text.languages import Language
from leafcheck.text.messages import message, set_aside_notes
from leafcheck.text.names import named
from leafcheck.text.offer import Offer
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
    sketch: NDArray[np.int8] | None = None

    def symptom_map(self) -> SymptomMap | None:
        scores = self.output.symptoms
        return None if scores is None else symptom_map_of(scores, self.box)


class Pipeline:
    def __init__(self, model_folder: Path, calibration: Path | None = None, cpus: int = 1) -> None:
        model_folder = settled(model_folder)
        self.model = open_model(model_folder, cpus)
        self.classes = self.model.classes
        self.languages = Offer(self.model.wordings)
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
        sketched: bool = False,
    ) -> Observation:
        """The slow half, safe to call from several threads."""
        started = time.perf_counter()
        photo = decode(data, self.model.framing, preview=preview, reserve_memory=reserve_memory)
        decoded = time.perf_counter()
        output = self._run(photo.pixels, alone=is_alone())
        times = decoded - started, time.perf_counter() - decoded
        sketch = sketch_of(photo.pixels) if sketched else None
        return Observation(
            filename, output, photo.box, *times, photo.taken_at, photo.preview, sketch
        )

    def diagnose(
        self,
        observations: Sequence[Observation],
        plant: int | None = None,
        top_k: int = DEFAULT_TOP_K,
        *,
        language: Language | None = None,
        symptom_map: bool = False,
    ) -> Diagnosis:
        """One answer from photos of one plant; `plant` is from `classes.plant_index`."""
        language = language or self.languages.negotiate()
        beliefs = self._beliefs([seen.output for seen in observations]).naming(plant, self.params)
        own_beliefs = [beliefs[row] for row in range(len(observations))]
        decisions = [decide(own, self.params) for own in own_beliefs]
        used = rows_to_use(decisions, beliefs.disease, plant_is_named=plant is not None)
        # With no usable photo, the first speaks for all: an average could pass for a leaf.
        rows = used or [0]
        embeddings = np.array([observations[row].output.embedding for row in rows])
        belief = pool(beliefs[rows], embeddings, self.params)

        decision = decisions[rows[0]] if len(rows) == 1 else decide(belief, self.params)
        probabilities = belief.probabilities
        nats = float(entropy(probabilities))
        likeliest = np.argsort(-belief.served, kind="stable")[:top_k]
        outside = _likely_outside(belief)
        key = message_key(decision, belief, self.params, outside)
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
            plausible_classes=plausible_classes(belief, self.params.plausible_threshold),
            probabilities=probabilities.tolist(),
            photos=photos,
            inference_time_ms=1000 * sum(observation.inference_s for observation in observations),
            model=self.model_name,
        )

    def _run(self, pixels: NDArray[np.uint8], *, alone: bool) -> ModelOutput:
        """Of a long photo's parts, the likeliest to show a sick leaf speaks for the whole."""
        frame = self.model.framing
        axis, count = max(
            enumerate((pixels.shape[0] // frame.height, pixels.shape[1] // frame.width)),
            key=itemgetter(1),
        )
        parts = [self.model.run(part, alone=alone) for part in np.split(pixels, count, axis)]
        if count == 1:
            return parts[0]
        beliefs = self._beliefs(parts)
        usable = (beliefs.not_a_leaf < 0.5) & (beliefs.poor_photo < 0.5)
        worst = parts[int(np.argmax(2 * usable + beliefs.disease))]
        maps = [part.symptoms for part in parts if part.symptoms is not None]
        return replace(worst, symptoms=np.concatenate(maps, axis) if maps else None)

    def _beliefs(self, outputs: Sequence[ModelOutput]) -> Belief:
        logits = np.array([output.logits for output in outputs])
        return calibrate(logits, signals_of(outputs), self.params, self.classes)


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
        symptom_map=seen.symptom_map() if symptom_map else MISSING,
        preview=f"data:image/jpeg;base64,{jpeg}" if jpeg else MISSING,
    )


def _confidence(decision: Decision, probabilities: Floats, nats: float) -> Confidence:
    return Confidence(
        raw=probabilities[decision.class_index],
        adjusted=decision.adjusted,
        label=decision.label,
        entropy=nats,
        class_index=decision.class_index,
    )


def _likely_outside(belief: Belief) -> ClassInfo | None:
    outcomes = belief.classes.outcomes
    likely = np.flatnonzero(belief.chances[: len(outcomes.classes)] > 0.5)
    outside = (outcomes.classes[at] for at in likely if at >= len(belief.classes))
    return next((info for info in outside if info.is_named), None)


def _outside_class(info: ClassInfo, belief: Belief, language: Language) -> OutsideClass:
    fields = asdict(info) | named(info, language)
    return OutsideClass(**fields, probability=min(1, belief.chances.max()))
