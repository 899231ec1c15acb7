"""The round trips, and the fixtures of `cargo test`."""

import argparse
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from durability import replay
from harness.peers import REDIS, VALKEY, Peer, cache_directory
from harness.resp import Connection
from harness.servers import Server, cargo_build
from interchange.data import FIXTURES, Command, bulk, dataset, describe, keys, play


class OldRedis(Peer):
    @property
    def prefix(self) -> Path:
        return cache_directory() / f"{self.name}-{self.version}"


OLD_PEERS = [OldRedis("redis", version) for version in ("6.2", "7.0", "7.2", "7.4")]
# Files with what only Redis 8.8 has.
SPECIAL_FIXTURES = {
    "array": "ARSET array 0 x",
    "module": "VADD vectors VALUES 2 1 1 element",
    "released": "XADD jobs 1-1 a 1; XADD jobs 2-1 a 2; XADD jobs IDMP producer id * a 3;"
    "XGROUP CREATE jobs workers 0; XREADGROUP GROUP workers ann COUNT 2 STREAMS jobs >;"
    "XNACK jobs workers FAIL IDS 1 1-1",
}


@contextmanager
def serve(binary: Path, folder: Path) -> Iterator[Connection]:
    with Server(binary, "--dir", str(folder)) as server, server.connect() as connection:
        while connection.pipeline([["DBSIZE"]])[0].data.startswith(b"LOADING"):
            pass
        yield connection


def expect_same(step: str, found: dict[str, object], expected: dict[str, object]) -> None:
    differing = sorted(key for key in found | expected if found.get(key) != expected.get(key))
    if differing:
        key = differing[0]
        shown, wanted = (str(side.get(key))[:2000] for side in (found, expected))
        sys.exit(
            f"{step}: {len(differing)} keys differ, such as {key}\n{shown}\nexpected\n{wanted}"
        )
    print(f"{step}: {len(found)} keys are the same")


def migrate(source: Connection, target: Connection, version: str) -> None:
    """Replace all that `target` holds, through DUMP and RESTORE."""
    target.call("FLUSHALL")
    for database, key in keys(source):
        deadline = source.call("PEXPIRETIME" if version >= "7.0" else "PTTL", key)
        options = ["ABSTTL"] if version >= "7.0" else []
        payload = source.call("DUMP", key).data
        target.call("SELECT", database)
        target.call("RESTORE", key, max(0, int(deadline.data)), payload, *options)
    if version >= "7.0":
        target.call("FUNCTION", "RESTORE", source.call("FUNCTION", "DUMP").data, "FLUSH")


def round_trips(ours: Path, peer: Peer, folder: Path) -> None:
    # Valkey has hash-field TTLs too, but does not read Redis's form of them.
    version, name = "7.2" if peer is VALKEY else peer.version, f"{peer.name} {peer.version}"
    with serve(peer.program(), folder) as theirs:
        play(theirs, [*dataset(version), *bulk()])
        expected = describe(theirs, version)
        theirs.call("SAVE")
        with serve(ours, folder) as mine:
            expect_same(f"snapshot from {name}", describe(mine, version), expected)
            migrate(theirs, mine, version)
            expect_same(f"DUMP from {name}", describe(mine, version), expected)
            if peer in OLD_PEERS:
                # These have the few lengths over which old and new servers disagree.
                for key in ("edges", "big:edges"):
                    mine.call("DEL", key)
                    del expected[f"0 {key}"]
            migrate(mine, theirs, version)
            expect_same(f"DUMP to {name}", describe(theirs, version), expected)
            mine.call("SAVE")
    with serve(peer.program(), folder) as theirs:
        expect_same(f"snapshot to {name}", describe(theirs, version), expected)


def write_fixture(peer: Peer, name: str, commands: list[Command]) -> None:
    with tempfile.TemporaryDirectory() as folder, serve(peer.program(), Path(folder)) as theirs:
        play(theirs, [*commands, ["SAVE"]])
        shutil.copy(Path(folder) / "dump.rdb", FIXTURES / f"{name}.rdb")


def write_log_fixture(binary: Path, name: str, version: str) -> None:
    """A base with the dataset, and the commands that follow it."""
    with tempfile.TemporaryDirectory() as folder, replay.serve(binary, Path(folder)) as (_, theirs):
        play(theirs, [*dataset(version), ["BGREWRITEAOF"]])
        replay.await_rewrite(theirs)
        play(theirs, list(dataset(version, "appended.txt")))
        files, target = Path(folder) / "appendonlydir", FIXTURES / "logs" / name
        shutil.rmtree(target, ignore_errors=True)
        shutil.copytree(files if files.exists() else folder, target)


def main() -> None:
    parser = argparse.ArgumentParser(
        description="Fill Redis and Valkey with every type, move the data to cachesrv and back "
        "through snapshots and through DUMP and RESTORE, and compare it at each step."
    )
    parser.add_argument("--binary", type=Path, help="the cachesrv to test (default: build one)")
    parser.add_argument("--old", action="store_true", help="also Redis 6.2, 7.0, 7.2 and 7.4")
    parser.add_argument(
        "--write-fixtures", action="store_true", help="only renew the files that `cargo test` loads"
    )
    options = parser.parse_args()
    peers = [*(OLD_PEERS if options.old else []), REDIS, VALKEY]
    if options.write_fixtures:
        for peer in peers:
            write_fixture(peer, f"{peer.name}-{peer.version}", list(dataset(peer.version)))
            write_log_fixture(peer.program(), f"{peer.name}-{peer.version}", peer.version)
        for name, lines in SPECIAL_FIXTURES.items():
            write_fixture(REDIS, name, [[*line.split()] for line in lines.split(";")])
        return
    ours = options.binary or cargo_build("--bin", "cachesrv")
    for peer in peers:
        with tempfile.TemporaryDirectory() as folder:
            round_trips(ours, peer, Path(folder))
