"""scripts/crash: kill the server again and again, and check what each restart finds."""

import argparse
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from random import Random

from durability.replay import serve
from harness.resp import Argument, Connection, ServerError
from harness.servers import cargo_build

WRITERS = 4
LONGEST_LIFE_SECONDS = 0.08
FILLER_KEYS = 300
EAGER_REWRITES = ("--auto-aof-rewrite-min-size", "1", "--auto-aof-rewrite-percentage", "20")
SCRIPT = (
    "redis.call('INCR', KEYS[1]) redis.call('SET', KEYS[2], ARGV[1]) redis.call('INCR', KEYS[3])"
)


@dataclass
class Writer:
    """Each step adds one to `single`, or to both `left` and `right` as one."""

    name: str
    random: Random
    sent: int = 0
    answered: int = 0

    def write(self, connection: Connection) -> None:
        with connection, suppress(OSError):
            while True:
                steps = [self._step() for _ in range(self.random.randint(1, 8))]
                self.sent += len(steps)
                connection.send(command for step in steps for command in step)
                for step in steps:
                    if errors := [it for it in [connection.read() for _ in step] if it.is_error]:
                        raise ServerError(str(errors[0]))
                    self.answered += 1

    def check(self, connection: Connection) -> None:
        counts = connection.call("MGET", *map(self._key, ("single", "left", "right"))).items
        single, left, right = (int(count.data or 0) for count in counts)
        if left != right:
            sys.exit(f"{self.name} has half a transaction or script: {left} and {right}")
        if not self.answered <= single + left <= self.sent:
            sys.exit(f"{self.name} has {single + left} writes, not {self.answered} to {self.sent}")
        self.sent = self.answered = single + left

    def _key(self, name: str) -> str:
        return f"{self.name}:{name}"

    def _step(self) -> list[list[Argument]]:
        left, right = self._key("left"), self._key("right")
        filler, text = f"filler:{self.random.randrange(FILLER_KEYS)}", self.random.randbytes(400)
        steps: list[list[list[Argument]]] = [
            [["INCR", self._key("single")]],
            [["MULTI"], ["INCR", left], ["SET", filler, text], ["INCR", right], ["EXEC"]],
            [["EVAL", SCRIPT, 3, left, filler, right, text]],
        ]
        return self.random.choice(steps)


def live_and_die(binary: Path, folder: Path, writers: list[Writer], random: Random) -> None:
    policy = random.choice(["always", "everysec"])
    with (
        serve(binary, folder, "--appendfsync", policy, *EAGER_REWRITES) as (server, main),
        ThreadPoolExecutor(WRITERS) as pool,
    ):
        for writer in writers:
            writer.check(main)
        work = [pool.submit(writer.write, server.connect()) for writer in writers]
        try:
            time.sleep(random.uniform(0, LONGEST_LIFE_SECONDS))
            if random.random() < 0.5:
                main.pipeline([["BGREWRITEAOF"]])
                time.sleep(random.expovariate(100))
        finally:
            server.process.kill()
        for each in work:
            each.result()


def main() -> None:
    parser = argparse.ArgumentParser(
        description="Kill cachesrv at random moments, with writes, transactions, scripts and "
        "rewrites under way. Each restart must have every answered write, and half of nothing."
    )
    parser.add_argument("--binary", type=Path, help="the cachesrv to test (default: build one)")
    parser.add_argument("--kills", type=int, default=400, help="default: %(default)s")
    parser.add_argument("--seconds", type=int, default=60, help="at most (default: %(default)s)")
    parser.add_argument("--seed", type=int, default=1, help="default: %(default)s")
    options = parser.parse_args()
    binary = options.binary or cargo_build("--bin", "cachesrv")
    random, deadline = Random(options.seed), time.monotonic() + options.seconds
    writers = [Writer(f"writer{n}", Random(random.random())) for n in range(WRITERS)]
    kills = in_rewrite = 0
    with tempfile.TemporaryDirectory() as name:
        folder, files = Path(name), set[Path]()
        while kills < options.kills and time.monotonic() < deadline:
            live_and_die(binary, folder, writers, random)
            before, files = files, set((folder / "appendonlydir").iterdir())
            kills += 1
            in_rewrite += len(files) > 3 and files != before
        with serve(binary, folder) as (_, connection):
            for writer in writers:
                writer.check(connection)
    writes = sum(writer.answered for writer in writers)
    print(f"{kills} kills, {in_rewrite} during a rewrite, and {writes:,} writes: none was lost")
