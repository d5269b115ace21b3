"""Make test files."""

import io
import struct
import zlib

import numpy as np
import pillow_heif
from PIL import ExifTags, Image


def saved(image, file_format="JPEG", **options):
    file = io.BytesIO()
    if file_format == "HEIC":
        fast = {"quality": 85, "enc_params": {"preset": "ultrafast"}}
        pillow_heif.from_pillow(image).save(file, **fast | options)
    else:
        image.save(file, file_format, **options)
    return file.getvalue()


def pattern(width=320, height=240):
    """Smooth, colourful, and unlike itself under any turn or flip."""
    cells = np.random.default_rng(0).integers(40, 215, (6, 8, 3), np.uint8)
    return Image.fromarray(cells).resize((width, height), Image.Resampling.BICUBIC)


def png_claiming(width, height):
    data = bytearray(saved(pattern(), "PNG"))
    data[16:24] = struct.pack(">II", width, height)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    return bytes(data)


def jpeg_claiming(width, height, progressive=False):
    data = bytearray(saved(pattern(), progressive=progressive))
    frame = data.index(b"\xff\xc2" if progressive else b"\xff\xc0")
    data[frame + 5 : frame + 9] = struct.pack(">HH", height, width)
    return bytes(data)


PICTURE = saved(pattern())


def with_segments(jpeg, *segments):
    """Each is a marker's second byte, and its content."""
    added = (struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body for marker, body in segments)
    return jpeg[:2] + b"".join(added) + jpeg[2:]


def png_chunk(kind, content):
    checksum = struct.pack(">I", zlib.crc32(kind + content))
    return struct.pack(">I", len(content)) + kind + content + checksum


def with_chunks(png, chunks):
    return png[:33] + chunks + png[33:]


def tiff(pixel_data, **tags):
    """64 px of RGB, unless `tags`, by their EXIF names, say otherwise."""
    tags = {"ImageWidth": 64, "ImageLength": 64, "BitsPerSample": 8, "SamplesPerPixel": 3} | tags
    piece = "Tile" if "TileWidth" in tags else "Strip"
    where = {f"{piece}Offsets": 512, f"{piece}ByteCounts": len(pixel_data)}
    numbered = {"PhotometricInterpretation": 2} | tags | where
    entries = sorted((ExifTags.Base[name], 4, 1, value) for name, value in numbered.items())
    directory = b"".join(struct.pack("<HHII", *entry) for entry in entries)
    return (b"II*\0\x08\0\0\0" + struct.pack("<H", len(entries)) + directory).ljust(
        512, b"\0"
    ) + pixel_data


def avif_claiming_64_px(side):
    data = bytearray(saved(Image.new("RGB", (side, side), "green"), "AVIF", speed=10))
    at = data.index(b"ispe") + 8
    data[at : at + 8] = struct.pack(">II", 64, 64)
    return bytes(data)
