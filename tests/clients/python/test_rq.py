import operator

import pytest
import redis
from rq import Queue, Retry, Worker
from support import URL


@pytest.fixture
def queue(request):
    with redis.from_url(URL) as connection:
        yield Queue(request.node.name, connection=connection)


def drain(queue):
    Worker([queue], connection=queue.connection).work(burst=True)


def test_runs_a_job_and_then_its_dependent(queue):
    first = queue.enqueue(operator.add, 2, 3)
    second = queue.enqueue(operator.mul, 4, 5, depends_on=first)
    assert second.get_status() == "deferred"
    drain(queue)
    assert (first.return_value(), second.return_value()) == (5, 20)
    assert queue.finished_job_registry.count == 2


def test_retries_and_then_keeps_the_failure(queue):
    job = queue.enqueue(operator.truediv, 1, 0, retry=Retry(max=2))
    drain(queue)
    job.refresh()
    assert job.retries_left == 0
    assert "ZeroDivisionError" in job.latest_result().exc_string
    assert queue.failed_job_registry.get_job_ids() == [job.id]
