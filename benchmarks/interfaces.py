"""Time everything that isn't a plain upload, on a usual input and a far larger one."""

import base64
import io
import shutil
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import httpx
import numpy as np
import typer
from PIL import Image
from playwright.sync_api import expect, sync_playwright

import leafcheck
from benchmarks.inputs import data_folder, photo_sets, saved
from benchmarks.servers import running

cli = typer.Typer()
_COUNTS = (200, 2000)


@cli.command()
def requests() -> None:
    """Median ms, for one client."""
    sets = photo_sets()
    photos = {kind: sets[kind][0] for kind in ("640 px garden JPEG", "12 MP JPEG")}
    large = Image.open(io.BytesIO(photos["12 MP JPEG"]))
    photos["8:1 JPEG"] = saved(large.resize((4000, 500)), "JPEG", quality=92)
    checker = leafcheck.load()
    with (
        tempfile.TemporaryDirectory() as folder,
        running("leafcheck", LEAFCHECK_FEEDBACK_DIR=folder) as server,
        httpx.Client(base_url=f"http://127.0.0.1:{server.port}", timeout=60) as client,
    ):
        client.event_hooks = {"response": [httpx.Response.raise_for_status]}
        identify = partial(client.post, "/identify")
        feedback = partial(client.post, "/feedback", data={"label": "not_a_leaf"})
        for kind, photo in photos.items():
            encoded, form = b'{"images": ["%s"]}' % base64.b64encode(photo), {"image": photo}
            ways: dict[str, Callable[[], object]] = {
                "form": partial(identify, files=form),
                "JSON": partial(identify, content=encoded, headers=_typed("application/json")),
                "raw": partial(identify, content=photo, headers=_typed("image/jpeg")),
                "symptomMap": partial(identify, files=form, params={"symptomMap": True}),
                "preview": partial(identify, files=form, params={"preview": True}),
                "feedback": partial(feedback, files=form),
                "Python, bytes": partial(checker.identify, photo),
                "Python, PIL image": partial(checker.identify, Image.open(io.BytesIO(photo))),
            }
            for way, send in ways.items():
                print(f"{kind}, {way}: {_median_ms(send, 15):.1f} ms")

        replies = [identify(files={"image": one}).json() for one in sets["640 px garden JPEG"][:20]]
        fields = ("verdict", "reasons", "diseaseProbability", "probabilities")
        frames = [{field: reply[field] for field in fields} for reply in replies]
        for count in _COUNTS:
            body = {"frames": frames * (count // 20)}
            request = client.build_request("POST", "/series/score", json=body)
            print(f"/series/score, {count}: {_median_ms(partial(client.send, request), 7):.0f} ms")


@cli.command()
def commands() -> None:
    """Seconds, start-up included."""
    print(f"--help: {_command_s('--help'):.2f} s")
    for count in (20, *_COUNTS):
        with tempfile.TemporaryDirectory() as scratch:
            photos = _farm(Path(scratch, "photos"), count)
            for name, *options in (
                ("identify", "--format", "csv"),
                ("series",),
                ("calibrate", "--out", f"{scratch}/farm.json"),
                ("evaluate", "--report", f"{scratch}/report.html"),
                ("learn", "--out", f"{scratch}/farm"),
            ):
                print(f"{name}, {count}: {_command_s(name, str(photos), *options):.1f} s")


@cli.command()
def review() -> None:
    """Seconds from picking a folder to its last answer, and to show the batch after a reload."""
    with running("leafcheck") as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for count in _COUNTS:
            with tempfile.TemporaryDirectory() as scratch, browser.new_context() as context:
                page, photos = context.new_page(), _farm(Path(scratch), count)
                page.goto(f"http://127.0.0.1:{server.port}/review")
                marks = [time.perf_counter()]
                page.set_input_files("input[webkitdirectory]", photos)
                expect(page.locator("#run")).to_be_visible(timeout=60_000)
                expect(page.locator("#run")).to_be_hidden(timeout=600_000)
                marks.append(time.perf_counter())
                page.reload()
                expect(page.locator("#grid li").first).to_be_visible(timeout=60_000)
                adding_s, reloading_s = np.diff([*marks, time.perf_counter()])
                print(f"/review, {count}: {adding_s:.1f} s; reload {reloading_s:.2f} s")


def _typed(media_type: str) -> dict[str, str]:
    return {"Content-Type": media_type}


def _median_ms(work: Callable[[], object], repeats: int) -> float:
    return 1000 * float(np.median(timeit.repeat(work, number=1, repeat=repeats)))


def _farm(folder: Path, count: int) -> Path:
    """Field photos in folders named for their labels."""
    sources = (data_folder() / "train" / source for source in ("orchard", "plantdoc"))
    by_label = [sorted(label.iterdir()) for source in sources for label in sorted(source.iterdir())]
    photos = [photo for own in by_label for photo in own[: max(10, count // 10)]][:count]
    for number, photo in enumerate(photos):
        copy = folder / photo.parent.name / f"{number}{photo.suffix}"
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(photo, copy)
    return folder


def _command_s(*arguments: str) -> float:
    started = time.perf_counter()
    subprocess.run([sys.executable, "-m", "leafcheck", *arguments], capture_output=True, check=True)
    return time.perf_counter() - started


if __name__ == "__main__":
    cli()
