import asyncio

import pytest
from django.conf import settings
from django.core.cache.backends.redis import RedisCache

from cachesrv.django import LeaseCache

settings.configure()
on_both_servers = pytest.mark.parametrize("server", ["cachesrv", "redis"])


@pytest.fixture
def cache(port):
    options = {"missing_ttl": 100, "socket_timeout": 20}
    return LeaseCache(f"redis://127.0.0.1:{port}", {"KEY_PREFIX": "shop", "OPTIONS": options})


@pytest.fixture
def ordinary(port):
    return RedisCache(f"redis://127.0.0.1:{port}", {"KEY_PREFIX": "shop"})


@on_both_servers
@pytest.mark.parametrize("value", [{"tags": {1, 2}}, 7, "", None])
def test_shares_values_with_djangos_backend(cache, ordinary, key, value):
    assert cache.get_or_set(key, lambda: value, version=3) == value
    assert ordinary.get(key, "absent", version=3) == value
    ordinary.set(key, value)
    assert cache.get_or_set(key, lambda: "loaded") == value


@on_both_servers
@pytest.mark.parametrize(
    ("value", "timeout", "ttls"),
    [(1, 600, range(500, 601)), (None, 600, range(1, 101)), (1, None, [-1]), (1, 0, [-2])],
)
def test_timeouts(cache, client, key, value, timeout, ttls):
    assert cache.get_or_set(key, lambda: value, timeout) == value
    assert client.ttl(f"shop:1:{key}") in ttls


def test_a_delete_during_the_load_keeps_it_out(cache, key):
    def load():
        cache.delete(key)
        return "old"

    assert cache.get_or_set(key, load) == "old"
    assert asyncio.run(cache.aget_or_set(key, load)) == "old"
    assert not cache.has_key(key)


def test_a_counter_that_starts_from_a_constant_is_not_refreshed(cache, client, key):
    cache.get_or_set(key, 0, 6000)
    cache.incr(key)
    client.execute_command("CACHE.CLOCK", "ADVANCE", 5_500_000)
    leases = client.info("stampede")["leases_granted"]
    assert cache.get_or_set(key, 0, 6000) == 1
    assert client.info("stampede")["leases_granted"] == leases
