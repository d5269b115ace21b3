"""The diagnose page on a phone, with a model that reads colours."""

import io

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from leafcheck.text.languages import CODES, language
from tests.models import colour_model, coloured
from tests.pictures import saved
from tests.running import Server
from tests.spots import SHAPES, assert_marks_the_spot, spotted
from tests.web.browsing import PHONE, assert_accessible, press

LABELS = ["Tomato___Late_blight", "Tomato___healthy", "Orange___Citrus_greening", "Apple___healthy"]
BLIGHT, HEALTHY, GREENING = map(coloured, range(3))


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    server = Server(folder / "log", "--model", colour_model(folder / "model", LABELS))
    yield server
    server.stop()


@pytest.fixture
def phone(page, served):
    page.set_viewport_size(PHONE)
    page.goto(served.url)
    expect(page.locator("#plants")).to_have_text("Apple, orange, and tomato.")
    return page


def take(page, *photos):
    files = [{"name": "image.jpg", "mimeType": "image/jpeg", "buffer": one} for one in photos]
    page.set_input_files("#choose-input", files)


def test_a_damaged_photo_is_marked_and_the_rest_are_diagnosed(phone):
    take(phone, BLIGHT, spotted(*SHAPES["wide"])[:5000], BLIGHT)
    expect(phone.locator(".message")).to_contain_text("Late blight on tomato.")
    expect(phone.locator("#photos .note")).to_have_text(
        ["Late blight on tomato", "This photo is damaged.", "Late blight on tomato"]
    )
    expect(phone.locator("#photos .faulty .name")).to_have_text("(2) image.jpg")
    expect(phone.locator("#result")).to_contain_text("leaves out: (2) image.jpg")
    assert_accessible(phone)


def test_progress_is_in_sight_and_a_hung_request_can_be_cancelled(phone):
    hung = []
    phone.route("**/identify", lambda route: hung.append(route), times=1)
    with phone.expect_request("**/identify"):
        take(phone, *[BLIGHT] * 6)
    expect(phone.locator("#progress")).to_be_in_viewport(ratio=1)
    with phone.expect_event("requestfailed"):
        press(phone, "Cancel")
    expect(phone.locator("#progress")).to_be_hidden()
    expect(phone.get_by_role("button", name="Try again")).to_be_in_viewport()
    press(phone, "Try again")
    expect(phone.locator(".verdict h2")).to_have_text("Disease found")


def test_a_double_tap_removes_one_photo_and_that_can_be_undone(phone):
    take(phone, BLIGHT, HEALTHY, HEALTHY)
    expect(phone.locator(".verdict h2")).to_have_text("Disease found")
    phone.get_by_label("Remove image.jpg").dblclick(delay=100)
    expect(phone.locator(".verdict h2")).to_have_text("Looks healthy")
    expect(phone.locator("#photos .removed")).to_have_count(1)
    assert_accessible(phone)
    press(phone, "Undo")
    expect(phone.locator(".verdict h2")).to_have_text("Disease found")


def test_a_deleted_file_is_not_blamed_on_the_network(phone, tmp_path):
    early, late = tmp_path / "early.png", tmp_path / "late.png"
    for path in (early, late):
        path.write_bytes(BLIGHT)
    # Hold the picker's event back, so that one file can go before the page reads it.
    phone.evaluate(
        "addEventListener('change', (e) => e.stopPropagation(), {capture: true, once: true})"
    )
    phone.set_input_files("#choose-input", [early, late])
    early.unlink()
    phone.dispatch_event("#choose-input", "change")
    expect(phone.locator(".message")).to_contain_text("assumes")
    expect(phone.locator("#photos .faulty")).to_contain_text("moved or deleted")
    late.unlink()
    phone.select_option("#plant", "tomato")
    expect(phone.locator(".message")).to_have_text(
        "Late blight on tomato. A problem that this model doesn't cover can look the same."
    )


