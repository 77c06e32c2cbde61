"""A clock that tests move by hand."""

import trio.testing

START = 1_800_000_000_000


class VirtualTime(trio.abc.Clock):
    """The wall clock stands still between jumps. Trio's also runs, since sockets are real."""

    def __init__(self):
        self.trio = trio.testing.MockClock(rate=1)
        self.now = START

    def __call__(self):
        return self.now

    def advance(self, *, seconds=0, minutes=0, hours=0, days=0):
        total = seconds + 60 * (minutes + 60 * (hours + 24 * days))
        self.now += round(total * 1000)
        self.trio.jump(total)

    def slow_down(self):
        """So that a busy machine cannot use up the little time that a test allows."""
        self.trio.rate = 0.05

    def start_clock(self):
        self.trio.start_clock()

    def current_time(self):
        return self.trio.current_time()

    def deadline_to_sleep_time(self, deadline):
        return self.trio.deadline_to_sleep_time(deadline)


async def eventually(condition):
    """Lets the server's tasks and threads run until `condition()` is true."""
    with trio.fail_after(20):
        while not condition():  # noqa: ASYNC110
            await trio.sleep(0.002)
