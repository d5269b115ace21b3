"""The base of every JSON document that leafcheck reads or writes."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from leafcheck.errors import LeafcheckError

Probability = Annotated[float, Field(ge=0, le=1)]
_MOST_ERRORS_LISTED = 10_000


class Schema(BaseModel):
    """snake_case in Python and camelCase in JSON; a field's docstring is its description."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        use_attribute_docstrings=True,
        json_schema_serialization_defaults_required=True,
        allow_inf_nan=False,
        frozen=True,
    )


@contextmanager
def invalid_as(kind: type[LeafcheckError], start: str) -> Iterator[None]:
    """Restate a validation error for the person who wrote the document."""
    try:
        yield
    except ValidationError as error:
        raise kind(f"{start}: {_describe(error)}.") from error


def _describe(error: ValidationError) -> str:
    # pydantic can only list every error, at a kilobyte each.
    if error.error_count() > _MOST_ERRORS_LISTED:
        return f"{error.error_count():,} values are wrong or missing"
    problems = (
        (".".join(str(part)[:60] for part in problem["loc"]), problem["msg"])
        for problem in error.errors(include_url=False, include_input=False)[:3]
    )
    return "; ".join(f"{field}: {message}" if field else message for field, message in problems)
