"""Cost and size as one dimension grows at a time."""

import time
from typing import NamedTuple

from benchmark.meters import resident_bytes
from benchmark.rig import (
    GET,
    PIPELINE,
    TTL,
    VALUE,
    Rig,
    cpu_per_request,
    fill,
    probing,
    sender,
    value_of,
)
from benchmark.table import Kind, Table
from harness.servers import Server

# A virtual machine hands the gigabytes of the last turn's process back to its host over some
# seconds, and the host may stop the whole machine meanwhile.
REST_SECONDS = 25


class Shape(NamedTuple):
    label: str
    keys: int
    value: str
    requests: int
    pipeline: int


def keys(rig: Rig, table: Table) -> None:
    """GET and SET EX at pipeline 32 with 64-byte values, and memory per key right after the keys
    are written. While the 10M keys are written, 128 to a pipeline, a probe sends a GET every 0.2
    ms. Each 10M run starts after a 25 s pause, so that freeing the previous server's memory is not
    measured."""
    for label, count in (
        ("100,000 keys", 100_000),
        ("1M keys", 1_000_000),
        ("10M keys", 10_000_000),
    ):
        for name, server in rig.fresh_servers():
            empty = resident_bytes(server)
            if count < 10_000_000:
                fill(server, rig.scaled(count))
            else:
                time.sleep(REST_SECONDS * rig.scale)
                with probing(table, name, server, "while growing to 10M keys"):
                    fill(server, rig.scaled(count))
            shape = Shape(label, rig.scaled(count), VALUE, requests=300_000, pipeline=PIPELINE)
            _measure(rig, table, name, server, shape, empty)


def values(rig: Rig, table: Table) -> None:
    """GET, SET EX and memory per key: 100,000 keys at pipeline 32 for values of 64 bytes and 1 KB,
    and 2,000 keys without pipelining for 100 KB."""
    for shape in (
        Shape("64 bytes", rig.scaled(100_000), VALUE, requests=300_000, pipeline=PIPELINE),
        Shape("1 KB", rig.scaled(100_000), value_of(1000), requests=150_000, pipeline=PIPELINE),
        Shape("100 KB", rig.scaled(2000), value_of(100_000), requests=4000, pipeline=1),
    ):
        for name, server in rig.fresh_servers():
            empty = resident_bytes(server)
            fill(server, shape.keys, shape.value)
            _measure(rig, table, name, server, shape, empty)


def _measure(rig: Rig, table: Table, name: str, server: Server, shape: Shape, empty: int) -> None:
    size = (resident_bytes(server) - empty) / shape.keys
    table.row(f"{shape.label}: memory per key", "bytes", Kind.AMOUNT).record(name, size)
    for label, command in (("GET", GET), ("SET EX", f"SET key:__rand_int__ {shape.value} {TTL}")):
        load = rig.hammer(
            server, command, requests=shape.requests, keys=shape.keys, pipeline=shape.pipeline
        )
        table.row(f"{shape.label}: {label} CPU", "ns", Kind.COST).record(name, load.cpu_per_request)


def connections(rig: Rig, table: Table) -> None:
    """GET and SET EX on 100,000 keys, with a pipeline of 32 under way on every connection. The
    cost of connecting is left out."""
    count = rig.scaled(100_000)
    key = f"key:{{random:{count}}}"
    with rig.servers() as servers:
        for server in servers.values():
            fill(server, count)
        for clients in (50, 5000):
            for label, command in (("GET", f"GET {key}"), ("SET EX", f"SET {key} {VALUE} {TTL}")):
                row = table.row(f"{clients:,} connections: {label} CPU", "ns", Kind.COST)
                for name in rig.turns():
                    driver = sender(
                        servers[name], command, rig.scaled(480_000), connections=clients
                    )
                    row.record(name, cpu_per_request(servers[name], driver))
