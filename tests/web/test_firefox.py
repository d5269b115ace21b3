"""The diagnose page in Firefox, through Marionette: Playwright drives only its own build."""

import base64
import io
import socket

import numpy as np
import pytest
from marionette_driver.marionette import Marionette
from PIL import Image

from tests.models import colour_model
from tests.running import Server, wait_until
from tests.spots import SHAPES, assert_marks_the_spot, spotted


@pytest.fixture(autouse=True)
def _no_script_errors():
    """Replaces the fixture that would start Chromium."""


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    model = colour_model(folder / "model", ["Bean___Rust", "Bean___healthy"])
    server = Server(folder / "log", "--model", model)
    yield server.url
    server.stop()


@pytest.fixture(scope="module", params=[False, True], ids=["default", "resisting fingerprinting"])
def firefox(request, program, tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    folder = tmp_path_factory.mktemp("firefox")
    driver = Marionette(
        bin=program("firefox-esr"),
        port=port,
        headless=True,
        prefs={"privacy.resistFingerprinting": request.param},
        workspace=str(folder),
        gecko_log=str(folder / "log"),
    )
    try:
        driver.start_session()
        driver.timeout.implicit = driver.timeout.script = 60
        driver.resists = request.param
        yield driver
    finally:
        driver.cleanup()


def test_fine_detail_is_averaged_or_sent_as_it_is(firefox, url):
    stripes = np.zeros((3000, 3000, 3), np.uint8)
    stripes[:, ::4] = 255
    file = io.BytesIO()
    Image.fromarray(stripes).save(file, "BMP")
    script = """const [encoded, done] = arguments;
        import("./static/shared/shrink.js")
            .then(({ shrink }) => shrink(new File([Uint8Array.fromBase64(encoded)], "leaf")))
            .then(({ blob }) => blob.arrayBuffer())
            .then((bytes) => done(new Uint8Array(bytes).toBase64()));"""
    firefox.navigate(url)
    encoded = base64.b64encode(file.getvalue()).decode()
    sent = firefox.execute_async_script(script, [encoded], sandbox=None)
    if firefox.resists:
        assert sent == encoded
    else:
        pixels = np.asarray(Image.open(io.BytesIO(base64.b64decode(sent))))
        assert pixels.shape == (640, 640, 3)
        assert (pixels.mean(), pixels.std() < 10) == (pytest.approx(255 / 4, abs=4), True)


def test_a_turned_photo_is_diagnosed_and_marked_beside_a_damaged_one(firefox, url, tmp_path):
    photo = spotted(*SHAPES["large"])
    (tmp_path / "cut.jpg").write_bytes(photo[:300])
    (tmp_path / "leaf.jpg").write_bytes(photo)
    firefox.navigate(f"{url}/?lang=fr")

    def find(selector):
        return firefox.find_element("css selector", selector)

    firefox.execute_script("arguments[0].hidden = false", [find("#choose-input")])
    find("#choose-input").send_keys(f"{tmp_path / 'cut.jpg'}\n{tmp_path / 'leaf.jpg'}")
    assert find(".message").text.startswith("Rouille sur haricot.")
    assert find(".faulty .name").text == "cut.jpg"
    find(".marked .symptoms")
    script = "Object.assign(arguments[0].style, { width: '240px', height: '320px' })"
    firefox.execute_script(script, [find(".marked .picture")])
    shot = firefox.screenshot(find(".marked .picture"), format="binary")
    assert_marks_the_spot(np.asarray(Image.open(io.BytesIO(shot))))

    find("#photos li:last-child .remove").click()
    wait_until(lambda: "Aucune photo" in find("#error").text)
    find("#photos li:last-child .undo").click()
    assert find(".message").text.startswith("Rouille")
