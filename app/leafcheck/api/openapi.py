"""What FastAPI can't infer for the OpenAPI document, as the routes read their own bodies."""

import copy
import json
from pathlib import Path
from typing import Any

from fastapi import FastAPI
from pydantic.json_schema import models_json_schema

from leafcheck.api.forms import PLANT_ID_MEANING
from leafcheck.api.problems import Problem
from leafcheck.images import FORMAT_NAMES, MAX_PHOTO_BYTES
from leafcheck.schema import Schema
from leafcheck.taxonomy.classes import Classes

_REFERENCE = "#/components/schemas/{model}"
_BYTES = {"type": "string", "format": "binary"}
# Swagger UI and Python's generator know a file by its format. openapi-typescript takes it for a
# string, and would refuse a File, but for the alternative that allows any items.
_FILES = {"items": _BYTES, "anyOf": [{"type": "array", "items": one} for one in (_BYTES, {})]}
_JSON_BODIES: list[type[Schema]] = []


def photos_body(fields: type[Schema], max_photos: int) -> dict[str, Any]:
    """A form, JSON or one photo, and the same fields in the query string."""
    photos = {"type": "array", "minItems": 1, "maxItems": max_photos}
    formats = f"{', '.join(FORMAT_NAMES)}; up to {MAX_PHOTO_BYTES // 2**20} MB each"
    others = fields.model_json_schema(ref_template=_REFERENCE)
    # Generated clients would send a default, which would then conflict with the value that was
    # given in the other place. Without an example, Swagger UI would send a sample value.
    examples = {name: field.pop("default", "") for name, field in others["properties"].items()}
    in_body = {
        name: field | {"example": examples[name]} for name, field in others["properties"].items()
    }

    def holding(name: str, items: dict[str, Any], description: str) -> dict[str, Any]:
        properties = {name: photos | items | {"description": description}, **in_body}
        required = [name, *others.get("required", ())]
        schema = {"type": "object", "required": required, "properties": properties}
        return {"schema": schema | {"additionalProperties": False}}

    content = {
        "multipart/form-data": holding("image", _FILES, f"{formats}."),
        "application/json": holding(
            "images", {"items": {"type": "string"}}, f"Base64 or data URLs: {formats}."
        ),
        "application/octet-stream": {"schema": _BYTES},
    }
    parameters = [
        {
            "name": name,
            "in": "query",
            "description": f"As `{name}` in the body. If both are sent, they must agree.",
            "schema": field,
        }
        for name, field in others["properties"].items()
    ]
    description = "A photo that is the whole body may also have an `image/*` content type."
    body = {"required": True, "description": description, "content": content}
    return {"requestBody": body, "parameters": parameters}


def json_body(kind: type[Schema], example_name: str = "") -> dict[str, Any]:
    _JSON_BODIES.append(kind)
    schema = {"$ref": _REFERENCE.format(model=kind.__name__)}
    example = {"example": _recorded(example_name)} if example_name else {}
    content = {"application/json": {"schema": schema, **example}}
    return {"requestBody": {"required": True, "content": content}}


def file_body() -> dict[str, Any]:
    content = {"application/octet-stream": {"schema": _BYTES}}
    return {"requestBody": {"required": True, "content": content}}


def document(app: FastAPI) -> dict[str, Any]:
    spec, classes = copy.deepcopy(app.openapi()), app.state.service.pipeline.classes
    _, extra = models_json_schema(
        [(Problem, "serialization"), *((kind, "validation") for kind in _JSON_BODIES)],
        ref_template=_REFERENCE,
    )
    spec["components"]["schemas"] |= extra["$defs"]
    _add_classes(spec, classes)
    if len(classes) != len(_recorded("identify")["probabilities"]):
        body = spec["paths"]["/series/score"]["post"]["requestBody"]
        del body["content"]["application/json"]["example"]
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
        fields["plantId"]["description"] += f" {', '.join(classes.plant_ids)}."
    if "maxItems" in fields.get("probabilities", {}):
        fields["probabilities"] |= {"minItems": len(classes), "maxItems": len(classes)}
    for child in node.values():
        _add_classes(child, classes)


def _recorded(name: str) -> Any:
    """examples.json holds real exchanges with the shipped model."""
    return json.loads(Path(__file__).with_name("examples.json").read_bytes())[name]
