"""A job queue's Lua script: what it costs, and what it costs the clients beside it."""

import json
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from os import sched_getaffinity
from pathlib import Path

from benchmark.driver import Driver
from benchmark.rig import Rig
from benchmark.sections.unpipelined import on_cores
from benchmark.table import Kind, Table
from harness.servers import Server

SCRIPT = Path(__file__).with_name("job_queue.lua")
KEYS = [f"jobs:mail:{name}" for name in ("wait", "active", "completed", "events", "meta")]
SET_OPTIONS = """
local options = {attempts = 3, keep = 100, events = 10000, priority = 0, lifo = false,
  backoff = {type = 'exponential', delay = 1000}}
return redis.call('HSET', KEYS[1], 'options', cmsgpack.pack(options))
"""
DATA = {
    "to": "someone@example.com",
    "template": "order-confirmation",
    "items": [{"sku": f"A-{1000 + n}", "count": n, "price": 9.95 + n} for n in range(3)],
}
CONNECTIONS = 10


def job_queue(rig: Rig, table: Table) -> None:
    """redis-benchmark runs a script in BullMQ's style on 10 connections, as fast as it goes. Each
    call adds a job and finishes one, with cjson, cmsgpack and 14 commands on hashes, lists, a
    sorted set and a stream. In separate turns, a probe on another connection sends a GET every
    0.2 ms, and a slow reply also counts against the GETs that it delayed. Where nothing is pinned,
    every server has its default threads."""
    rig = replace(rig, rounds=2 * rig.rounds)
    with rig.servers() as servers:
        _measure(rig, table, servers, "pinned")
    with on_cores({rig.server_core, *sched_getaffinity(0)}), ExitStack() as stack:
        servers = {name: stack.enter_context(Server(it)) for name, it in rig.binaries.items()}
        _measure(rig, table, servers, "nothing pinned")


def _measure(rig: Rig, table: Table, servers: Mapping[str, Server], placing: str) -> None:
    (command,) = {_load_script(server) for server in servers.values()}
    for pipeline in (1, 16):
        setup = f"pipeline {pipeline}, {placing}"
        cpu = table.row(f"script, {setup}: CPU", "µs", Kind.COST)
        latency = table.row(f"GET beside it, {setup}: p99", "ms", Kind.AMOUNT)
        run = partial(rig.hammer, command=command, keys=1, connections=CONNECTIONS)
        for name in rig.turns():
            load = run(servers[name], requests=1_600, pipeline=pipeline)
            cpu.record(name, load.cpu_per_request / 1e3)
            with Driver(servers[name], "probe", 990) as probe:
                probe.start()
                run(servers[name], requests=4_000, pipeline=pipeline)
                p99, _ = probe.stop()
            latency.record(name, p99 / 1e6)


def _load_script(server: Server) -> str:
    """Returns the command that runs it."""
    with server.connect() as connection:
        connection.call("EVAL", SET_OPTIONS, 1, KEYS[-1])
        digest = connection.call("SCRIPT", "LOAD", SCRIPT.read_text()).data.decode()
    data = json.dumps(DATA, separators=(",", ":"))
    return f"EVALSHA {digest} {len(KEYS)} {' '.join(KEYS)} jobs:mail: {data} 1800000000000"
