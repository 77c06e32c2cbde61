"""How pages and their forms are declared."""

import re
from collections.abc import Awaitable, Callable
from typing import Annotated, Any, NamedTuple, TypeVar
from urllib.parse import quote, urlencode

from pydantic import BaseModel, BeforeValidator
from quart import Response

from edge.access.admission import Need
from edge.api.decoding import from_pairs
from edge.api.routes import UNVERSIONED, Call, Route
from edge.core.errors import Refusal
from edge.web.answers import error_page, page, redirect

View = Callable[[Call], Awaitable[Response]]
V = TypeVar("V", bound=View)
# Gives a response, or a sentence to show on the page that the form was on.
Action = Callable[[Call], Awaitable[Response | str]]
# A list in one field, typed with commas or spaces. A comma inside `{a,b}` belongs to its pattern.
Words = Annotated[list[str], BeforeValidator(re.compile(r"(?:\{[^{}\s]*\}|[^\s,])+").findall)]

_PLACEHOLDER = re.compile(r"<(?:\w+:)?(\w+)>")


class Question(NamedTuple):
    """What is asked before something is destroyed."""

    title: str
    consequence: str
    button: str


class Pages(list[Route]):
    """A module's pages. In a path, `<ref>` names the room for a need that is about one."""

    def view(
        self, path: str, need: Need, takes: type[BaseModel] | None = None, **options: Any
    ) -> Callable[[V], V]:
        """Declares a GET, which must change nothing. `takes` is the model of its query string."""

        def declare(view: V) -> V:
            self._add("GET", path, need, view, takes, **options)
            return view

        return declare

    def form(
        self,
        path: str,
        need: Need,
        takes: type[BaseModel] | None = None,
        *,
        on: View,
        asks: Callable[[Call], Question | None] | None = None,
    ) -> Callable[[Action], Action]:
        """Declares a POST from the page `on`, which is shown again if the form is refused.

        That page is declared first, in the same `Pages`, and this path has all its placeholders.
        """
        origin = next(route for route in self if route.handle is on)

        def declare(action: Action) -> Action:
            async def handle(call: Call) -> Response:
                call.form_page = _address(origin, call)
                is_confirmed = call.body.pop("confirmed", "") == "yes"
                try:
                    call.input = from_pairs(takes, list(call.body.items())) if takes else None
                    if asks and not is_confirmed and (question := asks(call)):
                        return _ask(call, question)
                    outcome = await action(call)
                except Refusal as refusal:
                    return await _show_again(origin, on, call, refusal)
                if isinstance(outcome, str):
                    return redirect(call, call.form_page, outcome)
                return outcome

            self._add("POST", path, need, handle, None)
            return action

        return declare

    def _add(
        self,
        method: str,
        path: str,
        need: Need,
        handle: View,
        takes: type[BaseModel] | None,
        **options: Any,
    ) -> None:
        self.append(
            Route(
                method,
                path,
                "",
                need,
                handle,
                takes,
                prefixes=UNVERSIONED,
                page=error_page,
                **options,
            )
        )


def _address(route: Route, call: Call) -> str:
    path = _PLACEHOLDER.sub(lambda name: quote(str(call.path_values[name[1]])), route.path)
    return path + _query(call)


def _query(call: Call) -> str:
    return f"?{urlencode(call.query)}" if call.query else ""


def _ask(call: Call, question: Question) -> Response:
    action = quote(call.request.path) + _query(call)
    return page(call, "confirm.html", question=question, action=action, fields=call.body)


async def _show_again(origin: Route, view: View, call: Call, refusal: Refusal) -> Response:
    # The page may ask more of its viewer than the form did.
    call.admission = call.services.access.gate.admit(origin.need, call.presented)
    call.problem = refusal
    call.input = from_pairs(origin.takes, call.query) if origin.takes else None
    return await view(call)
