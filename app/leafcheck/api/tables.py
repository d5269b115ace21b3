"""Read an uploaded table in a helper process, as a small workbook can hold a great deal."""

from contextlib import nullcontext
from functools import partial

from leafcheck.errors import InputError, PhotoError
from leafcheck.fitting.table import Table, read_table
from leafcheck.images.isolation import ReserveMemory, isolated

_MOST_LETTERS = 2**22


def read_uploaded_table(data: bytes, name: str, most_rows: int) -> Table:
    try:
        table = isolated(partial(_read, name=name, most_rows=most_rows), data, nullcontext)
    except PhotoError:
        table = _too_costly(name)
    if isinstance(table, InputError):
        raise InputError(*table.args)
    return table


def _read(data: bytes, reserve: ReserveMemory, name: str, most_rows: int) -> Table | InputError:
    try:
        with reserve(0):
            table = read_table(data, name, most_rows=most_rows)
    except InputError as error:
        return _too_costly(name) if isinstance(error.__cause__, MemoryError) else error
    # A workbook stores a text once, however many cells repeat it.
    values = (
        value
        for entry in (*table.rows, *table.unlabelled, *table.problems)
        for value in vars(entry).values()
    )
    letters = sum(len(value) for value in values if isinstance(value, str))
    return _too_costly(name) if letters > _MOST_LETTERS else table


def _too_costly(name: str) -> InputError:
    return InputError(f'{name} takes too much memory or time to read. Save it as "CSV UTF-8".')
