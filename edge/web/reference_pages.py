"""The API reference: both OpenAPI documents, laid out on the server."""

from collections import defaultdict
from typing import NamedTuple, cast

import orjson
import trio
from markupsafe import Markup
from quart import Response

from edge.access.admission import Need
from edge.api.openapi import Json
from edge.api.routes import Call, Route
from edge.core.errors import Code, Refusal
from edge.web.answers import page, redirect
from edge.web.pages import Pages
from edge.web.templating import render

_DOCUMENTS = {"rooms": "/api/v1/openapi.json", "repositories": "/openapi.json"}
_LIMITS = {
    "minimum": "at least {}",
    "maximum": "at most {}",
    "maxLength": "up to {} characters",
    "maxItems": "up to {} items",
    "contentEncoding": "in {}",
}
_BEYOND_NOTE = 2**31 - 1  # a bound this large is only the width of the type


class Operation(NamedTuple):
    id: str
    method: str
    path: str
    summary: str
    description: str
    is_open: bool
    parameters: list[Json]
    body: Json
    answers: dict[str, Json]


def routes(api_routes: list[Route]) -> Pages:
    """The documents are asked of their own routes, so that the pages cannot differ from them."""
    served = {prefix + route.path: route for route in api_routes for prefix in route.prefixes}
    pages = Pages()
    laid_out: dict[str, Markup] = {}

    @pages.view("/reference", Need.NOTHING)
    async def first_api(call: Call) -> Response:
        return redirect(call, "/reference/rooms")

    @pages.view("/reference/<api>", Need.NOTHING)
    async def reference(call: Call) -> Response:
        api = call.path_values["api"]
        if api not in _DOCUMENTS:
            raise Refusal(Code.not_found, "There is no such API.")
        if api not in laid_out:
            response = cast(Response, await served[_DOCUMENTS[api]].handle(call))
            document = orjson.loads(await response.get_data())
            laid_out[api] = await trio.to_thread.run_sync(_lay_out, document)
        return page(call, "reference.html", api=api, source=_DOCUMENTS[api], content=laid_out[api])

    return pages


def _lay_out(document: Json) -> Markup:
    components = document["components"]
    text = render(
        "reference_content.html",
        groups=_groups(document),
        schemas=components["schemas"],
        errors=dict(sorted(components["responses"].items())),
        limits=_limits,
    )
    return Markup(text)


def _groups(document: Json) -> dict[str, list[Operation]]:
    shared = document["components"].get("parameters", {})
    groups = defaultdict(list)
    for path, methods in document["paths"].items():
        for method, about in methods.items():
            parameters = [
                shared[each["$ref"].rpartition("/")[2]] if "$ref" in each else each
                for each in about["parameters"]
            ]
            [group] = about.get("tags") or ["Routes"]
            groups[group].append(
                Operation(
                    id=about["operationId"],
                    method=method.upper(),
                    path=path,
                    summary=about.get("summary") or about["operationId"].replace("_", "."),
                    description=about.get("description", ""),
                    is_open=not about["security"],
                    parameters=parameters,
                    body=about.get("requestBody", {}).get("content", {}),
                    answers={s: a for s, a in about["responses"].items() if "$ref" not in a},
                )
            )
    return groups


def _limits(schema: Json) -> list[str]:
    found = [
        wording.format(kind[name])
        for kind in schema.get("anyOf", [schema])
        for name, wording in _LIMITS.items()
        if kind.get(name) and not (isinstance(kind[name], int) and kind[name] >= _BEYOND_NOTE)
    ]
    if schema.get("default") is not None:
        found.append(f"by default {orjson.dumps(schema['default']).decode()}")
    return found
