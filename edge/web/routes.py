"""Every page but the API reference, which is made from the other routes."""

from edge.web import (
    account_pages,
    admin_pages,
    assets,
    credential_pages,
    home_page,
    room_admin_pages,
    sign_in_pages,
)
from edge.web.board import routes as board
from edge.web.hosted import routes as hosted

ROUTES = [
    *assets.ROUTES,
    *sign_in_pages.ROUTES,
    *home_page.ROUTES,
    *account_pages.ROUTES,
    *board.ROUTES,
    *room_admin_pages.ROUTES,
    *admin_pages.ROUTES,
    *credential_pages.ROUTES,
    *hosted.ROUTES,
]
