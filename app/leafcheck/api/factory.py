"""Assemble the ASGI app."""

import logging
from importlib.metadata import version

from fastapi import Depends, FastAPI, Request, Response
from fastapi.middleware.cors import CORSMiddleware
from starlette.exceptions import HTTPException

from leafcheck.api import (
    diagnosis_routes,
    feedback_routes,
    info_routes,
    review_routes,
    series_routes,
)
from leafcheck.api.auth import require_key
from leafcheck.api.exchange import ExchangeMiddleware
from leafcheck.api.pages import add_pages
from leafcheck.api.problems import Code, ProblemError, documented
from leafcheck.api.service import Service
from leafcheck.errors import InputError, UnavailableError
from leafcheck.settings import settings_with

_DESCRIPTION = """
Post a leaf photo, and get predictions, calibrated confidence, and a verdict of
`healthy`, `diseased` or `uncertain`. Uploads are never logged, and only `/feedback` keeps any.

Errors are `application/problem+json`, with a stable `code` and a `detail` that names the cause.
"""


def create_app(**options: object) -> FastAPI:
    """The service, to run or to mount. An option such as `api_key` wins over LEAFCHECK_API_KEY.

    Raises ModelError if the model or its calibration is unusable.
    """
    settings = settings_with(**options)
    app = FastAPI(
        title="leafcheck",
        version=version("leafcheck"),
        description=_DESCRIPTION,
        openapi_url=None,
        redirect_slashes=False,
        # An injected OpenTelemetry SDK would otherwise export URLs and exceptions.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        responses=documented(Code.INTERNAL_ERROR),
        generate_unique_id_function=lambda route: route.name,
    )
    # Not in a lifespan, which a mounted app never gets.
    app.state.service = service = Service(settings)
    for router in (
        diagnosis_routes.router,
        series_routes.router,
        review_routes.router,
        feedback_routes.router,
        info_routes.router,
    ):
        app.include_router(
            router, dependencies=[Depends(require_key)], responses=documented(Code.UNAUTHORIZED)
        )
    app.include_router(info_routes.probes)
    add_pages(app)

    for kind in (ProblemError, InputError, UnavailableError, HTTPException):
        app.add_exception_handler(kind, _problem_response)
    app.add_middleware(ExchangeMiddleware, service=service)
    if settings.cors_origins:
        # Added last, so outermost: 500s get its headers too.
        app.add_middleware(
            CORSMiddleware,
            allow_origins=settings.cors_origins,
            allow_methods=["GET", "POST", "DELETE"],
            allow_headers=["*"],
            expose_headers=["Retry-After", "X-Request-ID"],
        )
    logging.getLogger("leafcheck").info("model loaded", extra={"fields": service.versions})
    return app


async def _problem_response(request: Request, error: Exception) -> Response:
    headers = None
    if isinstance(error, ProblemError):
        problem = error
    elif isinstance(error, HTTPException):
        code = Code.METHOD_NOT_ALLOWED if error.status_code == 405 else Code.NOT_FOUND
        problem, headers = ProblemError(code), error.headers
    else:
        code = Code.BUSY if isinstance(error, UnavailableError) else Code.INVALID_FIELD
        problem = ProblemError(code, str(error))
    request.state.logged["code"] = problem.problem.code
    return problem.response(headers)
