"""A small RESP client that keeps every reply's exact wire type."""

import json
import re
import socket
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

Argument = bytes | str | int


class Reply(NamedTuple):
    """One frame. `kind` is its type byte, or `$-1` and `*-1` for the two nulls of RESP2."""

    kind: str
    data: bytes = b""
    items: tuple["Reply", ...] = ()

    @property
    def is_error(self) -> bool:
        return self.kind in ("-", "!")

    def __str__(self) -> str:
        if self.kind in _AGGREGATES:
            return f"{self.kind}[{', '.join(map(str, self.items))}]"
        if self.kind in _BLOBS:
            return self.kind + quote(self.data)
        return self.kind + self.data.decode(errors="backslashreplace")


class ServerError(Exception):
    """The server refused a command that had to succeed."""


_BLOBS = frozenset("$=!")
_AGGREGATES = frozenset("*~>%")
_LINES = frozenset("+-:,#_(")


def quote(word: bytes) -> str:
    """Write a word as one would type it into redis-cli."""
    if re.fullmatch(rb"[!#-&(-\[\]-~]+", word):
        return word.decode()
    return json.dumps(word.decode("latin-1")).replace("\\u00", "\\x")


def encode(command: Sequence[Argument]) -> bytes:
    words = [word if isinstance(word, bytes) else str(word).encode() for word in command]
    return b"*%d\r\n" % len(words) + b"".join([b"$%d\r\n%b\r\n" % (len(w), w) for w in words])


class Connection:
    def __init__(self, connected: socket.socket, timeout: float) -> None:
        self.socket = connected
        self.socket.settimeout(timeout)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._input = self.socket.makefile("rb")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._input.close()
        self.socket.close()

    def send(self, commands: Iterable[Sequence[Argument]]) -> None:
        self.socket.sendall(b"".join(map(encode, commands)))

    def read(self) -> Reply:
        line = self._input.readline()
        if not line:
            raise ConnectionResetError("the server closed the connection")
        kind, rest = chr(line[0]), line[1:-2]
        if kind in _LINES:
            return Reply(kind, rest)
        if rest == b"-1":
            return Reply(kind + "-1")
        if kind in _BLOBS:
            return Reply(kind, self._input.read(int(rest) + 2)[:-2])
        if kind in _AGGREGATES:
            count = int(rest) * (2 if kind == "%" else 1)
            return Reply(kind, b"", tuple([self.read() for _ in range(count)]))
        raise ConnectionError(f"the server sent {line!r}, which is not RESP")

    def pipeline(self, commands: Sequence[Sequence[Argument]]) -> list[Reply]:
        self.send(commands)
        return [self.read() for _ in commands]

    def call(self, *command: Argument) -> Reply:
        """Run a command that must succeed."""
        (reply,) = self.pipeline([command])
        if reply.is_error:
            raise ServerError(f"{' '.join(map(str, command))}: {reply}")
        return reply

    def info(self, section: str) -> dict[str, str]:
        lines = self.call("INFO", section).data.decode().splitlines()
        return dict(line.split(":", 1) for line in lines if ":" in line)
