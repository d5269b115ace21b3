"""Which photo is which, and what the browser keeps of them."""

import base64
import json
import shutil
import zlib
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.models import colour_model
from tests.web.browsing import CASSAVA, HEALTHY, MOSAIC, STREAK, Review, drop, paint, press

STORED = Path(__file__).parent.parent / "stored" / "format-1"
TWO = {"1.png": MOSAIC, "2.png": MOSAIC}


def origins(review):
    return {path: origin for path, (*_, origin) in review.export().items()}


def diagnose_again(review):
    press(review.page, "Export")
    with review.page.expect_response("**/batch-rules"):
        press(review.page, "Diagnose again")
    press(review.page, "Photos")


def test_a_second_card_with_the_same_names_holds_new_photos(cassava_review, tmp_path):
    review = cassava_review
    first = paint(tmp_path / "card1" / "DCIM", TWO)
    review.add(first, 2)
    review.label("DCIM/1.png", CASSAVA[STREAK])
    second = paint(tmp_path / "card2" / "DCIM", dict.fromkeys(TWO, HEALTHY))
    for folder in (second, second, first):
        review.add(folder, 4)
        assert {path: (row[0], row[2]) for path, row in review.export().items()} == {
            "DCIM/1.png": (CASSAVA[STREAK], "corrected"),
            "DCIM/2.png": (CASSAVA[MOSAIC], "model"),
            "DCIM (2)/1.png": (CASSAVA[HEALTHY], "model"),
            "DCIM (2)/2.png": (CASSAVA[HEALTHY], "model"),
        }
        review.reload()

    photo = (first / "1.png").read_bytes()
    assert f"crc32-{zlib.crc32(photo):08x}-{len(photo)}" in review.export_text()
    review.add(paint(tmp_path, {"loose.png": MOSAIC}) / "loose.png", 5)
    press(review.page, "Export")
    expect(review.page.locator("#where-to-save")).to_contain_text(
        "the folder “DCIM”, the folder “DCIM (2)”, and the 1 photo that you added without a folder."
        " If those are in different places"
    )


def test_a_changed_file_is_a_new_photo(cassava_review, tmp_path):
    review = cassava_review
    review.add(paint(tmp_path / "plot", TWO), 2)
    review.label("plot/1.png")
    review.add(paint(tmp_path / "plot", {"1.png": HEALTHY}), 3)
    expected = {"plot/1.png": "model", "plot/2.png": "model", "plot (2)/1.png": "confirmed"}
    assert origins(review) == expected


def test_a_renamed_folder_keeps_its_answers_and_labels(cassava_review, tmp_path):
    review = cassava_review
    review.add(paint(tmp_path / "plot", TWO), 2)
    review.label("plot/1.png")
    before, renamed = review.export(), (tmp_path / "plot").rename(tmp_path / "north")
    diagnose_again(review)
    expect(review.page.locator("#failures")).to_contain_text("2 files")
    review.reload()
    assert review.export() == before
    expect(review.page.locator(".tile img")).to_have_count(2)

    review.add(renamed, 2)
    assert origins(review) == {"north/1.png": "confirmed", "north/2.png": "model"}
    expect(review.page.locator("#failures")).to_be_hidden()


def test_a_subfolder_or_photo_that_is_added_again_keeps_its_path(cassava_review, tmp_path):
    review, farm = cassava_review, paint(tmp_path / "farm", {"a/1.png": MOSAIC, "b/1.png": MOSAIC})
    review.add(farm, 2)
    review.add(paint(farm, {"a/2.png": HEALTHY}) / "a", 3)
    review.add(farm / "b" / "1.png", 3)
    assert list(review.export()) == ["farm/a/1.png", "farm/a/2.png", "farm/b/1.png"]


def test_a_removed_photo_that_returns_is_named(cassava_review, tmp_path):
    review, plot = cassava_review, paint(tmp_path / "plot", TWO)
    review.add(plot, 2)
    review.page.get_by_label("Select plot/1.png").check()
    press(review.page, "Remove")
    review.add(paint(tmp_path / "other", TWO), 3)
    review.reload()
    review.add(plot, 4)
    expect(review.page.locator("#notice")).to_contain_text("that you had removed:plot/1.png")


