"""A plain FastAPI handler: python -m benchmarks.fastapi_peer [--tuned] ONNX PORT."""

from typing import Any

import typer
import uvicorn
from fastapi import FastAPI, UploadFile

from benchmarks.plain import open_session, predict


def serve(model: str, port: int, tuned: bool = False) -> None:
    """`--tuned` decodes with Pillow's `draft`, and gives each photo one thread."""
    service, session = FastAPI(), open_session(model, threads=int(tuned))

    @service.post("/identify")
    def identify(image: UploadFile) -> dict[str, Any]:
        return predict(session, image.file.read(), draft=tuned)

    uvicorn.run(service, port=port, log_level="warning")


if __name__ == "__main__":
    typer.run(serve)
