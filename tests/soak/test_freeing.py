import gc

from edge.server.connection import Connection
from tests.support.streams import following
from tests.support.time import eventually


def connections():
    return sum(type(thing) is Connection for thing in gc.get_objects())


async def test_a_closed_stream_is_freed_without_the_cycle_collector(room):
    """A stream lives long enough to be old, and old garbage waits for a full collection."""
    gc.collect()
    gc.disable()
    try:
        async with following(room):
            assert connections()
        await eventually(lambda: not connections())
    finally:
        gc.enable()
