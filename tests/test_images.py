import numpy as np
import pillow_heif
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageCms, ImageOps

from leafcheck.errors import DamagedPhotoError, NotAnImageError, PhotoError, PhotoTooLargeError
from leafcheck.images import decode_photo, find_photos
from leafcheck.images.heif import open_heic
from tests.pictures import pattern, saved

SIZE = 196
FORMS = {
    "baseline": saved(pattern(), quality=95),
    "progressive": saved(pattern(), quality=95, progressive=True),
    "cmyk": saved(pattern().convert("CMYK"), quality=95),
    "mpo": saved(pattern(), "MPO", quality=95, save_all=True, append_images=[pattern().rotate(90)]),
    "large": saved(pattern(3200, 2400), quality=95),
    "png": saved(pattern(), "PNG"),
    "palette": saved(pattern().quantize(), "PNG"),
    "alpha": saved(pattern(2000, 1500).convert("RGBA"), "PNG", compress_level=1),
    "webp": saved(pattern(), "WEBP", quality=95),
    "avif": saved(pattern(), "AVIF", quality=90, speed=10),
    "heic": saved(pattern(), "HEIC"),
    "heic thumbnail": saved(pattern(640, 480), "HEIC", thumbnails=[320]),
    "tiff": saved(pattern(), "TIFF", compression="tiff_lzw"),
    "bmp": saved(pattern(), "BMP"),
    "gif": saved(pattern(), "GIF"),
    "portrait": saved(pattern(240, 420), "PNG"),
}


def difference(data, expected):
    return np.abs(
        decode_photo(data, SIZE) - np.asarray(expected.convert("RGB").resize((SIZE, SIZE)), float)
    ).mean()


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_pixels(form):
    expected = pattern().quantize() if form in ("palette", "gif") else pattern()
    assert difference(FORMS[form], expected) < 4


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("share", [0.5, 0.9])
def test_a_truncated_file_is_an_error(form, share):
    data = FORMS[form]
    length = len(FORMS["baseline"]) if form == "mpo" else len(data)
    with pytest.raises(DamagedPhotoError):
        decode_photo(data[: int(length * share)], SIZE)


