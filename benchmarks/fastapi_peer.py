"""A plain FastAPI handler, with a default session: python -m benchmarks.fastapi_peer ONNX PORT."""

import sys
from typing import Any

import uvicorn
from fastapi import FastAPI, UploadFile

from benchmarks.plain import open_session, predict


def serve(model: str, port: int) -> None:
    service, session = FastAPI(), open_session(model)

    @service.post("/identify")
    def identify(image: UploadFile) -> dict[str, Any]:
        return predict(session, image.file.read())

    uvicorn.run(service, port=port, log_level="warning")


if __name__ == "__main__":
    serve(sys.argv[1], int(sys.argv[2]))
