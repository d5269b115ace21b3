import base64
import io

import numpy as np
import pytest
from PIL import ExifTags, Image
from playwright.sync_api import expect

from tests.web.browsing import BUSY, PHONE, assert_accessible, drop, press


@pytest.fixture
def opened(page, server):
    page.goto(server.url)
    expect(page.locator("#plants")).to_contain_text("tomato")
    return page


def answered(page, action):
    """The API's reply to what `action` sets off, once the page shows it."""
    with page.expect_response(lambda reply: reply.url.endswith("/identify") and reply.ok) as caught:
        action()
    reply = caught.value.json()
    expect(page.locator(".message")).to_have_text(reply["message"])
    return reply


def choose(page, *files):
    return answered(page, lambda: page.set_input_files("#choose-input", list(files)))


def upload_of(page, file):
    """The bytes that the page would send for a file."""
    script = """async (encoded) => {
        const { shrink } = await import("./static/shared/shrink.js");
        const { blob } = await shrink(new File([Uint8Array.fromBase64(encoded)], "leaf"));
        return new Uint8Array(await blob.arrayBuffer()).toBase64();
    }"""
    return base64.b64decode(page.evaluate(script, base64.b64encode(file).decode()))


def test_a_disease_is_shown_with_its_candidates_and_guide(opened, server, sick):
    reply = answered(opened, lambda: drop(opened, sick[0]))
    top = reply["predictions"][0]
    guide = server.client.get("/classes").json()[top["classIndex"]]["guide"]

    expect(opened.locator(".verdict h2")).to_have_text("Disease found")
    expect(opened.locator(".bars li").first).to_contain_text(top["name"])
    assert "can look the same" in answered(opened, lambda: press(opened, "Yes"))["message"]
    expect(opened.get_by_text(guide["firstSteps"][0])).to_be_visible()
    expect(opened.get_by_text("model-written")).to_be_visible()
    expect(opened.get_by_text("Temperature", exact=True)).to_be_hidden()
    for summary in opened.locator("summary").all():
        summary.press("Enter")
    expect(opened.get_by_text(guide["cause"])).to_be_visible()
    opened.set_viewport_size(PHONE)
    assert_accessible(opened)


def test_a_refused_photo_gets_advice_and_no_candidates(opened, not_a_leaf, healthy):
    assert "not_a_leaf" in choose(opened, not_a_leaf)["reasons"]
    expect(opened.locator(".verdict h2")).to_have_text("No leaf found")
    expect(opened.locator(".bars")).to_have_count(0)

    choose(opened, healthy[0])
    expect(opened.locator("#photos li").first).to_contain_text("Set aside")
    expect(opened.locator(".bars")).to_be_visible()

    reply = answered(opened, lambda: opened.select_option("#plant", "grape"))
    expect(opened.locator(".result")).to_have_attribute("data-outcome", reply["reasons"][0])
    expect(opened.locator(".bars")).to_have_count(0)


def test_every_outcome_in_the_spec_has_its_own_look(opened, server, sick):
    schemas = server.client.get("/openapi.json").json()["components"]["schemas"]
    cases = [{"verdict": verdict, "reasons": []} for verdict in ("healthy", "diseased")]
    cases += [{"verdict": "uncertain", "reasons": [name]} for name in schemas["Reason"]["enum"]]
    cases += [{"verdict": "uncertain", "reasons": ["low_confidence"], "messageKey": "no_symptoms"}]
    script = """async ([replies, classes]) => {
        const { resultCard } = await import("./static/diagnose/result.js");
        return replies.map((reply) => {
            const card = document.getElementById("result").appendChild(resultCard(reply, classes));
            const headline = card.querySelector("h2");
            const icon = card.querySelector("path").getAttribute("d");
            return [headline.textContent, getComputedStyle(headline).color, icon];
        });
    }"""
    reply, classes = server.identify(sick[0]), server.client.get("/classes").json()
    looks = opened.evaluate(script, [[reply | case for case in cases], classes])
    assert [len(set(aspect)) for aspect in zip(*looks, strict=True)] == [len(cases)] * 3
    assert_accessible(opened)


def test_two_close_diseases_are_told_apart(opened, server, sick):
    script = """async ([reply, classes, pair]) => {
        const { resultCard } = await import("./static/diagnose/result.js");
        const predictions = pair.map(([at, probability]) => ({ ...classes[at], probability }));
        const card = resultCard({ ...reply, predictions }, classes);
        return card.querySelector(".telling-apart")?.textContent;
    }"""
    reply, classes = server.identify(sick[0]), server.client.get("/classes").json()
    scab, black_rot, mosaic = (classes[index]["guide"] for index in (0, 1, 36))

    def advice(*pair):
        return opened.evaluate(script, [reply, classes, pair])

    assert scab["lookAlikes"][0]["howToTell"] in advice([1, 0.5], [0, 0.4])
    assert all(guide["tellTale"] in advice([1, 0.5], [36, 0.4]) for guide in (black_rot, mosaic))
    assert advice([1, 0.9], [0, 0.05]) is None


