"""The append-only log."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmark.meters import MB, family_bytes, wait_until
from benchmark.rig import CONNECTIONS, PIPELINE, SET_EX, VALUE, Rig, fill
from benchmark.table import OURS, Kind, Table
from harness.resp import Connection, encode
from harness.servers import Server

ON = ("--appendonly", "yes", "--auto-aof-rewrite-percentage", "0")


def log(rig: Rig, table: Table) -> None:
    """SET EX of 64-byte values on 50 connections, with `appendonly yes` and no automatic rewrite.
    The replay is from a start to the end of loading, of SETs over 100,000 keys. The last two rows
    are measured once."""
    keys = rig.scaled(100_000)
    with rig.servers(*ON) as servers:
        cpu = table.row(f"everysec, pipeline {PIPELINE}: CPU", "ns", Kind.COST)
        for name in rig.turns():
            load = rig.hammer(servers[name], SET_EX, requests=400_000, keys=keys)
            cpu.record(name, load.cpu_per_request)
    with rig.servers(*ON, "--appendfsync", "always") as servers:
        rate = table.row(f"always, {CONNECTIONS} writers: requests", "per s", Kind.RATE)
        for name in rig.turns():
            load = rig.hammer(servers[name], SET_EX, requests=15_000, keys=keys, pipeline=1)
            rate.record(name, load.requests_per_second)

    short = table.row("replay of 1M commands", "s", Kind.COST)
    with _written_log(keys, repeats=10) as folder:
        for name in rig.turns():
            short.record(name, _replay_seconds(rig, name, folder))
    with _written_log(keys, repeats=100) as folder:
        times = _replay_seconds(rig, OURS, folder) / short.median(OURS)
        table.row("replay of 10M commands", "× 1M", Kind.NOTE).record(OURS, times)

    extra = table.row("extra memory in a rewrite of 1M keys", "MB", Kind.AMOUNT)
    for name in rig.binaries:
        with rig.server(name, *ON) as server, server.connect() as connection:
            fill(server, rig.scaled(1_000_000))
            extra.record(name, _rewrite_bytes(server, connection) / MB)


@contextmanager
def _written_log(keys: int, repeats: int) -> Iterator[Path]:
    commands = b"".join(encode(["SET", f"key:{n:012}", VALUE]) for n in range(keys))
    with tempfile.TemporaryDirectory() as name:
        files = Path(name) / "appendonlydir"
        files.mkdir()
        (files / "appendonly.aof.manifest").write_text("file log.aof seq 1 type i\n")
        with (files / "log.aof").open("wb") as file:
            file.writelines([commands] * repeats)
        yield Path(name)


def _replay_seconds(rig: Rig, name: str, folder: Path) -> float:
    began = time.monotonic()
    with rig.server(name, *ON, "--dir", str(folder)) as server, server.connect() as connection:
        if not wait_until(lambda: connection.info("persistence")["loading"] == "0", 120, 0.002):
            raise TimeoutError("the log did not load")
        return time.monotonic() - began


def _rewrite_bytes(server: Server, connection: Connection) -> int:
    peak = before = family_bytes(server)
    connection.call("BGREWRITEAOF")
    while connection.info("persistence")["aof_rewrite_in_progress"] == "1":
        peak = max(peak, family_bytes(server))
        time.sleep(0.02)
    return peak - before
