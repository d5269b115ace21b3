import io

import openpyxl
import pytest

from benchmarks.costly import costly_workbooks
from leafcheck.api.tables import read_uploaded_table
from leafcheck.errors import InputError
from leafcheck.fitting.table import read_table


def test_a_helper_reads_a_table_as_the_commands_do():
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in (["path", "label"], ["a.jpg", "not_a_leaf"], ["", "not_a_leaf"]):
        book.active.append(row)
    book.save(file)
    table = read_uploaded_table(file.getvalue(), "a.xlsx", 100)
    assert table == read_table(file.getvalue(), "a.xlsx")
    assert (len(table.rows), len(table.problems)) == (1, 1)
    with pytest.raises(InputError, match="no header"):
        read_uploaded_table(b"text", "a.csv", 100)


def test_a_small_workbook_that_holds_a_great_deal_is_refused():
    for book in costly_workbooks().values():
        with pytest.raises(InputError, match="too much memory or time"):
            read_uploaded_table(book, "a.xlsx", 10_000)
