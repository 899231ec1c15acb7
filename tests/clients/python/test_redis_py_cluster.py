"""redis-py's cluster clients, at their default settings."""

import asyncio

import pytest
import redis
import redis.asyncio
from support import HOST, PATIENCE, PORT

import cachesrv


@pytest.fixture
def cluster():
    with redis.RedisCluster(HOST, PORT) as client:
        client.flushall()
        yield client


def test_finds_the_one_node(cluster):
    assert [(node.host, node.port) for node in cluster.get_nodes()] == [(HOST, PORT)]
    assert cluster.cluster_info()["cluster_state"] == "ok"


def test_spreads_keys_over_slots(cluster):
    values = {f"item:{n}": b"%d" % n for n in range(100)}
    cluster.mset_nonatomic(values)
    assert cluster.mget_nonatomic(list(values)) == list(values.values())
    assert {key.decode() for key in cluster.scan_iter()} == set(values)
    slot = cluster.keyslot("item:7")
    assert cluster.cluster_keyslot("item:7") == slot
    assert cluster.cluster_countkeysinslot(slot) == 1


def test_runs_transactions_and_scripts_in_one_slot(cluster):
    with cluster.pipeline(transaction=True) as transaction:
        assert transaction.incr("{user}:a").incr("{user}:b").execute() == [1, 1]
    assert cluster.eval("return redis.call('MGET', unpack(KEYS))", 2, "{user}:a", "{user}:b") == [
        b"1",
        b"1",
    ]
    with pytest.raises(redis.ResponseError, match="same slot"):
        cluster.eval("return redis.call('MGET', KEYS[1], 'other')", 1, "{user}:a")


def test_hears_a_shard_channel(cluster):
    with cluster.pubsub() as listener:
        listener.ssubscribe("news")
        assert listener.get_sharded_message(timeout=PATIENCE)["type"] == "ssubscribe"
        assert cluster.spublish("news", "hello") == 1
        assert listener.get_sharded_message(timeout=PATIENCE)["data"] == b"hello"


def test_asyncio():
    async def scenario():
        async with redis.asyncio.RedisCluster(HOST, PORT) as client:
            return await client.pipeline().set("a", "x").set("b", "y").get("a").execute()

    assert asyncio.run(scenario()) == [True, True, b"x"]


def test_works_with_the_adapter(cluster):
    cache = cachesrv.LeaseCache(cluster)
    assert cache.get_or_load("product:1", lambda: 1, ttl=60) == 1
    assert cache.get_or_load("product:1", lambda: 2, ttl=60) == 1
