import csv
import io
import unicodedata

import pytest
from openpyxl import Workbook
from playwright.sync_api import expect

from leafcheck.fitting.labels import read_labels
from tests.models import CLASSES
from tests.running import leafcheck
from tests.web.browsing import (
    CASSAVA,
    HEALTHY,
    MOSAIC,
    PHONE,
    STREAK,
    assert_accessible,
    paint,
    press,
)

AWKWARD = 'field/=é "1", <img src=x>.jpg'
PEPPER = "Pepper,_bell___healthy"


def test_calibrate_reads_the_export_as_it_is(review, field):
    review.add(field, 6)
    review.label(AWKWARD, PEPPER)
    table = field.parent / "labels.tsv"
    table.write_text(review.export_text(), encoding="utf-8")

    (photo,), skipped = read_labels(table, CLASSES)
    assert (photo.path, CLASSES.labels[photo.label], skipped) == (field.parent / AWKWARD, PEPPER, 5)
    assert all(line.startswith(("./", '"./')) for line in table.read_text().splitlines()[1:])


def test_a_file_that_a_spreadsheet_saved_again_restores_the_work(review, field):
    review.add(field, 6)
    review.label(AWKWARD, PEPPER)
    review.page.get_by_label("Flag confidence below").fill("0.01")
    press(review.page, "Done")
    work = review.export()
    press(review.page, "Undo")
    press(review.page, "Undo")

    for delimiter, encoding in ((",", "utf-8-sig"), (";", "utf-8")):
        text = io.StringIO()
        writer = csv.writer(text, delimiter=delimiter)
        writer.writerows([["My field"], ["Origin", "LABEL", "Path", "Confidence", ""]])
        for path, (label, confidence, origin) in work.items():
            written = confidence.replace(".", ",") if delimiter == ";" else confidence
            writer.writerow([origin.title(), label.upper(), f"./{path}", written, ""])
        notice = review.import_bytes(text.getvalue().encode(encoding), f"{encoding}.csv")
        assert notice == f"Imported 5 changes from {encoding}.csv."
        assert review.export() == work
        press(review.page, "Undo")


def test_bad_rows_are_named_by_line_and_the_rest_are_taken(review, field):
    review.add(field, 6)
    review.label("field/d.jpg", "other_plant")
    lines = [
        "path,label,origin",
        "a.jpg,Tomato late blight,",
        "field/b.jpg,Tomato___Late_blihgt,corrected",
        "",
        "field/b.jpg,other_plant,guessed",
        f"field/b.jpg,{PEPPER},corrected",
        "field/a.jpg,other_plant,corrected",
        "field/c.jpg,Grape___healthy,model",
        "field/d.jpg,Grape___healthy,accepted",
    ]
    changes = review.preview("\r\n".join(lines).encode())
    assert [(ticked, photo.split()[0]) for ticked, photo, *_ in changes] == [
        (False, "field/c.jpg"),
        (False, "field/d.jpg"),
        (True, "field/a.jpg"),
    ]
    problems = review.page.locator("#importer li").all_inner_texts()
    assert [text.split(":")[0] for text in problems] == [f"Line {n}" for n in (3, 5, 6, 7)]
    review.page.set_viewport_size(PHONE)
    assert_accessible(review.page)
    press(review.page, "Make 1 change")
    expect(review.page.locator("#notice li")).to_have_text(problems)
    rows = review.export()
    assert rows["field/a.jpg"] == ("Tomato___Late_blight", "1.0000", "corrected")
    assert rows["field/d.jpg"] == ("other_plant", "1.0000", "corrected")
    assert "no header row" in review.import_bytes(b"a,b\n1,2", "other.csv")


def test_labels_imported_before_their_photos_are_kept(review, field):
    review.import_bytes(b"path\tlabel\n./field/a.jpg\tother_plant\n./gone.jpg\tnot_a_leaf\n")
    review.add(field, 6)
    rows = review.export()
    assert (rows["field/a.jpg"][0], rows["gone.jpg"][0]) == ("other_plant", "not_a_leaf")


def rows_of(review):
    text = io.StringIO(review.export_text().removeprefix("\ufeff"))
    return list(csv.reader(text, delimiter="\t"))


def workbook(rows):
    book, file = Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize("is_import_first", [False, True])
def test_a_label_edited_in_a_spreadsheet_is_a_correction(cassava_review, tmp_path, is_import_first):
    review, name = cassava_review, unicodedata.normalize("NFD", "été")
    review.add(paint(tmp_path / name, {"a.png": MOSAIC, "b.png": MOSAIC}), 2)
    press(review.page, "Done")
    folder = paint(tmp_path / name, {"c.png": MOSAIC, "d.png": MOSAIC})
    review.add(folder, 4)
    rows = rows_of(review)
    rows[1][1], rows[3][1] = "cassava brown streak", "Olive___Peacock spot"

    if is_import_first:
        press(review.page, "Export")
        press(review.page, "Clear this batch")
    review.import_bytes(workbook(rows), "edited.xlsx")
    review.add(folder, 4)
    assert [(label, origin) for label, _, origin in review.export().values()] == [
        (CASSAVA[STREAK], "corrected"),
        (CASSAVA[MOSAIC], "accepted"),
        ("Olive___Peacock_spot", "corrected"),
        (CASSAVA[MOSAIC], "model"),
    ]


