"""The lease commands and their replies, apart from how they are sent."""

import logging
import math
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from redis.exceptions import RedisError

Key = str | bytes
Command = tuple[str | bytes | int, ...]

POLL_SECONDS = 0.02
# A waiter must outlast the lease of a loader that died, and then its successor's load.
LEASES_TO_WAIT = 3

log = logging.getLogger("cachesrv")


class Serializer(Protocol):
    """The modules `json` and `pickle` are examples."""

    def dumps(self, value: Any, /) -> str | bytes | int: ...

    def loads(self, stored: Any, /) -> Any: ...


class Answer(NamedTuple):
    """What a read found. With neither a value nor a token, another caller is loading."""

    stored: Key | None = None
    token: Key | None = None
    # It came from a plain GET, so a miss is ours to load although there is no token.
    plain: bool = False

    @property
    def busy(self) -> bool:
        return self.stored is None and self.token is None and not self.plain

    def for_others(self) -> "Answer":
        """A token is for one caller."""
        return self._replace(token=None)


@dataclass(frozen=True)
class Timing:
    """All in seconds."""

    lease: float
    missing_ttl: float
    stale_fraction: float

    def __post_init__(self) -> None:
        if self.lease <= 0 or self.missing_ttl <= 0:
            raise ValueError("lease and missing_ttl must be above 0 seconds")
        if not 0 <= self.stale_fraction <= 0.5:
            raise ValueError("stale_fraction must be from 0 to 0.5")

    @property
    def patience(self) -> float:
        return self.lease * LEASES_TO_WAIT

    def read(self, key: Key, ttl: float | None) -> Command:
        stale = (ttl or 0) * self.stale_fraction
        return "CACHE.GET", key, "LEASE", _millis(self.lease), "STALE", _millis(stale)

    def expiry(self, value: object, ttl: float | None) -> Command:
        if value is None:
            ttl = min(self.missing_ttl, ttl or math.inf)
        return () if ttl is None else ("PX", _millis(ttl))


def check_ttl(ttl: float | None) -> None:
    if ttl is not None and ttl <= 0:
        raise ValueError(f"ttl must be above 0 seconds, or None for no expiry, not {ttl}")


def write(key: Key, stored: str | bytes | int, token: Key | None, expiry: Command) -> Command:
    if token is None:
        return "SET", key, stored, "NX", *expiry
    return "CACHE.SET", key, stored, token, *expiry


def lacks_leases(error: RedisError) -> bool:
    # The second is from the cluster client, which looks a command up before it sends it.
    return str(error).startswith(("unknown command", "CACHE.GET command doesn't exist"))


def out_of_leases(error: RedisError) -> bool:
    return str(error).startswith("too many leases")


def _millis(seconds: float) -> int:
    return math.ceil(seconds * 1000)
