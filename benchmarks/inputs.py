"""The photos that benchmarks send, from the folder that LEAFCHECK_DATA names."""

import csv
import io
import os
from pathlib import Path
from typing import Any

from PIL import Image


def data_folder() -> Path:
    if "LEAFCHECK_DATA" not in os.environ:
        raise SystemExit("Set LEAFCHECK_DATA to the folder of photos.")
    return Path(os.environ["LEAFCHECK_DATA"])


def photo_rows() -> list[dict[str, str]]:
    with (data_folder() / "photos.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def saved(image: Image.Image, file_format: str, **options: Any) -> bytes:
    file = io.BytesIO()
    image.save(file, file_format, **options)
    return file.getvalue()


def real_file(name: str) -> bytes:
    return (data_folder() / "formats" / name).read_bytes()


def photo_sets() -> dict[str, list[bytes]]:
    camera = real_file("corn-rust-12mp.jpg")
    large = Image.open(io.BytesIO(camera))
    turned = [large.transpose(turn) for turn in list(Image.Transpose)[:5]]
    small = sorted((data_folder() / "test" / "plantvillage").glob("*/*"))[::5]
    garden = sorted((data_folder() / "test" / "plantdoc").glob("*/*"))[::2]
    return {
        "640 px garden JPEG": [
            saved(Image.open(path).resize((640, 480)), "JPEG", quality=85) for path in garden
        ],
        "416 px garden JPEG": [saved(Image.open(path), "JPEG", quality=85) for path in garden],
        "256 px JPEG": [saved(Image.open(path), "JPEG", quality=90) for path in small],
        "12 MP JPEG": [camera, *(saved(image, "JPEG", quality=92) for image in turned)],
        "2 MP JPEG": [saved(image.resize((1600, 1200)), "JPEG", quality=85) for image in turned],
        "iPhone HEIC": [real_file("iphone-with-thumbnail.HEIC")],
        "12 MP progressive JPEG": [saved(turned[0], "JPEG", quality=92, progressive=True)],
        "HEIC, no thumbnail": [real_file("iphone-no-thumbnail.HEIC")],
        "3 MP PNG": [saved(large.reduce(2), "PNG")],
        "3 MP WebP": [saved(large.reduce(2), "WEBP", method=0)],
        "3 MP AVIF": [saved(large.reduce(2), "AVIF", speed=10)],
        "3 MP TIFF": [saved(large.reduce(2), "TIFF", compression="tiff_lzw")],
    }
