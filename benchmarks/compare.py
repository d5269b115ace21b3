"""leafcheck beside its peers, taking turns: speed on each kind of photo, and accuracy."""

import asyncio
from collections import defaultdict

import httpx
import numpy as np
import typer

from benchmarks.inputs import data_folder, photo_sets
from benchmarks.load import closed_loop, latency_ms, throughput, upload
from benchmarks.memory import watching
from benchmarks.mobilenet import write_mobilenet
from benchmarks.servers import MOBILENET, SERVER_NAMES, Server, running
from leafcheck.taxonomy.labels import PLANTVILLAGE

_CLIENTS = {"640 px garden JPEG": (1, 4, 64), "12 MP JPEG": (1, 4, 64)}  # the others get 4


def compare(seconds: float = 3) -> None:
    if not MOBILENET.exists():
        write_mobilenet(MOBILENET)
    _print_row("Photo", "Clients", *SERVER_NAMES)
    _print_row(*["---"] * (2 + len(SERVER_NAMES)))
    for kind, photos in photo_sets().items():
        requests, cells = [upload(photo) for photo in photos], defaultdict(list)
        for name in SERVER_NAMES:
            with running(name) as server:
                asyncio.run(closed_loop(server.port, requests, 4, 0.5))
                for clients in _CLIENTS.get(kind, (4,)):
                    cells[clients].append(_speed(server, requests, clients, seconds))
        for clients, row in cells.items():
            _print_row(kind, str(clients), *row)

    cells_of = defaultdict(list)
    for name in SERVER_NAMES:
        with running(name) as server:
            cells_of["Start to ready"].append(f"{server.start_s:.1f} s")
            for source, every in {"plantvillage": 3, "plantdoc": 1}.items():
                cells_of[f"Top-1, {source}"].append(f"{_accuracy(server, source, every):.0%}")
    for title, row in cells_of.items():
        _print_row(title, "1", *row)


def _speed(server: Server, requests: list[bytes], clients: int, seconds: float) -> str:
    with watching(server.process, every_s=0.5) as memory:
        replies = asyncio.run(closed_loop(server.port, requests, clients, seconds))
    if failed := sum(reply.status != 200 for reply in replies):
        return f"{failed} of {len(replies)} failed"
    return f"{throughput(replies):.1f}; {latency_ms(replies, 50):.0f}; {max(memory):.0f}"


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
