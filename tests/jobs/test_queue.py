import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from builder.jobs import queue, scheduler
from builder.jobs.exceptions import JobAbortedError, JobPendingError, TooManyJobsError
from builder.jobs.progress import describe_pending_job
from builder.jobs.request_executor import RequestExecutor
from builder.jobs.scheduler import JobClient, Priority
from tests.support.job_pools import pause_job_pool


@pytest.fixture
def run_next_step():
    client = JobClient(can_poll=True)
    reset_token = queue.current_client.set(client)
    with pause_job_pool() as step:
        yield step
    queue.current_client.reset(reset_token)


@pytest.fixture
def clock(monkeypatch):
    now = SimpleNamespace(seconds=time.monotonic())
    monkeypatch.setattr(scheduler, "time", SimpleNamespace(monotonic=lambda: now.seconds))
    return now


def poll_job(name, *preparatory_steps, priority=Priority.NORMAL):
    """Return the job's result or, if it is pending, (jobs ahead, completed steps)."""
    try:
        return queue.run_job(partial(str.upper, name), preparatory_steps, priority=priority)
    except JobPendingError as error:
        return error.jobs_ahead, error.completed_step_count


def test_jobs_run_in_order_and_polling_keeps_queue_position(run_next_step):
    assert [poll_job("a"), poll_job("b"), poll_job("a")] == [(0, 0), (1, 0), (0, 0)]
    run_next_step()
    assert [poll_job("b"), poll_job("a")] == [(0, 0), "A"]


@pytest.mark.parametrize("has_used_extra_memory", [True, False])
def test_idle_process_is_stopped_only_if_it_used_extra_memory(monkeypatch, has_used_extra_memory):
    idle_scheduler = Mock(is_stopped=False)
    idle_scheduler.run_next_step = lambda *_, **__: setattr(idle_scheduler, "is_stopped", True)
    process = Mock(has_used_extra_memory=has_used_extra_memory)
    monkeypatch.setattr(queue, "_scheduler", None)
    monkeypatch.setattr(queue, "_close_callbacks", [])
    monkeypatch.setattr(queue, "Scheduler", lambda: idle_scheduler)
    monkeypatch.setattr("builder.jobs.process.PoolProcess", lambda _: process)
    earlier_threads = set(threading.enumerate())
    queue.start_pool(0)
    for thread in set(threading.enumerate()) - earlier_threads:
        thread.join()
    assert process.stop_process.called == has_used_extra_memory


def test_short_job_overtakes_long_job(run_next_step, clock):
    def run_slow_step():
        clock.seconds += 1

    poll_job("long", run_slow_step, run_slow_step)
    run_next_step()
    assert [poll_job("short"), poll_job("long", run_slow_step, run_slow_step)] == [(0, 0), (1, 1)]
    run_next_step()
    assert poll_job("short") == "SHORT"


def test_job_with_priority_runs_first(run_next_step):
    assert [poll_job("cards"), poll_job("preview", priority=Priority.URGENT)] == [(0, 0), (0, 0)]


def test_unpolled_job_expires(run_next_step, clock):
    poll_job("left")
    clock.seconds += 61
    poll_job("here")
    run_next_step()
    assert [poll_job("here"), poll_job("left")] == ["HERE", (0, 0)]


def test_result_is_retained_until_released(run_next_step):
    poll_job("a")
    run_next_step()
    assert poll_job("a") == poll_job("a") == "A"
    queue.release_results(queue.current_client.get())
    assert poll_job("a") == (0, 0)


def test_step_error_is_raised_to_client_and_retry_starts_new_job(run_next_step):
    poll_job("a", partial(int, "seven"))
    run_next_step()
    with pytest.raises(ValueError, match="seven"):
        poll_job("a")
    assert poll_job("a") == (0, 0)


def test_the_queue_is_bounded(run_next_step, monkeypatch):
    monkeypatch.setattr(scheduler, "MAX_JOBS", 1)
    assert [poll_job("a"), poll_job("b")] == [(0, 0), (1, 0)]
    assert len(run_next_step.scheduler.jobs) == 1


def switch_client(address, browser):
    queue.current_client.set(JobClient(address=address, browser=browser, can_poll=True))


@pytest.mark.parametrize("other_client", [("venue", "other"), ("home", "greedy")])
def test_ten_jobs_delay_another_client_by_one_step(run_next_step, clock, other_client):
    def run_slow_step():
        clock.seconds += 1

    switch_client("venue", "greedy")
    for number in range(10):
        poll_job(f"job {number}", run_slow_step)
    run_next_step()
    switch_client(*other_client)
    assert poll_job("other") == (0, 0)
    run_next_step()
    assert poll_job("other") == "OTHER"


def test_new_cookies_give_an_address_no_larger_share(run_next_step, clock):
    def run_slow_step():
        clock.seconds += 1

    for number in range(10):
        switch_client("greedy", f"browser {number}")
        poll_job(f"job {number}", run_slow_step)
    run_next_step()
    switch_client("home", "")
    assert poll_job("other") == (0, 0)


def test_one_browser_cannot_fill_the_queue(run_next_step, monkeypatch):
    monkeypatch.setattr(scheduler, "MAX_JOBS", 3)
    monkeypatch.setattr(scheduler, "MAX_JOBS_PER_BROWSER", 2)
    for name in "abc":
        poll_job(name)
    switch_client("", "other")
    poll_job("d")
    assert [job.steps[0]() for job in run_next_step.scheduler.jobs.values()] == ["A", "B", "D"]


