"""What FastAPI can't infer for the OpenAPI document, as the routes read their own bodies."""

import copy
import json
from pathlib import Path
from typing import Any

from fastapi import FastAPI
from pydantic.json_schema import models_json_schema

from app.api.forms import PLANT_ID_MEANING, ScoreRequest, top_k_limit
from app.api.problems import Problem
from app.model.classes import Classes
from app.schema import Schema

_REFERENCE = "#/components/schemas/{model}"


def multipart_body(fields: type[Schema], max_photos: int) -> dict[str, Any]:
    image = {
        "type": "array",
        "items": {"type": "string", "format": "binary"},
        "minItems": 1,
        "maxItems": max_photos,
        "description": "JPEG, PNG, WebP, HEIC, AVIF, TIFF, BMP or GIF, up to 32 MB each.",
    }
    others = fields.model_json_schema(ref_template=_REFERENCE)["properties"]
    # Without this, Swagger UI fills the fields with sample values that it then sends.
    blank = {name: field | {"example": field.get("default", "")} for name, field in others.items()}
    schema = {"type": "object", "required": ["image"], "properties": {"image": image, **blank}}
    return _body("multipart/form-data", {"schema": schema})


def json_body(kind: type[Schema], example_name: str) -> dict[str, Any]:
    schema = {"$ref": _REFERENCE.format(model=kind.__name__)}
    return _body("application/json", {"schema": schema, "example": _recorded(example_name)})


def document(app: FastAPI) -> dict[str, Any]:
    spec, classes = copy.deepcopy(app.openapi()), app.state.service.pipeline.classes
    _, extra = models_json_schema(
        [(Problem, "serialization"), (ScoreRequest, "validation")], ref_template=_REFERENCE
    )
    spec["components"]["schemas"] |= extra["$defs"]
    _add_classes(spec, classes)
    if len(classes) != len(_recorded("identify")["probabilities"]):
        del spec["paths"]["/series/score"]["post"]["requestBody"]["content"]["application/json"][
            "example"
        ]
        return spec
    # Added last, since FastAPI would drop their nulls.
    for path, name in (
        ("/identify", "identify"),
        ("/series", "series"),
        ("/series/score", "series"),
    ):
        content = spec["paths"][path]["post"]["responses"]["200"]["content"]
        content["application/json"]["example"] = _recorded(name)
    return spec


def _add_classes(node: Any, classes: Classes) -> None:
    """State the loaded model's plants and limits wherever a request has such a field."""
    if not isinstance(node, dict):
        return
    fields = node.get("properties", {})
    if fields.get("plantId", {}).get("description") == PLANT_ID_MEANING:
        fields["plantId"]["description"] += f": {', '.join(classes.plant_ids)}."
    if "topK" in fields:
        fields["topK"]["maximum"] = top_k_limit(classes)
    if "maxItems" in fields.get("probabilities", {}):
        fields["probabilities"] |= {"minItems": len(classes), "maxItems": len(classes)}
    for child in node.values():
        _add_classes(child, classes)


def _body(media_type: str, content: dict[str, Any]) -> dict[str, Any]:
    return {"requestBody": {"required": True, "content": {media_type: content}}}


def _recorded(name: str) -> Any:
    """examples.json holds real exchanges with the shipped model."""
    return json.loads(Path(__file__).with_name("examples.json").read_bytes())[name]
