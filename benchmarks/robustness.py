"""Accuracy and confidence on altered photos: spoilt, recoloured, joined or enlarged."""

import io
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from pathlib import Path

import numpy as np
import pillow_heif
import typer
from PIL import Image, ImageEnhance, ImageFilter

from benchmarks.inputs import data_folder, photo_rows, saved
from leafcheck.confidence.verdict import Reason, Verdict
from leafcheck.diagnosis.pipeline import Observation
from leafcheck.diagnosis.replies import Diagnosis
from leafcheck.diagnosis.workers import Workers
from leafcheck.fitting.labels import LAB_SOURCE, read_labels
from leafcheck.settings import Settings

cli = typer.Typer()

_SPOILERS: dict[str, Callable[[Image.Image], bytes]] = {
    "untouched": lambda photo: saved(photo, "BMP"),
    "greyscale": lambda photo: saved(photo.convert("L"), "JPEG"),
    **{
        f"blur, radius {radius} px": lambda photo, radius=radius: saved(
            photo.filter(ImageFilter.GaussianBlur(radius)), "BMP"
        )
        for radius in (2, 5, 10)
    },
    **{
        f"brightness × {gain}": lambda photo, gain=gain: saved(
            ImageEnhance.Brightness(photo).enhance(gain), "JPEG"
        )
        for gain in (0.25, 0.05)
    },
    **{
        f"JPEG quality {quality}": lambda photo, quality=quality: saved(
            photo, "JPEG", quality=quality
        )
        for quality in (10, 2)
    },
}


def _diagnosed(workers: Workers, files: Sequence[bytes]) -> list[Diagnosis]:
    pending: list[Future[Observation]] = [workers.submit("", file) for file in files]
    return [workers.pipeline.diagnose([future.result()]) for future in pending]


def _row(name: str, diagnoses: list[Diagnosis], labels: list[int]) -> None:
    columns: list[Sequence[float]] = [
        [one.confidence.class_index == label for one, label in zip(diagnoses, labels, strict=True)],
        [one.confidence.raw for one in diagnoses],
        [one.confidence.label == "high" for one in diagnoses],
        [Reason.POOR_PHOTO in one.reasons for one in diagnoses],
    ]
    print(
        f"| {name} | {len(labels)} | "
        + " | ".join(f"{np.mean(values):.0%}" for values in columns)
        + " |"
    )


@cli.command()
def altered(split: str = "test") -> None:
    """Every second PlantDoc photo, spoilt in each way."""
    workers = Workers(Settings())
    field = read_labels(data_folder() / split / "plantdoc", workers.pipeline.classes)[0][::2]
    print("| Change | Photos | Top-1 | Mean `raw` | High | `poor_photo` |\n" + "| --- " * 6 + "|")
    for name, spoil in _SPOILERS.items():
        files = [spoil(Image.open(photo.path)) for photo in field]
        _row(name, _diagnosed(workers, files), [photo.label for photo in field])


@cli.command()
def recoloured(split: str = "test") -> None:
    """Healthy field leaves turned yellow or brown, in another way than training turns them."""
    workers = Workers(Settings())
    photos = read_labels(data_folder() / split, workers.pipeline.classes)[0]
    healthy = [
        Image.open(photo.path).convert("RGB")
        for photo in photos
        if photo.shows.is_healthy and photo.source != LAB_SOURCE
    ][::2]
    for name, tint in {"yellow": (1.3, 1.15, 0.35), "brown": (0.95, 0.65, 0.35)}.items():
        diagnoses = _diagnosed(workers, [_greens_tinted(picture, tint) for picture in healthy])
        shares = (f"{one} {np.mean([d.verdict is one for d in diagnoses]):.1%}" for one in Verdict)
        print(f"{len(healthy)} turned {name}: {', '.join(shares)}")


def _greens_tinted(picture: Image.Image, tint: tuple[float, float, float]) -> bytes:
    pixels = np.asarray(picture, np.float32)
    green = pixels[..., 1:2]
    greenness = ((green - pixels[..., ::2].mean(2, keepdims=True)) / 10).clip(0, 1)
    turned = pixels + greenness * (green * tint - pixels)
    return saved(Image.fromarray(turned.clip(0, 255).astype(np.uint8)), "BMP")


@cli.command()
def halves(split: str = "test", pairs: int = 100) -> None:
    """A sick and a healthy leaf side by side, from sources with no training photos."""
    workers, rng = Workers(Settings()), np.random.default_rng(0)
    trained = {folder.name for folder in (data_folder() / "train").iterdir()}
    leaves: dict[str, dict[bool, list[Path]]] = defaultdict(lambda: defaultdict(list))
    for row in photo_rows():
        shows = row["detail"] or row["label"]
        if row["split"] == split and row["source"] not in trained and "___" in shows:
            leaves[row["source"]][shows.endswith("healthy")].append(data_folder() / row["path"])
    for source, own in leaves.items():
        if len(own) < 2:
            continue
        hotter = []
        for pair in range(pairs):
            canvas, sick_side = Image.new("RGB", (640, 320)), pair % 2
            for side in (0, 1):
                choices = own[side != sick_side]
                leaf = Image.open(choices[rng.integers(len(choices))]).resize((320, 320))
                canvas.paste(leaf, (320 * side, 0))
            cells = workers.submit("", saved(canvas, "BMP")).result().output.symptoms
            assert cells is not None
            half = cells.shape[1] // 2
            hotter.append(int(cells[:, -half:].mean() > cells[:, :half].mean()) == sick_side)
        print(f"{source}: the sick half is hotter in {np.mean(hotter):.0%} of {pairs} pairs")


@cli.command()
def shortcuts() -> None:
    """Whether decoding a JPEG at an eighth, or a HEIC's thumbnail, changes the answers."""
    workers = Workers(Settings())
    size_px = workers.pipeline.model.framing.width
    photos = read_labels(data_folder() / "test" / "plantdoc", workers.pipeline.classes)[0][::3]

    def heic(photo: Image.Image) -> bytes:
        file = io.BytesIO()
        encoded = pillow_heif.from_pillow(photo.resize((640, 480)))
        encoded.save(file, quality=70, thumbnails=[320], enc_params={"preset": "ultrafast"})
        return file.getvalue()

    def in_full(file: bytes) -> bytes:
        return saved(Image.open(io.BytesIO(file)).convert("RGB").resize((size_px, size_px)), "BMP")

    pillow_heif.register_heif_opener()
    for name, save in (
        ("JPEG", lambda photo: saved(photo.resize((3264, 2448)), "JPEG", quality=92)),
        ("HEIC", heic),
    ):
        files = [save(Image.open(photo.path)) for photo in photos]
        pairs = list(
            zip(
                _diagnosed(workers, files),
                _diagnosed(workers, [in_full(file) for file in files]),
                strict=True,
            )
        )
        same = np.mean(
            [fast.confidence.class_index == full.confidence.class_index for fast, full in pairs]
        )
        verdicts = np.mean([fast.verdict == full.verdict for fast, full in pairs])
        change = np.mean([abs(fast.confidence.raw - full.confidence.raw) for fast, full in pairs])
        print(
            f"{name}, {len(pairs)} photos: same class {same:.1%}, "
            f"same verdict {verdicts:.1%}, raw moves {change:.3f}"
        )


if __name__ == "__main__":
    cli()
