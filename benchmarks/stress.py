"""leafcheck under overload, with the costliest requests, and over a long run."""

import asyncio
import base64
import gc
import random
import re
import time
from collections import Counter
from collections.abc import Coroutine
from typing import Any

import numpy as np
import typer

from benchmarks.costly import FRAME, MB, SMALL_JPEG, costly_requests, post, post_json
from benchmarks.inputs import photo_sets
from benchmarks.load import (
    LIVENESS,
    Reply,
    closed_loop,
    latency_ms,
    open_loop,
    send,
    throughput,
    upload,
)
from benchmarks.memory import family_mb, watching
from benchmarks.servers import Server, running

Load = Coroutine[Any, Any, list[Reply]]
_MOST_MB, _MOST_PROBE_MS = 1024, 250
_MOST_GROWTH = 1.05  # about what the order of a round's photos changes
_BURST_RATE = 200  # requests a second
cli = typer.Typer()


@cli.command()
def overload(seconds: float = 10) -> None:
    """Ten times capacity with 12 MP photos."""
    camera = [upload(photo) for photo in photo_sets()["12 MP JPEG"]]
    with running("leafcheck") as server:
        peak = throughput(asyncio.run(closed_loop(server.port, camera, 4, seconds / 2)))
        print(f"Peak: {peak:.1f} photos/s")
        for name, in_flight_bytes in (("64 kB in flight", 2**16), ("whole body in flight", 0)):
            load = open_loop(server.port, camera, 10 * peak, seconds, in_flight_bytes)
            _report(f"12 MP JPEG, {name}", server, load)


@cli.command()
def limits(only: str = "") -> None:
    """The costliest requests, one kind after another on one server. Fails past either target."""
    with running("leafcheck") as server:
        held = [
            _report(
                name, server, open_loop(server.port, [request], _BURST_RATE, count / _BURST_RATE)
            )
            for name, request, count in costly_requests()
            if re.search(only, name)
        ]
        held.append(
            _report("Photos behind ten trickling uploads", server, _behind_trickles(server.port))
        )
    raise typer.Exit(not all(held))


@cli.command()
def series() -> None:
    """Series of 12 MP photos, while another client sends small ones."""
    sets = photo_sets()
    with running("leafcheck") as server:
        for count in (16, 32, 64):
            request = upload(*[sets["12 MP JPEG"][0]] * count, route="/series")
            with watching(server.process) as memory:
                alone = asyncio.run(send(server.port, request))
            print(
                f"{count} photos: status {alone.status}, {alone.seconds:.2f} s, "
                f"peak {max(memory):.0f} MB"
            )
        _, singles = asyncio.run(
            _alongside(
                server, closed_loop(server.port, [request], 1, 0.1), upload(sets["256 px JPEG"][0])
            )
        )
        print(
            f"Single photos meanwhile: p50 {latency_ms(singles, 50):.0f} ms, "
            f"worst {latency_ms(singles, 100):.0f} ms"
        )


@cli.command()
def soak(seconds: float = 150) -> None:
    """Rounds of the same good and bad requests. Fails if memory grows once the server is warm."""
    mix, rng = _mix(), random.Random(0)
    resting: list[float] = []

    async def client(port: int, own: list[bytes]) -> list[int]:
        return [(await send(port, request)).status for request in own]

    async def one_round(port: int) -> Counter[int]:
        rng.shuffle(mix)
        statuses = await asyncio.gather(*(client(port, mix[start::4]) for start in range(4)))
        return Counter(status for own in statuses for status in own)

    with running("leafcheck") as server:
        process, stop_at = server.process, time.monotonic() + seconds
        while time.monotonic() < stop_at or len(resting) < 3:
            with watching(process) as memory:
                statuses = asyncio.run(one_round(server.port))
            resting.append(family_mb(process))
            print(
                f"After {len(resting) * len(mix)}: {resting[-1]:.0f} MB, "
                f"{process.memory_info().rss / MB:.0f} without helpers; "
                f"peak {max(memory):.0f} MB; statuses {dict(sorted(statuses.items()))}",
                flush=True,
            )
    # The first third is left out: helpers start, and buffers reach their sizes.
    _, middle, last = (float(np.median(third)) for third in np.array_split(resting, 3))
    print(f"Median after a round: {middle:.0f} MB in the middle third, {last:.0f} MB in the last")
    raise typer.Exit(last > _MOST_GROWTH * middle)


def _mix() -> list[bytes]:
    """Every format and way of sending, and as many requests that are refused."""
    sets = photo_sets()
    small, large = sets["256 px JPEG"][:60], [photos[0] for photos in sets.values()]
    good = [
        *map(upload, small + large),
        upload(*small[:3], route="/identify?symptomMap=true&preview=true&lang=es"),
        upload(*small[:4], route="/series"),
        post("/identify", "image/jpeg", large[1]),
        post_json("/identify", {"images": [base64.b64encode(large[1]).decode()]}),
        post_json("/series/score", {"frames": [FRAME] * 200}),
        post("/labels/table", "text/csv", b"path,label\n" + b"a.jpg,not_a_leaf\n" * 200),
    ]
    cut = [upload(photo[: len(photo) // 2]) for photo in small + large]
    return good + cut + [upload(b""), upload(b"text" * 100_000), upload(*small[:7]), LIVENESS] * 15


async def _behind_trickles(port: int) -> list[Reply]:
    """Each sends 25 MB, and then just enough not to time out."""
    photo, writers, replies = upload(SMALL_JPEG.ljust(12 * MB, b"\0")), [], []
    for _ in range(10):
        _, writer = await asyncio.open_connection("127.0.0.1", port)
        writer.write(upload(SMALL_JPEG.ljust(25 * MB + 50_000, b"\0"))[: 25 * MB])
        await writer.drain()
        writers.append(writer)
    for _ in range(5):
        await asyncio.sleep(1.2)
        for writer in (writer for writer in writers if not writer.is_closing()):
            writer.write(bytes(2000))
        replies.append(await send(port, photo))
    for writer in writers:
        writer.close()
    return replies


async def _alongside(server: Server, load: Load, request: bytes) -> tuple[list[Reply], list[Reply]]:
    """The load's replies, and those to `request`, sent again and again while the load lasts."""
    main, others = asyncio.create_task(load), []
    while not main.done():
        await asyncio.sleep(0.05)
        others.append(await send(server.port, request))
    return main.result(), others


def _report(name: str, server: Server, load: Load) -> bool:
    """Whether memory and liveness stayed within their targets."""
    with watching(server.process) as memory:
        replies, probes = asyncio.run(_alongside(server, load, LIVENESS))
    slowest_probe_ms = 1000 * max(probe.seconds for probe in probes)
    print(
        f"{name}: {throughput(replies):.1f} accepted a second; "
        f"statuses {dict(Counter(reply.status for reply in replies))}; "
        f"slowest {max(reply.seconds for reply in replies):.1f} s; "
        f"503 p99 {latency_ms(replies, 99, 503):.0f} ms; "
        f"liveness worst {slowest_probe_ms:.0f} ms; peak {max(memory):.0f} MB",
        flush=True,
    )
    is_live = all(probe.status == 200 for probe in probes) and slowest_probe_ms <= _MOST_PROBE_MS
    return is_live and max(memory) <= _MOST_MB


if __name__ == "__main__":
    gc.freeze()  # or the generator's own pauses would count against the server
    cli()
