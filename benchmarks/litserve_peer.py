"""LitServe with a single-threaded worker process for each core, its fastest setting on CPUs."""

import sys
from typing import Any

import litserve
from fastapi import Request

from benchmarks.plain import open_session, predict
from leafcheck.cpus import usable_cpus


class _Api(litserve.LitAPI):  # type: ignore[misc]
    def __init__(self, model: str) -> None:
        super().__init__(api_path="/identify")
        self.model_path = model

    def setup(self, device: str) -> None:
        self.session = open_session(self.model_path, threads=1)

    def decode_request(self, request: Request) -> Any:
        return request["image"].file.read()

    def predict(self, data: bytes) -> dict[str, Any]:
        return predict(self.session, data)


def serve(model: str, port: int) -> None:
    server = litserve.LitServer(
        _Api(model), accelerator="cpu", workers_per_device=usable_cpus(), timeout=False
    )
    server.run(
        "127.0.0.1", port, num_api_servers=1, log_level="warning", generate_client_file=False
    )


if __name__ == "__main__":
    serve(sys.argv[1], int(sys.argv[2]))
