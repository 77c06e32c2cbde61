"""Joins a server's rooms to its repositories."""

import trio

from edge.repos.service import Repos
from edge.rooms.service import Rooms


def join(rooms: Rooms, repos: Repos, nursery: trio.Nursery) -> None:
    """Call it before either serves a request."""
