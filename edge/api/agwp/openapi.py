"""AGWP's OpenAPI 3.1 document, made from the .proto. To renew the checked-in copy:

python -m edge.api.agwp.openapi > docs/openapi.json
"""

import re
import sys
from collections import defaultdict
from functools import cache
from importlib.resources import files
from typing import Any

import orjson
from google.protobuf.descriptor import FieldDescriptor

from edge.api.agwp.envelope import ERRORS
from edge.api.agwp.protocol import PROTOCOL
from edge.api.openapi import Json, json_content
from edge.common.agwp import agwp_pb2 as pb
from edge.common.agwp.json_mapping import is_map, wire_name
from edge.common.agwp.methods import METHODS, PLACEHOLDER, Method

_TEXT = {"type": "string"}
_BINARY = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
_SCALARS: dict[int, Json] = {
    FieldDescriptor.TYPE_STRING: _TEXT,
    FieldDescriptor.TYPE_BYTES: {"type": "string", "contentEncoding": "base64"},
    FieldDescriptor.TYPE_BOOL: {"type": "boolean"},
    FieldDescriptor.TYPE_UINT32: {"type": "integer", "minimum": 0, "maximum": 2**32 - 1},
    FieldDescriptor.TYPE_UINT64: {"type": "integer", "format": "int64", "minimum": 0},
    FieldDescriptor.TYPE_INT64: {"type": "integer", "format": "int64"},
}
_HEADERS = {
    "X-Request-Id": (_TEXT, "Echoed in the answer, and in any error."),
    "Request-Timeout": ({"type": "integer", "minimum": 1}, "The deadline, in milliseconds."),
    "Idempotency-Key": (_TEXT, "Stands for `idempotency_key`."),
    "Last-Event-ID": ({"type": "integer", "minimum": 0}, "Stands for `after_seq`, which wins."),
}


@cache
def openapi_json() -> bytes:
    return orjson.dumps(_Document().whole(), option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)


class _Document:
    def __init__(self) -> None:
        self._comments = _comments()
        self._schemas: Json = {}

    def whole(self) -> Json:
        paths: dict[str, Json] = defaultdict(dict)
        for method in METHODS.values():
            path = PLACEHOLDER.sub(r"{\1}", method.path)
            paths[path][method.verb.lower()] = self._operation(method)
        error = {"error": self._reference(pb.ErrorInfo.DESCRIPTOR)}
        self._schemas["Error"] = {"type": "object", "properties": error, "required": ["error"]}
        codes = ", ".join(f"`{code}` ({statuses.http})" for code, statuses in ERRORS.items())
        return {
            "openapi": "3.1.0",
            "info": {"title": "Signalbox repositories API", "version": PROTOCOL},
            "paths": paths,
            "components": {
                "schemas": dict(sorted(self._schemas.items())),
                "parameters": {
                    name: {"name": name, "in": "header", "description": meaning, "schema": schema}
                    for name, (schema, meaning) in _HEADERS.items()
                },
                "responses": {
                    "Error": {
                        "description": codes,
                        "content": json_content(_ref("schemas", "Error")),
                    }
                },
                "securitySchemes": {"bearer": {"type": "http", "scheme": "bearer"}},
            },
        }

    def _operation(self, method: Method) -> Json:
        in_path = [name for name, _ in PLACEHOLDER.findall(method.path)]
        placed = {*in_path, *["repo"] * bool(method.capability)}
        fields = [field for field in method.request.DESCRIPTOR.fields if field.name not in placed]
        headers = ["X-Request-Id", "Last-Event-ID" if method.is_feed else "Request-Timeout"]
        if method.has_body and hasattr(method.request(), "idempotency_key"):
            headers.append("Idempotency-Key")
        needs = f" Needs `{method.capability}`." if method.capability else ""
        operation: Json = {
            "operationId": method.name.replace(".", "_"),
            "tags": [method.name.partition(".")[0]],
            "description": f"Over gRPC, `{method.grpc_path}`.{needs}",
            "security": [] if method.is_open else [{"bearer": []}],
            "parameters": [
                *({"name": n, "in": "path", "required": True, "schema": _TEXT} for n in in_path),
                *(_ref("parameters", name) for name in headers),
            ],
            "responses": {
                "200": self._success(method),
                "4XX": _ref("responses", "Error"),
                "5XX": _ref("responses", "Error"),
            },
        }
        if method.streams_requests:
            operation["requestBody"] = {"required": True, "content": _BINARY}
        elif method.has_body:
            operation["requestBody"] = {"content": json_content(self._object(fields))}
        else:
            operation["parameters"] += (
                {"name": field.name, "in": "query", "schema": self._field(field)}
                for field in fields
            )
        return operation

    def _success(self, method: Method) -> Json:
        if method.is_feed:
            description = "Server-sent events: `id` is the seq, `event` the topic, `data` an Event."
            return {"description": description, "content": {"text/event-stream": {"schema": _TEXT}}}
        if method.streams_responses:
            return {"description": "The bytes.", "content": _BINARY}
        if method.streams_requests:
            fields = {"object_id": _TEXT, "stored": {"type": "boolean"}}
            schema = {"type": "object", "properties": fields}
            return {
                "description": "`stored` is false if it was there.",
                "content": json_content(schema),
            }
        response = method.response.DESCRIPTOR
        return {"description": response.name, "content": json_content(self._reference(response))}

    def _reference(self, message: Any) -> Json:
        if message.name not in self._schemas:
            self._schemas[message.name] = self._object(message.fields) | self._about(message)
        return _ref("schemas", message.name)

    def _object(self, fields: list[Any]) -> Json:
        return {"type": "object", "properties": {wire_name(f): self._field(f) for f in fields}}

    def _field(self, field: Any) -> Json:
        schema: Json
        if is_map(field):
            schema = {"type": "object", "additionalProperties": _TEXT}
        elif wire_name(field) != field.name:
            schema = {}  # any JSON
        else:
            one = (
                self._reference(field.message_type) if field.message_type else _SCALARS[field.type]
            )
            schema = {"type": "array", "items": one} if field.is_repeated else one
        return schema | self._about(field)

    def _about(self, defined: Any) -> Json:
        comment = self._comments.get(defined.full_name.removeprefix(f"{PROTOCOL}."))
        return {"description": comment} if comment else {}


def _comments() -> dict[str, str]:
    """The comment above each message and field, which the generated Python leaves out."""
    comments, message, above = {}, "", []
    for line in files("edge.common.agwp").joinpath("agwp.proto").read_text().splitlines():
        if (line := line.strip()).startswith("//"):
            above.append(line.removeprefix("// "))
            continue
        if found := re.match(r"message (\w+)", line):
            message = found[1]
            comments[message] = " ".join(above)
        elif found := re.search(r"(\w+) = \d+;", line):
            comments[f"{message}.{found[1]}"] = " ".join(above)
        above = []
    return comments


def _ref(kind: str, name: str) -> Json:
    return {"$ref": f"#/components/{kind}/{name}"}


if __name__ == "__main__":
    sys.stdout.buffer.write(openapi_json())