def test_two_tabs_share_the_threshold_and_the_applied_rules(cassava_review, cassava, tmp_path):
    first = cassava_review.page
    cassava_review.add(paint(tmp_path / "plot", TWO), 2)
    second = Review(first.context.new_page(), cassava.url).page
    first.get_by_label("Flag confidence below").fill("1")
    expect(second.locator("#triage-hint")).to_contain_text("2 photos flagged")
    for page in (first, second):
        press(page, "Series")
    first.get_by_label("Series threshold").fill("1")
    press(first, "Apply")
    expect(second.locator(".series")).to_contain_text("under the series threshold")


def test_a_photo_that_two_folders_share_stays_in_both(cassava_review, tmp_path):
    review = cassava_review
    review.add(paint(tmp_path / "north", TWO), 2)
    review.label("north/1.png")
    shutil.copy(tmp_path / "north" / "1.png", paint(tmp_path / "south", {"2.png": HEALTHY}))
    review.add(tmp_path / "south", 4)
    assert sorted(review.paths("[data-origin=confirmed]")) == ["north/1.png", "south/1.png"]


def test_photos_and_folders_can_be_removed_and_brought_back(cassava_review, tmp_path):
    review, page = cassava_review, cassava_review.page
    review.add(paint(tmp_path / "farm", {"a/1.png": MOSAIC, "a/2.png": MOSAIC, **TWO}), 4)
    review.label("farm/a/1.png")
    before = review.export()
    page.get_by_label("Select farm/1.png").check()
    press(page, "Remove")
    page.select_option("#folder-filter", "farm/a")
    press(page, "Remove this folder")
    review.reload()
    assert list(review.export()) == ["farm/2.png"]
    press(page, "Undo")
    press(page, "Undo")
    assert review.export() == before
    expect(page.locator(".tile img")).to_have_count(4)


def test_two_tabs_share_their_decisions(cassava_review, cassava, tmp_path):
    first = cassava_review
    first.add(paint(tmp_path / "plot", TWO), 2)
    second = Review(first.page.context.new_page(), cassava.url)
    first.label("plot/1.png", CASSAVA[STREAK])
    expect(second.page.locator("#tally")).to_contain_text("1 corrected")
    press(second.page, "Done")
    expect(first.page.locator("#tally")).to_contain_text("1 accepted")
    first.reload()
    assert origins(first) == {"plot/1.png": "corrected", "plot/2.png": "accepted"}
    press(first.page, "Undo")
    assert origins(first) == {"plot/1.png": "corrected", "plot/2.png": "model"}


def test_a_browser_that_refuses_blobs_and_has_no_subtle_crypto_keeps_all(page, cassava, tmp_path):
    page.add_init_script("""
        delete Crypto.prototype.subtle, delete Crypto.prototype.randomUUID;
        const { put } = IDBObjectStore.prototype;
        IDBObjectStore.prototype.put = function (value, key) {
          if ([value, ...Object.values(value)].some((part) => part instanceof Blob)) throw Error();
          return put.call(this, value, key);
        };""")
    review = Review(page, cassava.url)
    review.add(paint(tmp_path / "plot", TWO), 2)
    review.reload()
    expect(page.locator(".tile img")).to_have_count(2)
    expect(page.locator("#storage-warning")).to_be_empty()


