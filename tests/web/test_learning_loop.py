from playwright.sync_api import expect

from tests.models import colour_model
from tests.running import leafcheck
from tests.test_learn import FARM, paint
from tests.web.browsing import CASSAVA, Review, press


def test_labels_given_on_the_page_become_the_services_own(page, start_server, tmp_path):
    model = colour_model(tmp_path / "model", CASSAVA)
    server = start_server(model=model)
    review = Review(page, server.url)
    spotted, healthy = FARM.values()
    review.add(paint(tmp_path / "olive", {"spot": spotted, "well": healthy}), 20)
    review.label_folder("olive/spot", "olive", "peacock spot")
    review.label_folder("olive/well", "olive", "healthy")
    (tmp_path / "labels.tsv").write_text(review.export_text(), encoding="utf-8")

    run = leafcheck("learn", "labels.tsv", "--out", "my-farm", cwd=tmp_path, model=model)
    assert run.returncode == 0, run.stderr
    server.stop()
    start_server(model=tmp_path / "my-farm", port=server.port)
    review.add(paint(tmp_path / "later", {"spot": spotted}, count=1, seed=1), 21)
    assert review.export()["later/spot/1-0.png"][::2] == ("Olive___Peacock_spot", "model")
    press(page, "Export")
    expect(page.locator("#readiness")).to_contain_text("20 photos of the model's classes")
