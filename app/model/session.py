"""A model folder, loaded into onnxruntime."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from app.confidence.scaling import Floats, logits_of
from app.errors import ModelError
from app.images import Framing
from app.model.guide import guided_classes
from app.model.labels import PLANTVILLAGE
from app.model.manifest import Manifest, read_document

_INPUT_TYPES: dict[str, type[np.generic]] = {
    "tensor(uint8)": np.uint8,
    "tensor(float16)": np.float16,
    "tensor(float)": np.float32,
    "tensor(double)": np.float64,
}


@dataclass(frozen=True)
class ModelOutput:
    logits: Floats  # in the order of Classes.scored: the served classes, then the outside ones
    signals: dict[str, float]
    embedding: Floats  # alike for photos that are alike
    symptoms: Floats | None = None  # (rows, columns), from 0 to 1, across the input


class Model:
    """Runs one photo at a time: with dynamic int8, photos in a batch would affect each other."""

    def __init__(self, folder: Path, cpus: int = 1) -> None:
        self.manifest = read_document(Manifest, folder / "manifest.json")
        self.classes, self._listed = self.manifest.classes()
        self._columns = np.array([self._listed.index(info) for info in self.classes.scored])
        self.framing = Framing(self.manifest.input_size, self.manifest.input_size)
        self.guided_classes = guided_classes(self.classes, folder)
        path = folder / self.manifest.file
        # Busy cores do best with a photo each; a lone photo is quickest spread over several.
        self._session = _open_session(path, 1)
        self._wide_session = _open_session(path, cpus) if cpus > 1 else self._session
        self._input_name, self._input_type = self._checked_input()
        self._output_names = [output.name for output in self._session.get_outputs()]
        self._gives_probabilities = self._probe()
        self.fingerprint = self._fingerprint(path)

    def run(self, pixels: NDArray[np.uint8], *, alone: bool = False) -> ModelOutput:
        """`alone` says that the other cores are idle."""
        outputs = self._outputs(pixels, alone=alone)
        scores = outputs[self._output_names[0]].ravel()[self._columns]
        logits = logits_of(scores) if self._gives_probabilities else scores
        if not np.isfinite(logits).all():
            raise ModelError("The model's output holds NaN or infinity.")
        signals = np.ravel(outputs.get("signals", ()))
        symptoms = outputs.get("symptoms")
        return ModelOutput(
            logits,
            dict(zip(self.manifest.signals, signals, strict=False)),
            outputs.get("embedding", logits - logits.mean()).ravel(),
            None if symptoms is None else symptoms.reshape(symptoms.shape[-2:]),
        )

    def _outputs(self, pixels: NDArray[np.uint8], *, alone: bool) -> dict[str, Floats]:
        manifest = self.manifest
        batch: np.ndarray = pixels[None]
        if self._input_type is not np.uint8:
            mean, std = np.array([manifest.mean, manifest.std], np.float32)
            batch = (batch / np.float32(manifest.scale) - mean) / std
        if manifest.layout == "NCHW":
            batch = batch.transpose(0, 3, 1, 2)
        feed = {self._input_name: np.ascontiguousarray(batch, self._input_type)}
        arrays = (self._wide_session if alone else self._session).run(None, feed)
        wide = (np.asarray(array, np.float64) for array in arrays)
        return dict(zip(self._output_names, wide, strict=True))

    def _checked_input(self) -> tuple[str, type[np.generic]]:
        image, *others = self._session.get_inputs()
        if others or image.type not in _INPUT_TYPES:
            raise ModelError("The model must have one input: an image of bytes or floats.")
        size, layout = self.manifest.input_size, self.manifest.layout
        expected = [1, 3, size, size] if layout == "NCHW" else [1, size, size, 3]
        free_or_equal = (
            not isinstance(actual, int) or actual == wanted
            for actual, wanted in zip(image.shape, expected, strict=True)
        )
        if len(image.shape) != len(expected) or not all(free_or_equal):
            raise ModelError(
                f"The model's input is {image.shape}, but the manifest's inputSize and layout "
                f"make it {expected}."
            )
        return image.name, _INPUT_TYPES[image.type]

    def _probe(self) -> bool:
        """Warm both sessions, check the outputs' sizes, and tell whether they are probabilities."""
        manifest, shape = self.manifest, (self.manifest.input_size,) * 2 + (3,)
        noise = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
        probes = [self._outputs(noise, alone=False), self._outputs(noise // 8, alone=True)]
        scores = np.array([outputs[self._output_names[0]].ravel() for outputs in probes])
        if scores.shape[1] != len(manifest.labels):
            raise ModelError(
                f"The model has {scores.shape[1]} outputs, but the manifest lists "
                f"{len(manifest.labels)} labels."
            )
        if manifest.signals and np.size(probes[0].get("signals", ())) != len(manifest.signals):
            raise ModelError("The model's `signals` output doesn't match the manifest's signals.")
        if manifest.output:
            return manifest.output == "probabilities"
        return bool((scores >= 0).all() and np.allclose(scores.sum(axis=1), 1, atol=0.02))

    def _fingerprint(self, path: Path) -> str:
        """Of all that decides the logits. Calibration files store it: never change the recipe."""
        manifest = self.manifest
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256")
        preprocessing = [manifest.input_size, manifest.scale, *manifest.mean, *manifest.std]
        familiar = {info.class_name: index for index, info in enumerate(PLANTVILLAGE)}
        names = [info.class_name for info in self._listed]
        indices = [familiar.get(name, -1) for name in names]
        numbers = [*indices, *preprocessing, self._gives_probabilities]
        digest.update(np.array(numbers, "<f8").tobytes())
        digest.update(" ".join([manifest.layout, *manifest.signals]).encode())
        unfamiliar = [name for name in names if name not in familiar]
        outside = [f"-{info.class_name}" for info in self.classes.outside]
        digest.update("".join(f"\n{name}" for name in (*unfamiliar, *outside)).encode())
        return digest.hexdigest()[:16]


def _open_session(path: Path, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Otherwise the pool spins on after each photo, taking a core from whatever comes next.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    try:
        return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    except Exception as error:  # onnxruntime's errors share no narrower base class
        raise ModelError(f"{path} can't be loaded as an ONNX model: {error}") from error
