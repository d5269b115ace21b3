"""Start a server on loopback."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from leafcheck.model import SHIPPED_MODEL

MOBILENET = Path("runs/peers/mobilenetv2.onnx")
_SHIPPED_GRAPH = SHIPPED_MODEL / "model.onnx"
# The module and arguments of each, which the port follows.
_COMMANDS: dict[str, list[str | Path]] = {
    "leafcheck": ["leafcheck", "serve", "--port"],
    "Tuned FastAPI": ["benchmarks.fastapi_peer", "--tuned", _SHIPPED_GRAPH],
    "FastAPI": ["benchmarks.fastapi_peer", _SHIPPED_GRAPH],
    "LitServe": ["benchmarks.litserve_peer", _SHIPPED_GRAPH],
    "MobileNetV2": ["benchmarks.fastapi_peer", MOBILENET],
}
SERVER_NAMES = tuple(_COMMANDS)


@dataclass
class Server:
    port: int
    process: psutil.Process
    start_s: float


@contextmanager
def running(name: str, **environment: str) -> Iterator[Server]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    started, command = time.perf_counter(), _COMMANDS[name]
    process = psutil.Popen(
        [sys.executable, "-m", *command, str(port)],
        env=os.environ | environment,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    try:
        while not _listening(port):
            if process.poll() is not None or time.perf_counter() > started + 60:
                raise SystemExit(f"{name} did not start.")
            time.sleep(0.01)
        start_s = time.perf_counter() - started
        yield Server(port, process, start_s)
    finally:
        with suppress(psutil.NoSuchProcess):
            for member in (*process.children(recursive=True), process):
                member.kill()


def _listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
