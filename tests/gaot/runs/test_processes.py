import threading
import time

import pytest

from gaot.runs.processes import local_pool


def test_a_pool_that_is_stopped_with_work_waiting_ends_quietly(monkeypatch):
    failures = []
    monkeypatch.setattr(threading, "excepthook", failures.append)
    with pytest.raises(KeyboardInterrupt), local_pool(1) as pool:
        futures = [pool.submit(time.sleep, 2) for _ in range(30)]
        assert futures[-1].cancel()
        raise KeyboardInterrupt
    assert not failures
    assert all(future.done() for future in futures)
