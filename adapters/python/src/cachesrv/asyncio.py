"""The lease client for redis.asyncio."""

import asyncio
import json
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

from redis.asyncio import Redis, RedisCluster
from redis.exceptions import RedisError

from cachesrv import _protocol
from cachesrv._protocol import Answer, Key, Serializer, Timing

__all__ = ["LeaseCache"]

T = TypeVar("T")
_Loader = Callable[[], Awaitable[T]]


class LeaseCache:
    """`cachesrv.LeaseCache` for asyncio, with the same options. Make one for each client."""

    def __init__(
        self,
        client: Redis | RedisCluster,
        *,
        serializer: Serializer = json,
        lease: float = 5,
        missing_ttl: float = 5,
        stale_fraction: float = 0.1,
    ) -> None:
        self._send: Callable[..., Awaitable[Any]] = client.execute_command
        self._serializer = serializer
        self._timing = Timing(lease, missing_ttl, stale_fraction)
        self._has_leases = True
        self._next_polls: dict[Key, asyncio.Future[Answer]] = {}
        # The event loop holds its tasks only weakly.
        self._refreshes: set[asyncio.Task[None]] = set()

    async def get_or_load(self, key: Key, load: _Loader[T], *, ttl: float | None) -> T:
        """Return the cached value, or else await `load()` and cache its result for `ttl` seconds.

        To invalidate, delete the key: a load that began before the delete is not stored.
        """
        _protocol.check_ttl(ttl)
        deadline = time.monotonic() + self._timing.patience
        answer = await self._read(key, ttl)
        while answer.busy and time.monotonic() < deadline:
            answer = await self._poll(key, ttl)

        if answer.busy:
            stored: object = self._serializer.dumps(await load())
        elif answer.stored is None:
            stored = await self._fill(key, answer.token, load, ttl)
        else:
            stored = answer.stored
            if answer.token is not None:
                refresh = asyncio.create_task(self._refresh(key, answer.token, load, ttl))
                self._refreshes.add(refresh)
                refresh.add_done_callback(self._refreshes.discard)
        return cast(T, self._serializer.loads(stored))

    async def _read(self, key: Key, ttl: float | None) -> Answer:
        if self._has_leases:
            try:
                _, stored, token = await self._send(*self._timing.read(key, ttl))
                return Answer(stored, token)
            except RedisError as error:
                if _protocol.lacks_leases(error):
                    self._has_leases = False
                elif not _protocol.out_of_leases(error):
                    raise
        return Answer(await self._get(key), plain=True)

    async def _get(self, key: Key) -> Any:
        return await self._send("GET", key, keys=[key])

    async def _poll(self, key: Key, ttl: float | None) -> Answer:
        """Read again shortly, in one request for all who wait for this key."""
        if poll := self._next_polls.get(key):
            return await asyncio.shield(poll)
        poll = self._next_polls[key] = asyncio.get_running_loop().create_future()
        answer = Answer()
        try:
            try:
                await asyncio.sleep(_protocol.POLL_SECONDS)
            finally:
                # Nobody joins a poll that was sent: its answer might predate their delete.
                del self._next_polls[key]
            answer = await self._read(key, ttl)
        except Exception as error:
            poll.set_exception(error)
            # Raises it, and so spares a "never retrieved" warning if nobody else waits.
            await poll
        finally:
            if not poll.done():
                poll.set_result(answer.for_others())
        return answer

    async def _fill(
        self, key: Key, token: Key | None, load: _Loader[object], ttl: float | None
    ) -> object:
        try:
            value = await load()
            stored = self._serializer.dumps(value)
        except BaseException:
            if token is not None:
                # The loader's error is the one to report, and the lease runs out by itself.
                with suppress(RedisError):
                    await self._send("CACHE.RELEASE", key, token)
            raise
        if await self._send(*_protocol.write(key, stored, token, self._timing.expiry(value, ttl))):
            return stored
        # If another write came first, callers agree on it.
        # EXISTS, since under a rule a GET that misses would make us the loader again.
        winner = await self._get(key) if await self._send("EXISTS", key, keys=[key]) else None
        return stored if winner is None else winner

    async def _refresh(
        self, key: Key, token: Key, load: _Loader[object], ttl: float | None
    ) -> None:
        try:
            await self._fill(key, token, load, ttl)
        except Exception:
            _protocol.log.exception("Could not refresh %r", key)
