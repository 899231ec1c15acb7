"""Reclaiming keys that nobody reads again."""

import math
import time
from contextlib import ExitStack

from benchmark.meters import cpu_nanoseconds, wait_until
from benchmark.rig import UNTIL_STOPPED, VALUE, Rig, fill, send, sender
from benchmark.table import Kind, Table
from harness.resp import Connection
from harness.servers import Server

RECLAIM_PATIENCE_SECONDS = 2


def deadline_in(seconds: float) -> int:
    """A time for PXAT."""
    return round((time.time() + seconds) * 1000)


def sleep_until(deadline: int) -> None:
    remaining = deadline / 1000 - time.time()
    if remaining < 0:
        raise TimeoutError("the keys' deadline passed before they were all written")
    time.sleep(remaining)


def steady(rig: Rig, table: Table) -> None:
    """40,000 SETs of new keys a second, in pipelines of 32, with TTLs of 1 to 10 s. All servers run
    this load at the same time. Measuring starts after 11 s, when keys expire as fast as they are
    added, and each round lasts 4 s. About 220,000 keys are live; any more that a server holds have
    expired but are not yet freed."""
    rate, longest_ttl, window = rig.scaled(40_000), rig.scaled(10_000), max(0.5, 4 * rig.scale)
    command = f"SET key:{{n}} {VALUE} PX {{between:{rig.scaled(1000)}:{longest_ttl}}}"
    cpu = table.row("CPU per SET under steady expiry", "ns", Kind.COST)
    held = table.row("held", "keys", Kind.NOTE)
    with rig.servers() as servers, ExitStack() as stack:
        for server in servers.values():
            stack.enter_context(sender(server, command, UNTIL_STOPPED, rate=rate)).start()
        time.sleep(longest_ttl / 1000 + 1)
        for _ in range(rig.rounds):
            before = {name: _progress(server) for name, server in servers.items()}
            time.sleep(window)
            for name, server in servers.items():
                spent, written, keys = _progress(server)
                cpu.record(name, (spent - before[name][0]) / (written - before[name][1]))
                held.record(name, keys)


def _progress(server: Server) -> tuple[int, int, int]:
    """CPU time, keys written and keys held. Every key written is either held or has expired."""
    with server.connect() as connection:
        held = int(connection.call("DBSIZE").data)
        return cpu_nanoseconds(server), held + expired_keys(connection), held


def expired_keys(connection: Connection) -> int:
    return int(connection.info("stats")["expired_keys"])


def reclaim(rig: Rig, table: Table) -> None:
    """1,000 keys that nobody reads expire at one moment, among 500,000 that have an hour to live.
    INFO is polled every millisecond, for up to 2 s, until it counts them all as expired."""
    count = 1000
    delay = table.row("time to reclaim them all", "ms", Kind.NOTE)
    left = table.row("left after 2 s", "keys", Kind.NOTE)
    for name, server in rig.fresh_servers():
        fill(server, rig.scaled(500_000))
        deadline = deadline_in(0.3)
        send(server, f"SET short:{{n}} {VALUE} PXAT {deadline}", count)
        with server.connect() as connection:
            sleep_until(deadline)
            done = await_expiry(connection, count, RECLAIM_PATIENCE_SECONDS, 0.001)
            delay.record(name, time.time() * 1000 - deadline if done else math.inf)
            left.record(name, count - expired_keys(connection))


def await_expiry(connection: Connection, count: int, limit: float, interval: float) -> bool:
    return wait_until(lambda: expired_keys(connection) >= count, limit, interval)
