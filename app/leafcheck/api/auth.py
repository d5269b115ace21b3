"""The optional API key."""

import secrets
from typing import Annotated

from fastapi import Security
from fastapi.security import APIKeyHeader, HTTPAuthorizationCredentials, HTTPBearer

from leafcheck.api.problems import Code, ProblemError
from leafcheck.api.service import CurrentService

_NOTE = "Needed only where the server sets LEAFCHECK_API_KEY."
_bearer = HTTPBearer(auto_error=False, description=_NOTE)
_header = APIKeyHeader(name="X-API-Key", auto_error=False, description=_NOTE)


async def require_key(
    service: CurrentService,
    bearer: Annotated[HTTPAuthorizationCredentials | None, Security(_bearer)],
    header: Annotated[str | None, Security(_header)],
) -> None:
    if keys := service.settings.api_key:
        # Starlette decodes headers as Latin-1; this recovers the bytes that were sent.
        given = (header or (bearer.credentials if bearer else "")).encode("latin-1")
        if not any(secrets.compare_digest(given, key.get_secret_value().encode()) for key in keys):
            raise ProblemError(Code.UNAUTHORIZED)
