"""What a server holds, and who is connected to it, while its calls are measured."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from random import Random
from typing import NamedTuple

from benchmark.calls import cases
from benchmark.meters import MB, wait_until
from benchmark.rig import VALUE, fill, value_of
from harness.resp import Argument, Connection
from harness.servers import Server


class Size(NamedTuple):
    name: str
    keys: int
    elements: int
    string_bytes: int
    bitmap_bytes: int
    waiters: int
    subscribers: int


SMALL = Size("small", 100, 10, 64, 64, 10, 1)
LARGE = Size("large", 100_000, 10_000, 100_000, 10 * MB, 5000, 100)


class Stage:
    """A server in a scene. Its connections stay open until the stack is closed."""

    def __init__(self, server: Server, size: Size, stack: ExitStack) -> None:
        self.server, self.size, self._stack = server, size, stack
        self.connection = self.connect()
        self.listeners: list[Connection] = []

    def connect(self) -> Connection:
        return self._stack.enter_context(self.server.connect())

    def discard_messages(self) -> None:
        for listener in self.listeners:
            with suppress(BlockingIOError):
                while listener.socket.recv(MB):
                    pass


def load_data(stage: Stage) -> None:
    fill(stage.server, stage.size.keys, expiry="")
    for command in _data(stage.size):
        stage.connection.call(*command)


def _data(size: Size) -> Iterator[list[Argument]]:
    random, numbers = Random(1), range(1, size.elements + 1)

    def each(words: Callable[[int], list[Argument]]) -> list[Argument]:
        return [word for number in numbers for word in words(number)]

    members = each(lambda n: [f"m{n}"])
    yield ["MSET", *each(lambda n: [f"key:{n}", VALUE])]
    yield ["MSET", "string", value_of(size.string_bytes), "short", VALUE]
    yield ["MSET", "bitmap", random.randbytes(size.bitmap_bytes), "zeros", bytes(size.string_bytes)]
    prose_bytes = min(size.string_bytes, 1000)
    yield ["MSET", "prose", value_of(prose_bytes), "verse", value_of(prose_bytes + 1)]
    yield ["SET", "expiring", VALUE, "EX", 3600]
    yield ["PFADD", "visitors", *members]
    yield ["PFADD", "buyers", *numbers]
    for key in ("hash", "sessions"):
        yield ["HSET", key, *each(lambda n: [f"m{n}", f"value:{n}"])]
    yield ["HEXPIRE", "sessions", 3600, "FIELDS", size.elements, *members]
    yield ["RPUSH", "list", *members]
    yield ["SADD", "set", *members]
    yield ["SADD", "evens", *each(lambda n: [f"m{2 * n}"])]
    yield ["SADD", "integers", *numbers]
    yield ["ZADD", "zset", *each(lambda n: [n, f"m{n}"])]
    yield ["ZADD", "ties", *each(lambda n: [0, f"m{n}"])]
    places = each(lambda n: [f"{13 + random.random()}", f"{52 + random.random()}", f"m{n}"])
    yield ["GEOADD", "places", *places]
    for number in numbers:
        yield ["XADD", "stream", f"{number}-0", "field", f"value:{number}"]
    for group in ("busy", "fresh"):
        yield ["XGROUP", "CREATE", "stream", group, 0]
    yield ["XREADGROUP", "GROUP", "busy", "alice", "STREAMS", "stream", ">"]


def fill_two_databases(stage: Stage) -> None:
    fill(stage.server, stage.size.keys, expiry="")
    stage.connection.call("SWAPDB", 0, 1)
    fill(stage.server, stage.size.keys, expiry="")


def block_clients(stage: Stage) -> None:
    """Half wait for one key, and the others for a key each."""
    waiters = stage.size.waiters
    for number in range(waiters):
        stage.connect().send([["BLPOP", f"queue:{number % 2 * number}", 0]])

    def all_wait() -> bool:
        return int(stage.connection.info("clients")["blocked_clients"]) == waiters

    if not wait_until(all_wait, 30, 0.01):
        raise TimeoutError("the clients did not all block")


def subscribe_clients(stage: Stage) -> None:
    for number in range(stage.size.subscribers):
        listener = stage.connect()
        listener.pipeline([["SUBSCRIBE", "news"], ["PSUBSCRIBE", f"user:{number}:*"]])
        listener.socket.setblocking(False)
        stage.listeners.append(listener)


class Scene(NamedTuple):
    suffix: str
    set_up: Callable[[Stage], None]
    cases: list[str]


SCENES = [
    Scene("", load_data, [line for line in cases.ON_DATA.splitlines() if line]),
    Scene(" with two databases", fill_two_databases, cases.WITH_TWO_DATABASES.strip().splitlines()),
    Scene(" with waiters", block_clients, cases.WITH_WAITERS.strip().splitlines()),
    Scene(" with subscribers", subscribe_clients, cases.WITH_SUBSCRIBERS.strip().splitlines()),
]
