"""What a request costs the server."""

import json
import os
import subprocess
from dataclasses import replace

from benchmark.rig import (
    CONNECTIONS,
    GET,
    PIPELINE,
    SET_EX,
    TTL,
    VALUE,
    Rig,
    cpu_per_request,
    fill,
    send,
    sender,
)
from benchmark.table import OURS, Kind, Table
from harness.servers import ROOT

RELEASE_LOCK = """
if redis.call('GET', KEYS[1]) ~= ARGV[1] then return 0 end
return redis.call('DEL', KEYS[1])
"""


def speed(rig: Rig, table: Table) -> None:
    """redis-benchmark on 50 connections picks at random from 1M keys of 16 bytes, with 64-byte
    values and a TTL. CPU is the server's user and system time per request. Requests per second are
    also limited by the load generator's single core. PING shows the cost of a request that touches
    no key."""
    # These rounds are short, and the machine's noise is as large as the margins.
    rig = replace(rig, rounds=3 * rig.rounds)
    keys = rig.scaled(1_000_000)
    with rig.servers() as servers:
        for server in servers.values():
            fill(server, keys)
        for pipeline, requests in ((PIPELINE, 1_000_000), (1, 60_000)):
            for label, command in (("GET", GET), ("SET EX", SET_EX)):
                cpu = table.row(f"{label}, pipeline {pipeline}: CPU", "ns", Kind.COST)
                rate = table.row(f"{label}, pipeline {pipeline}: requests", "per s", Kind.RATE)
                for name in rig.turns():
                    load = rig.hammer(
                        servers[name], command, requests=requests, keys=keys, pipeline=pipeline
                    )
                    cpu.record(name, load.cpu_per_request)
                    rate.record(name, load.requests_per_second)
        floor = table.row(f"PING, pipeline {PIPELINE}: CPU", "ns", Kind.COST)
        for name in rig.turns():
            load = rig.hammer(servers[name], "PING", requests=500_000, keys=keys)
            floor.record(name, load.cpu_per_request)


def eviction(rig: Rig, table: Table) -> None:
    """SET EX of new keys at pipeline 32 on 50 connections, with `maxmemory` at 100 MB and full. The
    peers run `allkeys-lru` in both rows."""
    limit = ("--maxmemory", str(rig.memory_limit), "--maxmemory-policy")
    lru = table.row("SET while evicting, allkeys-lru: CPU", "ns", Kind.COST)
    adaptive = table.row("SET while evicting, allkeys-adaptive: CPU", "ns", Kind.COST)
    with (
        rig.servers(*limit, "allkeys-lru") as servers,
        rig.server(OURS, *limit, "allkeys-adaptive") as adaptive_server,
    ):
        runs = {name: [(server, [lru, adaptive])] for name, server in servers.items()}
        runs[OURS] = [(servers[OURS], [lru]), (adaptive_server, [adaptive])]
        for server in (*servers.values(), adaptive_server):
            fill(server, rig.memory_limit // 70)
        for turn, name in enumerate(rig.turns()):
            command = f"SET {turn:03}:{{n}} {VALUE} {TTL}"
            for server, rows in runs[name]:
                driver = sender(server, command, rig.scaled(600_000), connections=CONNECTIONS)
                cost = cpu_per_request(server, driver)
                for row in rows:
                    row.record(name, cost)


def commands(rig: Rig, table: Table) -> None:
    """Pipeline 32 on 50 connections. Each collection is one key, as in redis-benchmark's own
    tests, with members drawn from 100,000. MGET reads ten of 100,000 keys. The script checks a
    lock's token and deletes the lock, which is held every time."""
    keys = rig.scaled(100_000)
    loads = {
        "HSET": (f"HSET hash field:__rand_int__ {VALUE}", 500_000),
        "LPUSH": (f"LPUSH list {VALUE}", 500_000),
        "LPOP": ("LPOP list", 500_000),
        "SADD": ("SADD set member:__rand_int__", 500_000),
        "ZADD": ("ZADD zset __rand_int__ member:__rand_int__", 300_000),
        "MGET": ("MGET" + " key:__rand_int__" * 10, 100_000),
        "XADD": (f"XADD stream * field {VALUE}", 300_000),
    }
    with rig.servers() as servers:
        for server in servers.values():
            fill(server, keys)
        for label, (command, requests) in loads.items():
            row = table.row(f"{label}: CPU", "ns", Kind.COST)
            for name in rig.turns():
                load = rig.hammer(servers[name], command, requests=requests, keys=keys)
                row.record(name, load.cpu_per_request)

        row = table.row("EVALSHA of a lock release: CPU", "ns", Kind.COST)
        for name in rig.turns():
            server = servers[name]
            with server.connect() as connection:
                digest = connection.call("SCRIPT", "LOAD", RELEASE_LOCK).data.decode()
            send(server, f"SET lock:{{n}} token {TTL}", keys)
            release = f"EVALSHA {digest} 1 lock:{{n}} token"
            driver = sender(server, release, keys, connections=CONNECTIONS)
            row.record(name, cpu_per_request(server, driver))


def tracking(rig: Rig, table: Table) -> None:
    """Extra CPU per request with `doctor-tracking` or `latency-tracking` on, compared with off, at
    pipeline 32 among 1M keys. Each round measures on and off in the same process. The misses run
    first, so that writes have recent misses to be checked against."""
    keys = rig.scaled(1_000_000)
    loads = [
        ("doctor-tracking", "GET, missing", "GET nil:__rand_int__"),
        ("doctor-tracking", "GET", GET),
        ("doctor-tracking", "SET EX", SET_EX),
        ("latency-tracking", "GET", GET),
    ]
    with rig.server(OURS) as server, server.connect() as connection:
        fill(server, keys)
        for setting, label, command in loads:
            row = table.row(f"{setting}, {label}: added CPU", "%", Kind.NOTE)
            # The difference is far smaller than the noise in any one pair.
            for pair in range(50 * rig.rounds):
                cost = {}
                for value in ("yes", "no") if pair % 2 else ("no", "yes"):
                    connection.call("CONFIG", "SET", setting, value)
                    load = rig.hammer(server, command, requests=200_000, keys=keys)
                    cost[value] = load.cpu_per_request
                row.record(OURS, 100 * (cost["yes"] / cost["no"] - 1))
            connection.call("CONFIG", "SET", setting, "yes")


def threads(rig: Rig, table: Table) -> None:
    """The engine is called in process, with no sockets. This covers parsing, locks, lookups and
    replies, in pipelines of 32. Runs with one thread and with two alternate."""
    cores = {rig.server_core, *os.sched_getaffinity(0)}
    pinned = ["taskset", "--cpu-list", ",".join(map(str, cores))]
    bench = ["cargo", "bench", "--quiet", "--locked", "--bench", "threads"]
    output = subprocess.check_output([*pinned, *bench], cwd=ROOT, text=True)
    for result in map(json.loads, output.splitlines()):
        load, one, two = result["load"], result["one_thread"], result["two_threads"]
        table.row(f"{load}: one thread", "M per s", Kind.NOTE).record(OURS, one / 1e6)
        table.row(f"{load}: two threads", "× one", Kind.NOTE).record(OURS, two / one)
