"""The templates, and the filters that they share."""

import shlex
import zlib
from datetime import UTC, datetime
from urllib.parse import quote

import jinja2
import orjson
from markupsafe import Markup

from edge.common.times import SECOND
from edge.web.assets import asset_url
from edge.web.hosted.code.markup import as_html

_HUES = 8  # app.css has a class for each


def _moment(when: int | str) -> datetime:
    """From epoch milliseconds or ISO 8601, as the APIs give both."""
    if isinstance(when, str):
        return datetime.fromisoformat(when)
    return datetime.fromtimestamp(when / SECOND, UTC)


def _verbatim(text: str) -> Markup:
    """For an element's content, never an attribute's."""
    return Markup(as_html(text))


def _prose(text: str) -> Markup:
    return Markup("\n".join(map(as_html, text.replace("\r\n", "\n").strip("\n").split("\n"))))


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("edge.web"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
TEMPLATES.globals["asset"] = asset_url
TEMPLATES.filters.update(
    moment=_moment,
    counted=counted,
    verbatim=_verbatim,
    prose=_prose,
    decoded=lambda fragment: orjson.loads(orjson.dumps(fragment)),
    shell=shlex.quote,
    segment=lambda text: quote(text, safe=""),
    hue=lambda name: zlib.crc32(name.encode()) % _HUES,
)


def render(template: str, /, **values: object) -> str:
    return TEMPLATES.get_template(template).render(values)
