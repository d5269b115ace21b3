"""Users' text in a table, written so that a spreadsheet won't run it as a formula."""

import re

_FORMULA_START = re.compile(r"[=+\-@\s]")


def path_cell(path: str) -> str:
    """./=cmd.jpg is the same file as =cmd.jpg."""
    return f"./{path}" if _FORMULA_START.match(path) else path


def text_cell(text: str) -> str:
    return f"'{text}" if _FORMULA_START.match(text) else text
