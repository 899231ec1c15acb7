"""Misses on access traces, replayed against the real servers."""

import tempfile
from bisect import bisect_left
from pathlib import Path
from statistics import mean

from benchmark import traces
from benchmark.driver import Driver
from benchmark.rig import TTL, VALUE, Rig
from benchmark.table import OURS, Kind, Table
from harness.servers import Server

# A read that fills on a miss, in one command, so that pipelining changes nothing. The peers'
# LFU counts a hit as two uses of the key.
READ_THROUGH = f"SET key:{{n}} {VALUE} NX GET {TTL}"
PIPELINE = 32
PEER_BYTES_PER_KEY = 140


def misses(rig: Rig, table: Table) -> None:
    """Each trace is replayed once as `SET key value NX GET EX`, with 16-byte keys and 64-byte
    values. All servers get the same memory for data, enough for about 3% or 10% of the trace's keys
    on Redis. `maxmemory` is that amount plus the lowest limit at which the empty server accepts a
    write, because the peers' fixed overhead would otherwise fill caches this small. cachesrv runs
    `allkeys-adaptive`. A peer's LRU clock is too coarse for a fast replay, so it gets the better of
    two results: its real `allkeys-lfu`, and a simulated exact LRU that holds as many keys as it did
    at its peak."""
    loads = {path.name.split(".")[0]: traces.read(path) for path in rig.traces}
    loads["Zipf with scans"] = traces.zipf_with_scans(500_000)
    rows = []
    for label, whole in loads.items():
        trace = whole[: rig.scaled(len(whole))]
        with tempfile.NamedTemporaryFile("w") as file:
            print(*trace, sep="\n", file=file, flush=True)
            for percent in (3, 10):
                room = len(set(trace)) * percent // 100 * PEER_BYTES_PER_KEY
                row = table.row(f"{label} at {percent}%: misses", "%", Kind.AMOUNT)
                held_row = table.row(f"{label} at {percent}%: held", "keys", Kind.NOTE)
                for name in rig.binaries:
                    missed, held = _replay(rig, name, Path(file.name), room)
                    if name != OURS:
                        missed = min(missed, traces.exact_lru_misses(trace, held))
                    row.record(name, 100 * missed / len(trace))
                    held_row.record(name, held)
                rows.append(row)
    if ratios := [row.ratio for row in rows if row.ratio is not None]:
        summary = table.row("mean misses", "% of the better peer's", Kind.NOTE)
        summary.record(OURS, 100 * mean(ratios))


def _replay(rig: Rig, name: str, trace: Path, room: int) -> list[int]:
    policy = "allkeys-adaptive" if name == OURS else "allkeys-lfu"
    with rig.server(name) as server:
        limit = fixed_overhead(server) + room
        with server.connect() as connection:
            connection.call("CONFIG", "SET", "maxmemory", limit, "maxmemory-policy", policy)
        with Driver(server, "replay", PIPELINE, trace, *READ_THROUGH.split()) as driver:
            return driver.run()


def fixed_overhead(server: Server) -> int:
    """The least `maxmemory` at which the empty server takes a pipeline like the replay's."""
    with server.connect() as connection:

        def takes_writes(limit: int) -> bool:
            connection.call("CONFIG", "SET", "maxmemory", limit)
            replies = connection.pipeline([READ_THROUGH.split()] * PIPELINE)
            connection.call("FLUSHALL")
            return not any(reply.is_error for reply in replies)

        connection.call("DBSIZE")  # The peers allocate statistics at a command's first use.
        return bisect_left(range(64 << 20), True, lo=1, key=takes_writes)
