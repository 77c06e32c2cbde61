"""The parts of a running server that routes call on."""

from dataclasses import dataclass, field

import trio

from config.settings import Settings
from edge.access.service import Access
from edge.core.budgets import FixedWindows, TokenBuckets
from edge.core.clock import Clock
from edge.core.feed import Feed
from edge.core.tallies import Tallies
from edge.repos.service import Repos
from edge.rooms.service import Rooms
from storage.database import Database
from storage.health import HealthProbe


@dataclass(frozen=True)
class Services:
    settings: Settings
    database: Database
    health: HealthProbe
    clock: Clock
    access: Access
    windows: FixedWindows
    buckets: TokenBuckets
    room_creations: FixedWindows
    feed: Feed
    rooms: Rooms
    repos: Repos
    tallies: Tallies = field(default_factory=Tallies, kw_only=True)

    def count_agwp_call(self, credential: str) -> None:
        rate, burst = self.settings.limits.requests_per_second, self.settings.limits.burst
        self.buckets.require(credential, rate, burst, trio.current_time(), "This credential")
