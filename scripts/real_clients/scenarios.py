"""One row for each scenario."""

from typing import NamedTuple

from harness.servers import ROOT
from real_clients.toolchains import ADAPTERS, SOURCES, Go, Maven, Node, Python, Toolchain


class Scenario(NamedTuple):
    name: str
    toolchain: Toolchain
    target: str
    servers: int = 1
    is_cluster: bool = False
    # It needs cachesrv, whose clock it may move, and also gets a real Redis at PEER_PORT.
    on_leases: bool = False


_EXAMPLE = Maven(ROOT / "examples" / "spring-boot")
_JAVA = Maven(SOURCES / "java")
_PYTHON = Python()
_NODE = Node()
_GO = Go(SOURCES / "go")

SCENARIOS = [
    Scenario("spring-adapter", Maven(ADAPTERS / "spring"), "*Test", on_leases=True),
    Scenario("spring-boot", _EXAMPLE, "*Test"),
    Scenario("spring-session", _JAVA, "SpringSessionTest"),
    Scenario("jedis", _JAVA, "JedisTest"),
    Scenario("redisson", _JAVA, "RedissonTest"),
    Scenario("lettuce-cluster", _JAVA, "LettuceClusterTest", is_cluster=True),
    Scenario("redis-py", _PYTHON, "test_redis_py.py"),
    Scenario("redis-py-cluster", _PYTHON, "test_redis_py_cluster.py", is_cluster=True),
    Scenario("manual", _PYTHON, "test_manual.py", on_leases=True),
    Scenario("django", _PYTHON, "test_django.py"),
    Scenario("acl", _PYTHON, "test_acl.py"),
    Scenario("celery", _PYTHON, "test_celery.py"),
    Scenario("rq", _PYTHON, "test_rq.py"),
    Scenario("doctor", _PYTHON, "test_doctor.py", on_leases=True),
    Scenario("twemproxy", _PYTHON, "test_twemproxy.py", servers=3),
    Scenario("python-adapter", _PYTHON, str(ADAPTERS / "python" / "tests"), on_leases=True),
    Scenario("pytest-redis", _PYTHON, "test_pytest_redis.py", servers=0),
    Scenario("sentinel", _PYTHON, "test_sentinel.py", servers=2),
    Scenario("ioredis", _NODE, "ioredis.test.js"),
    Scenario("ioredis-cluster", _NODE, "ioredis-cluster.test.js", is_cluster=True),
    Scenario("node-redis", _NODE, "node-redis.test.js"),
    Scenario("node-redis-cluster", _NODE, "node-redis-cluster.test.js", is_cluster=True),
    Scenario("bullmq", _NODE, "bullmq.test.js"),
    Scenario("node-adapter", _NODE, "adapter/test/get-or-load.test.js", on_leases=True),
    Scenario("npm-redis-server", _NODE, "redis-server.test.js", servers=0),
    Scenario("go-redis", _GO, "^TestGoRedis"),
    Scenario("go-redis-cluster", _GO, "^TestCluster", is_cluster=True),
    Scenario("rueidis", _GO, "^TestRueidis"),
    Scenario("go-adapter", Go(ADAPTERS / "go"), ".", on_leases=True),
]
