"""Every page."""

from edge.web import assets, home_page, sign_in_pages
from edge.web.hosted import routes as hosted

ROUTES = [*assets.ROUTES, *sign_in_pages.ROUTES, *home_page.ROUTES, *hosted.ROUTES]
