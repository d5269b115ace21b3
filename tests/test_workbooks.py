"""Label tables in .xlsx. LibreOffice 7.4 saved those in workbooks/."""

import io
from pathlib import Path

import openpyxl
import pytest

from leafcheck.errors import InputError
from leafcheck.fitting.labels import Reading, read_labels
from leafcheck.fitting.table import Columns, read_table
from tests.models import CLASSES

WORKBOOKS = Path(__file__).with_name("workbooks")


def table_of(book, **options):
    file = io.BytesIO()
    book.save(file)
    return read_table(file.getvalue(), "a.xlsx", **options)


def book_with(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


def test_every_visible_sheet_is_read_with_its_merged_cells_and_formulas():
    """June has a title, a merged label and a coloured cell in row 20,000. July has formulas."""
    table = read_table((WORKBOOKS / "survey.xlsx").read_bytes(), "a.xlsx", most_rows=10_000)
    assert [(row.place, row.path, row.label, row.group) for row in table.rows] == [
        ("sheet 'June' line 3", "farm/a.jpg", "Apple scab", ""),
        ("sheet 'June' line 4", "farm/b.jpg", "Apple scab", ""),
        ("sheet 'June' line 5", "farm/c.jpg", "Apple scab", ""),
        ("sheet 'July' line 2", "farm/d.jpg", "Apple healthy", "7"),
    ]
    assert ([row.path for row in table.unlabelled], table.problems) == (["farm/e.jpg"], [])
    assert table.notes == [
        "Left out the sheet 'Old', which is hidden.",
        "Left out the sheet 'Notes', which has no header row with the columns path and label.",
    ]


def test_a_merged_plant_under_a_merged_header():
    data = (WORKBOOKS / "merged-plant.xlsx").read_bytes()
    table = read_table(data, "a.xlsx", Columns(plant="crop"))
    labels = ["Tomato___late blight", "Tomato___healthy", "Another plant"]
    assert ([row.label for row in table.rows], table.problems) == (labels, [])


def test_the_commands_name_the_sheet_of_a_fault_and_those_left_out():
    notes = []
    with pytest.raises(InputError, match="sheet 'July' line 2: there is no file"):
        read_labels(WORKBOOKS / "survey.xlsx", CLASSES, Reading(note=notes.append))
    assert len(notes) == 2


def test_a_formula_with_no_stored_result_is_named():
    book = book_with(
        ["path", "label", "remark"],
        ["a.jpg", "not_a_leaf", "=1+1"],
        ["b.jpg", "=B2"],
        ['="c"&".jpg"', "=B2"],
    )
    table = table_of(book)
    assert ([row.path for row in table.rows], table.unlabelled) == (["a.jpg"], [])
    assert [(one.line, "formula" in one.text) for one in table.problems] == [(3, True), (4, True)]


def test_a_table_that_is_only_on_a_hidden_sheet_says_so():
    book = book_with(["path", "label"], ["a.jpg", "not_a_leaf"])
    book.active = book.create_sheet("Blank")
    book["Sheet"].sheet_state = "hidden"
    with pytest.raises(InputError, match=r"no header row.*'Sheet', which is hidden"):
        table_of(book)


def test_a_value_past_the_last_row_is_refused():
    book = book_with(["path", "label"])
    book.active["XFD900000"] = "stray"
    with pytest.raises(InputError, match="over 10,000 rows"):
        table_of(book, most_rows=10_000)
