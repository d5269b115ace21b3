"""Each format's time from bytes to the model's pixels, beside Pillow's with `draft`, in turns."""

import io
import time
from collections.abc import Callable, Iterator
from functools import partial

import pillow_heif
import typer
from PIL import Image

from benchmarks.inputs import real_file, saved
from benchmarks.plain import plainly_decoded
from leafcheck.images import decode
from leafcheck.model import SHIPPED_MODEL
from leafcheck.model.manifest import read_manifest

_FRAMING = read_manifest(SHIPPED_MODEL).framing()


def compare(repeats: int = 7, only: str = "") -> None:
    pillow_heif.register_heif_opener()
    print("| Photo | leafcheck ms | Pillow ms | Ratio |\n" + "| --- " * 4 + "|")
    for name, make in _photos():
        if only in name:
            photo = make()
            ours = partial(decode, photo, _FRAMING)
            plain = partial(plainly_decoded, photo, _FRAMING.width, draft=True)
            turns = [(_ms(ours), _ms(plain)) for _ in range(repeats)]
            ours_ms, plain_ms = map(min, zip(*turns, strict=True))
            print(f"| {name} | {ours_ms:.1f} | {plain_ms:.1f} | {plain_ms / ours_ms:.2f}× |")


def _photos() -> Iterator[tuple[str, Callable[[], bytes]]]:
    camera = Image.open(io.BytesIO(real_file("corn-rust-12mp.jpg")))
    for size, image in (("0.3 MP", camera.reduce(6)), ("3 MP", camera.reduce(2))):
        yield f"{size} JPEG", partial(saved, image, "JPEG", quality=92)
        yield f"{size} progressive JPEG", partial(saved, image, "JPEG", progressive=True)
        yield f"{size} PNG", partial(saved, image, "PNG", compress_level=1)
        yield f"{size} WebP", partial(saved, image, "WEBP", method=0)
        yield f"{size} AVIF", partial(saved, image, "AVIF", speed=10)
        yield f"{size} TIFF", partial(saved, image, "TIFF", compression="tiff_lzw")
        yield f"{size} BMP", partial(saved, image, "BMP")
        yield f"{size} GIF", partial(saved, image.convert("P"), "GIF")
    yield "iPhone HEIC", partial(real_file, "iphone-with-thumbnail.HEIC")
    yield "HEIC, no thumbnail", partial(real_file, "iphone-no-thumbnail.HEIC")


def _ms(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - started)


if __name__ == "__main__":
    typer.run(compare)
