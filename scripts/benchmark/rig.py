"""The servers under test and the loads to put on them. Every server gets the same of both."""

import csv
import string
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from random import Random
from typing import NamedTuple

from benchmark.driver import Driver
from benchmark.meters import MB, cpu_nanoseconds
from benchmark.table import Kind, Table
from harness.peers import REDIS
from harness.servers import Server

CONNECTIONS = 50
PIPELINE = 32
FILL_PIPELINE = 128
UNTIL_STOPPED = 10**9


@cache
def value_of(size: int) -> str:
    """Random letters, so that a snapshot can't compress them away."""
    return "".join(Random(size).choices(string.ascii_letters, k=size))


VALUE = value_of(64)
TTL = "EX 3600"

# Both tools write 12 digits, which makes a key 16 bytes.
GET = "GET key:__rand_int__"
SET_EX = f"SET key:__rand_int__ {VALUE} {TTL}"


class Load(NamedTuple):
    cpu_per_request: float
    requests_per_second: float


@dataclass(frozen=True)
class Rig:
    binaries: Mapping[str, Path]
    server_core: int
    rounds: int
    scale: float
    traces: Sequence[Path]
    commands: frozenset[str]
    """The only ones that the `calls` section measures, if there are any."""

    def scaled(self, count: int) -> int:
        return max(1, round(count * self.scale))

    @property
    def memory_limit(self) -> int:
        """100 MB at full scale, and always more than an empty peer takes."""
        return self.scaled(95 * MB) + 5 * MB

    def server(self, name: str, *flags: str) -> Server:
        return Server(self.binaries[name], *flags, core=self.server_core)

    @contextmanager
    def servers(self, *flags: str) -> Iterator[dict[str, Server]]:
        with ExitStack() as stack:
            yield {name: stack.enter_context(self.server(name, *flags)) for name in self.binaries}

    def turns(self) -> Iterator[str]:
        """Every server once per round. Each round starts with another, so none is always first."""
        names = list(self.binaries)
        for round_number in range(self.rounds):
            first = round_number % len(names)
            yield from names[first:] + names[:first]

    def fresh_servers(self, *flags: str) -> Iterator[tuple[str, Server]]:
        """A new process for every turn."""
        for name in self.turns():
            with self.server(name, *flags) as server:
                yield name, server

    def hammer(
        self,
        server: Server,
        command: str,
        *,
        requests: int,
        keys: int,
        pipeline: int = PIPELINE,
        connections: int = CONNECTIONS,
    ) -> Load:
        """Run redis-benchmark, which puts a number below `keys` for each `__rand_int__`."""
        # It counts whole pipelines, and has one under way on every connection.
        wave = connections * pipeline
        requests = max(1, self.scaled(requests) // wave) * wave
        options = f"-p {server.port} -c {connections} -P {pipeline} -n {requests} -r {keys} --csv"
        arguments = [str(REDIS.program("benchmark")), *options.split(), *command.split()]
        before = cpu_nanoseconds(server)
        output = subprocess.check_output(arguments, text=True, timeout=300)
        cpu = cpu_nanoseconds(server) - before
        # The first column is the command, whose own quotes are not escaped.
        (result,) = csv.DictReader(output.replace(" ".join(command.split()), "").splitlines())
        return Load(cpu / requests, float(result["rps"]))


def sender(
    server: Server,
    command: str,
    count: int,
    *,
    connections: int = 1,
    pipeline: int = PIPELINE,
    rate: int = 0,
) -> Driver:
    """Our own driver, whose placeholders are listed in load/template.rs."""
    return Driver(server, "send", connections, pipeline, count, rate, *command.split())


def send(server: Server, command: str, count: int, *, rate: int = 0) -> None:
    with sender(server, command, count, pipeline=1 if rate else FILL_PIPELINE, rate=rate) as driver:
        driver.run()


def fill(server: Server, keys: int, value: str = VALUE, expiry: str = TTL) -> None:
    send(server, f"SET key:{{n}} {value} {expiry}", keys)


def cpu_per_request(server: Server, driver: Driver) -> float:
    """Not counting what it costs to connect."""
    with driver:
        before = cpu_nanoseconds(server)
        (sent,) = driver.run()
        return (cpu_nanoseconds(server) - before) / sent


@contextmanager
def probing(table: Table, name: str, server: Server, during: str) -> Iterator[None]:
    """Record how long a GET takes while the block runs."""
    with Driver(server, "probe", 999) as probe:
        probe.start()
        yield
        p999, longest = probe.stop()
    table.row(f"GET p99.9 {during}", "ms", Kind.AMOUNT).record(name, p999 / 1e6)
    table.row(f"longest GET {during}", "ms", Kind.AMOUNT).record(name, longest / 1e6)
