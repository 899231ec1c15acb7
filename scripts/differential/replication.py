"""One server follows another through the episodes, and must end with the same data."""

import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack
from pathlib import Path
from random import Random

from differential import contents
from differential.episode import MAIN, Episode
from differential.family import Family
from differential.generator import Generator
from differential.player import Player
from harness.resp import Argument, Connection
from harness.servers import Server

FLAGS = ("--hz", "500", "--repl-diskless-sync-delay", "0")
PATIENCE_SECONDS = 20
CROWD = 4
CROWD_FAMILIES = {"strings", "hashes", "lists", "sets", "sorted_sets", "streams", "keys", "expiry"}
"""Others change a connection or the server, which a crowd must share."""
ROOM_BYTES = 400_000


class Pair:
    def __init__(self, primary: Server, replica: Server) -> None:
        self.primary, self.replica = primary, replica

    def sync_anew(self) -> None:
        with self.replica.connect() as replica:
            replica.call("REPLICAOF", "NO", "ONE")
            replica.call("FLUSHALL")
            replica.call("REPLICAOF", "127.0.0.1", self.primary.port)

    def break_link(self) -> None:
        with self.primary.connect() as primary:
            primary.call("CLIENT", "KILL", "TYPE", "replica")

    def difference(self) -> str | None:
        """Keys go on expiring, so a difference counts only if it stays."""
        with self.primary.connect() as primary, self.replica.connect() as replica:
            for _ in range(3):
                if not self._catch_up(primary, replica):
                    return f"The replica does not catch up. Its log:\n{self.replica.log_tail()}"
                found = contents.first_difference(contents.read(primary), contents.read(replica))
                if found is None:
                    return None
                time.sleep(0.2)
        return found

    def _catch_up(self, primary: Connection, replica: Connection) -> bool:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            ahead, behind = primary.info("replication"), replica.info("replication")
            if behind["master_link_status"] == "up" and all(
                ahead[field] == behind[field] for field in ("master_replid", "master_repl_offset")
            ):
                return True
            time.sleep(0.002)
        return False


def run(
    programs: list[tuple[Path, list[str]]],
    families: Mapping[str, Family],
    chosen: list[str],
    seed: int,
    count: int,
) -> int:
    """Two thirds of the commands come from one client at a time, and the rest from a crowd."""
    began, sent, rounds = time.monotonic(), 0, 0
    alone = Generator(families, chosen)
    together = Generator(families, [name for name in chosen if name in CROWD_FAMILIES] or ["keys"])
    cursors = {name.encode(): at for f in families.values() for name, at in f.cursors.items()}
    servers = [Server(program, *FLAGS, *flags) for program, flags in programs]
    with servers[0] as primary, servers[1] as replica:
        pair = Pair(primary, replica)
        pair.sync_anew()
        found = pair.difference()
        while sent < count and not found:
            random = Random(f"{seed}/{rounds}")
            rounds += 1
            if sent < count * 2 / 3:
                episodes = [alone.episode(random)]
                with ExitStack() as stack:
                    player = Player(primary, 2, cursors, stack)
                    # Valkey 9.1 stops answering some episodes that come as one pipeline.
                    for steps in episodes[0]:
                        player.play([steps])
            else:
                episodes = [_with_churn(together.episode(random), random) for _ in range(CROWD)]
                _play_together(pair, episodes, random)
            sent += sum(len(steps) for episode in episodes for steps in episode)
            found = pair.difference()
            if not found and rounds % 10 == 0:
                pair.sync_anew()
                found = pair.difference()
    if found:
        print(f"In round {rounds}: {found}")
    seconds, failures = time.monotonic() - began, int(found is not None)
    print(f"{sent:,} commands in {seconds:.0f} s with seed {seed}: {failures} differences")
    return failures


def _with_churn(episode: Episode, random: Random) -> Episode:
    """Adds waits that other clients end, keys and fields that expire at once, and ballast."""
    churned: Episode = []
    for steps in episode:
        if steps and all(step.client == MAIN and step.name[:5] != b"FLUSH" for step in steps):
            key, millis = f"churn:{random.randrange(4)}", random.randint(1, 20)
            line = random.choice(
                [
                    f"BLMOVE {key}:list churn:0:list LEFT RIGHT 0.002",
                    f"BZPOPMIN {key}:scores 0.002",
                    f"RPUSH {key}:list {millis}",
                    f"ZADD {key}:scores {millis} {millis}",
                    f"PEXPIRE {key}:list {millis}",
                    f"SET {key} 1 NX PX {millis}",
                    f"INCR {key}",
                    f"HINCRBY {key}:hash {millis % 3} 1",
                    f"HPEXPIRE {key}:hash {millis} FIELDS 1 {millis % 3}",
                    f"SETRANGE ballast:{random.randrange(1000)} 10000 x",
                ]
            )
            churned += [steps, [steps[0]._replace(command=tuple(line.encode().split()))]]
    return churned


def _play_together(pair: Pair, episodes: list[Episode], random: Random) -> None:
    def play(connection: Connection, episode: Episode) -> None:
        for steps in episode:
            connection.pipeline([step.command for step in steps])

    with ExitStack() as stack:
        control, *crowd = [stack.enter_context(pair.primary.connect()) for _ in range(CROWD + 1)]
        unblock: list[list[Argument]] = [
            ["CLIENT", "UNBLOCK", each.call("CLIENT", "ID").data] for each in crowd
        ]
        control.call("FLUSHALL")
        limit = int(control.info("memory")["used_memory"]) + ROOM_BYTES
        control.call("CONFIG", "SET", "maxmemory", limit, "maxmemory-policy", "allkeys-lru")
        threads = stack.enter_context(ThreadPoolExecutor(CROWD))
        players = [threads.submit(play, *each) for each in zip(crowd, episodes, strict=True)]
        mishap = random.choice([pair.sync_anew, pair.break_link, None, None])
        while wait(players, 0.03).not_done:
            # An episode may wait for ever, for what another client has taken.
            control.pipeline(unblock)
            if mishap:
                mishap()
                mishap = None
        for player in players:
            player.result()
        control.call("CONFIG", "SET", "maxmemory", 0)
