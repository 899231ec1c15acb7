"""What a replica costs its primary."""

import time

from benchmark.meters import MB, family_bytes, wait_until
from benchmark.rig import PIPELINE, SET_EX, Rig, fill
from benchmark.table import Kind, Table
from harness.resp import ServerError
from harness.servers import Server

FLAGS = ("--repl-diskless-sync-delay", "0")
PATIENCE_SECONDS = 60


def replica(rig: Rig, table: Table) -> None:
    """A primary holds 1M keys of 16 bytes with 64-byte values and a TTL, and one replica of its own
    kind, on the load's core, syncs with it. Extra memory is the peak of the primary and its forks
    over what it had before, with no writes meanwhile. Then redis-benchmark writes those keys on 50
    connections, and CPU is the primary's. No server waits for more replicas before a sync."""
    keys = rig.scaled(1_000_000)
    memory = table.row("full sync: extra memory", "MB", Kind.AMOUNT)
    duration = table.row("full sync: time", "ms", Kind.COST)
    cpu = table.row(f"SET EX with a replica, pipeline {PIPELINE}: CPU", "ns", Kind.COST)
    for name, primary in rig.fresh_servers(*FLAGS):
        fill(primary, keys)
        with Server(rig.binaries[name]) as follower:
            extra, seconds = _sync(primary, follower)
            memory.record(name, extra / MB)
            duration.record(name, seconds * 1000)
            load = rig.hammer(primary, SET_EX, requests=400_000, keys=keys)
            cpu.record(name, load.cpu_per_request)


def _sync(primary: Server, follower: Server) -> tuple[int, float]:
    with primary.connect() as leading, follower.connect() as following:
        sizes, began = [family_bytes(primary)], time.monotonic()

        def is_online() -> bool:
            sizes.append(family_bytes(primary))
            is_up = following.info("replication")["master_link_status"] == "up"
            return is_up and "state=online" in leading.info("replication").get("slave0", "")

        following.call("REPLICAOF", "127.0.0.1", primary.port)
        if not wait_until(is_online, PATIENCE_SECONDS, 0.02):
            raise ServerError(f"the replica did not sync:\n{follower.log_tail()}")
        return max(sizes) - sizes[0], time.monotonic() - began
