"""The connection that carries CACHE.CLOCK and CACHE.FAULT, so that no client library is needed."""

import socket
import threading
from typing import Any

HOST = "127.0.0.1"
TIMEOUT_SECONDS = 30
NEEDS = "the fixture needs the default user, with admin commands and no password but requirepass"


class CachesrvError(Exception):
    """The server could not start, is stopped, or refused a request."""


class Control:
    """It stays connected, so it still works after a test changes the password or `maxclients`."""

    def __init__(self, port: int, password: str) -> None:
        self._port = port
        self._password = password
        self._lock = threading.Lock()
        self._is_closed = False
        self._connect()

    def call(self, *words: object) -> Any:
        if self._is_closed:
            raise CachesrvError("the server has been stopped")
        with self._lock:
            try:
                self._probe()
            except OSError:
                # CLIENT KILL or the `timeout` setting has closed it.
                self._disconnect()
                self._connect()
            return self._request(*words)

    def close(self) -> None:
        self._is_closed = True
        self._disconnect()

    def _disconnect(self) -> None:
        self._replies.close()
        self._socket.close()

    def _connect(self) -> None:
        try:
            self._socket = socket.create_connection((HOST, self._port), TIMEOUT_SECONDS)
        except OSError as cause:
            raise CachesrvError(f"can't connect to cachesrv at {HOST}:{self._port}") from cause
        self._replies = self._socket.makefile("rb")
        try:
            if self._password:
                self._request("AUTH", self._password)
            self._probe()
        except CachesrvError as refusal:
            self._disconnect()
            raise CachesrvError(f"{NEEDS}: {refusal}") from None

    def _probe(self) -> None:
        # Unlike PING, this meets no fault.
        self._request("CACHE.FAULT", "LIST")

    def _request(self, *words: object) -> Any:
        encoded = [word if isinstance(word, bytes) else str(word).encode() for word in words]
        bulks = b"".join(b"$%d\r\n%s\r\n" % (len(word), word) for word in encoded)
        self._socket.sendall(b"*%d\r\n%s" % (len(words), bulks))
        return self._read()

    def _read(self) -> Any:
        line = self._replies.readline().decode().removesuffix("\r\n")
        match line[:1], line[1:]:
            case "", _:
                raise ConnectionError("cachesrv closed the connection")
            case "-", message:
                raise CachesrvError(message)
            case ":", number:
                return int(number)
            case "$", "-1":
                return None
            case "$", length:
                return self._replies.read(int(length) + 2)[:-2].decode(errors="replace")
            case "*", count:
                return [self._read() for _ in range(int(count))]
            case _:
                return line[1:]
