"""The OpenAPI description of the judging server."""

from importlib.metadata import version
from typing import Any

from sightjudge.records import Task
from sightjudge.runs.export import VERDICT_COLUMNS
from sightjudge.web.bodies import MOST_IMAGES, RESPONSE_COUNTS

Schema = dict[str, Any]

_SUMMARIES: dict[Task, str] = {
    "score": "Score a response from 1 to 5.",
    "compare": "Pick the better of two responses: A, B or tie.",
    "rank": "Order responses, best first, as letters such as BCA.",
}
_ERRORS = {
    "400": "The body is wrong. `field` says where.",
    "401": "The token is missing or wrong.",
    "403": "The Host or Origin header names another site.",
    "408": "The body did not arrive in time.",
    "413": "The body is too large.",
    "429": "The queue is full.",
    "503": "The judge can judge nothing, or the server is stopping.",
}
_JSON_TYPES = {int: "integer", float: "number", str: "string", bool: "boolean"}
_TEXT = {"type": "string"}
_OPTIONAL_TEXT = {"type": ["string", "null"]}
_ID = {"type": ["string", "integer", "null"], "description": "Comes back with the verdict."}
_IMAGE = {"type": "string", "pattern": "^data:", "description": "A data URI: never a path or URL."}


def describe_api() -> Schema:
    health = _object(
        {"status": _TEXT, "held": {"type": "integer"}, "capacity": {"type": "integer"}}
    )
    health_check = {
        "operationId": "health",
        "security": [],
        "responses": {"200": _json("The server is taking requests.", health)},
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "sightjudge", "version": version("sightjudge")},
        "paths": {
            **{f"/v1/{task}": {"post": _operation(task)} for task in _SUMMARIES},
            "/health": {"get": health_check},
        },
        "security": [{}, {"token": []}],
        "components": {"securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    }


def _operation(task: Task) -> Schema:
    error = _object({"error": _TEXT, "field": _OPTIONAL_TEXT})
    responses = {status: _json(meaning, error) for status, meaning in _ERRORS.items()}
    responses["429"]["headers"] = {"Retry-After": {"schema": {"type": "integer"}}}
    verdict = _json("A verdict, or with status `failed` why there is none.", _verdict(task))
    return {
        "operationId": task,
        "summary": _SUMMARIES[task],
        "requestBody": {"required": True, **_json("One case.", _case(task))},
        "responses": {"200": verdict, **responses},
    }


def _case(task: Task) -> Schema:
    if task == "score":
        responses: Schema = {"response": _TEXT}
    else:
        counts = RESPONSE_COUNTS[task]
        responses = {"responses": _list(_TEXT, counts[0], counts[-1])}
    rubric = _object({"criterion": _TEXT}, {"name": _TEXT, "levels": _list(_TEXT, 5, 5)})
    optional = {
        "id": _ID,
        "image": _IMAGE,
        "images": _list(_IMAGE, 0, MOST_IMAGES),
        "rubric": {"oneOf": [_TEXT, rubric], "description": "A name, a sentence or an object."},
        "reference": {**_OPTIONAL_TEXT, "description": "An ideal answer."},
        "context": {**_OPTIONAL_TEXT, "description": "Trusted facts that the image does not show."},
    }
    one_image_field = {"oneOf": [{"required": ["image"]}, {"required": ["images"]}]}
    return _object({"instruction": _TEXT, **responses}, optional) | one_image_field


def _verdict(task: Task) -> Schema:
    common = {
        "id": _ID,
        "rubric": _TEXT,
        "status": {"enum": ["ok", "failed"]},
        "error": _OPTIONAL_TEXT,
        "feedback": _OPTIONAL_TEXT,
        "notes": {"type": "array", "items": _TEXT},
    }
    columns = VERDICT_COLUMNS[task].items()
    return _object(common | {name: {"type": [_JSON_TYPES[kind], "null"]} for name, kind in columns})


def _object(required: Schema, optional: Schema | None = None) -> Schema:
    return {"type": "object", "required": list(required), "properties": required | (optional or {})}


def _list(item: Schema, fewest: int, most: int) -> Schema:
    return {"type": "array", "items": item, "minItems": fewest, "maxItems": most}


def _json(description: str, schema: Schema) -> Schema:
    return {"description": description, "content": {"application/json": {"schema": schema}}}
