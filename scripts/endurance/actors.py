"""The clients. Each owns its keys, so that it knows what every reply must be.

The server evicts only keys with a TTL. So a key with none must never change by itself, and one
with a TTL may vanish whole, but may not change, come back or outlive its deadline.
"""

import socket
import struct
import time
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass
from random import Random

from endurance.checks import expect, plain, require
from endurance.models import MODELS, Model, Step, String, text
from harness.resp import Argument, Connection, encode
from harness.servers import Server

ACCOUNTS = [f"account:{number}" for number in range(20)]
RELAY = "return redis.call(ARGV[1], KEYS[1], unpack(ARGV, 2))"


class Actor:
    """Takes turns, over two connections."""

    def __init__(self, server: Server, rng: Random, stack: ExitStack) -> None:
        self.server, self.rng = server, rng
        self.tally: Counter[str] = Counter()
        self.first = stack.enter_context(server.connect())
        self.second = stack.enter_context(server.connect())

    def turn(self) -> None:
        raise NotImplementedError

    def check(self, expected: object, *command: Argument) -> None:
        expect(plain(self.first.call(*command)), expected, command)


@dataclass
class Key:
    name: str
    model: Model
    is_volatile: bool
    deadline: int = 0


def now_millis() -> int:
    return time.time_ns() // 1_000_000


class Owner(Actor):
    """Reads and writes every type, plainly and through a script, and more than fits."""

    def __init__(self, server: Server, rng: Random, stack: ExitStack) -> None:
        super().__init__(server, rng, stack)
        prefix = rng.randbytes(4).hex()
        self.groups = [
            [Key(f"{prefix}:kept:{n}", MODELS[n % len(MODELS)](), False) for n in range(30)],
            [Key(f"{prefix}:hot:{n}", MODELS[n % len(MODELS)](), True) for n in range(300)],
            [Key(f"{prefix}:cold:{n}", String(), True) for n in range(20_000)],
        ]

    def turn(self) -> None:
        rng = self.rng
        keys = [key for n, group in enumerate(self.groups) for key in rng.sample(group, 3**n + 1)]
        steps = [key.model.step(rng) for key in keys]
        sent_at = now_millis()
        deadlines = [sent_at + rng.choice([20, 500, 5000, 600_000, 600_000]) for _ in keys]
        plans = list(zip(keys, steps, deadlines, strict=True))
        requests = [self._requests(*plan) for plan in plans]
        self.first.send(request for batch in requests for request in batch)
        for (key, step, deadline), batch in zip(plans, requests, strict=True):
            reply = [self.first.read() for _ in batch][-1]
            if key.is_volatile:
                old_deadline, reply, _ = reply.items
                self._account_for(key, int(old_deadline.data), sent_at)
                key.deadline = deadline
            seen = plain(reply)
            arranged = step.arrange(seen) if step.arrange and isinstance(seen, list) else seen
            expect(arranged, step.apply(), [key.name, *step.words])
        self.tally["commands checked against the model"] += len(keys)

    def _requests(self, key: Key, step: Step, deadline: int) -> list[list[Argument]]:
        name, *rest = step.words
        request: list[Argument] = [name, key.name, *rest]
        if self.rng.random() < 0.05:
            self.tally["scripts"] += 1
            request = ["EVAL", RELAY, 1, key.name, *step.words]
        if not key.is_volatile:
            return [request]
        renewal: list[Argument] = ["PEXPIREAT", key.name, deadline]
        return [["MULTI"], ["PEXPIRETIME", key.name], request, renewal, ["EXEC"]]

    def _account_for(self, key: Key, seen_deadline: int, sent_at: int) -> None:
        absent, clock_slack = -2, 50
        if seen_deadline != absent:
            require(len(key.model) > 0, f"{key.name} came back")
            expect(seen_deadline, key.deadline, f"the deadline of {key.name}")
            require(sent_at < key.deadline + clock_slack, f"{key.name} outlived its deadline")
        elif key.model:
            self.tally["keys gone early" if now_millis() < key.deadline else "keys gone late"] += 1
            key.model.clear()


class Banker(Actor):
    """Moves money in transactions, so that the accounts add up to 0 at every moment."""

    def turn(self) -> None:
        (payer, payee), amount = self.rng.sample(ACCOUNTS, 2), self.rng.randrange(1000)
        transfer: list[list[Argument]] = [["DECRBY", payer, amount], ["INCRBY", payee, amount]]
        self.second.send([["MULTI"], *transfer, ["EXEC"]])
        check_accounts(self.first)
        expect(len([self.second.read() for _ in range(4)][-1].items), 2, "a transfer's replies")
        self.tally["transfers"] += 1


