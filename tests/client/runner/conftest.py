from tests.support.hosting import admin, server

__all__ = ["admin", "server"]
