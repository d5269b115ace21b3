"""Files that are odd but whole, that only look whole, or that cost far more than they declare."""

import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from leafcheck.errors import DamagedPhotoError, NotAnImageError, PhotoError, PhotoTooLargeError
from leafcheck.images import Framing, decode
from tests.pictures import (
    PICTURE,
    avif_claiming_64_px,
    jpeg_claiming,
    pattern,
    png_chunk,
    png_claiming,
    saved,
    tiff,
    with_chunks,
    with_segments,
)

PNG = saved(pattern(), "PNG")
JPEGS = {
    "baseline": PICTURE,
    "optimised": saved(pattern(), optimize=True),
    "restarts": saved(pattern(), restart_marker_rows=1),
    "grey": saved(pattern().convert("L")),
    "cmyk": saved(pattern().convert("CMYK")),
    "progressive": saved(pattern(), progressive=True),
}
LARGE_TEXT = zlib.compress(bytes(20_000_000))


def pixels(data):
    return decode(data, Framing(96, 96)).pixels


@pytest.mark.parametrize("kind", JPEGS)
def test_a_whole_jpeg_needs_no_end_marker(kind):
    assert np.array_equal(pixels(JPEGS[kind][:-2]), pixels(JPEGS[kind]))


def test_a_phones_trailer_may_replace_the_end_marker():
    assert np.array_equal(pixels(PICTURE[:-2] + b"\0\0\1\nSEFH\xff\xc0SEFT"), pixels(PICTURE))


@pytest.mark.parametrize("kind", JPEGS)
@pytest.mark.parametrize("share", [0.4, 0.97])
@pytest.mark.parametrize(
    "ending", [b"", b"\xff\xd9", bytes(99_999)], ids=["cut", "marker", "zeros"]
)
def test_a_jpeg_cut_short_is_an_error(kind, share, ending):
    data = JPEGS[kind][: int(share * len(JPEGS[kind]))] + ending
    if (kind, share, ending) == ("progressive", 0.97, b"\xff\xd9"):
        # Only the last bit of the finest detail is missing.
        assert np.abs(pixels(data) - pixels(JPEGS[kind]).astype(float)).mean() < 1
    else:
        with pytest.raises(DamagedPhotoError):
            pixels(data)


def test_a_grey_bar_is_no_damage():
    barred = pattern()
    barred.paste((128, 128, 128), (0, 192, 320, 240))
    assert (pixels(saved(barred))[-1] == 128).all()


@pytest.mark.parametrize(
    "segment",
    [
        (0xE2, b"ICC_PROFILE\0"),
        (0xED, b"Photoshop 3.0\x008BIM\4\4"),
        (0xE0, b"JFIF"),
        (0xEE, b"Adobe"),
        (0xE1, b"Exif\0\0II*\0\xff\xff\xff\xff"),
        (0xE2, b"MPF\0broken"),
    ],
)
def test_a_jpegs_broken_metadata_is_ignored(segment):
    assert np.array_equal(pixels(with_segments(PICTURE, segment)), pixels(PICTURE))


@pytest.mark.parametrize(
    "chunk",
    [
        png_chunk(b"iCCP", b"large\0\0" + LARGE_TEXT),
        png_chunk(b"iTXt", b"XML:com.adobe.xmp\0\1\0\0\0" + LARGE_TEXT),
        png_chunk(b"tEXt", b"Comment\0text")[:-4] + b"oops",
        png_chunk(b"tEXt", b"Raw profile type exif\0\n\n\nnot hex"),
        png_chunk(b"pHYs", b"\1"),
        png_chunk(b"eXIf", b"II*\0\x08\0\0\0\xff\xff"),
    ],
    ids=["profile", "xmp", "checksum", "raw exif", "short", "exif"],
)
@pytest.mark.filterwarnings("ignore")
def test_a_pngs_large_or_broken_metadata_is_ignored(chunk):
    assert np.array_equal(pixels(with_chunks(PNG, chunk)), pixels(PNG))


@pytest.mark.parametrize("file_format", ["WEBP", "AVIF", "HEIC"])
def test_broken_exif_is_ignored_in_other_formats(file_format):
    exif = Image.Exif()
    exif[271] = "A camera"
    whole = saved(pattern(), file_format, exif=exif.tobytes())
    assert np.array_equal(pixels(whole.replace(b"MM\0*", b"oops")), pixels(whole))


@pytest.mark.parametrize(
    "tags",
    [
        {"SamplesPerPixel": 5, "PhotometricInterpretation": 1},
        {"SamplesPerPixel": 12},
        {"SamplesPerPixel": 1, "PhotometricInterpretation": 32803},
        {"DNGVersion": 0x401},
        {"NewSubfileType": 1, "SubIFDs": 400},
        {"Compression": 34712},
    ],
    ids=["bands", "many bands", "sensor", "dng", "raw preview", "compression"],
)
def test_raw_and_many_band_files_are_not_supported(tags):
    assert pixels(tiff(bytes(64 * 64 * 3))).max() == 0
    with pytest.raises(NotAnImageError, match="isn't supported"):
        pixels(tiff(bytes(64 * 64 * 12), **tags))


def test_the_limits_are_above_what_phones_make():
    """Each gets as far as finding that its pixels are missing."""
    for claim in (jpeg_claiming(16384, 12288), png_claiming(8160, 6144)[:999]):
        with pytest.raises(DamagedPhotoError):
            pixels(claim)
    assert pixels(jpeg_claiming(9280, 6944, progressive=True)).shape == (96, 96, 3)


GIF, WEBP = saved(pattern(), "GIF"), saved(pattern(), "WEBP")
TOO_COSTLY = {
    "baseline": jpeg_claiming(16000, 13000),
    "progressive": jpeg_claiming(9000, 8000, progressive=True),
    "png": png_claiming(9000, 8000),
    "sliver": png_claiming(1, 10**7),
    "gif": GIF[:6] + struct.pack("<HH", 9000, 9000) + GIF[10:],
    "segments": PICTURE[:2] + b"\xff\xe5\0\2" * 10_000_000 + PICTURE[2:],
    "chunks": with_chunks(PNG, png_chunk(b"IDAT", b"") * 5_000_000),
    "webp": WEBP[:26] + struct.pack("<HH", 6000, 5000) + WEBP[30:],
    "tile": tiff(zlib.compress(bytes(99)), Compression=8, TileWidth=16384, TileLength=16384),
}


@pytest.mark.parametrize("kind", TOO_COSTLY)
def test_a_costly_file_is_refused(kind):
    with pytest.raises(PhotoTooLargeError):
        pixels(TOO_COSTLY[kind])


def test_a_file_that_understates_its_size_is_refused():
    with pytest.raises(PhotoError):
        pixels(avif_claiming_64_px(8000))


@pytest.mark.parametrize("options", [{}, {"lossless": True}, {"exif": b"Exif"}])
def test_every_kind_of_webp_states_its_size(options):
    with pytest.raises(PhotoTooLargeError, match="5001 × 5000"):
        pixels(saved(Image.new("RGB", (5001, 5000)), "WEBP", method=0, **options))


def test_a_large_webp_is_turned_and_laid_over_white():
    exif = Image.Exif()
    exif[274] = 3
    upside_down = pattern(2000, 1500).rotate(180).convert("RGBA")
    upside_down.paste((0, 0, 0, 0), (0, 0, 500, 1500))
    shown = pixels(saved(upside_down, "WEBP", method=0, exif=exif.tobytes())).astype(float)
    assert np.abs(shown - pixels(PNG))[:, :68].mean() < 3
    assert (shown[:, 76:] == 255).all()
