import csv
import io
import json

import numpy as np
import pytest
from PIL import ExifTags, Image
from playwright.sync_api import expect

from tests.models import COLOURS
from tests.pictures import saved
from tests.running import leafcheck
from tests.web.browsing import (
    CASSAVA,
    HEALTHY,
    MOSAIC,
    NO_LEAF,
    PHONE,
    STREAK,
    assert_accessible,
    copy_photos,
    paint,
    press,
)


@pytest.fixture
def days(healthy, sick):
    """In order, which is not the order of their names as plain text."""
    return {f"day{8 + n}.jpg": photo for n, photo in enumerate(healthy[:3] + sick[:3])}


@pytest.fixture
def plot(review, tmp_path, days, not_a_leaf):
    copy_photos(tmp_path / "plot" / "plant", days)
    copy_photos(tmp_path / "plot" / "shed", {"1.jpg": not_a_leaf, "2.jpg": not_a_leaf})
    review.add(tmp_path / "plot", 8)
    press(review.page, "Series")
    expect(review.page.locator(".series")).to_have_count(2)
    return review.page


def fact(page, name):
    card = page.locator("[data-folder='plot/plant']")
    return card.locator(f"dt:text-is('{name}') + dd")


def test_the_copied_settings_make_the_service_compute_the_same(plot, start_server, days, tmp_path):
    plot.get_by_label("Onset rule").select_option("custom")
    plot.get_by_label("Alpha").fill("0.2")
    plot.get_by_label("Window").fill("0")
    plot.context.grant_permissions(["clipboard-read", "clipboard-write"])
    plot.get_by_text("Use in the service").click()
    press(plot, "Copy settings")
    expect(plot.locator("#rule-state")).to_have_text("Copied.")
    copied = plot.evaluate("navigator.clipboard.readText()")
    (tmp_path / "settings.json").write_text(copied)

    server = start_server("--calibration", tmp_path / "settings.json")
    series = server.post("/series", *days.values()).json()
    assert series["settings"] == json.loads(copied)
    onset = series["onset"]
    shown = f"{int(100 * onset['confidence']) / 100:.2f} (custom)"
    expect(fact(plot, "Onset confidence")).to_have_text(shown)
    expect(fact(plot, "Onset")).to_contain_text(list(days)[onset["index"]])
    expect(plot.locator(".series").first.locator("figure ~ ul li")).to_have_count(
        len(series["segments"])
    )
    assert_accessible(plot)


def test_a_rule_is_previewed_then_abandoned_or_applied_and_remembered(plot, review):
    rule, shown = plot.get_by_label("Onset rule"), fact(plot, "Onset confidence")
    rule.select_option("peak")
    expect(shown).to_contain_text("(peak)")
    press(plot, "Abandon")
    expect(shown).to_contain_text("(product)")

    rule.select_option("focus")
    press(plot, "Apply")
    rule.select_option("ratio")
    review.reload()
    press(plot, "Series")
    expect(shown).to_contain_text("(focus)")
    plot.set_viewport_size(PHONE)
    assert_accessible(plot)


@pytest.mark.parametrize(("series", "segment"), [("0.3", "0"), ("0", "0.3")])
def test_a_series_under_either_threshold_is_never_accepted(plot, review, days, series, segment):
    plot.get_by_label("Series threshold").fill(series)
    plot.get_by_label("Segment threshold").fill(segment)
    plot.get_by_label("Series to accept").select_option("thresholds")
    plot.dblclick("#accept-series")
    expect(plot.locator("#last-action")).to_have_text("Accepted 6 photos in 1 series.")
    accepted = {path for path, row in review.export().items() if row[2] == "accepted"}
    assert accepted == {f"plot/plant/{name}" for name in days}


def exported_series(page):
    with page.expect_download() as download:
        press(page, "Export series.tsv")
    text = download.value.path().read_text(encoding="utf-8")
    assert text.startswith("\ufeff")  # or Excel garbles accents
    return text[1:]


def noisy(colour):
    """Large enough for shrinking to change its numbers, and to put its Exif far into the file."""
    noise = np.random.default_rng(0).integers(0, 30, (1200, 1600, 3))
    return Image.fromarray(np.abs(np.array(COLOURS[colour]) - noise).astype(np.uint8))


