from playwright.sync_api import expect

from tests.running import leafcheck
from tests.web.browsing import Review, assert_accessible, copy_photos, press


def test_reviewed_photos_recalibrate_the_service(page, start_server, tmp_path, sick, healthy, data):
    tomato_classes = sorted((data / "calibration" / "plantvillage").glob("Tomato___*"))
    leaves = (sick + healthy)[:38] + [min(folder.iterdir()) for folder in tomato_classes[:9]]
    sources = {f"{n}.jpg": photo for n, photo in enumerate(leaves)}
    server = start_server()
    before = server.client.get("/calibration-params").json()
    review = Review(page, server.url)
    review.add(copy_photos(tmp_path / "field", sources), 47)

    # Overruling the model's surest answers makes it look overconfident, whichever model it is.
    # Only a third of them fit the temperature, and the random sample decides which.
    for path in review.paths()[-15:]:
        review.label(path, "Corn_(maize)___Northern_Leaf_Blight")
    press(page, "Done")
    press(page, "Export")
    press(page, "Confirm a random sample")
    for number in range(1, 31):
        expect(page.locator("#checker-title")).to_have_text(f"Photo {number} of 30")
        page.keyboard.press("Enter")
    expect(page.locator("#where-to-save")).to_contain_text("beside the folder “field”")
    assert_accessible(page)
    (tmp_path / "labels.tsv").write_text(review.export_text(), encoding="utf-8")

    run = leafcheck("calibrate", "labels.tsv", "--out", "mine.json", cwd=tmp_path)
    assert run.returncode == 0, run.stderr
    assert "Skipped 2 rows" in run.stderr
    server.stop()
    restarted = start_server("--calibration", tmp_path / "mine.json")
    after = restarted.client.get("/calibration-params").json()
    assert after["temperature"] > before["temperature"]
    assert (after["fittedOn"][-1]["source"], after["fittedOn"][-1]["photos"]) == ("labels.tsv", 45)
