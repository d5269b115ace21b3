"""Settings, from LEAFCHECK_* variables and the command line."""

import difflib
import logging
import os
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, PositiveFloat, PositiveInt, SecretStr, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from leafcheck.cpus import usable_cpus
from leafcheck.errors import InputError
from leafcheck.model import SHIPPED_MODEL
from leafcheck.schema import invalid_as

_PREFIX = "LEAFCHECK_"
_KEY_VARIABLE = "LEAFCHECK_API_KEY"
# LEAFCHECK_KEY and LEAFCHECK_API_TOKEN are this like it. LEAFCHECK_API_URL is not.
_NEAR_MISS_LIKENESS = 0.86

_Key = Annotated[SecretStr, Field(min_length=1)]


class Settings(BaseSettings):
    """docs/configuration.md describes each one."""

    model_config = SettingsConfigDict(
        env_prefix=_PREFIX, env_ignore_empty=True, frozen=True, hide_input_in_errors=True
    )

    model: Path = SHIPPED_MODEL
    calibration: Path | None = None
    threads: PositiveInt = Field(default_factory=usable_cpus)
    max_decoding_mb: PositiveInt = 256

    host: str = "127.0.0.1"
    # Hosting platforms set PORT.
    port: Annotated[int, Field(default_factory=lambda: os.getenv("PORT") or 8000, ge=0, le=65535)]
    root_path: str = ""
    cors_origins: Annotated[tuple[str, ...], NoDecode] = ()
    api_key: Annotated[tuple[_Key, ...] | None, NoDecode, Field(min_length=1)] = None

    feedback_dir: Path | None = None
    feedback_max_mb: PositiveFloat = 1024

    max_queued_photos: int = Field(default=64, ge=1)
    max_queued_mb: PositiveInt = 256
    upload_timeout_s: PositiveFloat = 10
    shutdown_delay_s: float = Field(default=1, ge=0)

    @field_validator("cors_origins", mode="before")
    @classmethod
    def _split_origins(cls, origins: object) -> object:
        if isinstance(origins, str):
            return [origin.rstrip("/") for origin in _split(origins)]
        return origins

    @field_validator("api_key", mode="before")
    @classmethod
    def _split_keys(cls, keys: object) -> object:
        return _split(keys) if isinstance(keys, str) else keys

    @field_validator("root_path")
    @classmethod
    def _one_leading_slash(cls, path: str) -> str:
        return f"/{path.strip('/')}".rstrip("/")


def settings_with(**options: Any) -> Settings:
    """An option that was given wins over its LEAFCHECK_* variable."""
    _report_unknown_variables()
    with invalid_as(InputError, "A LEAFCHECK_* setting or option is wrong"):
        return Settings(**{name: value for name, value in options.items() if value is not None})


def _split(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


def _report_unknown_variables() -> None:
    # The tests and training read LEAFCHECK_DATA.
    known = [f"{_PREFIX}{name.upper()}" for name in (*Settings.model_fields, "data")]
    for name in sorted({name.upper() for name, value in os.environ.items() if value} - {*known}):
        if difflib.get_close_matches(name, [_KEY_VARIABLE], cutoff=_NEAR_MISS_LIKENESS):
            raise InputError(
                f"{name} is not a setting, so it would protect nothing. Rename it {_KEY_VARIABLE}, "
                "which takes several keys between commas, or unset it."
            )
        if name.startswith(_PREFIX):
            (nearest,) = difflib.get_close_matches(name, known, n=1, cutoff=0)
            logging.getLogger("leafcheck").warning(
                "%s is not a setting, and is ignored. The nearest is %s.", name, nearest
            )