def test_steps_wait_until_the_plant_is_confirmed(phone):
    take(phone, GREENING)
    expect(phone.get_by_text("Is this an orange leaf?")).to_be_in_viewport()
    expect(phone.get_by_text("Report it to")).to_have_count(0)
    assert_accessible(phone)
    press(phone, "Yes")
    expect(phone.get_by_text("Report it to")).to_be_visible()
    expect(phone.locator("#plant")).to_have_value("orange")
    expect(phone.locator(".bars li")).to_have_count(1)
    expect(phone.locator(".message", has_text="can look the same")).to_be_in_viewport()
    expect(phone.get_by_text("Is this a")).to_have_count(0)


def test_a_wrong_guess_leads_to_another_plant_and_an_answer_about_health(phone):
    take(phone, spotted(*SHAPES["wide"]), BLIGHT)
    expect(phone.get_by_text("Is this a tomato leaf?")).to_be_visible()
    press(phone, "No")
    expect(phone.locator("#plant")).to_be_focused()
    expect(phone.locator("#plant")).to_be_in_viewport()
    phone.select_option("#plant", label="Another plant")
    expect(phone.locator(".verdict h2")).to_have_text("Diseased, cause unknown")
    expect(phone.locator(".symptoms")).to_be_visible()
    expect(phone.locator("#photos .note")).to_have_text(["", ""])
    assert "blight" not in phone.locator("#result").text_content()

    press(phone, "New plant")
    phone.select_option("#plant", "other")
    take(phone, HEALTHY)
    expect(phone.locator(".verdict h2")).to_have_text("No sign of disease")


def test_a_wrong_plant_is_not_advised_to_go_unnamed(phone):
    phone.select_option("#plant", "apple")
    take(phone, HEALTHY)
    expect(phone.locator(".verdict h2")).to_have_text("Not the plant you chose")
    expect(phone.locator("#result")).to_contain_text("Another plant")
    expect(phone.locator("#result")).not_to_contain_text("not sure")


def test_damaged_files_dont_count_towards_the_six(phone):
    take(phone, b"not a photo", BLIGHT[:60], *[BLIGHT] * 7)
    expect(phone.locator("#left-out")).to_contain_text("Left out: 1.")
    expect(phone.locator("#left-out")).to_be_in_viewport(ratio=1)
    expect(phone.locator("#photos .faulty")).to_have_count(2)
    expect(
        phone.get_by_text("Late blight on tomato", exact=True).and_(phone.locator(".note"))
    ).to_have_count(6)


def test_an_error_is_in_sight_and_in_the_pages_language(phone, served):
    phone.goto(f"{served.url}/?lang=es")
    expect(phone.locator("#plants")).to_be_visible()
    failure = {"code": "internal_error", "detail": "The service failed."}
    phone.route("**/identify", lambda route: route.fulfill(status=500, json=failure))
    take(phone, *[BLIGHT] * 6)
    expect(phone.locator("#error")).to_contain_text("El servicio")
    expect(phone.locator("#error")).to_be_in_viewport(ratio=1)


def test_the_photos_outlast_the_links_and_the_language_outlasts_the_visit(phone, served):
    phone.select_option("#plant", "tomato")
    take(phone, BLIGHT, BLIGHT)
    expect(phone.locator(".verdict h2")).to_have_text("Disease found")
    phone.get_by_role("link", name="Diagnose").click()
    phone.locator("footer a[lang=es]").click()
    expect(phone.locator(".message")).to_contain_text("Tizón tardío en tomate.")
    expect(phone.locator("#photos .name")).to_have_text(["image.jpg", "(2) image.jpg"])
    expect(phone.locator("#plant")).to_have_value("tomato")
    expect(phone.locator(".feedback")).to_have_count(0)

    phone.goto(served.url)
    expect(phone.locator("#plants")).to_have_text("Manzano, naranjo y tomate.")
    expect(phone.locator("#photos li")).to_have_count(0)


