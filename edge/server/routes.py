"""Every route that the server has."""

from edge.api import (
    backup_routes,
    metrics_routes,
    people_routes,
    room_admin_routes,
    room_routes,
    sign_in_routes,
    stream_routes,
    system_routes,
    token_routes,
)
from edge.api.agwp import routes as agwp
from edge.api.git import routes as git
from edge.web import reference_pages
from edge.web import routes as pages

_API = [
    *room_routes.ROUTES,
    *stream_routes.ROUTES,
    *token_routes.ROUTES,
    *room_admin_routes.ROUTES,
    *sign_in_routes.ROUTES,
    *people_routes.ROUTES,
    *backup_routes.ROUTES,
    *metrics_routes.ROUTES,
]
_APIS = [*_API, *system_routes.routes(_API), *agwp.ROUTES]
ROUTES = [*_APIS, *git.ROUTES, *pages.ROUTES, *reference_pages.routes(_APIS)]
