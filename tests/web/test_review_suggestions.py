"""Labels that somebody else proposes, and that count only once a person has checked them."""

from playwright.sync_api import expect

from leafcheck.fitting.labels import checksum
from tests.models import coloured
from tests.web.browsing import CASSAVA, HEALTHY, MOSAIC, STREAK, Review, paint, press

NEW = "Cassava___Green_mite"


def test_a_feedback_folders_labels_are_suggestions(page, start_server, cassava_model, tmp_path):
    folder = tmp_path / "feedback"
    server = start_server(model=cassava_model, feedback_dir=folder)
    labels = [CASSAVA[MOSAIC], CASSAVA[HEALTHY], CASSAVA[STREAK], NEW]
    for size, label in enumerate(labels, 64):
        assert server.post("/feedback", coloured(MOSAIC, (size, 48)), label=label).is_success
    review = Review(page, server.url)
    review.add(folder, 4)
    paths = {label: path for path, label in review.suggestions().items()}
    assert set(paths) == set(labels)
    expect(page.locator(".tile", has_text="Suggested: Green mite on cassava")).to_have_count(1)
    press(page, "Done")
    assert {origin for *_, origin in review.export().values()} == {"model"}

    review.label(paths[NEW])
    review.label(paths[CASSAVA[STREAK]], "other_disease")
    review.add(folder, 4)
    assert len(review.suggestions()) == 2
    review.confirm_suggestions()
    rows = review.export()
    assert [rows[paths[label]][::2] for label in labels] == [
        (CASSAVA[MOSAIC], "confirmed"),
        (CASSAVA[HEALTHY], "corrected"),
        ("other_disease", "corrected"),
        (NEW, "corrected"),
    ]


def test_a_disputed_label_goes_before_a_person_again(cassava_review, tmp_path):
    review, page = cassava_review, cassava_review.page
    plot = paint(tmp_path / "plot", {"a.png": MOSAIC, "b.png": MOSAIC})
    review.add(plot, 2)
    rows = ["path\tlabel\tsuggested\torigin\tchecksum"]
    for path in sorted(plot.iterdir()):
        review.label(f"plot/{path.name}", CASSAVA[STREAK])
        rows.append(f"{path}\t{CASSAVA[STREAK]}\t{CASSAVA[MOSAIC]}\tdisputed\t{checksum(path)}")
    review.import_bytes("\n".join(rows).encode(), "disputed.tsv")
    assert {row[::2] for row in review.export().values()} == {(CASSAVA[STREAK], "disputed")}
    unsettled = review.export_text().encode()

    review.tiles.first.click()
    both = ["Mosaic on cassavaSuggested", "Brown streak on cassavaYours"]
    expect(page.locator(".candidate")).to_contain_text(both)
    page.keyboard.press("Enter")
    page.keyboard.press("Escape")
    assert "changes no label" in review.import_bytes(unsettled)
    review.confirm_suggestions()
    assert [row[::2] for row in review.export().values()] == [
        (CASSAVA[STREAK], "corrected"),
        (CASSAVA[MOSAIC], "confirmed"),
    ]
