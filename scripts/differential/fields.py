"""Compares the names of the fields that tools read from INFO, CLIENT, MEMORY and SLOWLOG."""

import socket
import time
from collections.abc import Iterator
from fnmatch import fnmatchcase

from differential import differences
from differential.rules import pairs
from harness.resp import Connection, Reply
from harness.servers import Server

PATIENCE_SECONDS = 20


def _parts(text: str, separator: str) -> list[str]:
    return [part.partition("=")[0] for part in text.split(separator) if "=" in part]


def _info(reply: Reply) -> Iterator[str]:
    for line in reply.data.decode().splitlines():
        name, colon, value = line.partition(":")
        if colon:
            yield name
            yield from (f"{name}/{part}" for part in _parts(value, ","))


def _map(reply: Reply, prefix: str) -> Iterator[str]:
    for name, value in pairs(reply):
        yield prefix + name.data.decode()
        yield from _map(value, f"{prefix}{name.data.decode()}/")


def _names(server: Server) -> set[str]:
    with server.connect() as connection:
        call = connection.call
        call("FLUSHALL")
        call("CONFIG", "SET", "slowlog-log-slower-than", 0)
        call("CONFIG", "RESETSTAT")
        call("HOTKEYS", "START", "METRICS", 1, "CPU")
        call("HOTKEYS", "STOP")
        call("HSETEX", "hash", "EX", 1000, "FIELDS", 1, "field", "value")
        connection.pipeline([["GET", "hash"]])
        (slow,) = call("SLOWLOG", "GET", 1).items
        return {
            *_info(call("INFO", "everything")),
            *(f"client/{name}" for name in _parts(call("CLIENT", "INFO").data.decode(), " ")),
            *_map(call("MEMORY", "STATS"), "memory/"),
            f"slowlog/entry of {len(slow.items)}",
        }


def _names_as_replica(server: Server, primary: Server) -> set[str]:
    """With the log on, while the link is down, while it syncs and once it is up.

    A primary that stalls holds the first two states still. Behind one that refuses, Redis would
    pass through both, again and again.
    """
    with (
        server.connect() as replica,
        primary.connect() as upstream,
        socket.create_server(("127.0.0.1", 0)) as stalled,
    ):
        if replica.info("cluster")["cluster_enabled"] == "1":
            return set()
        replica.call("CONFIG", "SET", "appendonly", "yes")
        replica.call("REPLICAOF", *stalled.getsockname())
        names = _names_when(replica, "master_link_status:down")
        stalled.settimeout(PATIENCE_SECONDS)
        with Connection(stalled.accept()[0], PATIENCE_SECONDS) as link:
            while link.read().items[0].data != b"PSYNC":
                link.socket.sendall(b"+OK\r\n")
            link.socket.sendall(b"+FULLRESYNC %b 0\r\n" % (b"0" * 40))
            names |= _names_when(replica, "master_sync_in_progress:1")
        upstream.call("CONFIG", "SET", "repl-diskless-sync-delay", 0)
        replica.call("REPLICAOF", "127.0.0.1", primary.port)
        names |= _names_when(replica, "master_link_status:up")
        replica.call("REPLICAOF", "NO", "ONE")
        return names


def _names_when(replica: Connection, line: str) -> set[str]:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        reply = replica.call("INFO", "replication", "persistence")
        if line in reply.data.decode().splitlines():
            return set(_info(reply))
        time.sleep(0.02)
    raise TimeoutError(f"the replica never reports {line}")


def compare_fields(reference: Server, subject: Server) -> int:
    """Print what we lack for no stated reason and the reasons that are void, and count both."""
    expected, actual = _names(reference), _names(subject)
    expected |= _names_as_replica(reference, subject)
    actual |= _names_as_replica(subject, reference)
    lacking, excused = expected - actual, differences.lacking_fields()
    unexplained = [name for name in lacking if not any(fnmatchcase(name, it) for it in excused)]
    void = [glob for glob in excused if not any(fnmatchcase(name, glob) for name in lacking)]
    for name in sorted(unexplained):
        print(f"Redis has the field {name}, and we lack it")
    for glob in void:
        print(f"{differences.PATH.name} lists {glob}, but we lack no such field")
    failures = len(unexplained) + len(void)
    print(f"{len(expected)} names of fields: {failures} differences")
    return failures
