"""Resident memory, as the kernel counts it."""

import time
from contextlib import ExitStack

from benchmark import records
from benchmark.driver import Driver
from benchmark.meters import MB, cpu_nanoseconds, resident_bytes
from benchmark.rig import TTL, VALUE, Rig, fill, send, value_of
from benchmark.table import Kind, Row, Table

# The peers' allocator hands freed pages back to the kernel over ten seconds.
SETTLE_SECONDS = 11


def per_key(rig: Rig, table: Table) -> None:
    """Growth of the process's resident memory per key of 16 bytes with a 64-byte value and a TTL,
    read once the allocators have had 11 s to return freed pages. Two sizes, since hash tables grow
    in steps."""
    sizes = [
        (table.row(f"memory per key at {label} keys", "bytes", Kind.AMOUNT), rig.scaled(keys))
        for label, keys in (("1M", 1_000_000), ("1.5M", 1_500_000))
    ]
    _record_settled_sizes(rig, f"SET key:{{n}} {VALUE} {TTL}", sizes)


def hashes(rig: Rig, table: Table) -> None:
    """Growth of resident memory per hash, at 100,000 hashes of ten 6-byte fields with 16-byte
    values, read after 11 s."""
    fields = " ".join(f"field{n} {value_of(16)}" for n in range(10))
    row = table.row("memory per ten-field hash", "bytes", Kind.AMOUNT)
    _record_settled_sizes(rig, f"HSET key:{{n}} {fields}", [(row, rig.scaled(100_000))])


def mixed_sizes(rig: Rig, table: Table) -> None:
    """Growth of resident memory per key with a TTL, without compression, read after 11 s: 60,000
    values of log-uniform sizes from 100 bytes to 16 KB, and 100,000 of each fixed size. One
    round."""
    loads = {"100 bytes to 16 KB": records.log_uniform(rig.scaled(60_000), 100, 16 << 10)}
    loads |= {f"{size:,} bytes": [size] * rig.scaled(100_000) for size in (1000, 1024)}
    with ExitStack() as stack:
        filled = []
        for label, sizes in loads.items():
            row = table.row(f"memory per value of {label}", "bytes", Kind.AMOUNT)
            with records.file_of(records.noise(sizes)) as file:
                for name, server in stack.enter_context(rig.servers()).items():
                    filled.append((row, len(sizes), name, server, resident_bytes(server)))
                    with Driver(server, "fill", file, 0) as driver:
                        driver.run()
        time.sleep(SETTLE_SECONDS * rig.scale)
        for row, keys, name, server, empty in filled:
            row.record(name, (resident_bytes(server) - empty) / keys)


def _record_settled_sizes(rig: Rig, command: str, sizes: list[tuple[Row, int]]) -> None:
    """Every turn has a process of its own, and all of them share one wait."""
    with ExitStack() as stack:
        filled = []
        for row, keys in sizes:
            for name in rig.turns():
                server = stack.enter_context(rig.server(name))
                filled.append((row, keys, name, server, resident_bytes(server)))
                send(server, command, keys)
        time.sleep(SETTLE_SECONDS * rig.scale)
        for row, keys, name, server, empty in filled:
            row.record(name, (resident_bytes(server) - empty) / keys)


def size_shift(rig: Rig, table: Table) -> None:
    """Resident memory under a 100 MB limit and `allkeys-lru`. First 1M values of 100 bytes go in.
    Then 300 MB of 10 KB values churn through, while every tenth small key is read again and again,
    and put back if it was evicted. Then 1M new small values follow. Memory is read as each phase
    ends."""
    limit = rig.memory_limit
    small_keys, large_keys = rig.scaled(100_000) * 10, rig.scaled(30_000)
    small, large = value_of(100), value_of(10_000)
    # 21 commands a request, which shares no factor with the number of hot keys: all get a turn.
    read_hot = f" ; SET key:{{cycle:10:{small_keys}}} {small} NX GET" * 20
    phases = (
        ("filled with small values", f"SET key:{{n}} {small}", small_keys, 0),
        # Paced, so that the peers' one-second LRU clock can tell hot from cold.
        ("churned with large values", f"SET large:{{n}} {large}{read_hot}", large_keys, 7_500),
        ("back to small values", f"SET new:{{n}} {small}", small_keys, 0),
    )
    flags = ("--maxmemory", str(limit), "--maxmemory-policy", "allkeys-lru")
    for name, server in rig.fresh_servers(*flags):
        peak = empty = resident_bytes(server)
        for label, command, count, rate in phases:
            send(server, command, count, rate=rate)
            resident = resident_bytes(server)
            peak = max(peak, resident)
            table.row(label, "MB", Kind.AMOUNT).record(name, resident / MB)
        table.row("largest growth", "× the limit", Kind.NOTE).record(name, (peak - empty) / limit)


def overfill(rig: Rig, table: Table) -> None:
    """Growth of resident memory after 400 MB of 16-byte keys with 256-byte values were written
    into a 100 MB limit, under `allkeys-lru`. One round."""
    limit = rig.memory_limit
    row = table.row("growth after four times the limit", "× the limit", Kind.NOTE)
    with rig.servers("--maxmemory", str(limit), "--maxmemory-policy", "allkeys-lru") as servers:
        for name, server in servers.items():
            empty = resident_bytes(server)
            fill(server, 4 * limit // (16 + 256), value_of(256))
            row.record(name, (resident_bytes(server) - empty) / limit)


def idle(rig: Rig, table: Table) -> None:
    """An empty server: the time from starting the process to its first reply, then its memory and
    its CPU over two seconds. Then 1,000 connections each echo 64 KB, one after another, and stay
    open; memory is read three seconds later."""
    startup = table.row("start to first reply", "ms", Kind.AMOUNT)
    for name, server in rig.fresh_servers():
        startup.record(name, server.startup_seconds * 1000)

    memory = table.row("memory when idle", "MB", Kind.AMOUNT)
    cpu = table.row("CPU when idle", "ms per s", Kind.AMOUNT)
    per_connection = table.row("memory per idle connection", "KB", Kind.AMOUNT)
    connections, payload, seconds = rig.scaled(1000), value_of(64 << 10), 2
    for _ in range(rig.rounds):
        with rig.servers() as servers, ExitStack() as open_connections:
            time.sleep(0.5)
            before = {name: cpu_nanoseconds(server) for name, server in servers.items()}
            time.sleep(seconds)
            for name, server in servers.items():
                cpu.record(name, (cpu_nanoseconds(server) - before[name]) / 1e6 / seconds)
            empty = {name: resident_bytes(server) for name, server in servers.items()}
            for server in servers.values():
                for _ in range(connections):
                    open_connections.enter_context(server.connect()).call("ECHO", payload)
            time.sleep(3)
            for name, server in servers.items():
                memory.record(name, empty[name] / MB)
                growth = resident_bytes(server) - empty[name]
                per_connection.record(name, growth / connections / 1024)
