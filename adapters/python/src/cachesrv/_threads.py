"""The lease client for threads."""

import contextvars
import json
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast

from redis import Redis, RedisCluster
from redis.exceptions import RedisError

from cachesrv import _protocol
from cachesrv._protocol import Answer, Key, Serializer, Timing

T = TypeVar("T")


@dataclass
class ServerState:
    """What the threads of a process share about one server."""

    has_leases: bool = True
    next_polls: dict[Key, Future[Answer]] = field(default_factory=dict)


class LeaseCache:
    """Among all threads of all processes, one caller loads a key. Make one for each client.

    Times are in seconds. `lease` is how long a load may take before another caller takes over.
    `missing_ttl` is how long a None is remembered. A read in the last `stale_fraction` of the TTL
    starts a reload in the background.
    """

    def __init__(
        self,
        client: Redis | RedisCluster,
        *,
        serializer: Serializer = json,
        lease: float = 5,
        missing_ttl: float = 5,
        stale_fraction: float = 0.1,
    ) -> None:
        self._send: Callable[..., Any] = client.execute_command
        self._serializer = serializer
        self._timing = Timing(lease, missing_ttl, stale_fraction)
        self._server = ServerState()

    def get_or_load(self, key: Key, load: Callable[[], T], *, ttl: float | None) -> T:
        """Return the cached value, or else call `load` and cache its result for `ttl` seconds.

        To invalidate, delete the key: a load that began before the delete is not stored.
        """
        _protocol.check_ttl(ttl)
        deadline = time.monotonic() + self._timing.patience
        answer = self._read(key, ttl)
        while answer.busy and time.monotonic() < deadline:
            answer = self._poll(key, ttl)

        if answer.busy:
            stored: object = self._serializer.dumps(load())
        elif answer.stored is None:
            stored = self._fill(key, answer.token, load, ttl)
        else:
            stored = answer.stored
            if answer.token is not None:
                work = (self._refresh, key, answer.token, load, ttl)
                threading.Thread(target=contextvars.copy_context().run, args=work).start()
        return cast(T, self._serializer.loads(stored))

    def _read(self, key: Key, ttl: float | None) -> Answer:
        if self._server.has_leases:
            try:
                _, stored, token = self._send(*self._timing.read(key, ttl))
                return Answer(stored, token)
            except RedisError as error:
                if _protocol.lacks_leases(error):
                    self._server.has_leases = False
                elif not _protocol.out_of_leases(error):
                    raise
        return Answer(self._get(key), plain=True)

    def _get(self, key: Key) -> Any:
        # `keys` is for redis-py's client-side cache.
        return self._send("GET", key, keys=[key])

    def _poll(self, key: Key, ttl: float | None) -> Answer:
        """Read again shortly, in one request for all who wait for this key."""
        ours: Future[Answer] = Future()
        poll = self._server.next_polls.setdefault(key, ours)
        if poll is not ours:
            return poll.result()
        answer = Answer()
        try:
            try:
                time.sleep(_protocol.POLL_SECONDS)
            finally:
                # Nobody joins a poll that was sent: its answer might predate their delete.
                del self._server.next_polls[key]
            answer = self._read(key, ttl)
        except Exception as error:
            poll.set_exception(error)
            raise
        finally:
            if not poll.done():
                poll.set_result(answer.for_others())
        return answer

    def _fill(
        self, key: Key, token: Key | None, load: Callable[[], object], ttl: float | None
    ) -> object:
        try:
            value = load()
            stored = self._serializer.dumps(value)
        except BaseException:
            if token is not None:
                # The loader's error is the one to report, and the lease runs out by itself.
                with suppress(RedisError):
                    self._send("CACHE.RELEASE", key, token)
            raise
        if self._send(*_protocol.write(key, stored, token, self._timing.expiry(value, ttl))):
            return stored
        # If another write came first, callers agree on it, as Django's get_or_set promises.
        # EXISTS, since under a rule a GET that misses would make us the loader again.
        winner = self._get(key) if self._send("EXISTS", key, keys=[key]) else None
        return stored if winner is None else winner

    def _refresh(self, key: Key, token: Key, load: Callable[[], object], ttl: float | None) -> None:
        try:
            self._fill(key, token, load, ttl)
        except Exception:
            _protocol.log.exception("Could not refresh %r", key)
