import pytest
from celery import Celery, chord
from celery.contrib.testing.worker import start_worker
from support import PATIENCE, URL

app = Celery(broker=f"{URL}/0", backend=f"{URL}/1")


@app.task
def add(a, b):
    return a + b


@app.task
def total(numbers):
    return sum(numbers)


@app.task(bind=True, max_retries=2, default_retry_delay=0.05)
def flaky(task, failures):
    if task.request.retries < failures:
        raise task.retry(exc=ValueError("not yet"))
    return task.request.retries


@pytest.fixture(scope="module", autouse=True)
def worker():
    with start_worker(app, perform_ping_check=False, shutdown_timeout=PATIENCE) as worker:
        yield worker


def test_returns_a_result():
    # A priority puts control characters in the queue's key.
    assert add.apply_async((2, 3), priority=6).get(PATIENCE) == 5


def test_chord_joins_its_tasks():
    assert chord(add.s(n, n) for n in range(5))(total.s()).get(PATIENCE) == 20


def test_retries_until_the_attempts_run_out():
    assert flaky.delay(2).get(PATIENCE) == 2
    with pytest.raises(ValueError, match="not yet"):
        flaky.delay(3).get(PATIENCE)


def test_worker_answers_a_broadcast(worker):
    replies = app.control.ping(timeout=PATIENCE, limit=1)
    assert replies == [{worker.hostname: {"ok": "pong"}}]
