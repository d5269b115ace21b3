"""Write a command's result so that a failure never leaves half a file."""

import os
from pathlib import Path

from leafcheck.errors import InputError


def check_writable(path: Path, inputs: Path) -> None:
    """Before the long run, not after it."""
    if path.is_dir() or not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        raise InputError(
            f"{path} can't be written: it must be a file in a folder that is writable."
        )
    if path.resolve() == inputs.resolve():
        raise InputError(f"{path} is the table of labels; write to another file.")


def write_atomically(path: Path, text: str) -> None:
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with partial.open("w", encoding="utf-8") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise InputError(f"{path} can't be written ({error.strerror}).") from error
    finally:
        partial.unlink(missing_ok=True)
