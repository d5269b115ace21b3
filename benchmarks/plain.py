"""What a tutorial's handler does: decode the whole photo, run the model, return a softmax."""

import io
from typing import Any

import numpy as np
import onnxruntime
import pillow_heif
from PIL import Image, ImageOps

from leafcheck.confidence.scaling import softmax
from leafcheck.taxonomy.labels import PLANTVILLAGE


def open_session(model: str, threads: int = 0) -> onnxruntime.InferenceSession:
    """0 is onnxruntime's default."""
    pillow_heif.register_heif_opener()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    return onnxruntime.InferenceSession(model, options)


def plainly_decoded(data: bytes, size_px: int, *, draft: bool = False) -> np.ndarray:
    """With `draft`, a JPEG or HEIC gives no more pixels than are needed."""
    file = Image.open(io.BytesIO(data))
    if draft:
        file.draft("RGB", (size_px, size_px))
    image = ImageOps.exif_transpose(file).convert("RGB")
    return np.asarray(image.resize((size_px, size_px)))


def predict(
    session: onnxruntime.InferenceSession, data: bytes, *, draft: bool = False
) -> dict[str, Any]:
    image = session.get_inputs()[0]
    pixels = plainly_decoded(data, image.shape[1], draft=draft)
    logits = session.run(None, {image.name: pixels[None]})[0][0]
    return {"probabilities": softmax(logits[: len(PLANTVILLAGE)]).tolist()}
