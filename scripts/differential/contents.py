"""All the data of a server, in a form that is equal wherever the data are."""

from harness.resp import Connection, Reply

Contents = dict[tuple[str, bytes], object]


def read(connection: Connection) -> Contents:
    found: Contents = {}
    for database in connection.info("keyspace"):
        connection.call("SELECT", database.removeprefix("db"))
        keys = [key.data for key in connection.call("KEYS", "*").items]
        types = connection.pipeline([["TYPE", key] for key in keys])
        deadlines = connection.pipeline([["PEXPIRETIME", key] for key in keys])
        for key, kind, deadline in zip(keys, types, deadlines, strict=True):
            found[database, key] = (kind.data, deadline.data, _value(connection, key, kind.data))
    for library in connection.call("FUNCTION", "LIST", "WITHCODE").items:
        found["library", library.items[1].data] = library.items[-1]
    return found


def first_difference(expected: Contents, actual: Contents) -> str | None:
    for place in sorted(expected.keys() | actual.keys()):
        ours, theirs = expected.get(place), actual.get(place)
        if ours != theirs:
            return f"{place}\n  should be: {str(ours)[:1500]}\n  is:        {str(theirs)[:1500]}"
    return None


def _value(connection: Connection, key: bytes, kind: bytes) -> object:
    def ask(*command: bytes | str | int) -> Reply:
        """The key may expire meanwhile, so an error is an answer too."""
        return connection.pipeline([command])[0]

    match kind:
        case b"string":
            text = ask("GET", key).data
            # A HyperLogLog's header caches its count, which a read may bring up to date.
            return text[:8] + text[16:] if text.startswith(b"HYLL") else text
        case b"list":
            return [item.data for item in ask("LRANGE", key, 0, -1).items]
        case b"set":
            return sorted(item.data for item in ask("SMEMBERS", key).items)
        case b"zset":
            scores = _pairs(ask("ZRANGE", key, 0, -1, "WITHSCORES"))
            return [(member, float(score.data)) for member, score in scores.items()]
        case b"hash":
            fields = sorted(_pairs(ask("HGETALL", key)).items())
            names = [name for name, _ in fields]
            return fields, str(ask("HPEXPIRETIME", key, "FIELDS", len(names), *names))
        case b"stream":
            return _stream(_pairs(ask("XINFO", "STREAM", key, "FULL", "COUNT", 0)))
        case _:
            return None


def _stream(stream: dict[bytes, Reply]) -> object:
    """Without the times and counts of deliveries, which Redis's own replicas don't keep exact."""
    groups = [_pairs(group) for group in stream.get(b"groups", Reply("*")).items]
    return [
        [str(stream.get(name)) for name in (b"last-generated-id", b"entries-added")],
        *[
            [
                group[b"name"].data,
                group[b"last-delivered-id"].data,
                [(each.items[0].data, each.items[1].data) for each in group[b"pending"].items],
            ]
            for group in groups
        ],
        str(stream.get(b"entries")),
    ]


def _pairs(reply: Reply) -> dict[bytes, Reply]:
    return {
        name.data: value for name, value in zip(reply.items[::2], reply.items[1::2], strict=True)
    }