def test_background_job_runs_last(run_next_step):
    assert [poll_job("prerender", priority=Priority.BACKGROUND), poll_job("cards")] == [(0, 0)] * 2
    run_next_step()
    assert poll_job("cards") == "CARDS"


def test_aborted_job_is_rejected_again_without_running(run_next_step):
    def run_out_of_memory():
        raise MemoryError

    poll_job("a", run_out_of_memory)
    run_next_step()
    for _ in range(2):
        with pytest.raises(JobAbortedError) as raised:
            poll_job("a")
        assert raised.value.code == "out-of-memory"
    assert all(job.finished.is_set() for job in run_next_step.scheduler.jobs.values())


def run_short_job(browser):
    switch_client("venue", browser)
    return queue.run_job(partial(str.upper, browser))


def test_short_job_is_waited_for_and_runs_during_a_long_step(run_next_step):
    with ThreadPoolExecutor() as threads:
        short_job = threads.submit(run_short_job, "photo")
        poll_job("long", partial(run_next_step, is_reserved=True))
        run_next_step()
        assert short_job.result() == "PHOTO" and poll_job("long") == (0, 1)


def test_only_the_browser_with_too_many_short_jobs_is_rejected(run_next_step, monkeypatch):
    monkeypatch.setattr(queue, "MAX_WAITING_BYTES_PER_BROWSER", 1)
    with ThreadPoolExecutor() as threads:
        jobs = [threads.submit(run_short_job, browser) for browser in ("greedy", "other")]
        while len(run_next_step.scheduler.jobs) < len(jobs):
            time.sleep(0.01)
        with pytest.raises(TooManyJobsError):
            run_short_job("greedy")
        for _ in jobs:
            run_next_step(is_reserved=True)
        assert [job.result() for job in jobs] == ["GREEDY", "OTHER"]


def wait_until_queued(run_next_step, job_count):
    deadline = time.monotonic() + 30
    while len(run_next_step.scheduler.jobs) < job_count:
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.fixture
def request_threads(run_next_step):
    yield (executor := RequestExecutor(2))
    executor.shutdown()
    run_next_step.scheduler.stop()


def test_requests_of_a_whole_venue_wait_for_jobs_and_delay_no_other(run_next_step, request_threads):
    jobs = [request_threads.submit(run_short_job, f"player {index}") for index in range(256)]
    wait_until_queued(run_next_step, 256)
    assert request_threads.submit(str.upper, "tap").result(30) == "TAP"
    for _ in jobs:
        run_next_step(is_reserved=True)
    assert [job.result(30) for job in jobs] == [f"PLAYER {index}" for index in range(256)]


def test_request_resumes_only_when_fewer_than_thread_count_are_active(
    run_next_step, request_threads
):
    jobs = [request_threads.submit(run_short_job, browser) for browser in "ab"]
    wait_until_queued(run_next_step, 2)
    barrier = threading.Barrier(3, timeout=30)
    for _ in range(2):
        request_threads.submit(barrier.wait)
    for _ in jobs:
        run_next_step(is_reserved=True)
    while barrier.n_waiting < 2:
        time.sleep(0.01)
    assert sorted(job.done() for job in jobs) == [False, True]
    barrier.wait()
    assert [job.result(30) for job in jobs] == ["A", "B"]


def test_new_cookies_give_an_address_no_more_memory(run_next_step, request_threads):
    def send_photo(address, browser):
        switch_client(address, browser)
        return queue.run_job(partial(len, bytes(20 * 2**20)))

    for browser in "ab":
        request_threads.submit(send_photo, "greedy", browser)
    wait_until_queued(run_next_step, 2)
    error = request_threads.submit(send_photo, "greedy", "c").exception(30)
    assert isinstance(error, TooManyJobsError)
    request_threads.submit(send_photo, "home", "")
    wait_until_queued(run_next_step, 3)


def test_simultaneous_api_prints_all_wait_for_their_results(
    run_next_step, request_threads, monkeypatch
):
    def send_print(name):
        queue.current_client.set(JobClient(browser="curl"))
        return poll_job(name)

    monkeypatch.setattr(queue, "API_TIMEOUT_SECONDS", 30)
    prints = [request_threads.submit(send_print, name) for name in "abcdefghijklmnop"]
    wait_until_queued(run_next_step, 16)
    for _ in prints:
        run_next_step()
    assert [each.result(30) for each in prints] == list("ABCDEFGHIJKLMNOP")


def test_job_with_extra_memory_waits_for_another_without_taking_a_process(
    run_next_step, request_threads
):
    def send_photo(browser):
        switch_client("venue", browser)
        queue.run_job(int, needs_extra_memory=True)

    def run_in_other_process(step, options):
        next_jobs.append(run_next_step())
        return None, 0

    next_jobs = []
    for browser in "ab":
        request_threads.submit(send_photo, browser)
    wait_until_queued(run_next_step, 2)
    poll_job("cards")
    run_next_step.scheduler.run_next_step(run_in_other_process, is_reserved=True)
    assert [job.result for job in next_jobs] == ["CARDS"]


@pytest.mark.parametrize(("jobs_ahead", "min_seconds"), [(1, 2), (20, 2 + 5), (400, 2 + 15)])
def test_client_far_back_in_the_queue_polls_less_often(jobs_ahead, min_seconds):
    *_, retry_seconds = describe_pending_job(JobPendingError(jobs_ahead, 0, 1))
    assert min_seconds <= retry_seconds <= min_seconds + 3
