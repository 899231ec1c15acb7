import asyncio
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import redis
import redis.asyncio
from redis.cache import CacheConfig
from redis.exceptions import LockNotOwnedError
from support import HOST, PATIENCE, PORT, eventually


@pytest.fixture(params=[2, 3], ids=["resp2", "resp3"])
def client(request):
    with redis.Redis(HOST, PORT, protocol=request.param, decode_responses=True) as client:
        client.flushall()
        yield client


def test_stores_each_type(client):
    assert client.set("name", "Zoë", ex=100, nx=True)
    assert client.mget("name", "absent") == ["Zoë", None]
    assert 0 < client.ttl("name") <= 100
    client.hset("user", mapping={"name": "Zoë", "visits": 1})
    assert client.hgetall("user") == {"name": "Zoë", "visits": "1"}
    client.rpush("list", "a", "b")
    assert client.lrange("list", 0, -1) == ["a", "b"]
    client.sadd("set", "a", "b")
    assert client.smembers("set") == {"a", "b"}
    client.zadd("ranks", {"low": 1.5})
    assert client.zincrby("ranks", 1, "low") == 2.5
    assert set(client.scan_iter()) == {"name", "user", "list", "set", "ranks"}
    assert client.info("keyspace")["db0"]["keys"] == 5
    with pytest.raises(redis.ResponseError, match="WRONGTYPE"):
        client.incr("list")


def test_pipeline_that_is_written_whole_before_any_read(client):
    value = "x" * 32_768
    pipeline = client.pipeline(transaction=False)
    for _ in range(1024):
        pipeline.echo(value)
    assert pipeline.execute().count(value) == 1024


def test_watch_aborts_a_transaction(client):
    with client.pipeline() as transaction:
        transaction.watch("balance")
        client.set("balance", 10)
        transaction.multi()
        transaction.set("balance", 0)
        with pytest.raises(redis.WatchError):
            transaction.execute()
    assert client.pipeline().incr("balance").get("balance").execute() == [11, "11"]


def test_receives_what_is_published(client):
    with client.pubsub() as subscriber:
        subscriber.subscribe("news")
        assert subscriber.get_message(timeout=PATIENCE)["type"] == "subscribe"
        assert client.publish("news", "hello") == 1
        assert subscriber.get_message(timeout=PATIENCE)["data"] == "hello"


def test_lock_guards_a_counter(client):
    def add_five(_):
        for _ in range(5):
            with client.lock("lock", sleep=0.002, blocking_timeout=PATIENCE):
                count = int(client.get("count") or 0)
                time.sleep(0.001)
                client.set("count", count + 1)

    with ThreadPoolExecutor(8) as threads:
        list(threads.map(add_five, range(8)))
    assert client.get("count") == "40"


def test_expired_lock_cannot_release_its_successor(client):
    expired, successor = client.lock("lock", timeout=0.05), client.lock("lock", timeout=60)
    assert expired.acquire()
    assert successor.acquire(blocking_timeout=PATIENCE)
    with pytest.raises(LockNotOwnedError):
        expired.release()
    assert successor.extend(600)
    assert client.ttl("lock") > 60


def test_asyncio_waiters_each_pop_one_job():
    async def blocked_pops():
        async with redis.asyncio.Redis(host=HOST, port=PORT, socket_timeout=PATIENCE) as client:
            pops = asyncio.gather(*(client.blpop("jobs") for _ in range(10)))
            while (await client.info("clients"))["blocked_clients"] < 10:
                await asyncio.sleep(0.01)
            await client.rpush("jobs", *range(10))
            return await pops

    popped = asyncio.run(asyncio.wait_for(blocked_pops(), PATIENCE))
    assert sorted(int(job) for _, job in popped) == list(range(10))


@pytest.mark.parametrize(
    ("change", "after"),
    [
        (["SET", "price", "new"], b"new"),
        (["DEL", "price"], None),
        (["PEXPIRE", "price", 200], None),
        (["FLUSHDB"], None),
    ],
)
def test_client_side_cache_is_invalidated(change, after):
    with (
        redis.Redis(HOST, PORT) as writer,
        redis.Redis(HOST, PORT, protocol=3, cache_config=CacheConfig()) as reader,
    ):
        writer.set("price", "old")
        assert reader.get("price") == b"old"
        hits = writer.info("stats")["keyspace_hits"]
        assert reader.get("price") == b"old"
        assert writer.info("stats")["keyspace_hits"] == hits

        writer.execute_command(*change)
        eventually(lambda: reader.get("price") == after)
