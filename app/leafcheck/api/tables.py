"""Read an uploaded table in a helper process, as a small workbook can hold a great deal."""

from functools import partial

from leafcheck.errors import InputError, PhotoTooLargeError
from leafcheck.fitting.table import Table, read_table
from leafcheck.images.helper import Reserve
from leafcheck.images.isolation import isolated

_MOST_LETTERS = 2**22


def read_uploaded_table(data: bytes, name: str, most_rows: int) -> Table:
    try:
        return isolated(partial(_read, name=name, most_rows=most_rows), data)
    except PhotoTooLargeError:
        raise _too_costly(name) from None


def _read(data: bytes, reserve: Reserve, name: str, most_rows: int) -> Table:
    reserve(0)
    try:
        table = read_table(data, name, most_rows=most_rows)
    except InputError as error:
        raise _too_costly(name) if isinstance(error.__cause__, MemoryError) else error from None
    # A workbook stores a text once, however many cells repeat it.
    values = (
        value
        for entry in (*table.rows, *table.unlabelled, *table.problems)
        for value in vars(entry).values()
    )
    if sum(len(value) for value in values if isinstance(value, str)) > _MOST_LETTERS:
        raise _too_costly(name)
    return table


def _too_costly(name: str) -> InputError:
    return InputError(f'{name} takes too much memory or time to read. Save it as "CSV UTF-8".')
