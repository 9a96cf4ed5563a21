import itertools
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from biodist import turns


@pytest.fixture
def each_takes(monkeypatch):
    return lambda seconds: monkeypatch.setattr(
        turns, "time", SimpleNamespace(perf_counter=itertools.count(step=seconds).__next__)
    )


def test_only_quick_items_take_the_turn_and_a_fault_gives_it_back(each_takes):
    each_takes(1e-6)
    held = turns.map_in_turns(lambda item: (item, turns._turn.locked()), range(40))
    assert held == [(item, item >= turns._TRIED) for item in range(40)]
    with pytest.raises(ZeroDivisionError):
        turns.map_in_turns(lambda item: 1 / (item - 30), range(40))
    assert not turns._turn.locked()


def test_slow_items_run_side_by_side(each_takes):
    each_takes(1e-3)
    meeting = threading.Barrier(2, timeout=60)
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: turns.map_in_turns(lambda _: meeting.wait(), range(40)), range(2))
    assert [one + other for one, other in zip(first, second, strict=True)] == [1] * 40
