from edge.api.routes import Routes

ROUTES = Routes()
