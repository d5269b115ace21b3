"""Settings, from LEAFCHECK_* variables and the command line."""

import os
from pathlib import Path
from typing import Annotated

from pydantic import Field, PositiveFloat, PositiveInt, SecretStr, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from leafcheck.cpus import usable_cpus
from leafcheck.model import SHIPPED_MODEL


class Settings(BaseSettings):
    """docs/configuration.md describes each one."""

    model_config = SettingsConfigDict(env_prefix="LEAFCHECK_", env_ignore_empty=True, frozen=True)

    model: Path = SHIPPED_MODEL
    calibration: Path | None = None
    threads: PositiveInt = Field(default_factory=usable_cpus)
    max_decoding_mb: PositiveInt = 256

    host: str = "127.0.0.1"
    # Hosting platforms set PORT.
    port: Annotated[int, Field(default_factory=lambda: os.getenv("PORT") or 8000, ge=0, le=65535)]
    root_path: str = ""
    cors_origins: Annotated[tuple[str, ...], NoDecode] = ()
    api_key: SecretStr | None = None

    max_queued_photos: int = Field(default=64, ge=1)
    max_queued_mb: PositiveInt = 256
    upload_timeout_s: PositiveFloat = 10
    shutdown_delay_s: float = Field(default=1, ge=0)

    @field_validator("cors_origins", mode="before")
    @classmethod
    def _split_origins(cls, origins: object) -> object:
        if isinstance(origins, str):
            return [origin.strip().rstrip("/") for origin in origins.split(",") if origin.strip()]
        return origins

    @field_validator("root_path")
    @classmethod
    def _one_leading_slash(cls, path: str) -> str:
        return f"/{path.strip('/')}".rstrip("/")
