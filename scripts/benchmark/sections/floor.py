"""How far each server is from one that does nothing."""

import os
from contextlib import ExitStack
from dataclasses import replace

from benchmark.rig import GET, Load, Rig, fill
from benchmark.sections.unpipelined import on_cores
from benchmark.table import Kind, Table
from harness.servers import Server, cargo_build

FLOOR = "floor"


def floor(rig: Rig, table: Table) -> None:
    """The floor is a server that gives every request the same reply, with one read and one write.
    Each figure is divided by the floor's in the same round. redis-benchmark sends GETs among 1M
    keys on 50 connections. Where nothing is pinned, every server has its default threads."""
    all_cores = {rig.server_core, *os.sched_getaffinity(0)}
    with on_cores(all_cores):
        binary = cargo_build("--release", "--example", "bench-floor")
    rig = replace(rig, rounds=9 * rig.rounds, binaries={**rig.binaries, FLOOR: binary})

    row = table.row("GET, pipeline 32: CPU", "× the floor's", Kind.COST)
    for name, load, least in _beside_floor(rig, rig.server_core, requests=320_000, pipeline=32):
        row.record(name, load.cpu_per_request / least.cpu_per_request)

    cpu = table.row("GET, pipeline 1, nothing pinned: CPU", "× the floor's", Kind.COST)
    rate = table.row("GET, pipeline 1, nothing pinned: requests", "× the floor's", Kind.RATE)
    with on_cores(all_cores):
        for name, load, least in _beside_floor(rig, None, requests=40_000, pipeline=1):
            cpu.record(name, load.cpu_per_request / least.cpu_per_request)
            rate.record(name, load.requests_per_second / least.requests_per_second)


def _beside_floor(
    rig: Rig, core: int | None, *, requests: int, pipeline: int
) -> list[tuple[str, Load, Load]]:
    """Every turn of a real server, with the floor's of that round."""
    keys, loads = rig.scaled(1_000_000), {name: list[Load]() for name in rig.binaries}
    with ExitStack() as stack:
        servers = {
            name: stack.enter_context(Server(binary, core=core))
            for name, binary in rig.binaries.items()
        }
        for name in servers.keys() - {FLOOR}:
            fill(servers[name], keys)
        for name in rig.turns():
            load = rig.hammer(servers[name], GET, requests=requests, keys=keys, pipeline=pipeline)
            loads[name].append(load)
    floors = loads.pop(FLOOR)
    return [(name, *pair) for name in loads for pair in zip(loads[name], floors, strict=True)]
