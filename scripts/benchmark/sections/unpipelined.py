"""Clients that send one request at a time, as most apps do."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from benchmark.rig import GET, SET_EX, Rig, fill
from benchmark.table import Kind, Table
from harness.servers import Server

COMMANDS = {"GET": GET, "SET EX": SET_EX}


@contextmanager
def on_cores(cores: set[int]) -> Iterator[None]:
    """Whatever is started meanwhile inherits these cores."""
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cores)
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)


def unpipelined(rig: Rig, table: Table) -> None:
    """redis-benchmark without pipelining, on 50 connections and 1M keys. In the first rows the load
    shares the server's core. In the next nothing is pinned, and every server has its default
    threads. The last has one connection, with the load on another core."""
    rig, keys = replace(rig, rounds=3 * rig.rounds), rig.scaled(1_000_000)
    with rig.servers() as servers:
        for server in servers.values():
            fill(server, keys)
        with on_cores({rig.server_core}):
            for label, command in COMMANDS.items():
                row = table.row(f"{label}, load on the same core: CPU", "ns", Kind.COST)
                for name in rig.turns():
                    load = rig.hammer(
                        servers[name], command, requests=40_000, keys=keys, pipeline=1
                    )
                    row.record(name, load.cpu_per_request)
        single = {name: list[float]() for name in servers}
        for name in rig.turns():
            load = rig.hammer(
                servers[name], GET, requests=5_000, keys=keys, pipeline=1, connections=1
            )
            single[name].append(1e6 / load.requests_per_second)

    with on_cores({rig.server_core, *os.sched_getaffinity(0)}), ExitStack() as stack:
        servers = {name: stack.enter_context(Server(it)) for name, it in rig.binaries.items()}
        for server in servers.values():
            fill(server, keys)
        for label, command in COMMANDS.items():
            cpu = table.row(f"{label}, nothing pinned: CPU", "ns", Kind.COST)
            rate = table.row(f"{label}, nothing pinned: requests", "per s", Kind.RATE)
            for name in rig.turns():
                load = rig.hammer(servers[name], command, requests=40_000, keys=keys, pipeline=1)
                cpu.record(name, load.cpu_per_request)
                rate.record(name, load.requests_per_second)

    row = table.row("GET, one connection: time", "µs", Kind.AMOUNT)
    for name, times in single.items():
        for time in times:
            row.record(name, time)
