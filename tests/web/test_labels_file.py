import csv
import io

from app.fitting.labels import read_labels
from tests.models import CLASSES
from tests.web.browsing import press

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
        assert notice == f"Imported 5 labels from {encoding}.csv."
        assert review.export() == work
        press(review.page, "Undo")


def test_bad_rows_are_named_by_line_and_the_rest_are_taken(review, field):
    review.add(field, 6)
    review.label("field/d.jpg", "other_plant")
    lines = [
        "path,label,origin",
        "a.jpg,Tomato late blight,",
        "field/b.jpg,Tomato___Sunburn,corrected",
        "",
        "field/b.jpg,other_plant,guessed",
        f"field/b.jpg,{PEPPER},corrected",
        "field/a.jpg,other_plant,corrected",
        "field/c.jpg,Grape___healthy,model",
        "field/d.jpg,Grape___healthy,accepted",
    ]
    review.import_bytes("\r\n".join(lines).encode())
    problems = review.page.locator("#notice li").all_inner_texts()
    assert [text.split(":")[0] for text in problems] == [f"Line {n}" for n in (3, 5, 6, 7, 8)]
    rows = review.export()
    assert rows["field/a.jpg"] == ("Tomato___Late_blight", "1.0000", "corrected")
    assert rows["field/d.jpg"] == ("other_plant", "1.0000", "corrected")
    assert "no header row" in review.import_bytes(b"a,b\n1,2", "other.csv")


def test_labels_imported_before_their_photos_are_kept(review, field):
    review.import_bytes(b"path\tlabel\n./field/a.jpg\tother_plant\n./gone.jpg\tnot_a_leaf\n")
    review.add(field, 6)
    rows = review.export()
    assert (rows["field/a.jpg"][0], rows["gone.jpg"][0]) == ("other_plant", "not_a_leaf")
