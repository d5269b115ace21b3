"""Accuracy and confidence on altered photos: spoilt, enlarged, or moved out of the lab."""

import io
from collections.abc import Callable, Sequence
from concurrent.futures import Future

import numpy as np
import pillow_heif
import typer
from PIL import Image, ImageEnhance, ImageFilter

from app.confidence.verdict import Reason
from app.diagnosis.pipeline import Observation
from app.diagnosis.replies import Diagnosis
from app.diagnosis.workers import Workers
from app.fitting.labels import LAB_SOURCE, read_labels
from app.settings import Settings
from benchmarks.inputs import data_folder, saved
from training import compose
from training.photos import prepared_photos

cli = typer.Typer()

_SPOILERS: dict[str, Callable[[Image.Image], bytes]] = {
    "untouched": lambda photo: saved(photo, "BMP"),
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
    """Spoilt PlantDoc photos, and lab leaves of the classes without field photos on foliage."""
    workers, rng = Workers(Settings()), np.random.default_rng(0)
    field = read_labels(data_folder() / split / "plantdoc", workers.pipeline.classes)[0][::2]
    print("| Change | Photos | Top-1 | Mean `raw` | High | `poor_photo` |\n" + "| --- " * 6 + "|")
    for name, spoil in _SPOILERS.items():
        files = [spoil(Image.open(photo.path)) for photo in field]
        _row(name, _diagnosed(workers, files), [photo.label for photo in field])

    classes = workers.pipeline.classes
    everything = prepared_photos(data_folder())
    outdoors = {
        photo.label for photo in everything if photo.source != LAB_SOURCE and photo.split != "train"
    }
    held_out = [photo for photo in everything if photo.split == split]
    leaves = [
        photo for photo in held_out if photo.label < len(classes) and photo.label not in outdoors
    ]
    scenery = [
        photo
        for photo in held_out
        if photo.source == "orchard" and photo.label == classes.label_index("apple healthy")
    ]
    files = [
        saved(
            compose.paste_leaves(scenery[index % len(scenery)].load(288), [leaf.load()], rng), "BMP"
        )
        for index, leaf in enumerate(leaves)
    ]
    _row("lab-only classes on foliage", _diagnosed(workers, files), [leaf.label for leaf in leaves])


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