@pytest.mark.parametrize("file_format", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIC"])
@pytest.mark.parametrize(
    ("orientation", "stored"),
    list(
        enumerate(
            [
                "FLIP_LEFT_RIGHT",
                "ROTATE_180",
                "FLIP_TOP_BOTTOM",
                "TRANSPOSE",
                "ROTATE_90",
                "TRANSVERSE",
                "ROTATE_270",
            ],
            2,
        )
    ),
)
def test_orientation(file_format, orientation, stored):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    options = {"AVIF": {"speed": 10}, "HEIC": {"thumbnails": [280]}}.get(file_format, {})
    data = saved(
        pattern().transpose(Image.Transpose[stored]), file_format, exif=exif.tobytes(), **options
    )
    assert difference(data, pattern()) < 4


def test_a_grey_border_and_a_trailer_are_no_damage():
    framed = ImageOps.expand(pattern(), 32, (128, 128, 128))
    assert difference(saved(framed) + b"\xff\xda" * 500, framed) < 4


def test_endless_scans_are_refused():
    data = saved(Image.new("L", (800, 800)), progressive=True)
    with pytest.raises(PhotoTooLargeError):
        decode_photo(data[:-2] + data[data.rindex(b"\xff\xda") : -2] * 200_000 + data[-2:], SIZE)


def test_broken_metadata_is_ignored():
    assert (
        difference(saved(pattern(), exif=b"Exif\0\0garbage!", icc_profile=b"garbage"), pattern())
        < 4
    )


def test_sixteen_bit_grey():
    grey = pattern().convert("L")
    assert difference(saved(Image.fromarray(np.asarray(grey, np.uint16) * 257), "PNG"), grey) < 1


def test_hidden_colour_has_no_effect():
    decoded = []
    for hidden in (0, 255):
        pixels = np.array(pattern(1600, 1200).convert("RGBA"))
        pixels[:, :701] = (hidden, 0, hidden, 0)
        decoded.append(decode_photo(saved(Image.fromarray(pixels), "PNG", compress_level=1), SIZE))
    assert np.array_equal(*decoded)
    assert (decoded[0][:, :50] == 255).all()


def test_a_panorama_keeps_its_ends():
    assert difference(saved(pattern(1800, 200), "PNG"), pattern()) < 2


def test_wide_gamut(data):
    heic = pillow_heif.open_heif(data / "formats" / "iphone-with-thumbnail.HEIC")
    profile = heic.info["icc_profile"]
    display_p3 = ImageCms.ImageCmsProfile(ImageCms.core.profile_frombytes(profile))
    wide = ImageCms.profileToProfile(pattern(), ImageCms.createProfile("sRGB"), display_p3)
    wide.info.clear()
    assert difference(saved(wide, "PNG"), pattern()) > 4
    assert difference(saved(wide, "PNG", icc_profile=profile), pattern()) < 1
    declared = {"save_nclx_profile": True, "color_primaries": 12, "transfer_characteristics": 13}
    assert difference(saved(wide, "HEIC", **declared), pattern()) < 3


def test_real_files(data):
    pixels = {
        path.name: decode_photo(path.read_bytes(), SIZE).astype(float)
        for path in (data / "formats").iterdir()
    }
    for orientation in range(2, 9):
        assert (
            np.abs(pixels[f"orientation-{orientation}.jpg"] - pixels["orientation-1.jpg"]).mean()
            < 3
        )
    assert np.abs(pixels["rotated.avif"] - pixels["upright.avif"]).mean() < 3
    assert 60 < pixels["grey-16-bit.png"].mean() < 200


def test_an_iphones_thumbnail_stands_in_for_its_picture(data):
    path = data / "formats" / "iphone-with-thumbnail.HEIC"
    assert max(open_heic(path.read_bytes(), SIZE, lambda _: None).size) < 500
    # The phone sharpens and aligns edges its own way, so shapes and colours are compared.
    small, full = (
        Image.fromarray(decode_photo(path.read_bytes(), size)).resize((32, 32))
        for size in (SIZE, 800)
    )
    assert np.abs(np.asarray(small, float) - full).mean() < 3


@pytest.mark.parametrize("file_format", ["PPM", "ICO", "EPS", "PDF", "JPEG2000", "TGA"])
def test_other_decoders_are_not_allowed(file_format):
    with pytest.raises(NotAnImageError):
        decode_photo(saved(pattern(32, 32), file_format), SIZE)


@pytest.mark.filterwarnings("ignore")
@settings(max_examples=600)
@given(
    st.sampled_from(sorted(set(FORMS) - {"large", "alpha"})),
    st.lists(
        st.tuples(st.integers(0, 900) | st.integers(-300, -1), st.integers(0, 255)),
        min_size=1,
        max_size=6,
    ),
)
def test_fuzzed_files_decode_or_are_refused(form, edits):
    data = bytearray(FORMS[form])
    for position, value in edits:
        data[position] = value
    try:
        assert decode_photo(bytes(data), 64).shape == (64, 64, 3)
    except PhotoError as error:
        assert str(error).startswith(("is ", "has "))  # noqa: PT017


def test_finding_photos(tmp_path):
    for name in (
        "d10.jpg",
        "D2.JPG",
        ".DS_Store",
        "._d2.jpg",
        "a.txt",
        "sub/1.heic",
        "__MACOSX/x.jpg",
    ):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "sub" / "loop").symlink_to(tmp_path)
    assert [path.name for path in find_photos(tmp_path)] == ["D2.JPG", "d10.jpg", "1.heic"]


@pytest.mark.parametrize(
    "options", [{"subsampling": 0}, {"subsampling": 1}, {"restart_marker_rows": 2}]
)
def test_a_progressive_jpeg_shrinks_as_a_baseline_one_does(options):
    noise = np.random.default_rng(0).integers(-40, 40, (603, 801, 3))
    picture = Image.fromarray((pattern(801, 603) + noise).clip(0, 255).astype(np.uint8))
    baseline, progressive = (saved(picture, progressive=way, **options) for way in (False, True))
    assert np.array_equal(decode_photo(progressive, 48), decode_photo(baseline, 48))
