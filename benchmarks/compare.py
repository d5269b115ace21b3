"""leafcheck beside its peers, taking turns: speed on each kind of photo, and accuracy."""

import asyncio
from contextlib import ExitStack

import httpx
import numpy as np
import typer

from benchmarks.inputs import data_folder, photo_sets
from benchmarks.load import closed_loop, throughput, upload
from benchmarks.memory import watching
from benchmarks.mobilenet import write_mobilenet
from benchmarks.servers import MOBILENET, SERVER_NAMES, Server, running
from leafcheck.taxonomy.labels import PLANTVILLAGE

_CLIENTS = {"640 px garden JPEG": (64, 4, 2, 1), "12 MP JPEG": (4, 1)}  # the others get 4


def compare(rounds: int = 3, seconds: float = 1) -> None:
    """Photos a second: the median of short rounds in turn, as a machine's own speed drifts."""
    if not MOBILENET.exists():
        write_mobilenet(MOBILENET)
    _print_row("Photo", "Clients", *SERVER_NAMES)
    _print_row(*["---"] * (2 + len(SERVER_NAMES)))
    with ExitStack() as stack:
        servers = [stack.enter_context(running(name)) for name in SERVER_NAMES]
        memories = [stack.enter_context(watching(one.process, every_s=2)) for one in servers]
        for kind, photos in photo_sets().items():
            requests = [upload(photo) for photo in photos]
            for server in servers:
                _speed(server, requests, 4, 0.2)  # warms it
            for clients in _CLIENTS.get(kind, (4,)):
                speeds = [
                    [_speed(server, requests, clients, seconds) for server in servers]
                    for _ in range(rounds)
                ]
                _print_row(kind, str(clients), *(f"{one:.1f}" for one in np.median(speeds, 0)))
        _print_row("Peak MB", "", *(f"{max(memory):.0f}" for memory in memories))
        _print_row("Seconds to start", "", *(f"{server.start_s:.1f}" for server in servers))
        for source, every in {"plantvillage": 3, "plantdoc": 1}.items():
            shares = (f"{_accuracy(server, source, every):.0%}" for server in servers)
            _print_row(f"Top-1, {source}", "", *shares)


def _speed(server: Server, requests: list[bytes], clients: int, seconds: float) -> float:
    replies = asyncio.run(closed_loop(server.port, requests, clients, seconds))
    if failed := sum(reply.status != 200 for reply in replies):
        raise SystemExit(f"{failed} of {len(replies)} requests failed.")
    return throughput(replies)


def _accuracy(server: Server, source: str, every: int) -> float:
    right = []
    with httpx.Client(base_url=f"http://127.0.0.1:{server.port}") as client:
        for path in sorted((data_folder() / "test" / source).glob("*/*"))[::every]:
            reply = client.post("/identify", files={"image": path.read_bytes()})
            top = np.argmax(reply.raise_for_status().json()["probabilities"])
            right.append(PLANTVILLAGE[top].class_name == path.parent.name)
    return float(np.mean(right))


def _print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    typer.run(compare)
