import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from bias_audit.core.work import cached_property, importing, in_threads, side_by_side


def test_outcomes_keep_the_order_of_their_items():
    assert list(in_threads(abs, range(0, -100, -1))) == list(range(100))


def test_an_import_beside_other_work_is_complete_when_that_ends(tmp_path, monkeypatch):
    (tmp_path / "slow_module.py").write_text("import time; time.sleep(0.05); DONE = True")
    monkeypatch.syspath_prepend(tmp_path)
    with importing("slow_module"):
        pass
    assert sys.modules.pop("slow_module").DONE


class Slow:
    def __init__(self, work):
        self.work = work

    @cached_property
    def value(self):
        return self.work()


def values_on_threads(objects):
    with ThreadPoolExecutor(len(objects)) as pool:
        return list(pool.map(lambda each: each.value, objects))


def test_threads_that_want_one_property_share_the_work():
    first, second = values_on_threads([Slow(lambda: time.sleep(0.02) or object())] * 2)
    assert first is second


def test_two_objects_work_out_a_property_at_the_same_time():
    meeting = threading.Barrier(2, timeout=10)
    assert sorted(values_on_threads([Slow(meeting.wait), Slow(meeting.wait)])) == [0, 1]


def test_a_slow_task_does_not_hold_up_the_later_ones(monkeypatch):
    monkeypatch.setattr("bias_audit.core.work.THREADS", 2)
    last_is_done = threading.Event()
    tasks = [lambda: last_is_done.wait(10), *[dict] * 50, last_is_done.set]
    assert next(in_threads(lambda task: task(), tasks, most=2))


def test_two_jobs_run_at_once_and_the_second_stops_when_the_first_is_interrupted(monkeypatch):
    monkeypatch.setattr("bias_audit.core.work.THREADS", 2)
    meeting = threading.Barrier(2, timeout=30)
    assert side_by_side(lambda: meeting.wait() * 0, lambda: meeting.wait() * 0 + 1) == (0, 1)

    def interrupted():
        meeting.wait()
        raise KeyboardInterrupt

    def long_job():
        meeting.wait()
        done.extend(in_threads(time.sleep, [0.01] * 2000))

    done = []
    with pytest.raises(KeyboardInterrupt):
        side_by_side(interrupted, long_job)
    assert len(done) < 2000
