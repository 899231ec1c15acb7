"""What the doctor says about Django, its REST framework, Celery and RQ, at default settings."""

import json
import operator
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import django
import pytest
import redis
from celery import Celery
from django.conf import settings
from django.core.cache import cache
from django.test import RequestFactory
from rq import Queue, SimpleWorker
from support import URL

settings.configure(
    CACHES={"default": {"BACKEND": "django.core.cache.backends.redis.RedisCache", "LOCATION": URL}},
    INSTALLED_APPS=["django.contrib.auth", "django.contrib.contenttypes"],
)
django.setup()
server = redis.from_url(URL)
CROWD = 30


@pytest.fixture(autouse=True)
def fresh_server():
    server.config_set("cache-rule", "")
    server.flushall()
    server.config_resetstat()


def report():
    server.execute_command("CACHE.DOCTOR", "START")
    while (answer := server.execute_command("CACHE.DOCTOR", "STEP")) is None:
        pass
    return json.loads(answer)


def cures():
    return {finding["kind"]: finding["cure"] for finding in report()["findings"]}


def at_once(request):
    start = threading.Barrier(CROWD)

    def run(_):
        cache.has_key("connect")
        start.wait()
        return request()

    with ThreadPoolExecutor(CROWD) as crowd:
        return list(crowd.map(run, range(CROWD)))


def loads_of(key, seconds):
    loads = []

    def load():
        loads.append(1)
        time.sleep(seconds)
        return "row"

    at_once(lambda: cache.get_or_set(key, load))
    return len(loads)


def apply(cure):
    server.config_set("cache-rule", cure.removeprefix("cache-rule "))


# The second name is one that the doctor can tell only by how the key is used.
@pytest.mark.parametrize("name", ["throttle", "quota"])
def test_a_throttle_gets_no_advice(name):
    # These read the settings as they are imported.
    from rest_framework.response import Response
    from rest_framework.throttling import AnonRateThrottle
    from rest_framework.views import APIView

    all_have_read = threading.Barrier(CROWD)

    class Throttle(AnonRateThrottle):
        rate = "10/min"
        cache_format = AnonRateThrottle.cache_format.replace("throttle", name)
        is_rush = True

        def timer(self):
            # It is called between the read and the write.
            if self.is_rush:
                all_have_read.wait()
            return time.time()

    class View(APIView):
        throttle_classes = (Throttle,)

        def get(self, _):
            return Response()

    def request():
        return View.as_view()(RequestFactory().get("/")).status_code

    at_once(request)
    Throttle.is_rush = False
    assert [request() for _ in range(20)].count(429) == 11
    assert cures() == {}


def test_a_stampede_of_get_or_set_is_found_and_cured():
    assert loads_of("product:1", 0.3) > 5
    cure = cures()["stampede"]
    assert cure.startswith("cache-rule :1:product:* stale 60s coalesce ")
    apply(cure)
    assert loads_of("product:2", 0.1) == 1
    assert cures() == {}
    assert report()["rules"][0]["loads_saved"] > 0


def test_a_load_that_outlasts_coalesce_is_found_and_cured():
    apply(":1:product:* coalesce 100ms")
    assert loads_of("product:1", 0.6) > 5
    apply(cures()["slow-load"])
    assert loads_of("product:2", 0.6) == 1
    assert cures() == {}


def test_a_missing_row_is_found():
    at_once(lambda: [cache.get("product:404") for _ in range(5)])
    assert cures() == {"missing-row": "SET :1:product:404 <placeholder> EX 30"}


def test_a_rule_without_djangos_prefix_is_corrected():
    apply("product:* stale 60s")
    cache.get_or_set("product:1", "row")
    assert cures() == {"unused-rule": "cache-rule :1:product:* stale 60s"}


def test_celerys_results_get_no_jitter():
    app = Celery(broker=URL, backend=URL)
    tasks = [f"{number:08}-c0de" for number in range(700)]
    for task in tasks:
        app.backend.mark_as_done(task, 5)
    assert all(app.AsyncResult(task).result == 5 for task in tasks)
    assert cures() == {}


def test_rqs_jobs_and_results_get_no_jitter():
    queue = Queue(connection=server)
    jobs = queue.enqueue_many([Queue.prepare_data(operator.add, (2, 3)) for _ in range(550)])
    SimpleWorker([queue], connection=server).work(burst=True, logging_level="ERROR")
    assert all(job.return_value() == 5 for job in jobs)
    # One worker is too slow to finish them within a second, as many would.
    with server.pipeline() as together:
        for key in server.keys("rq:job:*") + server.keys("rq:results:*"):
            together.expire(key, 500)
        together.execute()
    assert cures() == {}