def test_an_edit_to_a_table_of_release_1_is_offered(cassava_review, tmp_path):
    review = cassava_review
    review.add(paint(tmp_path / "plot", {"a.png": MOSAIC, "b.png": MOSAIC}), 2)
    rows = [row[:4] for row in rows_of(review)]
    rows[1][1] = CASSAVA[HEALTHY]
    ((ticked, photo, *_),) = review.preview(workbook(rows), "old.xlsx")
    assert (ticked, "doesn't show edits" in photo) == (False, True)
    press(review.page, "Cancel")
    review.import_bytes(workbook(rows), "old.xlsx", tick_all=True)
    assert [origin for *_, origin in review.export().values()] == ["corrected", "model"]


def test_an_import_shows_its_changes_and_spares_newer_decisions(cassava_review, tmp_path):
    review = cassava_review
    review.add(paint(tmp_path / "plot", {f"{name}.png": MOSAIC for name in "abcde"}), 5)
    for name in "ab":
        review.label(f"plot/{name}.png", CASSAVA[HEALTHY])
    rows = rows_of(review)
    for name in "bc":
        review.label(f"plot/{name}.png", CASSAVA[STREAK])
    rows[1][1], rows[4][1], rows[5][1] = "", "Another disease", ""
    before = review.export()

    changes = review.preview(workbook(rows), "a.xlsx")
    assert [(ticked, *(text.splitlines()[0] for text in rest)) for ticked, *rest in changes] == [
        (False, "plot/b.png", "Brown streak on cassava", "Healthy cassava"),
        (False, "plot/c.png", "Brown streak on cassava", "Mosaic on cassava"),
        (True, "plot/a.png", "Healthy cassava", "Mosaic on cassava"),
        (True, "plot/d.png", "Mosaic on cassava", "Another disease"),
    ]
    expect(review.page.locator("#importer li")).to_contain_text(
        ["plot/e.png has no label of yours"]
    )
    review.page.keyboard.press("Control+z")
    press(review.page, "Cancel")
    assert review.export() == before

    review.import_bytes(workbook(rows), "a.xlsx")
    labels = [CASSAVA[MOSAIC], CASSAVA[STREAK], CASSAVA[STREAK], "other_disease", CASSAVA[MOSAIC]]
    origins = ["model", "corrected", "corrected", "corrected", "model"]
    assert [row[::2] for row in review.export().values()] == list(zip(labels, origins, strict=True))

    rows[4][1] = CASSAVA[MOSAIC]  # changed back
    review.import_bytes(workbook(rows), "a.xlsx", tick_all=True)
    assert review.paths("[data-origin=corrected]") == ["plot/b.png"]


def test_a_path_that_two_folders_have_needs_a_checksum(cassava_review, cassava_model, tmp_path):
    review = cassava_review
    for count, farm in enumerate(("north", "south"), 1):
        review.add(paint(tmp_path / farm / "plot", {"1.png": MOSAIC}), count)
    assert "any of 2 photos" in review.import_bytes(b"path,label\nplot/1.png,healthy")
    arguments = "identify", "plot", "--format", "tsv"
    table = leafcheck(*arguments, cwd=tmp_path / "south", model=cassava_model).stdout
    review.import_bytes(f"{table[:-1]}healthy".encode())
    assert review.paths("[data-origin=corrected]") == ["plot (2)/1.png"]


def test_a_path_alone_finds_a_folder_with_decomposed_accents(cassava_review, tmp_path):
    review, name = cassava_review, unicodedata.normalize("NFD", "été")
    review.import_bytes("path,label\nété/a.png,healthy\n".encode())
    review.add(paint(tmp_path / name, {"a.png": MOSAIC}), 1)
    assert review.export() == {f"{name}/a.png": (CASSAVA[HEALTHY], "1.0000", "corrected")}


def test_a_table_labels_only_the_photos_that_it_was_made_for(cassava_review, tmp_path):
    review = cassava_review
    review.add(paint(tmp_path / "card1" / "DCIM", {"1.png": MOSAIC}), 1)
    review.label("DCIM/1.png")
    table = review.export_text().encode()
    press(review.page, "Export")
    press(review.page, "Clear this batch")

    review.add(paint(tmp_path / "card2" / "DCIM", {"1.png": HEALTHY}), 1)
    assert "Kept until its photo is added" in review.preview(table)[0][1]
    press(review.page, "Make 1 change")
    expect(review.page.locator("#notice")).to_contain_text("Imported")
    assert review.paths("[data-origin=model]") == ["DCIM/1.png"]
    review.add((tmp_path / "card1" / "DCIM").rename(tmp_path / "renamed"), 2)
    assert review.paths("[data-origin=confirmed]") == ["renamed/1.png"]
