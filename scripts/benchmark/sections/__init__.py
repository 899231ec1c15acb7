"""The sections by name. A section's docstring is its method, and is printed above its table."""

from collections.abc import Callable

from benchmark.rig import Rig
from benchmark.sections import (
    calls,
    compression,
    cpu,
    expiry,
    floor,
    growth,
    latency,
    log,
    memory,
    misses,
    replication,
    scripts,
    unpipelined,
)
from benchmark.table import Table

SECTIONS: dict[str, Callable[[Rig, Table], None]] = {
    "speed": cpu.speed,
    "unpipelined": unpipelined.unpipelined,
    "floor": floor.floor,
    "memory": memory.per_key,
    "eviction": cpu.eviction,
    "commands": cpu.commands,
    "scripts": scripts.job_queue,
    "calls": calls.calls,
    "tracking": cpu.tracking,
    "threads": cpu.threads,
    "hashes": memory.hashes,
    "sizes": memory.mixed_sizes,
    "overfill": memory.overfill,
    "shift": memory.size_shift,
    "misses": misses.misses,
    "compression": compression.compression,
    "expiry": expiry.steady,
    "reclaim": expiry.reclaim,
    "pauses": latency.pauses,
    "snapshot": latency.snapshot,
    "replica": replication.replica,
    "log": log.log,
    "keys": growth.keys,
    "values": growth.values,
    "connections": growth.connections,
    "idle": memory.idle,
}
CORE = ["speed", "memory"]
