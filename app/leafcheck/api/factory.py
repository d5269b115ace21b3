"""Assemble the ASGI app."""

from importlib.metadata import version

from fastapi import Depends, FastAPI, Request, Response
from fastapi.middleware.cors import CORSMiddleware
from starlette.exceptions import HTTPException

from leafcheck.api import diagnosis_routes, info_routes, review_routes, series_routes
from leafcheck.api.auth import require_key
from leafcheck.api.exchange import ExchangeMiddleware
from leafcheck.api.pages import add_pages
from leafcheck.api.problems import Code, ProblemError, documented
from leafcheck.api.service import Service
from leafcheck.errors import InputError
from leafcheck.settings import Settings

_DESCRIPTION = """
Post a leaf photo, and get predictions, calibrated confidence, and a verdict of
`healthy`, `diseased` or `uncertain`. Uploads are neither kept nor logged.

Errors are `application/problem+json`, with a stable `code` and a `detail` that names the cause.
"""


def create_app(settings: Settings) -> FastAPI:
    """Loads and warms the model; raises ModelError if it or its calibration is unusable."""
    app = FastAPI(
        title="leafcheck",
        version=version("leafcheck"),
        description=_DESCRIPTION,
        servers=[{"url": settings.root_path}] if settings.root_path else None,
        openapi_url=None,
        redirect_slashes=False,
        # An injected OpenTelemetry SDK would otherwise export URLs and exceptions.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        responses=documented(Code.INTERNAL_ERROR),
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.service = service = Service(settings)
    for router in (
        diagnosis_routes.router,
        series_routes.router,
        review_routes.router,
        info_routes.router,
    ):
        app.include_router(
            router, dependencies=[Depends(require_key)], responses=documented(Code.UNAUTHORIZED)
        )
    app.include_router(info_routes.probes)
    add_pages(app)

    for kind in (ProblemError, InputError, HTTPException):
        app.add_exception_handler(kind, _problem_response)
    app.add_middleware(ExchangeMiddleware, service=service)
    if settings.cors_origins:
        # Added last, so outermost: 500s get its headers too.
        app.add_middleware(
            CORSMiddleware,
            allow_origins=settings.cors_origins,
            allow_methods=["GET", "POST"],
            allow_headers=["*"],
            expose_headers=["Retry-After", "X-Request-ID"],
        )
    return app


async def _problem_response(request: Request, error: Exception) -> Response:
    headers = None
    if isinstance(error, ProblemError):
        problem = error
    elif isinstance(error, HTTPException):
        code = Code.METHOD_NOT_ALLOWED if error.status_code == 405 else Code.NOT_FOUND
        problem, headers = ProblemError(code), error.headers
    else:
        problem = ProblemError(Code.INVALID_FIELD, str(error))
    request.state.logged["code"] = problem.problem.code
    return problem.response(headers)