def test_a_correction_is_kept_and_can_be_taken_back(page, start_server, tmp_path):
    kept, model = tmp_path / "kept", colour_model(tmp_path / "model", LABELS)
    page.set_viewport_size(PHONE)
    page.goto(start_server(model=model, feedback_dir=kept).url)
    expect(page.locator("#plants")).to_be_visible()
    expect(page.get_by_text("keeps them only if")).to_be_visible()
    take(page, BLIGHT, spotted(*SHAPES["wide"]))
    page.get_by_text("Not right? Tell us").click()
    expect(page.get_by_text("will be kept")).to_be_visible()
    page.get_by_label("What is it really?").select_option(label="Healthy tomato")
    page.get_by_role("checkbox", name="(2) image.jpg").uncheck()
    press(page, "Send")
    expect(page.get_by_text("Thank you")).to_be_visible()
    assert [path.parent.name for path in kept.rglob("*.jpg")] == ["Tomato___healthy"]
    assert_accessible(page)
    press(page, "Undo")
    expect(page.get_by_text("has been deleted")).to_be_visible()
    assert list(kept.rglob("*.jpg")) == []


def marked_pixels(page, size):
    """The photo's part of its frame."""
    pixels = np.asarray(Image.open(io.BytesIO(page.locator(".marked .picture").screenshot())))
    frame = np.array(pixels.shape[:2])
    top, left = np.round((frame - size[::-1] * min(frame / size[::-1])) / 2).astype(int)
    return pixels[top : frame[0] - top, left : frame[1] - left]


@pytest.mark.parametrize("shape", SHAPES)
def test_the_outline_lies_on_the_spot(phone, shape):
    size, orientation = SHAPES[shape]
    take(phone, spotted(size, orientation))
    expect(phone.locator(".symptoms")).to_be_visible()
    assert_marks_the_spot(marked_pixels(phone, np.array(size)))


@pytest.mark.parametrize("file_format", ["WEBP", "PNG"])
def test_the_outline_follows_a_rotation_that_the_browser_may_ignore(phone, file_format):
    size, orientation = SHAPES["turned"]
    stored = Image.open(io.BytesIO(spotted(size, orientation))).reduce(2)
    take(phone, saved(stored, file_format, exif=stored.getexif()))
    expect(phone.locator(".symptoms")).to_be_visible()
    assert_marks_the_spot(marked_pixels(phone, np.array(size)))


def test_a_format_that_the_browser_cant_show_has_outlines_that_switch_off(phone):
    tiff = saved(Image.open(io.BytesIO(spotted(*SHAPES["wide"]))), "TIFF")
    take(phone, tiff)
    expect(phone.locator("#photos img")).to_be_visible()
    expect(phone.locator(".symptoms")).to_be_visible()
    assert_marks_the_spot(marked_pixels(phone, np.array(SHAPES["wide"][0])))
    phone.get_by_label("Outline what the model noticed").uncheck()
    expect(phone.locator(".symptoms")).to_be_hidden()
    phone.reload()
    take(phone, tiff)
    expect(phone.locator(".marked img")).to_be_visible()
    expect(phone.locator(".symptoms")).to_be_hidden()


@pytest.mark.parametrize("code", [code for code in CODES if code != "en"])
def test_no_english_is_left_in_another_language(phone, code):
    phone.locator(f"footer a[lang={code}]").click()
    expect(phone.locator("html")).to_have_attribute("lang", code)
    expect(phone.locator("#plants")).to_be_visible()
    take(phone, spotted(*SHAPES["wide"]), b"not a photo")
    expect(phone.locator(".symptoms")).to_be_visible()
    for summary in phone.locator("summary").all():
        summary.click()
    phone.locator(".about a").evaluate_all("titles => titles.forEach((one) => one.remove())")
    shown, own = phone.locator("body").inner_text(), language(code).sentences
    assert own["The translations are model-written: no native speaker has reviewed them."] in shown
    assert [text for text in own if " " in text and text in shown] == []
    assert not {"the", "leaf", "tomato"} & set(shown.split())
    assert_accessible(phone)


def test_the_browsers_language_is_followed_but_not_on_the_review_page(browser, served):
    with browser.new_context(locale="es-MX") as context:
        page = context.new_page()
        page.goto(served.url)
        expect(page.locator("#plants")).to_have_text("Manzano, naranjo y tomate.")
        with page.expect_response("**/classes") as reply:
            page.goto(f"{served.url}/review")
        assert reply.value.headers["content-language"] == "en"
