"""Valid inputs for each target to start from."""

import random
import re
from collections.abc import Callable, Iterator

from harness.peers import REDIS, VALKEY
from harness.resp import encode
from harness.servers import ROOT, Server

CHECKSUM_BYTES = 8
LONG = "x" * 70
VALUES = [
    "SET @ 1000",
    f"SET @ {LONG}",
    "PFADD @ a b c",
    f"RPUSH @ a 1 -5000 {LONG}",
    "SADD @ 1 2 70000",
    "SADD @ a 1",
    f"SADD @ a {LONG}",
    "ZADD @ 1 a 2.5 b inf 3",
    f"ZADD @ 1 a 2.5 {LONG}",
    "HSET @ a 1 b two",
    f"HSET @ a 1 b {LONG}",
    "HSET @ a 1 b 2, HEXPIREAT @ 4102444800 FIELDS 1 a",
    f"HSET @ a 1 b {LONG}, HEXPIREAT @ 4102444800 FIELDS 1 a",
    "XADD @ 1-1 a 1",
    "XADD @ 1-1 a 1, XADD @ 2-1 a 2, XADD @ 3-1 b 3, XADD @ 4-1 a 4, XGROUP CREATE @ g 0, "
    "XREADGROUP GROUP g c COUNT 3 STREAMS @ >, XDEL @ 1-1",
]


def requests() -> Iterator[bytes]:
    how_to_split = bytes([1, 31, 0, 2, 7, 40])
    yield how_to_split + encode(["SET", "key", LONG * 2]) + b"*0\r\n" + encode(["GET", ""])
    yield how_to_split + b"PING\r\n\r\nSET 'a b' \"\\x41\\n\"\n"


def config() -> Iterator[bytes]:
    """Each line of the shipped files and of Redis's own, commented out or not."""
    stock = REDIS.program().parents[1] / "etc/redis.conf"
    for path in [*ROOT.glob("conf/*.conf"), *ROOT.glob("conf/*.toml"), stock]:
        yield from re.findall(rb"(?m)^(?:# ?)?([a-z]+-[a-z-]+ .{1,60}\n)", path.read_bytes())
        yield b"".join(re.findall(rb"(?m)^[a-z].*\n", path.read_bytes()))
    yield "save 60 1\nrequirepass 'a b'\n".encode("utf-16")


def snapshot() -> Iterator[bytes]:
    for path in ROOT.glob("tests/it/snapshots/fixtures/*.rdb"):
        yield path.read_bytes()[:-CHECKSUM_BYTES]
    for peer in (REDIS, VALKEY):
        flags = ["--rdbcompression", "no"]
        with Server(peer.program(), *flags) as server, server.connect() as connection:
            for commands in VALUES:
                connection.call("FLUSHALL")
                for command in commands.split(", "):
                    connection.call(*command.split())
                payload = connection.call("DUMP", "@").data[:-CHECKSUM_BYTES]
                yield payload
                yield b"REDIS0012\xfe\x00" + payload[:1] + b"\x01k" + payload[1:-2] + b"\xff"


def log() -> Iterator[bytes]:
    yield from (path.read_bytes() for path in ROOT.glob("tests/it/snapshots/fixtures/logs/*/*"))


def commands() -> Iterator[bytes]:
    """Any bytes make valid commands."""
    rng = random.Random(0)
    return (rng.randbytes(400) for _ in range(500))


SEEDS: dict[str, Callable[[], Iterator[bytes]]] = {
    target.__name__: target for target in (requests, config, snapshot, log, commands)
}