def check_accounts(connection: Connection) -> None:
    balances = connection.call("MGET", *ACCOUNTS).items
    expect(sum(int(balance.data or 0) for balance in balances), 0, "the sum of the accounts")


class Loader(Actor):
    """Ends a lease in each way while another client waits on it."""

    def turn(self) -> None:
        key, value = f"leased:{self.rng.randrange(100)}", text(self.rng, 100)
        ending = self.rng.choice(["fill", "delete", "release", "run out"])
        self.first.call("DEL", key)
        lease = 5 if ending == "run out" else 60_000
        state, _, token = self.first.call("CACHE.GET", key, "LEASE", lease).items
        expect(plain(state), "miss", key)
        self.second.send([["CACHE.GET", key, "WAIT", 60_000]])
        time.sleep(0.002)
        if ending == "fill":
            self.check("OK", "CACHE.SET", key, value, token.data)
            expect(plain(self.second.read()), ["hit", value, None], key)
        else:
            if ending == "delete":
                self.check(0, "DEL", key)
            elif ending == "release":
                self.check(1, "CACHE.RELEASE", key, token.data)
            state, _, next_token = self.second.read().items
            expect(plain(state), "miss", f"the waiter for {key} after a {ending}")
            expect(plain(self.second.call("CACHE.SET", key, value, next_token.data)), "OK", key)
            self.check(None, "CACHE.SET", key, "outdated", token.data)
        self.check(value, "GET", key)
        self.tally["leases"] += 1


class Consumer(Actor):
    """Blocks on one connection, and is served from the other."""

    def turn(self) -> None:
        job = text(self.rng, 100)
        ways: list[tuple[list[Argument], list[Argument], object]] = [
            (["BLPOP", "idle", "jobs", 0], ["RPUSH", "jobs", job], ["jobs", job]),
            (["BLMOVE", "jobs", "taken", "LEFT", "LEFT", 0], ["RPUSH", "jobs", job], job),
            (["BZPOPMIN", "ranked", 0], ["ZADD", "ranked", 1, job], ["ranked", job, "1"]),
            (["BLPOP", "idle", "0.003"], ["EXISTS", "jobs"], None),
        ]
        wait, serve, expected = self.rng.choice(ways)
        self.second.send([wait])
        time.sleep(0.002)
        self.check(int(expected is not None), *serve)
        expect(plain(self.second.read()), expected, wait)
        self.check(job if wait[0] == "BLMOVE" else None, "LPOP", "taken")
        self.tally["blocking commands"] += 1


class Publisher(Actor):
    """Subscribes, and gets every message once and in order."""

    def turn(self) -> None:
        channel = f"news:{self.rng.getrandbits(64)}"
        messages = [text(self.rng, 2000) for _ in range(5)]
        self.second.call("SUBSCRIBE", channel)
        for message in messages:
            self.check(1, "PUBLISH", channel, message)
        for message in messages:
            expect(plain(self.second.read()), ["message", channel, message], channel)
        expect(plain(self.second.call("UNSUBSCRIBE")), ["unsubscribe", channel, 0], channel)
        self.tally["messages"] += len(messages)


class Quitter(Actor):
    """Hangs up in the middle of things, which must leave nothing behind."""

    def turn(self) -> None:
        name = f"left:{self.rng.getrandbits(64)}"
        unfinished = [
            encode(["SET", "unwritten", "x" * 100_000])[:-5],
            b"MULTI\r\nSET unwritten 1\r\n",
            encode(["ECHO", "x" * 20_000]) * 3,
            f"WATCH {name}\r\n".encode(),
            f"BLPOP {name} 0\r\n".encode(),
            f"XREAD BLOCK 0 STREAMS {name} $\r\n".encode(),
            f"SUBSCRIBE {name}\r\nPSUBSCRIBE {name}*\r\n".encode(),
            f"HELLO 3\r\nCLIENT TRACKING ON\r\nGET {name}\r\n".encode(),
            f"CACHE.GET {name} LEASE 10\r\n".encode(),
            b"MONITOR\r\n",
        ]
        with self.server.connect() as connection:
            connection.socket.sendall(self.rng.choice(unfinished))
            time.sleep(self.rng.choice([0, 0.003]))
            reset_on_close = struct.pack("ii", self.rng.randrange(2), 0)
            connection.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, reset_on_close)
        self.check(0, "EXISTS", "unwritten")
        self.tally["disconnects"] += 1


CAST: list[type[Actor]] = [Owner, Owner, Banker, Loader, Consumer, Publisher, Quitter]
