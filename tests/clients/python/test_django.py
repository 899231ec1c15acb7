import pytest
import redis
from django.conf import settings
from django.core.cache import cache
from support import URL, eventually, loads_as_key_ages

settings.configure(
    CACHES={"default": {"BACKEND": "django.core.cache.backends.redis.RedisCache", "LOCATION": URL}}
)


def test_stores_objects():
    cache.set("user", {"name": "Zoë", "tags": {1, 2}})
    assert cache.get("user") == {"name": "Zoë", "tags": {1, 2}}
    assert not cache.add("user", "other")
    assert cache.delete("user")
    assert cache.get("user", "default") == "default"


def test_counts_and_clears():
    cache.set_many({"a": 1, "b": 2}, timeout=60)
    assert cache.incr("a", 10) == 11
    assert cache.get_many(["a", "b", "absent"]) == {"a": 11, "b": 2}
    cache.clear()
    assert cache.get_many(["a", "b"]) == {}


def test_touch_sets_a_timeout():
    cache.set("brief", "value", timeout=None)
    assert cache.touch("brief", 1)
    eventually(lambda: not cache.has_key("brief"))


@pytest.mark.cachesrv
def test_stale_rule_takes_get_or_set_from_a_stampede_to_one_load():
    def loads(key):
        # get_or_set refills with SET NX, although the old value is still there.
        return loads_as_key_ages(lambda loader: cache.get_or_set(key, loader, timeout=4))

    assert loads("product:1") > 2
    with redis.from_url(URL) as admin:
        # Django puts its key prefix and version before each key.
        admin.execute_command("CACHE.RULE", "SET", ":1:product:*", "stale", "10s")
    assert loads("product:2") == 1
