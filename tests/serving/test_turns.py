from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from dashboard import turns


def test_slow_requests_do_not_hold_up_the_others(rf):
    everyone = Barrier(turns.AT_ONCE + 2, timeout=30)  # Nobody ends until all have begun.
    handler = turns.middleware(lambda request: everyone.wait())
    with ThreadPoolExecutor(everyone.parties) as pool:
        assert sorted(pool.map(handler, [rf.get("/")] * everyone.parties)) == list(range(everyone.parties))


def test_a_request_that_fails_gives_its_turn_back(rf, monkeypatch):
    monkeypatch.setattr(turns, "PATIENCE_S", 3600)
    handler = turns.middleware(lambda request: 1 / 0)
    for _ in range(turns.AT_ONCE + 1):
        with pytest.raises(ZeroDivisionError):
            handler(rf.get("/"))
