"""scripts/compat --log: a server that replays an episode's log must end with the writer's data."""

import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import takewhile
from operator import eq
from pathlib import Path
from random import Random

from differential.episode import Episode
from differential.generator import Generator
from differential.player import Player
from harness.peers import REDIS
from harness.resp import Connection
from harness.servers import Server, StartError
from interchange.data import describe

FLAGS = ("--appendonly", "yes", "--hz", "500")
SHOWN = 600
# No command in a log says when a consumer was last seen.
UNLOGGED = ("seen-time", "active-time")


@contextmanager
def serve(binary: Path, folder: Path, *flags: str) -> Iterator[tuple[Server, Connection]]:
    """A server with its log in `folder`, once it has loaded that."""
    with Server(binary, "--dir", str(folder), *FLAGS, *flags) as server, server.connect() as main:
        while main.info("persistence")["loading"] == "1":
            time.sleep(0.001)
        yield server, main


def await_rewrite(connection: Connection) -> None:
    fields = ("aof_rewrite_in_progress", "aof_rewrite_scheduled")
    while "1" in map(connection.info("persistence").get, fields):
        time.sleep(0.002)


def run(generator: Generator, ours: Path, seed: int, count: int) -> int:
    """Returns the number of differences. Redis writes every third log."""
    began, redis = time.monotonic(), REDIS.program()
    sent = episodes = failures = 0
    while sent < count:
        episode = generator.episode(Random(f"{seed}/{episodes}"))
        writer = redis if episodes % 3 == 2 else ours
        for problem in _problems(episode, writer, [redis, ours], rewrites=episodes % 2 == 1):
            print(f"Episode {episodes}, written by {writer.name}: {problem}\n", flush=True)
            failures += 1
        episodes += 1
        sent += sum(map(len, episode))
    seconds = time.monotonic() - began
    print(f"{sent:,} commands replayed in {seconds:.0f} s with seed {seed}: {failures} differences")
    return failures


def _problems(episode: Episode, writer: Path, readers: list[Path], rewrites: bool) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name) / "written"
        folder.mkdir()
        with serve(writer, folder) as (server, main), ExitStack() as stack:
            player, half = Player(server, 2, {}, stack), len(episode) // 2
            player.play(episode[:half])
            if rewrites:
                main.pipeline([["BGREWRITEAOF"]])
            player.play(episode[half:])
            await_rewrite(main)
            expected = _contents(main)
        # The writer has been killed, so the log has only what it wrote before it replied.
        manifest = folder / "appendonlydir/appendonly.aof.manifest"
        check = [REDIS.program("check-aof"), manifest]
        checked = subprocess.run(check, capture_output=True, text=True, check=False)
        if checked.returncode:
            yield f"redis-check-aof says {checked.stdout}"
        for reader in readers:
            copy = shutil.copytree(folder, Path(name) / reader.name)
            try:
                with serve(reader, copy) as (_, main):
                    found = _contents(main)
            except StartError as error:
                yield str(error)
                continue
            if reader == writer == REDIS.program():
                # Its log lacks a few changes to consumer groups, so what it loads is the measure.
                expected = found
            for key in sorted(found | expected):
                if (got := found.get(key)) != (wanted := expected.get(key)):
                    start = max(
                        0, sum(takewhile(bool, map(eq, str(got), str(wanted)))) - SHOWN // 2
                    )
                    sides = [str(side)[start : start + SHOWN] for side in (got, wanted)]
                    yield f"{reader.name} has at {key}\n{sides[0]}\nin place of\n{sides[1]}"


def _contents(connection: Connection) -> dict[str, object]:
    found = describe(connection, REDIS.version, range(16), without=UNLOGGED)
    libraries = connection.call("FUNCTION", "LIST", "WITHCODE").items
    return found | {"functions": sorted(library.items[-1] for library in libraries)}
