from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from edge.web.hosted.task_layout import HEIGHT, WIDTH, lay_out


@given(st.sets(st.tuples(st.integers(0, 14), st.integers(0, 14)), max_size=30))
def test_tasks_follow_their_dependencies_and_never_overlap(pairs):
    needs = {str(task): [str(a) for a, b in pairs if a < b == task] for task in range(15)}
    layout = lay_out(needs)
    arrows = [(before, task) for task in needs for before in needs[task]]
    assert set(layout.corners) == {task for arrow in arrows for task in arrow}
    assert sum(link.has_arrow for link in layout.links) == len(arrows)
    for before, task in arrows:
        assert layout.corners[before][0] + WIDTH < layout.corners[task][0]
    for (x, y), (other_x, other_y) in combinations(layout.corners.values(), 2):
        assert abs(x - other_x) > WIDTH or abs(y - other_y) > HEIGHT
    for x, y in layout.corners.values():
        assert 0 <= x <= layout.width - WIDTH
        assert 0 <= y <= layout.height - HEIGHT
