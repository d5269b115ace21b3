import pytest
from playwright.sync_api import expect

from tests.models import colour_model
from tests.running import Server
from tests.web.browsing import CASSAVA, Review, copy_photos

expect.set_options(timeout=60_000)


@pytest.fixture(autouse=True)
def _no_script_errors(page):
    errors = []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda line: "Content Security" in line.text and errors.append(line.text))
    page.on("dialog", lambda dialog: dialog.accept())
    yield
    assert errors == []


@pytest.fixture(scope="session")
def sick(photos):
    return photos("plantvillage", "Corn_(maize)___Common_rust_")


@pytest.fixture(scope="session")
def healthy(photos):
    return photos("plantvillage", "Corn_(maize)___healthy")


@pytest.fixture(scope="session")
def not_a_leaf(photos):
    return photos("everyday", "not_a_leaf")[0]


@pytest.fixture
def field(tmp_path, sick, healthy, not_a_leaf):
    """Six photos, one of them named to trouble a page, a table and a spreadsheet."""
    sources = {
        "a.jpg": sick[0],
        "b.jpg": sick[1],
        "c.jpg": healthy[0],
        "d.jpg": healthy[1],
        "e.jpg": not_a_leaf,
        '=é "1", <img src=x>.jpg': sick[2],
    }
    return copy_photos(tmp_path / "field", sources)


@pytest.fixture
def review(page, server):
    return Review(page, server.url)


@pytest.fixture(scope="session")
def cassava_model(tmp_path_factory):
    return colour_model(tmp_path_factory.mktemp("cassava"), CASSAVA)


@pytest.fixture(scope="session")
def cassava(tmp_path_factory, cassava_model):
    running = Server(tmp_path_factory.mktemp("server") / "log", model=cassava_model)
    yield running
    running.stop()


@pytest.fixture
def cassava_review(page, cassava):
    return Review(page, cassava.url)
