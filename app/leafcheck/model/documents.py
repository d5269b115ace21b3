"""Read the JSON files of a model folder."""

from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, RootModel

from leafcheck.errors import ModelError
from leafcheck.schema import invalid_as

Document = TypeVar("Document", bound=BaseModel)


def read_document(kind: type[Document], path: Path) -> Document:
    try:
        with invalid_as(ModelError, f"{path} is not valid"):
            return kind.model_validate_json(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise ModelError(f"{path} can't be read ({error.strerror}).") from error
    except UnicodeDecodeError as error:
        raise ModelError(f"{path} is not UTF-8 text; save it as UTF-8.") from error


def read_keys(path: Path) -> dict[str, Any]:
    return read_document(RootModel[dict[str, Any]], path).root
