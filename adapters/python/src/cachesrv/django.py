"""A Django cache backend: Django's own for Redis, with `get_or_set` on leases."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from asgiref.sync import sync_to_async
from django.core.cache.backends.base import DEFAULT_TIMEOUT
from django.core.cache.backends.redis import RedisCache
from django.db import connections

from cachesrv import _threads
from cachesrv._protocol import Key

__all__ = ["LeaseCache"]

_OUR_OPTIONS = ("lease", "missing_ttl", "stale_fraction")

# By server URL and database, since Django makes a backend for each thread.
_SERVERS: dict[str, _threads.ServerState] = {}


class _Leases(_threads.LeaseCache):
    def _refresh(self, key: Key, token: Key, load: Callable[[], object], ttl: float | None) -> None:
        try:
            super()._refresh(key, token, load, ttl)
        finally:
            # No request ends on this thread, so Django would not close them.
            connections.close_all()


class LeaseCache(RedisCache):
    """OPTIONS may also hold `lease`, `missing_ttl` and `stale_fraction`."""

    # RedisCache's client, which Django's type stubs leave out.
    _cache: Any

    def __init__(self, server: str | list[str], params: dict[str, Any]) -> None:
        options = dict(params.get("OPTIONS", {}))
        self._lease_options = {name: options.pop(name) for name in _OUR_OPTIONS if name in options}
        self._server = _SERVERS.setdefault(f"{server} {options.get('db')}", _threads.ServerState())
        super().__init__(server, {**params, "OPTIONS": options})

    @cached_property
    def _leases(self) -> _Leases:
        primary = self._cache.get_client(write=True)
        leases = _Leases(primary, serializer=self._cache._serializer, **self._lease_options)
        leases._server = self._server
        return leases

    def get_or_set(
        self, key: Any, default: Any, timeout: Any = DEFAULT_TIMEOUT, version: int | None = None
    ) -> Any:
        ttl = self.get_backend_timeout(timeout)
        # A constant is no load, and refreshing it would reset a counter that starts from it.
        if not callable(default) or ttl == 0:
            return super().get_or_set(key, default, timeout, version)
        return self._leases.get_or_load(self.make_and_validate_key(key, version), default, ttl=ttl)

    async def aget_or_set(
        self, key: Any, default: Any, timeout: Any = DEFAULT_TIMEOUT, version: int | None = None
    ) -> Any:
        return await sync_to_async(self.get_or_set)(key, default, timeout, version)
