from hypothesis import given
from hypothesis import strategies as st

from edge.core.budgets import FixedWindows


@given(st.lists(st.tuples(st.sampled_from("ab"), st.integers(0, 40)), max_size=60))
def test_a_window_grants_exactly_its_limit(calls):
    windows, now, opened, used = FixedWindows(), 0, {}, {}
    for key, pause in calls:
        now += pause
        if now >= opened.get(key, -60) + 60:
            opened[key], used[key] = now, 0
        used[key] += 1
        expected = (used[key] <= 3, max(0, 3 - used[key]), opened[key] + 60 - now)
        assert windows.take(key, 3, now) == expected


def test_ended_windows_are_forgotten():
    windows = FixedWindows()
    for key in range(100):
        windows.take(key, 1, now=0)
    windows.take("later", 1, now=60)
    assert len(windows) == 1
