"""The command line of scripts/soak."""

import argparse
import shutil
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import ExitStack
from pathlib import Path
from random import Random
from statistics import median
from threading import Event
from typing import NamedTuple

from endurance.actors import CAST, Actor, check_accounts
from endurance.checks import Fault, expect, require
from harness.resp import Connection, ServerError
from harness.servers import Server, StartError, cargo_build

MB = 1 << 20
MAXMEMORY = 8 * MB
FLAGS = ["--threads", "4", "--maxmemory", str(MAXMEMORY), "--maxmemory-policy", "volatile-lru"]
COMPRESSION = {"no": [], "yes": ["--compression", "yes"], "all": ["--test-compression", "yes"]}
REST_SECONDS = 0.02
SNAPSHOT_EVERY_SECONDS = 10
# A shorter run is still warming up at its end, so its resident memory proves nothing.
SHORTEST_TREND_SECONDS = 120


class Sample(NamedTuple):
    used: int
    resident: int


def sample(connection: Connection) -> Sample:
    memory = connection.info("memory")
    return Sample(int(memory["used_memory"]), int(memory["used_memory_rss"]))


def await_field(connection: Connection, field: str, expected: object) -> None:
    deadline = time.monotonic() + 30
    while (seen := connection.info("everything")[field]) != str(expected):
        require(time.monotonic() < deadline, f"{field} stays at {seen}, not {expected}")
        time.sleep(0.05)


def check_snapshot(connection: Connection, binary: Path, folder: Path) -> None:
    """Save under load, and have a second server load the file."""
    connection.call("BGSAVE")
    await_field(connection, "rdb_bgsave_in_progress", 0)
    expect(connection.info("persistence")["rdb_last_bgsave_status"], "ok", "BGSAVE")
    with tempfile.TemporaryDirectory(prefix="cachesrv-") as copy:
        shutil.move(folder / "dump.rdb", copy)
        with Server(binary, "--dir", copy) as heir, heir.connect() as loaded:
            expect(int(loaded.call("EXISTS", "soak").data), 1, "a key in the snapshot")
            check_accounts(loaded)


def play(actor: Actor, stop: Event) -> None:
    while not stop.wait(REST_SECONDS):
        actor.turn()


def load(
    server: Server, connection: Connection, options: argparse.Namespace, folder: Path
) -> tuple[list[Sample], Counter[str]]:
    """Run the clients, and sample the memory about once a second."""
    samples, stop, tally = [], Event(), Counter[str]()
    with ExitStack() as stack:
        seeds = Random(options.seed)
        actors = [role(server, Random(seeds.random()), stack) for role in CAST]
        pool = stack.enter_context(ThreadPoolExecutor(len(actors)))
        stack.callback(stop.set)
        playing = [pool.submit(play, actor, stop) for actor in actors]
        end = time.monotonic() + options.seconds
        while time.monotonic() < end and not wait(playing, 1, FIRST_EXCEPTION).done:
            samples.append(sample(connection))
            if len(samples) % SNAPSHOT_EVERY_SECONDS == 0:
                check_snapshot(connection, options.binary, folder)
                tally["snapshots saved and loaded"] += 1
    for player in playing:
        player.result()
    return samples, sum((actor.tally for actor in actors), tally)


def check_memory(samples: list[Sample], seconds: int) -> None:
    size = len(samples) // 4
    quarters = [samples[start : start + size] for start in range(0, 4 * size, size)]
    used = [median(it.used for it in quarter) / MB for quarter in quarters]
    resident = [median(it.resident for it in quarter) / MB for quarter in quarters]
    for name, medians in (("used", used), ("resident", resident)):
        print(f"{name} MB, the median of each quarter:", *[f"{it:.1f}" for it in medians])
    most = max(it.used for it in samples)
    require(most < 1.05 * MAXMEMORY, f"used_memory reached {most}, and the limit is {MAXMEMORY}")
    if seconds >= SHORTEST_TREND_SECONDS:
        require(resident[3] < 1.1 * resident[1], "resident memory keeps growing")


def soak(server: Server, options: argparse.Namespace, folder: Path) -> None:
    with server.connect() as connection:
        at_start = sample(connection).used
        connection.call("SET", "soak", "running")
        samples, tally = load(server, connection, options, folder)
        stats = connection.info("stats")
        for field in ("total_commands_processed", "expired_keys", "evicted_keys"):
            tally[field] = int(stats[field])
        tally["values compressed at the end"] = int(connection.info("memory")["compressed_values"])
        for name, count in tally.items():
            print(f"{count:>12,} {name}")
        check_memory(samples, options.seconds)
        require(tally["evicted_keys"] > 0, "nothing was evicted: run for longer")
        is_compressed = tally["values compressed at the end"] > 0
        expect(is_compressed, options.compression != "no", "whether values are compressed")
        require(tally["keys gone early"] <= tally["evicted_keys"], "keys were lost")

        await_field(connection, "connected_clients", 1)
        for field in ("blocked_clients", "tracking_clients", "pubsub_channels", "pubsub_patterns"):
            await_field(connection, field, 0)
        connection.call("FLUSHALL")
        await_field(connection, "used_memory", at_start)
        print(f"after FLUSHALL, used_memory is back at {at_start:,}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description="Run paced clients against a server on loopback: every type, expiry, "
        "eviction, scripts, leases, blocking, pub/sub, disconnects and snapshots. It fails on a "
        "wrong reply, on memory that grows, and on memory that FLUSHALL does not give back."
    )
    parser.add_argument("--seconds", type=int, default=600, help="default: %(default)s")
    parser.add_argument("--binary", type=Path, help="default: a release build of this tree")
    parser.add_argument("--seed", type=int, default=1, help="default: %(default)s")
    parser.add_argument(
        "--compression",
        choices=COMPRESSION,
        default="no",
        help="`yes` is the setting, and `all` compresses every string at once (default: no)",
    )
    options = parser.parse_args()
    if options.seconds < 3 * SNAPSHOT_EVERY_SECONDS:
        parser.error(f"--seconds must be at least {3 * SNAPSHOT_EVERY_SECONDS}")
    options.binary = options.binary or cargo_build("--release", "--bin", "cachesrv")
    with (
        tempfile.TemporaryDirectory(prefix="cachesrv-") as folder,
        Server(
            options.binary, "--dir", folder, *FLAGS, *COMPRESSION[options.compression]
        ) as server,
    ):
        try:
            soak(server, options, Path(folder))
        except (Fault, ServerError, StartError, OSError) as fault:
            sys.exit(f"FAILED: {fault}\n{server.log_tail()}")
