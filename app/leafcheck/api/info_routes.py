"""The routes that describe the service."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from leafcheck.api.problems import Code, ProblemError, documented
from leafcheck.api.service import CurrentService
from leafcheck.confidence.params import CalibrationParams
from leafcheck.schema import Schema
from leafcheck.text.languages import CODES
from leafcheck.text.names import DescribedClass

router = APIRouter(tags=["Describe"])
probes = APIRouter(prefix="/health", tags=["Operate"])


class Health(Schema):
    status: Literal["ok"] = "ok"


@router.get("/calibration-params", summary="Calibration in force")
async def calibration_params(service: CurrentService) -> CalibrationParams:
    """Every value in force, and what it was fitted on. Saved, this is a calibration file."""
    return service.pipeline.params


@router.get("/classes", summary="Classes and disease guide")
async def classes(
    request: Request,
    response: Response,
    service: CurrentService,
    lang: Annotated[str, Query(description=f"{', '.join(CODES)}; else Accept-Language.")] = "",
) -> list[DescribedClass]:
    """The served classes in index order, each disease with its guide, if it has one."""
    language = service.language_of(request, lang)
    response.headers.update(language.headers)
    return service.pipeline.languages.classes(language)


@router.get("/metrics", summary="Prometheus metrics", response_class=PlainTextResponse)
async def metrics(service: CurrentService) -> Response:
    """Requests, time per stage, queue depth, diagnoses and versions."""
    return Response(generate_latest(service.metrics.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)


@probes.get("/live", summary="Liveness")
async def live() -> Health:
    """Answers as long as the process does."""
    return Health()


@probes.get("/ready", summary="Readiness", responses=documented(Code.SHUTTING_DOWN))
async def ready(service: CurrentService) -> Health:
    """Ready from when the model is warm until SIGTERM."""
    if service.is_stopping():
        raise ProblemError(Code.SHUTTING_DOWN)
    return Health()
