import asyncio
import pickle
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import redis.asyncio

import cachesrv
import cachesrv.asyncio

on_both_servers = pytest.mark.parametrize("server", ["cachesrv", "redis"])


def never():
    raise AssertionError("it should have been cached")


def broken():
    raise OSError("the database is down")


def eventually(holds):
    deadline = time.monotonic() + 20
    while not holds():
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)


@pytest.fixture(params=["threads", "asyncio"])
def make(request, client, port):
    """Makes a blocking get_or_load of either client, so that both take every test."""
    if request.param == "threads":
        yield lambda **options: cachesrv.LeaseCache(client, **options).get_or_load
        return
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    connected = redis.asyncio.Redis(host="127.0.0.1", port=port)

    def run(coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, loop).result()

    def blocking(**options):
        get = cachesrv.asyncio.LeaseCache(connected, **options).get_or_load
        return lambda key, load, ttl: run(get(key, lambda: asyncio.to_thread(load), ttl=ttl))

    yield blocking
    run(connected.aclose())
    loop.call_soon_threadsafe(loop.stop)
    thread.join()
    loop.close()


@on_both_servers
def test_caches_json_that_the_ordinary_client_reads(make, client, key):
    get = make()
    assert get(key, lambda: {"sizes": (1, 2)}, ttl=600) == {"sizes": [1, 2]}
    assert get(key, never, ttl=600) == {"sizes": [1, 2]}
    assert client.get(key) == b'{"sizes": [1, 2]}'
    assert 500 < client.ttl(key) <= 600


@on_both_servers
def test_takes_another_serializer_and_no_ttl(make, client, key):
    assert make(serializer=pickle)(key, lambda: {1}, ttl=None) == {1}
    assert (pickle.loads(client.get(key)), client.ttl(key)) == ({1}, -1)


@on_both_servers
def test_remembers_a_missing_row_briefly(make, client, key):
    get = make(missing_ttl=100, stale_fraction=0)
    assert get(key, lambda: None, ttl=600) is None
    assert get(key, never, ttl=600) is None
    assert 0 < client.ttl(key) <= 100


@on_both_servers
@pytest.mark.parametrize(("load", "error"), [(broken, OSError), (object, TypeError)])
def test_a_failed_load_is_reported_and_the_next_caller_loads(make, key, load, error):
    get = make(lease=3600)
    with pytest.raises(error):
        get(key, load, ttl=600)
    assert get(key, lambda: 1, ttl=600) == 1


@on_both_servers
def test_a_write_during_the_load_wins(make, client, key):
    assert make()(key, lambda: client.set(key, 2) and 1, ttl=600) == 2


@on_both_servers
def test_reports_the_servers_errors(make, client, key):
    client.rpush(key, "item")
    with pytest.raises(redis.ResponseError, match="WRONGTYPE"):
        make()(key, never, ttl=600)


def test_a_delete_during_the_load_keeps_it_out(make, client, key):
    assert make()(key, lambda: [client.delete(key)], ttl=600) == [0]
    assert not client.exists(key)


def test_one_waiter_takes_over_from_a_dead_loader(make, client, key):
    client.execute_command("CACHE.GET", key, "LEASE", 200)
    get, loads = make(lease=60), []
    with ThreadPoolExecutor(10) as crowd:
        got = list(crowd.map(lambda _: get(key, lambda: loads.append(1) or 7, ttl=600), range(10)))
    assert (got, loads) == ([7] * 10, [1])


def test_a_waiter_out_of_patience_loads_without_storing(make, client, key):
    client.execute_command("CACHE.GET", key, "LEASE", 600_000)
    assert make(lease=0.02)(key, lambda: 1, ttl=600) == 1
    assert not client.exists(key)


def test_refreshes_in_the_background_and_logs_a_failure(make, client, key, caplog):
    get = make()
    get(key, lambda: "old", ttl=6000)
    client.execute_command("CACHE.CLOCK", "ADVANCE", 5_500_000)
    assert get(key, broken, ttl=6000) == "old"
    eventually(lambda: "the database is down" in caplog.text)

    returned = threading.Event()
    assert get(key, lambda: returned.wait(20) and "new", ttl=6000) == "old"
    returned.set()
    eventually(lambda: client.get(key) == b'"new"')


def test_refuses_bad_times(make, key):
    with pytest.raises(ValueError, match="ttl must be above 0"):
        make()(key, never, ttl=0)
    with pytest.raises(ValueError, match="stale_fraction"):
        make(stale_fraction=10)


def test_a_cancelled_loader_releases_and_a_cancelled_waiter_leaves_the_others(port, key):
    async def scenario():
        async with redis.asyncio.Redis(host="127.0.0.1", port=port) as connected:
            get = cachesrv.asyncio.LeaseCache(connected, lease=3600).get_or_load
            loading = asyncio.Event()

            async def hang():
                loading.set()
                await asyncio.Future()

            loader = asyncio.create_task(get(key, hang, ttl=600))
            await loading.wait()
            waiters = [
                asyncio.create_task(get(key, lambda: asyncio.sleep(0, 7), ttl=600))
                for _ in range(6)
            ]
            await asyncio.sleep(0.1)
            for task in [*waiters[::2], loader]:
                task.cancel()
            return await asyncio.wait_for(asyncio.gather(*waiters[1::2]), 20)

    assert asyncio.run(scenario()) == [7, 7, 7]
