"""What the servers are given, and a description of what one holds."""

import shlex
from collections.abc import Iterable, Iterator, Sequence

from harness.resp import Argument, Connection, Reply, ServerError
from harness.servers import ROOT

FIXTURES = ROOT / "tests/it/snapshots/fixtures"
DATABASES = (3, 0)
Command = list[Argument]


def dataset(version: str, name: str = "dataset.txt") -> Iterator[Command]:
    """The commands behind the fixtures, as far as Redis `version` has them."""
    for line in (FIXTURES / name).read_text().splitlines():
        if line.startswith("since "):
            if line.removeprefix("since ") > version:
                return
        elif line and not line.startswith("#"):
            yield [_expand(word) for word in shlex.split(line)]


def _expand(word: str) -> str:
    text, star, times = word.partition("*")
    return text * int(times) if star else word.replace("\\n", "\n")


def bulk() -> Iterator[Command]:
    """Many keys, and values that are written in parts."""
    yield ["SETRANGE", "big:string", 3_000_000, "end"]
    for length in range(2_097_144, 2_097_148):
        yield ["XADD", "big:edges", "*", "field", "x" * length]
    for number in range(10_000):
        text = f"element:{number}" * (number % 5)
        yield ["SET", f"key:{number % 1000}", text, "EX", 100_000 + number]
        yield ["RPUSH", "big:list", text, number]
        yield ["SADD", "big:set", text, number]
        yield ["ZADD", "big:scores", str(number / 7), text]
        yield ["HSET", "big:hash", text, number]
        yield ["XADD", "big:stream", "MAXLEN", 9000, "*", f"field{number % 3}", text]
    yield ["XGROUP", "CREATE", "big:stream", "group", 0]
    yield ["XREADGROUP", "GROUP", "group", "ann", "COUNT", 5000, "STREAMS", "big:stream", ">"]


def play(connection: Connection, commands: list[Command]) -> None:
    for start in range(0, len(commands), 1000):
        for reply in connection.pipeline(commands[start : start + 1000]):
            if reply.is_error:
                raise ServerError(str(reply))


def keys(
    connection: Connection, databases: Iterable[int] = DATABASES
) -> Iterator[tuple[int, bytes]]:
    """Every key, with its database selected."""
    for database in databases:
        connection.call("SELECT", database)
        yield from [(database, key.data) for key in connection.call("KEYS", "*").items]


def describe(
    connection: Connection,
    version: str,
    databases: Iterable[int] = DATABASES,
    without: Sequence[str] = (),
) -> dict[str, object]:
    """Everything that Redis `version` can tell of the data, `without` some fields of XINFO."""
    found: dict[str, object] = {}
    for database, key in keys(connection, databases):
        # Redis 6.2 can tell only whether there is a deadline, and how far off it is.
        if version >= "7.0":
            deadline = int(connection.call("PEXPIRETIME", key).data)
        else:
            deadline = int(connection.call("PTTL", key).data) > 0
        value = _value(connection, key, version, without)
        found[f"{database} {key.decode('latin-1')}"] = (deadline, value)
    if version >= "7.0":
        found["functions"] = connection.call("FUNCTION", "LIST", "WITHCODE")
    return found


def _value(connection: Connection, key: bytes, version: str, without: Sequence[str]) -> object:
    call = connection.call
    match call("TYPE", key).data:
        case b"string":
            return call("GET", key)
        case b"list":
            return call("LRANGE", key, 0, -1)
        case b"set":
            return sorted(call("SMEMBERS", key).items)
        case b"zset":
            scores = _pairs(call("ZRANGE", key, 0, -1, "WITHSCORES"))
            return [(member, float(score.data)) for member, score in scores.items()]
        case b"hash":
            fields = _pairs(call("HGETALL", key))
            ask: Command = ["HPEXPIRETIME", key, "FIELDS", len(fields), *sorted(fields)]
            return fields, call(*ask) if version >= "7.4" else None
        case _:
            details = _details(call("XINFO", "STREAM", key, "FULL", "COUNT", 0), version, without)
            return details, call("XREVRANGE", key, "+", "-")


# The fields of XINFO that every server has, by the first Redis to have them.
_STREAM_FIELDS = {
    "6.2": "length last-generated-id entries name last-delivered-id pending seen-time",
    "7.0": "max-deleted-entry-id entries-added entries-read",
    "7.2": "active-time",
}


def _details(reply: Reply, version: str, without: Sequence[str]) -> dict[str, object]:
    wanted = " ".join(names for since, names in _STREAM_FIELDS.items() if since <= version).split()
    details: dict[str, object] = {}
    for name, value in _pairs(reply).items():
        if name in (b"groups", b"consumers"):
            details[name.decode()] = [_details(item, version, without) for item in value.items]
        elif name.decode() in wanted and name.decode() not in without:
            details[name.decode()] = value
    return details


def _pairs(reply: Reply) -> dict[bytes, Reply]:
    return {
        name.data: value for name, value in zip(reply.items[::2], reply.items[1::2], strict=True)
    }
