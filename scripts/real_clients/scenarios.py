"""One row for each scenario."""

from typing import NamedTuple

from harness.servers import ROOT
from real_clients.toolchains import SOURCES, Go, Maven, Node, Python, Toolchain


class Scenario(NamedTuple):
    name: str
    toolchain: Toolchain
    target: str
    servers: int = 1


_EXAMPLE = Maven(ROOT / "examples" / "spring-boot")
_JAVA = Maven(SOURCES / "java")
_PYTHON = Python()
_NODE = Node()
_GO = Go()

SCENARIOS = [
    Scenario("spring-boot", _EXAMPLE, "*Test"),
    Scenario("spring-session", _JAVA, "SpringSessionTest"),
    Scenario("jedis", _JAVA, "JedisTest"),
    Scenario("redisson", _JAVA, "RedissonTest"),
    Scenario("redis-py", _PYTHON, "test_redis_py.py"),
    Scenario("django", _PYTHON, "test_django.py"),
    Scenario("celery", _PYTHON, "test_celery.py"),
    Scenario("rq", _PYTHON, "test_rq.py"),
    Scenario("twemproxy", _PYTHON, "test_twemproxy.py", servers=3),
    Scenario("ioredis", _NODE, "ioredis.test.js"),
    Scenario("node-redis", _NODE, "node-redis.test.js"),
    Scenario("bullmq", _NODE, "bullmq.test.js"),
    Scenario("go-redis", _GO, "^TestGoRedis"),
    Scenario("rueidis", _GO, "^TestRueidis"),
]
