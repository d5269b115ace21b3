"""Both pages, with a model of another crop."""

from playwright.sync_api import expect

from tests.models import colour_model, coloured
from tests.web.browsing import Review, assert_accessible, drop

LABELS = ["Leaf_curl", "Scab", "Weevil_damage", "Leaf_spot", "healthy"]


def test_both_pages_follow_the_model(page, start_server, tmp_path):
    server = start_server("--model", colour_model(tmp_path / "model", LABELS, plant="Sweet potato"))
    (tmp_path / "field").mkdir()
    for index, label in enumerate(LABELS):
        (tmp_path / "field" / f"{label}.png").write_bytes(coloured(index))

    page.goto(server.url)
    expect(page.locator("#plants")).to_contain_text("potato")
    expect(page.locator("#plants")).not_to_contain_text("tomato")
    drop(page, tmp_path / "field" / "Weevil_damage.png")
    expect(page.locator(".bars li").first).to_contain_text("Weevil damage")
    assert_accessible(page)

    review = Review(page, server.url)
    review.add(tmp_path / "field", 5)
    review.label("field/Scab.png", "Sweet potato___Leaf_spot")
    rows = review.export()
    assert rows["field/Scab.png"][0] == "Sweet potato___Leaf_spot"
    assert rows["field/healthy.png"][0] == "Sweet potato___healthy"
