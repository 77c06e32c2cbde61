"""A check in a room whose repository is hosted here."""

from itertools import islice

from edge.common.identities import principal_of
from edge.common.paths import match_key
from edge.common.shapes import Check, Hosted
from edge.join import landing_notices, protocol_lists
from edge.join.finding import work_on
from edge.join.readers import Reader
from edge.join.showing import hosted_json
from edge.rooms.check import add_advice, check_for
from edge.rooms.requests import CheckQuery
from edge.rooms.visit import Visit
from storage.database import Database, Db
from storage.notices import Notice

MOST_LISTED = 8


async def check(
    database: Database, visit: Visit, repo_id: int, query: CheckQuery, *, with_advice: bool
) -> Check:
    """`visit` reads on the event loop."""

    def read(_db: Db) -> tuple[Check, list[Notice]]:
        asker = visit.caller(query.developer)
        answer = check_for(visit, query, asker)
        reader = Reader.of(asker, query.checkout_id, query.own)
        answer["hosted"] = hosted_on(visit, repo_id, query.file_path, reader)
        return answer, landing_notices.due(visit, asker.keys, query.branch)

    answer, due = database.read_inline(read)
    answer["landed"] = await landing_notices.tell(database, visit, due, query.branch) if due else []
    if with_advice:
        add_advice(answer, query, visit.now)
    if not query.hosted:
        protocol_lists.fold_in(answer, query)
    return answer


def hosted_on(visit: Visit, repo_id: int, path: str, reader: Reader) -> list[Hosted]:
    found = work_on(visit.db, repo_id, match_key(path), visit.now)
    heard = list(islice((work for work in found if reader.hears_of(visit.db, work)), MOST_LISTED))
    proposers = {principal_of(work.identity) for work in heard if work.kind == "proposal"}
    listed = []
    for work in heard:
        # A workspace that has gone on since its proposal would say the same thing twice.
        if work.kind != "workspace" or principal_of(work.identity) not in proposers:
            listed.append(hosted_json(work, [path], visit.now))
            if reader.shares_a_person_with(work):
                listed[-1]["yours"] = True
    return listed
