"""A model folder, loaded into onnxruntime."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from leafcheck.confidence.scaling import Floats, are_probabilities, logits_of
from leafcheck.errors import ModelError
from leafcheck.model.fingerprint import fingerprints
from leafcheck.model.guide import read_wordings
from leafcheck.model.manifest import read_manifest

_INPUT_TYPES: dict[str, type[np.generic]] = {
    "tensor(uint8)": np.uint8,
    "tensor(float16)": np.float16,
    "tensor(float)": np.float32,
    "tensor(double)": np.float64,
}
_OPTIONAL_OUTPUTS = ("signals", "embedding", "symptoms")


@dataclass(frozen=True)
class ModelOutput:
    logits: Floats  # in the order of Classes.scored: the served classes, then the outside ones
    signals: dict[str, float]
    embedding: Floats  # alike for photos that are alike
    symptoms: Floats | None = None  # (rows, columns), from 0 to 1, across the input


def signals_of(outputs: Sequence[ModelOutput]) -> dict[str, Floats]:
    """With one value for each output."""
    return {name: np.array([out.signals[name] for out in outputs]) for name in outputs[0].signals}


class Model:
    """Runs one photo at a time: with dynamic int8, photos in a batch would affect each other."""

    def __init__(self, folder: Path, cpus: int = 1) -> None:
        self.manifest = read_manifest(folder)
        self.classes, listed = self.manifest.classes()
        columns = {info: column for column, info in enumerate(listed)}
        self._columns = np.array([columns[info] for info in self.classes.scored])
        self.signal_names = self.manifest.signals
        self.framing = self.manifest.framing()
        self.wordings = read_wordings(self.classes, folder)
        path = folder / self.manifest.file
        # Busy cores do best with a photo each; a lone photo is quickest spread over several.
        self._session = _open_session(path, 1)
        self._wide_session = _open_session(path, cpus) if cpus > 1 else self._session
        self._input_name, self._input_type = self._checked_input()
        first, *others = (output.name for output in self._session.get_outputs())
        self._output_names = [first, *(name for name in others if name in _OPTIONAL_OUTPUTS)]
        self._gives_probabilities = self._probe()
        self.fingerprint, self.graph_only_fingerprint = fingerprints(
            path,
            self.manifest,
            listed,
            self.classes.outside,
            gives_probabilities=self._gives_probabilities,
        )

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
        batch: np.ndarray = pixels[None, ..., ::-1] if manifest.channels == "BGR" else pixels[None]
        if self._input_type is not np.uint8:
            mean, std = np.array([manifest.mean, manifest.std], np.float32)
            batch = (batch / np.float32(manifest.scale) - mean) / std
        if manifest.layout == "NCHW":
            batch = batch.transpose(0, 3, 1, 2)
        feed = {self._input_name: np.ascontiguousarray(batch, self._input_type)}
        arrays = (self._wide_session if alone else self._session).run(self._output_names, feed)
        wide = (np.asarray(array, np.float64) for array in arrays)
        return dict(zip(self._output_names, wide, strict=True))

    def _input_shape(self) -> list[int]:
        sides = [self.framing.height, self.framing.width]
        return [1, 3, *sides] if self.manifest.layout == "NCHW" else [1, *sides, 3]

    def _checked_input(self) -> tuple[str, type[np.generic]]:
        image, *others = self._session.get_inputs()
        if others or image.type not in _INPUT_TYPES:
            raise ModelError("The model must have one input: an image of bytes or floats.")
        expected = self._input_shape()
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
        manifest, shape = self.manifest, (self.framing.height, self.framing.width, 3)
        noise = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
        try:
            probes = [self._outputs(noise, alone=False), self._outputs(noise // 8, alone=True)]
        except Exception as error:  # onnxruntime's errors share no narrower base class
            raise ModelError(
                f"The model fails on an input of {self._input_shape()}; check the manifest's "
                f"inputSize and layout. onnxruntime says: {' '.join(str(error).split())}"
            ) from error
        scores = np.array([outputs[self._output_names[0]].ravel() for outputs in probes])
        if scores.shape[1] != len(manifest.labels):
            raise ModelError(
                f"The model has {scores.shape[1]} outputs, but the manifest lists "
                f"{len(manifest.labels)} labels."
            )
        if manifest.signals and np.size(probes[0].get("signals", ())) != len(manifest.signals):
            raise ModelError("The model's `signals` output doesn't match the manifest's signals.")
        symptoms = probes[0].get("symptoms", np.zeros((1, 1)))
        if symptoms.ndim < 2 or symptoms.size != np.prod(symptoms.shape[-2:]):
            raise ModelError("The model's `symptoms` output must be [1, rows, columns].")
        if manifest.output:
            return manifest.output == "probabilities"
        return are_probabilities(scores)


def _open_session(path: Path, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4  # its errors are raised too
    options.intra_op_num_threads = threads
    # Otherwise the pool spins on after each photo, taking a core from whatever comes next.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    try:
        return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    except Exception as error:  # onnxruntime's errors share no narrower base class
        raise ModelError(f"{path} can't be loaded as an ONNX model: {error}") from error
