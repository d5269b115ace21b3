"""What one decode gives: pixels in a frame, their box, the capture time and a preview."""

import io
from datetime import datetime

import numpy as np
import pytest
from PIL import ExifTags, Image

from leafcheck.images import Framing, decode, upright_picture
from tests.pictures import pattern, saved

SQUARE = Framing(196, 196)
OPTIONS = {"AVIF": {"speed": 10}, "HEIC": {"thumbnails": [280]}}
FORMATS = ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIC"]


def sideways(image, file_format="JPEG", taken="2026:06:30 14:05:09"):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = taken
    stored = image.transpose(Image.Transpose.ROTATE_90)
    return saved(stored, file_format, exif=exif.tobytes(), **OPTIONS.get(file_format, {}))


def difference(actual, expected, box=None):
    actual = np.asarray(actual, float)
    return np.abs(actual - expected.resize(actual.shape[1::-1], box=box)).mean()


@pytest.mark.parametrize("save", [saved, sideways])
@pytest.mark.parametrize(
    ("size", "framing", "box"),
    [
        ((800, 600), Framing(120, 90), (0, 0, 1, 1)),
        ((450, 200), Framing(100, 100), (0, 0, 1, 1)),
        ((800, 600), Framing(112, 112, crop=0.875), (0.171875, 0.0625, 0.828125, 0.9375)),
        ((800, 600), Framing(160, 80, crop=1), (0, 1 / 6, 1, 5 / 6)),
    ],
)
def test_the_pixels_cover_their_box(save, size, framing, box):
    picture = pattern(*size)
    photo = decode(save(picture), framing)
    assert photo.pixels.shape == (framing.height, framing.width, 3)
    assert photo.box == pytest.approx(box)
    assert difference(photo.pixels, picture, tuple(np.multiply(box, size * 2))) < 3


@pytest.mark.parametrize("save", [saved, sideways])
def test_a_long_photo_fills_several_frames(save):
    photo = decode(save(picture := pattern(900, 200)), Framing(100, 100))
    assert (photo.pixels.shape, photo.box) == ((100, 200, 3), (0, 0, 1, 1))
    assert difference(photo.pixels, picture) < 3


@pytest.mark.parametrize("file_format", FORMATS)
def test_capture_time_and_preview(file_format):
    data = sideways(pattern(), file_format)
    plain, photo = decode(data, SQUARE), decode(data, SQUARE, preview=True)
    assert photo.taken_at == datetime.fromisoformat("2026-06-30T14:05:09")
    assert plain.preview is None
    assert np.array_equal(plain.pixels, photo.pixels)
    preview = Image.open(io.BytesIO(photo.preview))
    assert preview.width / preview.height == pytest.approx(4 / 3, abs=0.02)
    assert difference(preview, pattern()) < 4
    assert not preview.getexif()


def test_a_jpegs_preview_is_larger_than_the_model_needs():
    photo = decode(saved(pattern(1600, 1200)), Framing(96, 96), preview=True)
    assert Image.open(io.BytesIO(photo.preview)).size == (640, 480)


@pytest.mark.parametrize("taken", ["0000:00:00 00:00:00", "    :  :     :  :  ", "", 7])
def test_an_unset_clock_gives_no_time(taken):
    assert decode(sideways(pattern(), taken=taken), SQUARE).taken_at is None


def test_an_iphones_capture_time(data):
    for path in (data / "formats").glob("iphone-*"):
        assert decode(path.read_bytes(), SQUARE).taken_at.year > 2015


def test_a_whole_picture_keeps_its_shape():
    picture = upright_picture(sideways(pattern(2000, 400)), 1000)
    assert picture.size == (1000, 200)
    assert difference(picture, pattern(2000, 400)) < 3
