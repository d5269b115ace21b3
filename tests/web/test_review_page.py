from playwright.sync_api import expect

from tests.web.browsing import BUSY, PHONE, Review, assert_accessible, copy_photos, drop, press

WRONG = "Pepper,_bell___healthy"


def test_the_grid_shows_the_models_answers_least_sure_first(review, server, field):
    (field / ".hidden.jpg").write_text("")
    (field / "notes.txt").write_text("")
    (field / "a.DNG").write_text("")
    copy_photos(field, {"@eaDir/a.jpg/SYNOPHOTO_THUMB_M.jpg": field / "a.jpg"})
    (field / "broken.jpg").write_text("not a photo")
    review.add(field, 6)
    page, rows, reply = review.page, review.export(), server.identify(field / "a.jpg")

    top = reply["predictions"][0]
    assert rows["field/a.jpg"] == (top["className"], f"{top['probability']:.4f}", "model")
    assert rows["field/e.jpg"] == ("not_a_leaf", "0.0000", "model")
    confidences = [float(rows[path][1]) for path in review.paths()]
    assert confidences == sorted(confidences)
    expect(page.locator("#failures li")).to_contain_text(["field/broken.jpg"])
    expect(page.locator("#notice li")).to_have_text(["field/a.DNG", "field/notes.txt"])
    expect(page.locator("#notice")).to_contain_text("1 raw camera file")
    expect(page.locator(".tile .path", has_text="<img src=x>")).to_have_count(1)
    expect(page.locator(".histogram")).to_have_count(len({row[0] for row in rows.values()}))

    page.locator(".histogram", has_text="Not a leaf").click()
    assert review.paths() == ["field/e.jpg"]
    page.select_option("#class-filter", top["className"])
    assert set(review.paths()) == {path for path in rows if rows[path][0] == top["className"]}
    assert_accessible(page)


def test_flag_tag_and_done_split_the_batch_at_the_threshold(review, field):
    review.add(field, 6)
    page, line = review.page, review.page.locator(".histogram .threshold").first
    for threshold in (1, 0.01):
        page.get_by_label("Flag confidence below").fill(str(threshold))
        expect(line).to_have_attribute("x1", f"{200 * threshold:g}")
        press(page, "Tag low-confidence")
        assert review.paths("[data-tagged=true]") == review.paths("[data-flagged=true]")
    assert review.paths("[data-tagged=true]") == ["field/e.jpg"]

    page.get_by_label("Flag confidence below").fill("0")
    press(page, "Done")
    assert review.paths("[data-origin=model]") == ["field/e.jpg"]
    assert len(review.paths("[data-origin=accepted]")) == 5
    press(page, "Undo")
    assert len(review.paths("[data-origin=model]")) == 6


def test_decisions_and_undo_survive_a_reload(review, field):
    review.add(field, 6)
    untouched = review.export()
    review.label("field/a.jpg", WRONG)
    review.label("field/b.jpg")
    review.reload()

    rows = review.export()
    assert rows["field/a.jpg"] == (WRONG, "1.0000", "corrected")
    assert rows["field/b.jpg"] == (untouched["field/b.jpg"][0], "1.0000", "confirmed")
    expect(review.page.locator(".tile img")).to_have_count(6)
    review.page.keyboard.press("Control+z")
    press(review.page, "Undo")
    assert review.export() == untouched

    press(review.page, "Export")
    press(review.page, "Clear this batch")
    review.reload()
    expect(review.page.locator("#work")).to_be_hidden()


def test_a_later_run_changes_no_decided_label(review, field):
    review.add(field, 6)
    review.label("field/a.jpg", WRONG)
    review.page.get_by_label("Flag confidence below").fill("0.01")
    press(review.page, "Done")
    decided = review.export()

    press(review.page, "Export")
    with review.page.expect_response("**/identify"):
        press(review.page, "Diagnose again")
    press(review.page, "Photos")
    review.wait_for(6)
    assert review.export() == decided


def test_a_photo_can_be_corrected_by_keyboard_on_a_small_screen(review, field):
    page = review.page
    page.set_viewport_size(PHONE)
    review.add(field, 6)
    review.tiles.first.get_by_role("button").press("Enter")
    page.keyboard.press("Shift+Tab")
    page.keyboard.type("Another p")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#checker-title")).to_have_text("Photo 2 of 6")
    assert_accessible(page)
    page.keyboard.press("Escape")
    expect(review.tiles.first.get_by_role("button")).to_be_focused()
    assert review.export()["field/e.jpg"] == ("other_plant", "1.0000", "corrected")


def test_a_run_waits_out_a_busy_service_and_resumes_after_a_failure(review, field):
    page = review.page
    page.route("**/identify", lambda route: route.abort())
    drop(page, field)
    expect(page.locator("#run")).to_contain_text("Check your connection")

    page.unroute("**/identify")
    page.route("**/identify", lambda route: route.fulfill(**BUSY))
    press(page, "Resume")
    expect(page.locator("#run")).to_contain_text("The service is busy")
    page.unroute("**/identify")
    review.wait_for(6)
    expect(page.locator("#failures")).to_be_hidden()


def test_an_interrupted_run_goes_on_when_the_folder_is_added_again(review, field):
    review.page.route("**/identify", lambda route: route.abort())
    drop(review.page, field)
    expect(review.page.locator("#run")).to_contain_text("Paused")
    review.page.unroute("**/identify")
    review.reload()
    expect(review.page.locator("#unfinished")).to_contain_text("6 photos still to diagnose")
    review.page.set_input_files("#folder-input", field)
    review.wait_for(6)
    expect(review.page.locator("#unfinished")).to_be_empty()


def test_a_folder_over_the_limit_is_refused_whole(review, tmp_path):
    (tmp_path / "many").mkdir()
    for number in range(2001):
        (tmp_path / "many" / f"{number}.jpg").touch()
    drop(review.page, tmp_path / "many")
    expect(review.page.locator("#notice")).to_contain_text("2,001 photos")
    expect(review.page.locator("#work")).to_be_hidden()


def test_the_page_works_and_warns_where_storage_is_refused(page, server, field):
    page.add_init_script("indexedDB.open = () => { throw new Error('refused'); }")
    review = Review(page, server.url)
    review.add(field, 6)
    review.label("field/a.jpg", WRONG)
    expect(page.locator("#storage-warning")).to_contain_text("isn't saving")
    assert review.export()["field/a.jpg"][0] == WRONG
