"""The usual ways to serve the same ONNX file: python -m benchmarks.peers fastapi|litserve PORT."""

import io
import sys
from typing import Any

import numpy as np
import onnxruntime
import pillow_heif
from PIL import Image, ImageOps

from app.confidence.scaling import softmax
from app.cpus import usable_cpus
from app.model import SHIPPED_MODEL


def open_session(threads: int = 0) -> onnxruntime.InferenceSession:
    """0 is onnxruntime's default."""
    pillow_heif.register_heif_opener()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    return onnxruntime.InferenceSession(SHIPPED_MODEL / "model.onnx", options)


def fully_decoded(data: bytes, size_px: int) -> np.ndarray:
    image = ImageOps.exif_transpose(Image.open(io.BytesIO(data))).convert("RGB")
    return np.asarray(image.resize((size_px, size_px)))


def predict(session: onnxruntime.InferenceSession, data: bytes) -> dict[str, Any]:
    image = session.get_inputs()[0]
    logits = session.run(None, {image.name: fully_decoded(data, image.shape[1])[None]})[0][0]
    return {"probabilities": softmax(logits).tolist()}


def serve_fastapi(port: int) -> None:
    import uvicorn
    from fastapi import FastAPI, UploadFile

    app, session = FastAPI(), open_session()

    @app.post("/identify")
    def identify(image: UploadFile) -> dict[str, Any]:
        return predict(session, image.file.read())

    uvicorn.run(app, port=port, log_level="warning")


if __name__ == "__main__":
    if sys.argv[1] == "fastapi":
        serve_fastapi(int(sys.argv[2]))
    else:
        from benchmarks.litserve_peer import serve_litserve

        serve_litserve(int(sys.argv[2]), usable_cpus())
