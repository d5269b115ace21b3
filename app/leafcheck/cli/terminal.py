"""Progress and notes go to standard error, so that standard output stays clean for pipes."""

import re
import sys
from collections.abc import Iterable
from io import TextIOWrapper
from typing import TypeVar

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

Item = TypeVar("Item")


def plain(text: str) -> str:
    """A file's name may hold control characters, which a terminal would obey."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", "?", text)


def note(text: str) -> None:
    print(plain(text), file=sys.stderr)


def print_as_utf8() -> None:
    """For a table that another program reads. Windows would pick a code page."""
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")


def with_progress(
    items: Iterable[Item], total: int | None, *, shown: bool = True, description: str = "Photos"
) -> Iterable[Item]:
    progress = Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        disable=not (shown and sys.stderr.isatty()),
    )
    with progress:
        yield from progress.track(items, total, description=description)
