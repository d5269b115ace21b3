"""A table's cells. Users' text is written so that a spreadsheet won't run it as a formula."""

import math
import re

_FORMULA_START = re.compile(r"[=+\-@\s]")


def path_cell(path: str) -> str:
    """./=cmd.jpg is the same file as =cmd.jpg."""
    return f"./{path}" if _FORMULA_START.match(path) else path


def number_cell(value: float, places: int) -> str:
    """Rounded down, as on the pages, so that a value under a threshold never reads as equal to it.

    >>> number_cell(0.599, 2), number_cell(0.29, 2)
    ('0.59', '0.29')
    """
    return f"{math.floor(value * 10**places + 1e-9) / 10**places:.{places}f}"


def text_cell(text: str) -> str:
    return f"'{text}" if _FORMULA_START.match(text) else text
