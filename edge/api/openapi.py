"""The OpenAPI 3.1 document for /api/v1, generated from the routes and their models."""

import re
from collections import defaultdict
from importlib.metadata import version
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema

from edge.access.admission import Need
from edge.api.exchange import V1
from edge.api.responses import Error
from edge.api.routes import Route
from edge.core.errors import Code

Json = dict[str, Any]

_SCHEMAS = "#/components/schemas/"
_ANY_ROUTE = {400, 401, 403, 404, 410, 429, 503}
_WITH_BODY = {408, 409, 413, 415, 422}
_SECURITY_SCHEMES = {
    "bearer": {
        "type": "http",
        "scheme": "bearer",
        "description": "A room key, a sign-in or a personal token.",
    },
    "room": {"type": "apiKey", "in": "header", "name": "x-agentmash-room"},
}
_RESPONSE_HEADERS = {
    "x-request-id": "Finds the request in the server's log.",
    "RateLimit-Limit": "Calls of this kind allowed in a minute.",
    "RateLimit-Remaining": "Calls left in this window.",
    "RateLimit-Reset": "Seconds left in this window.",
}


class _WithoutFieldTitles(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def openapi_document(routes: list[Route]) -> Json:
    routes = [route for route in routes if V1 in route.prefixes]
    models = [Error, *(route.gives for route in routes)]
    models += [route.takes for route in routes if route.method == "POST"]
    keyed, definitions = TypeAdapter.json_schemas(
        [(model, "validation", TypeAdapter(model)) for model in dict.fromkeys(models) if model],
        ref_template=_SCHEMAS + "{model}",
        schema_generator=_WithoutFieldTitles,
    )
    schemas = {model: schema for (model, _), schema in keyed.items()}
    paths: dict[str, Json] = defaultdict(dict)
    for route in routes:
        path = re.sub(r"<(\w+)>", r"{\1}", route.path)
        paths[V1 + path][route.method.lower()] = _operation(route, schemas)
    return {
        "openapi": "3.1.0",
        "info": {"title": "Signalbox rooms API", "version": version("signalbox-edge")},
        "paths": paths,
        "components": {
            "schemas": definitions["$defs"],
            "securitySchemes": _SECURITY_SCHEMES,
            "responses": {str(status): _error(status) for status in {code.status for code in Code}},
        },
    }


def _operation(route: Route, schemas: dict[Any, Json]) -> Json:
    errors = _ANY_ROUTE | (_WITH_BODY if route.method == "POST" else set())
    errors |= {426} if route.stream == "websocket" else set()
    operation: Json = {
        "operationId": route.method.lower() + re.sub(r"\W+", "_", route.path).rstrip("_"),
        "summary": route.summary,
        "security": []
        if route.need is Need.NOTHING
        else [{name: []} for name in _SECURITY_SCHEMES],
        "parameters": _parameters(route),
        "responses": {
            **{str(status): _success(route, schemas) for status in route.statuses},
            **{str(s): {"$ref": f"#/components/responses/{s}"} for s in sorted(errors)},
        },
    }
    if route.method == "POST":
        operation["requestBody"] = {"required": True, "content": json_content(schemas[route.takes])}
    return operation


def _parameters(route: Route) -> list[Json]:
    parameters = [
        _parameter(name, "path", {"type": "string"}, required=True)
        for name in re.findall(r"<(\w+)>", route.path)
    ]
    if route.takes and route.method != "POST":
        model = route.takes.model_json_schema(schema_generator=_WithoutFieldTitles)
        parameters += [
            _parameter(name, "query", _never_null(schema), name in model.get("required", ()))
            for name, schema in model["properties"].items()
        ]
    if route.idempotent:
        key = {"type": "string", "maxLength": 255, "description": "Makes a retry safe for 7 days."}
        parameters.append(_parameter("Idempotency-Key", "header", key))
    if route.stream:
        position = {"type": "integer", "minimum": 0, "description": "The last id received."}
        parameters.append(_parameter("Last-Event-ID", "header", position))
    return parameters


def _parameter(name: str, place: str, schema: Json, required: bool = False) -> Json:
    described = {"description": schema.pop("description")} if "description" in schema else {}
    return {"name": name, "in": place, "required": required, "schema": schema, **described}


def _never_null(schema: Json) -> Json:
    """A query parameter is left out rather than null."""
    kinds = [kind for kind in schema.get("anyOf", ()) if kind != {"type": "null"}]
    rest = {name: part for name, part in schema.items() if name != "anyOf" and part is not None}
    return {**kinds[0], **rest} if kinds else rest


def _success(route: Route, schemas: dict[Any, Json]) -> Json:
    headers = {
        name: {"description": meaning, "schema": {"type": "string"}}
        for name, meaning in _RESPONSE_HEADERS.items()
    }
    response: Json = {"description": route.summary, "headers": headers}
    if route.stream == "sse":
        response["content"] = {"text/event-stream": {"schema": {"type": "string"}}}
    elif route.gives:
        response["content"] = json_content(schemas[route.gives])
    return response


def _error(status: int) -> Json:
    meanings = [f"- `{code.name}`: {code.meaning}" for code in Code if code.status == status]
    return {
        "description": "\n".join(meanings),
        "content": json_content({"$ref": _SCHEMAS + "Error"}),
    }


def json_content(schema: Json) -> Json:
    return {"application/json": {"schema": schema}}
