"""The frameworks, and the ways to protect them."""

from enum import Enum
from typing import NamedTuple

from real_clients.toolchains import SOURCES, Go, Maven, Node, Python, Toolchain


class Protection(Enum):
    NONE = "nothing"
    RULE = "the rule"
    ADAPTER = "the adapter"


class Stack(NamedTuple):
    name: str
    title: str
    toolchain: Toolchain
    # What the server sees before a product's id.
    key_prefix: str = "product:"
    has_adapter: bool = True
    # Under a rule, its loads depend on who borrows which connection.
    has_pool: bool = False
    # It writes with SET NX and reads again, so its callers get the first write, even on Redis.
    keeps_first_write: bool = False


_JAVA = Maven(SOURCES / "java")
_PYTHON = Python()
_NODE = Node()

STACKS = [
    Stack("spring", "Spring `@Cacheable`", _JAVA, key_prefix="product::"),
    Stack("redis-template", "RedisTemplate", _JAVA, has_adapter=False),
    Stack("ioredis", "ioredis", _NODE),
    Stack("node-redis", "node-redis", _NODE),
    Stack("django", "Django", _PYTHON, key_prefix=":1:product:", keeps_first_write=True),
    Stack("redis-py", "redis-py", _PYTHON, has_pool=True),
    Stack("redis.asyncio", "redis.asyncio", _PYTHON, has_pool=True),
    Stack("go-redis", "go-redis", Go(SOURCES / "go"), has_pool=True),
]
