"""The .npz files of a model folder."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leafcheck.errors import ModelError

_FORMAT_VERSION = 2  # it only adds arrays to 1, and their readers say what stands in for them


def write_arrays(path: Path, fingerprint: str, arrays: dict[str, Any]) -> None:
    """`fingerprint` is that of the model whose outputs they come from."""
    np.savez_compressed(path, format_version=_FORMAT_VERSION, fingerprint=fingerprint, **arrays)


@contextmanager
def read_arrays(path: Path, fingerprint: str | None) -> Iterator[dict[str, NDArray[Any]]]:
    """An array that turns out to be missing or misshapen within the block is the file's fault."""
    try:
        with np.load(path, allow_pickle=False) as file:
            arrays = dict(file)
        if (version := arrays.pop("format_version")) > _FORMAT_VERSION:
            raise ModelError(f"{path} has format version {version}; upgrade leafcheck to read it.")
        if fingerprint not in (arrays.pop("fingerprint").item(), None):
            raise ModelError(f"{path} was made with another model than the one in its folder.")
        yield arrays
    except OSError as error:
        raise ModelError(f"{path} can't be read ({error.strerror or error}).") from error
    except (ValueError, LookupError, TypeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise ModelError(f"{path} is damaged.") from error
