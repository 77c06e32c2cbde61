from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from edge.rooms.resolved import Edit, Settles, is_settled, still_colliding
from storage.resolutions import StoredResolution

names, times = st.sampled_from("abcde"), st.integers(0, 5)


def resolution(ts, resolvers, parties):
    stored = StoredResolution("res_1", "a.py", ts, 0, "", "merged", None, None, [])
    return Settles(stored, frozenset(resolvers), frozenset(parties))


@given(
    st.dictionaries(names, times),
    st.lists(st.builds(resolution, times, st.sets(names, min_size=1, max_size=2), st.sets(names))),
)
def test_whoever_is_in_an_unsettled_pair_still_collides(edited_at, settlements):
    edits = [Edit(name, (ts, 0)) for name, ts in edited_at.items()]
    open_pairs = [pair for pair in combinations(edits, 2) if not is_settled(*pair, settlements)]
    expected = {edit.developer_key for pair in open_pairs for edit in pair}
    assert still_colliding(edits, settlements) == expected


def test_a_fleet_on_one_file_collides_until_all_but_one_have_resolved():
    fleet = frozenset(f"agent{n}" for n in range(300))
    edits = [Edit(name, (0, 0)) for name in sorted(fleet)]
    settlements = [resolution(1, [edit.developer_key], fleet) for edit in edits]
    assert still_colliding(edits, settlements[2:]) == {"agent0", "agent1"}
    assert still_colliding(edits, settlements[1:]) == set()