def test_answers_of_two_models_are_never_mixed(page, start_server, cassava_model, tmp_path):
    server = start_server(model=cassava_model)
    review, plot = Review(page, server.url), paint(tmp_path / "plot", TWO)
    review.add(plot, 2)
    server.stop()
    olive = colour_model(tmp_path / "olive", ["Olive___Peacock_spot", "Olive___healthy"])
    start_server(model=olive, port=server.port)

    answers = iter([True])
    page.route("**/identify", lambda ask: ask.continue_() if next(answers, False) else None)
    diagnose_again(review)
    expect(page.locator(".tile", has_text="Peacock spot on olive")).to_have_count(1)
    review.reload()
    page.unroute_all(behavior="ignoreErrors")
    expect(page.locator("#unfinished")).to_contain_text("1 photo still to diagnose")
    page.get_by_label("Flag confidence below").fill("0")
    press(page, "Done")
    assert (CASSAVA[MOSAIC], "", "model") in review.export().values()
    press(page, "Series")
    expect(page.locator("#series-summary")).to_contain_text("1 not yet diagnosed")

    drop(page, plot)
    expect(page.locator(".series")).to_contain_text("Peacock spot on olive")


def open_stored(page, server, folder):
    """The page, on the database that a release left; and what else was recorded with it."""
    stored = json.loads((folder / "review-batch.json").read_text())
    page.goto(f"{server.url}/health/live")
    page.evaluate(
        """(tables) => new Promise((done) => {
          const bytes = (text) => Uint8Array.from(atob(text), (c) => c.charCodeAt(0)).buffer;
          const record = (value) => value.at ? new Blob([bytes(value)])
            : value.jpeg ? { ...value, jpeg: bytes(value.jpeg) } : value;
          const opening = Object.assign(indexedDB.open("leafcheck:/", 1), { onsuccess: done });
          opening.onupgradeneeded = () => Object.entries(tables).forEach(([name, entries]) => {
            const store = opening.result.createObjectStore(name);
            for (const [key, value] of entries) store.put(record(value), key);
          });
        }).then(() => {})""",
        stored["database"],
    )
    return Review(page, server.url), stored


@pytest.mark.parametrize("name", ["review-2", "review-3"])
def test_a_batch_keyed_by_content_and_its_table_open_whole(page, cassava, name):
    """review-2 is release 0.3.0's. review-3 has suggestions too."""
    review, stored = open_stored(page, cassava, STORED.with_name(name))
    expected = [line.split("\t") for line in stored["export"].splitlines()]

    def exported():
        return [line.split("\t")[: len(expected[0])] for line in review.export_text().splitlines()]

    assert exported() == expected
    expect(page.locator(".tile img")).to_have_count(len(stored["database"]["photos"]))
    press(page, "Series")
    expect(page.locator("[data-folder=plot]")).to_contain_text("4 photos")
    for _ in stored["database"]["history"]:
        press(page, "Undo")
    assert set(origins(review).values()) == {"model"}
    review.import_bytes(stored["export"].encode())
    assert exported() == expected


def test_a_batch_that_release_1_stored_opens_whole(page, start_server, tmp_path):
    review, stored = open_stored(page, start_server(model=STORED), STORED)
    lines = ["\t".join(line.split("\t")[:4]) for line in review.export_text().splitlines()]
    assert lines == stored["export"].splitlines()
    assert sorted(review.paths("[data-tagged=true]")) == [
        "farm/c.png",
        "farm/d.png",
        "farm/more/e.tif",
    ]
    expect(page.locator(".tile img")).to_have_count(4)
    expect(page.locator("#failures")).to_contain_text("farm/f.jpg")
    press(page, "Series")
    expect(page.locator("[data-folder=farm]")).to_contain_text("4 photos, ordered by capture time")
    press(page, "Photos")
    review.tiles.nth(review.paths().index("farm/more/e.tif")).click()
    expect(page.locator("#checker-save")).to_be_disabled()  # version 0.1 kept no picture of a TIFF
    press(page, "Close")

    before = origins(review)
    for name, content in stored["files"].items():
        (tmp_path / "moved" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "moved" / name).write_bytes(base64.b64decode(content))
    review.add(tmp_path / "moved", 5)
    assert origins(review) == {path.replace("farm", "moved"): before[path] for path in before}
    expect(page.locator(".tile img")).to_have_count(5)
    for _ in stored["database"]["history"]:
        press(page, "Undo")
    assert list(origins(review).values()) == ["model"] * 5
