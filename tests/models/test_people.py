import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from exante.models.history.events import Events

EVENTS = st.lists(st.tuples(st.integers(0, 2), st.integers(0, 5), st.integers(0, 4), st.none() | st.integers(1, 5)))


def merged(events):
    rows, items, times, values = np.array(events, float).reshape(-1, 4).T
    return Events.merged(3, rows.astype(int), items.astype(int), times=times, values=values)


@given(EVENTS)
def test_a_repeat_keeps_the_first_time_and_the_latest_known_value(events):
    expected = {}
    for row, item, time, value in sorted(events, key=lambda event: event[2]):
        first, earlier = expected.get((row, item), (time, None))
        expected[row, item] = first, earlier if value is None else value
    found = merged(events)
    values = [None if np.isnan(value) else value for value in found.values]
    assert len(found) == len(expected)
    assert (
        dict(zip(zip(found.rows, found.items, strict=True), zip(found.times, values, strict=True), strict=True))
        == expected
    )
    assert list(zip(found.rows, found.times, strict=True)) == sorted(zip(found.rows, found.times, strict=True))


@given(EVENTS, st.lists(st.tuples(st.integers(0, 2), st.integers(-1, 5)), min_size=1))
def test_a_snapshot_holds_only_earlier_events(events, moments):
    whole = merged(events)
    earlier = whole.before(*np.array(moments).T)
    for place, (row, time) in enumerate(moments):
        assert list(earlier.items[earlier.rows == place]) == list(
            whole.items[(whole.rows == row) & (whole.times < time)]
        )


def test_events_that_share_a_time_are_equally_recent():
    events = merged([(0, 0, 1, 3), (0, 1, 2, 3), (0, 2, 2, 3), (0, 3, 2, 3), (0, 4, 3, 3), (1, 0, 1, 3)])
    assert list(events.steps_back()) == [4, 2, 2, 2, 0, 0]
