"""What compression gains and costs on real values."""

import tempfile
from statistics import mean

from benchmark import records, traces
from benchmark.driver import Driver
from benchmark.meters import MB, cpu_nanoseconds
from benchmark.rig import Rig, probing
from benchmark.sections.misses import fixed_overhead
from benchmark.table import OURS, Kind, Table
from harness.servers import Server

RATE = 20_000
TRACE_REQUESTS = 200_000


def compression(rig: Rig, table: Table) -> None:
    """cachesrv has `compression yes`. The values are real, and none is used for two keys: a JSON
    record for each package in Debian's index (about 900 bytes), and the HTML pages of the Rust
    toolchain's docs (11 KB on average, and up to 8 MB). One connection writes them in random order
    under `allkeys-lru`, at up to 20,000 a second, and keys are counted during the last third. At
    100 MB there are too few records, and the pages run out before cachesrv is full. The first
    200,000 requests of each trace are replayed once, unpipelined, as a GET and after a miss a SET
    of a JSON record. Their limits and policies are as for the miss ratio."""
    packages = records.debian_packages()
    with records.file_of(packages[: rig.scaled(len(packages))]) as file:
        for name in rig.turns():
            _fill(rig, table, name, file, "JSON records", 10)
        for name in rig.turns():
            with (
                _cache(rig, name, 10) as server,
                Driver(server, "fill", file, RATE) as driver,
                probing(table, name, server, "while JSON records are written"),
            ):
                driver.run()
    pages = records.rust_docs()
    with records.file_of(pages[: rig.scaled(len(pages))]) as file:
        for megabytes in (10, 100):
            for name in rig.binaries:
                _fill(rig, table, name, file, "HTML pages", megabytes)
    _random_bytes(rig, table)
    with records.file_of(packages) as file:
        _traces(rig, table, file)


def _cache(rig: Rig, name: str, megabytes: int, compresses: bool = True) -> Server:
    flags = ["--maxmemory", str(megabytes * MB), "--maxmemory-policy", "allkeys-lru"]
    return rig.server(name, *flags, *(["--compression", "yes"] * (compresses and name == OURS)))


def _fill(rig: Rig, table: Table, name: str, file: str, what: str, megabytes: int) -> None:
    with _cache(rig, name, megabytes) as server, Driver(server, "fill", file, RATE) as driver:
        (held,) = driver.run()
    table.row(f"{what} held in {megabytes} MB", "keys", Kind.CAPACITY).record(name, held)


def _random_bytes(rig: Rig, table: Table) -> None:
    count = rig.scaled(50_000)
    with records.file_of(records.noise([900] * count)) as file:
        for _ in range(rig.rounds):
            results = []
            for compresses in (True, False):
                with (
                    _cache(rig, OURS, 10, compresses) as server,
                    Driver(server, "fill", file, RATE) as driver,
                ):
                    before = cpu_nanoseconds(server)
                    (held,) = driver.run()
                    results.append((held, cpu_nanoseconds(server) - before))
            for measure, on, off in zip(("held", "CPU"), *results, strict=True):
                row = table.row(f"random bytes: {measure}", "× `compression no`", Kind.NOTE)
                row.record(OURS, on / off)


def _traces(rig: Rig, table: Table, values: str) -> None:
    ratios: dict[str, list[float]] = {"misses": [], "CPU": []}
    for path in rig.traces:
        trace = traces.read(path)[: rig.scaled(TRACE_REQUESTS)]
        with tempfile.NamedTemporaryFile("w") as file:
            print(*trace, sep="\n", file=file, flush=True)
            for megabytes in (1, 4):
                label = f"{path.name.split('.')[0]} in {megabytes} MB"
                misses = table.row(f"{label}: misses", "%", Kind.AMOUNT)
                cpu = table.row(f"{label}: CPU", "ns a request", Kind.AMOUNT)
                for name in rig.binaries:
                    missed, held, nanoseconds = _replay(rig, name, values, file.name, megabytes)
                    if name != OURS:
                        missed = min(missed, traces.exact_lru_misses(trace, held))
                    misses.record(name, 100 * missed / len(trace))
                    cpu.record(name, nanoseconds / len(trace))
                for measure, row in (("misses", misses), ("CPU", cpu)):
                    ratios[measure] += [] if row.ratio is None else [row.ratio]
    for measure, each in ratios.items():
        if each:
            summary = table.row(
                f"mean {measure} on the traces", "% of the better peer's", Kind.NOTE
            )
            summary.record(OURS, 100 * mean(each))


def _replay(rig: Rig, name: str, values: str, trace: str, megabytes: int) -> list[int]:
    own = ["allkeys-adaptive", "compression", "yes"] if name == OURS else ["allkeys-lfu"]
    with rig.server(name) as server:
        limit = fixed_overhead(server) + megabytes * MB
        with server.connect() as connection:
            connection.call("CONFIG", "SET", "maxmemory", limit, "maxmemory-policy", *own)
        with Driver(server, "read-through", values, trace) as driver:
            before = cpu_nanoseconds(server)
            return [*driver.run(), cpu_nanoseconds(server) - before]