def test_a_pasted_photo_is_diagnosed_and_its_name_stays_text(opened, sick):
    script = """([bytes, name]) => {
        const clipboardData = new DataTransfer();
        clipboardData.items.add(new File([new Uint8Array(bytes)], name));
        dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
    }"""
    answered(opened, lambda: opened.evaluate(script, [list(sick[0].read_bytes()), "<b>x.jpg"]))
    expect(opened.locator("#photos .name")).to_have_text("<b>x.jpg")


def test_a_seventh_photo_is_left_out(opened, sick):
    assert len(choose(opened, *sick[:7])["photos"]) == 6
    expect(opened.locator("#left-out")).to_contain_text("Left out: 1")
    press(opened, "New plant")
    expect(opened.locator(".result, #photos li")).to_have_count(0)


def test_a_large_photo_is_sent_small_and_upright(opened):
    pixels = np.random.default_rng(0).integers(0, 60, (1000, 1500, 3), dtype=np.uint8)
    pixels[:, :750, 0] = 255
    exif, file = Image.Exif(), io.BytesIO()
    exif[ExifTags.Base.Orientation] = 6  # the left side is the top
    Image.fromarray(pixels).save(file, "JPEG", quality=95, exif=exif)

    sent = Image.open(io.BytesIO(upload_of(opened, file.getvalue())))
    assert sent.size == (640, 960)
    assert sent.getpixel((600, 100))[0] > 200 > sent.getpixel((40, 860))[0]


def test_a_long_photo_keeps_its_short_side(opened):
    pixels = np.random.default_rng(0).integers(0, 60, (700, 4200, 3), dtype=np.uint8)
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=98)
    assert Image.open(io.BytesIO(upload_of(opened, file.getvalue()))).size == (3840, 640)


def test_transparency_is_sent_as_white(opened):
    pixels = np.random.default_rng(0).integers(0, 60, (700, 700, 4), dtype=np.uint8)
    pixels[..., 3] = 0
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG", compress_level=0)
    sent = Image.open(io.BytesIO(upload_of(opened, file.getvalue())))
    assert sent.getpixel((300, 300)) == (255, 255, 255)


def test_small_and_undecodable_files_are_sent_as_they_are(opened, sick):
    for file in (sick[0].read_bytes(), b"\0\0\0\x18ftypheic" + bytes(300_000)):
        assert upload_of(opened, file) == file


def test_a_bad_file_alone_is_marked_and_another_can_follow(opened, sick, tmp_path):
    (tmp_path / "notes.jpg").write_text("not a photo")
    opened.set_input_files("#choose-input", tmp_path / "notes.jpg")
    expect(opened.locator("#photos .faulty")).to_contain_text("isn't supported")
    expect(opened.locator("#error")).to_contain_text("No photo could be used")
    assert len(choose(opened, sick[0])["photos"]) == 1
    expect(opened.locator("#error")).to_be_empty()


def test_a_lost_connection_offers_a_retry_and_a_busy_service_gets_one(opened, sick):
    opened.route("**/identify", lambda route: route.abort(), times=1)
    opened.set_input_files("#choose-input", sick[0])
    expect(opened.locator("#error")).to_contain_text("Check your connection")
    opened.route("**/identify", lambda route: route.fulfill(**BUSY), times=1)
    answered(opened, lambda: press(opened, "Try again"))


def test_both_pages_work_with_a_key_and_under_a_prefix(page, start_server, sick):
    server = start_server(root_path="/leaf", api_key="sésame")
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(f"{server.url}/leaf/")
    key = page.get_by_label("API key")
    key.fill("wrong")
    key.press("Enter")
    expect(page.get_by_text("That key was refused")).to_be_visible()
    assert_accessible(page)
    press(page, "Cancel")
    press(page, "Try again")
    key.fill("sésame")
    key.press("Enter")
    choose(page, sick[0])

    page.get_by_role("link", name="Review").click()
    expect(page.locator("#intake")).to_be_visible()
    drop(page, sick[0])
    expect(page.locator(".tile img")).to_have_count(1)
    assert all(url.startswith((f"{server.url}/leaf/", "blob:")) for url in requested)
