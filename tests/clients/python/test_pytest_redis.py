"""pytest-redis, which checks the version of `redis-server` and starts it by itself."""

import os

from pytest_redis import factories

linked_server = factories.redis_proc(executable=os.environ["REDIS_EXEC"])
cache = factories.redisdb("linked_server")


def test_the_fixture_gives_a_working_server(cache):
    cache.set("greeting", "hello", ex=60)
    assert cache.get("greeting") == b"hello"


def test_the_next_test_finds_it_empty(cache):
    assert cache.dbsize() == 0
