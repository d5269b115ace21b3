"""The dialogs in which a person gives labels."""

import pytest
from PIL import ExifTags, Image
from playwright.sync_api import expect

from tests.models import colour_model
from tests.web.browsing import (
    CASSAVA,
    HEALTHY,
    MOSAIC,
    PHONE,
    STREAK,
    Review,
    assert_accessible,
    paint,
    press,
)


@pytest.fixture
def checker(cassava_review, tmp_path):
    cassava_review.add(paint(tmp_path / "plot", {f"{n}.png": MOSAIC for n in range(1, 7)}), 6)
    cassava_review.tiles.first.dblclick()
    return cassava_review.page


def test_a_double_click_confirms_one_photo(checker):
    checker.dblclick("#checker-save")
    expect(checker.locator("#checker-title")).to_have_text("Photo 2 of 6")
    expect(checker.locator("#tally")).to_contain_text("1 confirmed")


def test_a_double_click_presses_nothing_that_opens_beneath_it(cassava_review, tmp_path):
    review, page = cassava_review, cassava_review.page
    review.add(paint(tmp_path / "plot", {f"{n}.png": MOSAIC for n in range(3)}), 3)
    page.dblclick("#done")
    expect(page.locator("#last-action")).to_have_text("Accepted 3 photos.")
    review.tiles.first.click()
    page.locator("#checker-skip").hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    page.keyboard.press("Control+z")
    expect(page.locator("#checker-title")).to_have_text("Photo 1 of 3")
    expect(page.locator("#tally")).to_have_text("3 accepted")
    page.dblclick("#checker-skip")
    expect(page.locator("#checker-title")).to_have_text("Photo 3 of 3")


def test_a_typo_of_the_batchs_own_label_is_refused_but_can_be_mended(cassava_review, tmp_path):
    review, page = cassava_review, cassava_review.page
    review.add(paint(tmp_path / "mango", {"a/1.png": MOSAIC, "b/1.png": MOSAIC}), 2)
    review.label_folder("mango/a", "mango", "Gall mige")
    review.label_folder("mango/a", "mango", "Gall midge")
    refusal = "one typo from Mango___Gall_midge"
    assert refusal in review.import_bytes(b"path,label\nmango/b/1.png,Mango___Gall mige")
    review.tiles.nth(review.paths().index("mango/b/1.png")).click()
    page.select_option("#checker-label", label="A new plant or problem…")
    page.fill("#checker-plant", "mango")
    page.fill("#checker-problem", "Gall mige")
    page.keyboard.press("Enter")
    expect(page.locator("#checker")).to_contain_text(refusal)


def test_enter_saves_whatever_was_clicked_before(checker, cassava_review):
    checker.locator(".candidate", has_text="Healthy").click()
    checker.keyboard.press("Enter")
    checker.locator("#checker-label").focus()
    checker.select_option("#checker-label", CASSAVA[STREAK])
    checker.keyboard.press("Enter")
    press(checker, "Skip")
    checker.keyboard.press("Enter")
    checker.keyboard.press("Enter")
    checker.click("#checker-undo")
    checker.keyboard.press("Enter")
    checker.keyboard.press("Escape")
    assert [(label, origin) for label, _, origin in cassava_review.export().values()] == [
        (CASSAVA[HEALTHY], "corrected"),
        (CASSAVA[STREAK], "corrected"),
        *((CASSAVA[MOSAIC], origin) for origin in ("model", "confirmed", "confirmed", "model")),
    ]


def test_many_photos_get_a_label_that_the_model_lacks(cassava_review, tmp_path):
    review, page = cassava_review, cassava_review.page
    page.set_viewport_size(PHONE)
    colours = {f"spot/{n}.png": MOSAIC for n in range(65)} | {f"{n}.png": HEALTHY for n in range(4)}
    review.add(paint(tmp_path / "olive", colours), 69)
    review.label_folder("olive/spot", "olive", " peacock spot")

    page.select_option("#status-filter", "model")
    page.get_by_label("Select olive/0.png").click()
    page.get_by_label("Select olive/2.png").click(modifiers=["Shift"])
    press(page, "Label…")
    page.select_option("#labeller-label", label="A new plant or problem…")
    page.fill("#labeller-plant", "Cassava")
    page.fill("#labeller-problem", "Mosiac")
    page.keyboard.press("Enter")
    expect(page.locator("#labeller")).to_contain_text("one typo from Cassava___Mosaic")
    assert_accessible(page)
    page.fill("#labeller-problem", "Green mite")
    page.keyboard.press("Enter")

    expect(review.tiles).to_have_count(1)
    review.label("olive/3.png", "Olive___Peacock_spot")
    press(page, "Export")
    counts = ["Green mite on cassava3: needs 2 more", "Peacock spot on olive66"]
    expect(page.locator("#label-counts li")).to_have_text(counts)
    assert_accessible(page)


def test_an_outside_class_is_offered_but_never_given(page, start_server, tmp_path):
    outside = ["Orange___healthy", "Coffee___Rust"]
    labels = [*outside, "Orange___Citrus_greening", "Orange___Canker"]
    server = start_server(model=colour_model(tmp_path / "model", labels, outside=outside))
    review = Review(page, server.url)
    review.add(paint(tmp_path / "plot", {"orange.png": 0, "coffee.png": 1}), 2)
    assert [row[:2] for row in review.export().values()] == [
        ("other_plant", "0.0000"),
        ("", "0.0000"),  # a spotless leaf has neither of the served diseases
    ]
    review.tiles.first.click()
    for title in ("Leaf rust on coffee", "Healthy orange"):
        expect(page.locator(".candidate")).to_contain_text([f"Resembles: {title}"])
        page.click(".candidate")
        page.keyboard.press("Enter")
    assert [label for label, *_ in review.export().values()] == outside[::-1]


def test_the_outline_lies_on_a_turned_photo_that_is_sent_whole(cassava_review, tmp_path):
    """The colour model marks what is bright: here the top, once the photo is upright."""
    photo, exif = Image.effect_noise((1600, 1200), 30).point(lambda v: v // 2), Image.Exif()
    photo.paste(255, (0, 0, 600, 1200))
    exif[ExifTags.Base.Orientation] = 6
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = "2024:06:01 09:00:00"
    photo.convert("RGB").save(tmp_path / "turned.jpg", exif=exif, quality=95)
    page = cassava_review.page
    with page.expect_response("**/identify") as reply:
        cassava_review.add(tmp_path / "turned.jpg", 1)
    assert reply.value.json()["photos"][0]["takenAt"] == "2024-06-01T09:00:00"
    sent_bytes = int(reply.value.request.header_value("content-length"))
    assert sent_bytes > (tmp_path / "turned.jpg").stat().st_size

    cassava_review.reload()
    cassava_review.tiles.first.click()
    overlay = page.locator("#checker-picture .symptoms")
    marked = overlay.evaluate("""(canvas) => [[0.1, 0.2], [0.9, 0.2], [0.1, 0.8]].map(([x, y]) =>
        canvas.getContext("2d").getImageData(x * canvas.width, y * canvas.height, 1, 1).data[3])""")
    assert list(map(bool, marked)) == [True, True, False]
    page.get_by_label("Outline what the model noticed").uncheck()
    expect(overlay).to_be_hidden()