def test_the_page_and_the_command_agree(cassava_review, cassava_model, tmp_path):
    colours = {
        "names/day_1.png": HEALTHY,
        "names/day2.png": HEALTHY,
        "names/day-3.png": MOSAIC,
        "names/day4.png": MOSAIC,
        "names/deeper/=1.png": NO_LEAF,
        "names/deeper/=2.png": STREAK,
        "names/deeper/=3.png": STREAK,
        "top.png": HEALTHY,
    }
    plot = paint(tmp_path / "plot", colours, {"names/day4.png": "2020:01:01 00:00:00"})
    (plot / "names" / "day0.jpg").write_text("broken")
    (plot / "timed").mkdir()
    for day, name in enumerate(["z.heic", "y.jpg", "x.webp", "w.tif", "v.png"], 1):
        exif, kind = Image.Exif(), Image.registered_extensions().get(name[1:], "HEIC")
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = f"2024:06:0{day} 09:00:00"
        photo, kind = noisy(HEALTHY if day < 3 else MOSAIC), kind.replace("HEIF", "HEIC")
        (plot / "timed" / name).write_bytes(saved(photo, kind, exif=exif.tobytes(), quality=95))
    page = cassava_review.page
    cassava_review.add(plot, 13)
    expect(page.locator(".tile img")).to_have_count(13)
    press(page, "Series")

    table = leafcheck("series", plot, "--format", "tsv", model=cassava_model)
    assert (table.returncode, "day0.jpg" in table.stderr) == (1, True)
    assert exported_series(page) == table.stdout
    wanted = ("folder", "order", "onsetPhoto", "onsetFile", "onsetTime", "flags")
    rows = csv.DictReader(io.StringIO(table.stdout), delimiter="\t")
    assert [[row[name] for name in wanted] for row in rows] == [
        ["plot", "name", "", "", "", ""],
        ["plot/names", "name", "3", "day-3.png", "", "unreadable_photo"],
        ["plot/names/deeper", "name", "2", "./=2.png", "", "onset_at_edge"],
        ["plot/timed", "capture_time", "3", "x.webp", "2024-06-03 09:00:00", ""],
    ]
    words = leafcheck("series", plot / "timed", model=cassava_model).stdout
    assert "Onset: Photo 3, x.webp, 2024-06-03 09:00:00" in words
    expect(page.locator("[data-folder='plot/timed']")).to_contain_text("Photo 3, x.webp")
    for name in ("Plant", "Disease", "Mean confidence"):
        shown = page.locator(f"[data-folder='plot/timed'] dt:text-is('{name}') + dd").inner_text()
        assert f": {shown.lower()}\n" in words.lower()
    card = page.locator("[data-folder='plot/names']")
    expect(card).to_contain_text("can't be read: day0.jpg")
    expect(card).not_to_contain_text("No review needed")


def test_a_card_follows_decisions_and_keeps_its_warnings(cassava_review, tmp_path):
    page = cassava_review.page
    cassava_review.add(paint(tmp_path / "plot", {f"{n}.png": HEALTHY for n in range(1, 5)}), 4)
    cassava_review.label("plot/4.png", CASSAVA[MOSAIC])
    press(page, "Series")
    card = page.locator(".series")
    expect(card).to_contain_text("Photo 4, 4.png")
    press(page, "Accept")
    expect(card).to_contain_text("3 undecided · 1 corrected")
    page.get_by_label("Series to accept").select_option("thresholds")
    press(page, "Accept")
    expect(card).to_contain_text("3 accepted · 1 corrected")
    page.get_by_label("Series threshold").fill("1")
    expect(card).to_contain_text("under the series threshold")
    expect(card).to_contain_text("The onset is at an edge")


def test_a_card_tells_of_a_new_disease_and_a_recovery(cassava_review, tmp_path):
    review, page = cassava_review, cassava_review.page
    review.add(paint(tmp_path / "plot", {f"{n}.png": HEALTHY for n in range(1, 7)}), 6)
    review.import_bytes(b"path,label\n3.png,Green mite\n4.png,Green mite")
    press(page, "Series")
    card = page.locator(".series")
    for words in ("Green mite on cassava, 1.00", "DiseaseGreen mite", "RecoveryPhoto 5"):
        expect(card).to_contain_text(words)
    press(page, "Accept")
    expect(card).to_contain_text("4 accepted · 2 corrected")
