"""Plays an episode on one server and records the replies."""

import select
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from typing import NamedTuple

from differential.episode import MAIN, Episode, Step, Steps
from harness.resp import Connection, Reply, ServerError
from harness.servers import Server

REPLY_TIMEOUT_SECONDS = 10
MAX_PAGES = 10_000
AWAIT = b"AWAIT"
FENCE = b"end-of-frames"
CLOSED = Reply("(connection closed)")
WAITS = Reply("(it waits)")
ANSWERED = Reply("(it is answered at once)")
QUEUED = Reply("+", b"QUEUED")

Frames = tuple[Reply, ...]


class Exchange(NamedTuple):
    step: Step
    frames: Frames


class Breakdown(Exception):
    """The server hung, hung up, or refused a command that the player itself needs."""

    def __init__(self, step: Step, cause: Exception) -> None:
        super().__init__(f"{cause}, at {step}")
        self.step = step


class Player:
    """The connections of one episode, on a server that it empties first."""

    def __init__(
        self, server: Server, protocol: int, cursors: Mapping[bytes, int], stack: ExitStack
    ) -> None:
        self._server = server
        self._protocol = protocol
        self._cursors = cursors
        self._stack = stack
        self._sides: dict[int, Connection] = {}
        self._ids: dict[int, bytes] = {}
        self._in_transaction: set[int] = set()
        self.main = self._connect()
        self.main.call("FLUSHALL")

    def play(self, episode: Episode) -> list[Exchange]:
        try:
            return list(self._exchanges(episode))
        except (OSError, ServerError) as error:
            raise Breakdown(self._current, error) from error

    def listen(self, classes: str) -> Connection:
        self.main.call("CONFIG", "SET", "notify-keyspace-events", classes)
        listener = self._connect()
        listener.call("PSUBSCRIBE", "__*__:*")
        return listener

    def _connect(self) -> Connection:
        connection = self._stack.enter_context(self._server.connect(REPLY_TIMEOUT_SECONDS))
        self._greet(connection)
        return connection

    def _greet(self, connection: Connection) -> None:
        if self._protocol != 2:
            connection.call("HELLO", self._protocol)

    def _exchanges(self, episode: Episode) -> Iterator[Exchange]:
        batch: Steps = []
        for steps in episode:
            if all(step.client == MAIN and not self._starts_walk(step) for step in steps):
                batch += steps
            else:
                yield from self._pipeline(batch)
                yield from self._converse(steps)
                batch = []
        yield from self._pipeline(batch)

    def _pipeline(self, steps: Steps) -> Iterator[Exchange]:
        self.main.send(step.command for step in steps)
        for self._current in steps:
            yield Exchange(self._current, (self.main.read(),))

    def _converse(self, steps: Steps) -> Iterator[Exchange]:
        """One step at a time, so that the order across connections is certain."""
        blocked: Steps = []
        for step in steps:
            self._current = step
            if step.blocks:
                blocked.append(step)
                yield Exchange(step, (self._block(step),))
            elif step.name == AWAIT:
                (waiting,) = (each for each in blocked if each.client == step.client)
                blocked.remove(waiting)
                yield Exchange(waiting, (self._side(waiting).read(),))
            elif step.client != MAIN:
                yield Exchange(step, self._ask_side(step))
            elif self._starts_walk(step):
                yield Exchange(step, (self._walk(step),))
            else:
                yield from self._pipeline([step])
        for self._current in blocked:
            self.main.call("CLIENT", "UNBLOCK", self._ids[self._current.client])
            yield Exchange(self._current, (self._side(self._current).read(),))
        for client in {step.client for step in steps} & self._sides.keys():
            self._sides[client].call("RESET")
            self._greet(self._sides[client])
        self._in_transaction.clear()

    def _side(self, step: Step) -> Connection:
        if step.client not in self._sides:
            side = self._sides[step.client] = self._connect()
            self._ids[step.client] = side.call("CLIENT", "ID").data
        return self._sides[step.client]

    def _words(self, step: Step) -> list[bytes]:
        """The command, with this server's id for each side connection that it names."""
        ids = {b"id-of-%d" % client: client_id for client, client_id in self._ids.items()}
        return [ids.get(word, word) for word in step.command]

    def _ask_side(self, step: Step) -> Frames:
        side = self._side(step)
        (first,) = side.pipeline([self._words(step)])
        if step.name == b"MULTI" and not first.is_error:
            self._in_transaction.add(step.client)
        elif step.name == b"EXEC" or (step.name in (b"DISCARD", b"RESET") and not first.is_error):
            self._in_transaction.discard(step.client)
        if step.client in self._in_transaction:
            return (first,)  # A fence would be queued.
        try:
            return (first, *drain(side))
        except ConnectionError:
            del self._sides[step.client]
            return (first, CLOSED)

    def _block(self, step: Step) -> Reply:
        """Send a command, wait until it blocks or is answered, and return which."""
        side = self._side(step)
        before = self._blocked_clients()
        side.send([step.command])
        while not select.select([side.socket], [], [], 0)[0]:
            if self._blocked_clients() > before:
                return WAITS
        return ANSWERED

    def _blocked_clients(self) -> int:
        return int(self.main.info("clients")["blocked_clients"])

    def _starts_walk(self, step: Step) -> bool:
        at = self._cursors.get(step.name)
        return at is not None and step.command[at : at + 1] == (b"0",)

    def _walk(self, step: Step) -> Reply:
        command = list(step.command)
        elements: list[Reply] = []
        for _ in range(MAX_PAGES):
            (page,) = self.main.pipeline([command])
            if page.kind != "*" or [item.kind for item in page.items] != ["$", "*"]:
                return page
            cursor, found = page.items
            elements += found.items
            if cursor.data == b"0":
                return Reply("*", items=tuple(elements))
            command[self._cursors[step.name]] = cursor.data
        return Reply("(a walk that does not end)")


def drain(connection: Connection) -> Iterator[Reply]:
    """Every frame that is on its way. PING marks the end, since subscribers may send it too."""
    connection.send([["PING", FENCE]])
    while True:
        frame = connection.read()
        if frame.data == FENCE or frame.items[-1:] == (Reply("$", FENCE),):
            return
        yield frame
