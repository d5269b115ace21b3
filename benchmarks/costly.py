"""Requests that cost the most that they can: the largest allowed, and small ones that pretend."""

import base64
import io
import json
import struct
import zipfile
import zlib
from collections.abc import Iterator

import numpy as np
import openpyxl
import pillow_heif
from openpyxl.xml.constants import ARC_SHARED_STRINGS, SHARED_STRINGS, SHEET_MAIN_NS
from PIL import Image
from PIL.ExifTags import Base as Tag

from benchmarks.inputs import saved
from benchmarks.load import upload

MB = 2**20
_SMALL = Image.new("RGB", (64, 64), "green")
SMALL_JPEG = saved(_SMALL, "JPEG")
FRAME = {"verdict": "healthy", "diseaseProbability": 0, "probabilities": [1] + [0] * 37}


def post(route: str, content_type: str, body: bytes) -> bytes:
    head = f"POST {route} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n"
    return f"{head}Content-Type: {content_type}\r\n\r\n".encode() + body


def costly_requests() -> Iterator[tuple[str, bytes, int]]:
    """A name, a request, and how many to send."""
    for name, photo in _large_photos():
        yield name, upload(photo), 4
    for name, photo in _pretenders():
        yield name, upload(photo), 8
    padded = base64.b64encode(SMALL_JPEG.ljust(60 * MB, b"\0")).decode()
    yield "240 MB of base64", post_json("/identify", {"images": [padded] * 3}), 2
    yield "Escaped base64", post_json("/identify", {"images": ["/9j/" + "\n" * 20 * MB]}), 4
    near_misses = b"--b\r\nContent-Disposition: form-data; name=x\r\n\r\n" + b"\r\n--b-" * 2 * MB
    yield "Near boundaries", post("/identify", "multipart/form-data; boundary=b", near_misses), 4

    for name, reasons in (("numbers", [0] * 990_000), ("lists", [[0]] * 490_000)):
        body = {"frames": [FRAME | {"reasons": reasons}]}
        yield f"A million {name} in JSON", post_json("/series/score", body), 8
    yield "2,000 frames", post_json("/series/score", {"frames": [FRAME] * 2000}), 8
    photos = [{"path": f"{n}/{'1a' * 2000}", "result": FRAME} for n in range(2000)]
    yield "2,000 folders with long paths", post_json("/series/folders", {"photos": photos}), 2
    for name, book in costly_workbooks().items():
        yield f"A workbook of {name}", post("/labels/table?filename=a.xlsx", "*/*", book), 2

    get = b"GET /openapi.json HTTP/1.1\r\nHost: localhost\r\n"
    yield "A 64 MB header", get + b"A: " + b"x" * 64 * MB, 8
    yield "A crowd of 3 MB uploads", upload(SMALL_JPEG.ljust(3 * MB, b"\0")), 800


def post_json(route: str, body: object) -> bytes:
    return post(route, "application/json", json.dumps(body).encode())


def costly_workbooks() -> dict[str, bytes]:
    """Each is a few kilobytes, and unpacks to under 10 MB."""
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["label", "path"])
    for _ in range(2000):
        book.active.append(["not_a_leaf", "PATH"])
    book.save(file)

    def having(changes: dict[str, str], texts: str = "") -> bytes:
        changed, parts = io.BytesIO(), zipfile.ZipFile(file)
        with zipfile.ZipFile(changed, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(ARC_SHARED_STRINGS, texts)
            for name in parts.namelist():
                part = parts.read(name).decode()
                for old, new in changes.items():
                    part = part.replace(old, new)
                archive.writestr(name, part)
        return changed.getvalue()

    sharing = {
        '"inlineStr"><is><t>PATH</t></is>': '"s"><v>0</v>',
        "</Types>": f'<Override PartName="/{ARC_SHARED_STRINGS}" '
        f'ContentType="{SHARED_STRINGS}"/></Types>',
    }
    return {
        "empty styles": having({"</cellXfs>": "<xf/>" * 1_800_000 + "</cellXfs>"}),
        "one repeated text": having(
            sharing, f'<sst xmlns="{SHEET_MAIN_NS}"><si><t>{"x" * MB}</t></si></sst>'
        ),
    }


def _large_photos() -> Iterator[tuple[str, bytes]]:
    yield "200 MP JPEG", saved(Image.new("RGB", (16384, 12288), "green"), "JPEG")
    # A noisy strip brings the PNG close to the byte limit too.
    pixels = np.full((6944, 9280, 4), 200, np.uint8)
    pixels[:1600] = np.random.default_rng(0).integers(0, 256, (1600, 9280, 4), np.uint8)
    yield "64 MP PNG", saved(Image.fromarray(pixels), "PNG", compress_level=1)
    flat = Image.new("RGB", (9280, 6944), "green")
    yield "64 MP progressive JPEG", saved(flat, "JPEG", progressive=True, subsampling=0)
    yield "64 MP TIFF", saved(flat, "TIFF", compression="tiff_lzw")
    for name, options in {"24 MP WebP": {}, "24 MP lossless WebP": {"lossless": True}}.items():
        yield name, saved(flat.crop((0, 0, 6000, 4000)), "WEBP", method=0, **options)
    flat = flat.crop((0, 0, 8160, 6144))
    pillow_heif.register_heif_opener()
    yield "50 MP HEIC", saved(flat, "HEIF", tile_size=512, enc_params={"preset": "ultrafast"})
    yield "40 MP AVIF", (avif := saved(flat.crop((0, 0, 7296, 5472)), "AVIF", speed=10))
    size_at = avif.index(b"ispe") + 8
    yield (
        "The same, declaring 64 px",
        avif[:size_at] + struct.pack(">II", 64, 64) + avif[size_at + 8 :],
    )


def _pretenders() -> Iterator[tuple[str, bytes]]:
    yield "JPEG of empty segments", SMALL_JPEG[:2] + b"\xff\xe5\0\2" * 7 * MB + SMALL_JPEG[2:]
    yield "JPEG of fill bytes", SMALL_JPEG[:-2] + b"\xff" * 30 * MB
    png, empty = saved(_SMALL, "PNG"), b"\0\0\0\0IDAT" + struct.pack(">I", zlib.crc32(b"IDAT"))
    yield "PNG of empty chunks", png[:33] + empty * 2 * MB + png[33:]
    gif = saved(_SMALL, "GIF")
    picture_at = gif.index(b",\0\0\0\0")
    yield "GIF of empty comments", gif[:picture_at] + b"!\xfe\0" * 8 * MB + gif[picture_at:]
    yield "TIFF with a huge tile", _tiff_with_tile(16384)
    tiff = saved(_SMALL, "TIFF", dpi=(72, 72))
    one, many = (struct.pack("<HHI", 282, 5, count) for count in (1, 3 * MB))
    yield "TIFF with 3 million resolutions", tiff.replace(one, many) + b"\1\2\3\4" * 7 * MB


def _tiff_with_tile(side_px: int) -> bytes:
    tile = zlib.compress(bytes(side_px**2), 1)
    tags = {
        Tag.ImageWidth: 64,
        Tag.ImageLength: 64,
        Tag.BitsPerSample: 8,
        Tag.Compression: 8,
        Tag.PhotometricInterpretation: 1,
        Tag.TileWidth: side_px,
        Tag.TileLength: side_px,
        Tag.TileOffsets: 512,
        Tag.TileByteCounts: len(tile),
    }
    entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
    return (struct.pack("<4sIH", b"II*\0", 8, len(tags)) + entries).ljust(512, b"\0") + tile
