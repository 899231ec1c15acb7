"""CACHE.FAULT as methods."""

from collections.abc import Callable
from datetime import timedelta
from typing import TypedDict, Unpack

from pytest_cachesrv._control import CachesrvError, Control


def milliseconds(duration: float | timedelta) -> int:
    seconds = duration.total_seconds() if isinstance(duration, timedelta) else duration
    return round(seconds * 1000)


class Filter(TypedDict, total=False):
    """Which requests a fault hits. With none of these, all but those that set up a connection."""

    command: str
    key: str | bytes
    """A glob pattern."""
    rate: int
    """A whole percentage."""
    times: int


class Fault:
    """A fault that was added to a server. It does not outlive a restart."""

    def __init__(self, control: Control, fault_id: int) -> None:
        self._control = control
        self._id = fault_id

    @property
    def fired(self) -> int:
        """How many requests it has hit."""
        for row in self._control.call("CACHE.FAULT", "LIST"):
            fields = dict(zip(row[::2], row[1::2], strict=True))
            if fields["id"] == self._id:
                return int(fields["fired"])
        raise CachesrvError("the fault has been removed")

    def remove(self) -> None:
        self._control.call("CACHE.FAULT", "DEL", self._id)


class Faults:
    """Makes a server fail. The first fault that matches a request applies."""

    def __init__(self, control: Callable[[], Control]) -> None:
        # Each restart brings a new one.
        self._control = control

    def delay(self, seconds: float | timedelta, **where: Unpack[Filter]) -> Fault:
        """Requests run that much later, in real time."""
        return self._add(["DELAY", milliseconds(seconds)], where)

    def error(self, text: str, **where: Unpack[Filter]) -> Fault:
        """Requests are not run, and get this error, such as "OOM out of memory"."""
        return self._add(["ERROR", text], where)

    def miss(self, **where: Unpack[Filter]) -> Fault:
        """Requests read their keys as absent. The values stay."""
        return self._add(["MISS"], where)

    def disconnect_before(self, **where: Unpack[Filter]) -> Fault:
        """Requests lose their connection, and are not run."""
        return self._add(["DISCONNECT", "BEFORE"], where)

    def disconnect_after(self, **where: Unpack[Filter]) -> Fault:
        """Requests are run, and lose their connection before the reply."""
        return self._add(["DISCONNECT", "AFTER"], where)

    def clear(self) -> None:
        """Removes all faults."""
        self._control().call("CACHE.FAULT", "CLEAR")

    def seed(self, seed: int) -> None:
        """Makes `rate` pick the same requests in every run."""
        self._control().call("CACHE.FAULT", "SEED", seed)

    def _add(self, fault: list[object], where: Filter) -> Fault:
        if unknown := where.keys() - Filter.__annotations__:
            raise TypeError(f"a fault takes command, key, rate and times, not {min(unknown)}")
        options = [word for pair in where.items() if pair[1] is not None for word in pair]
        control = self._control()
        return Fault(control, control.call("CACHE.FAULT", "ADD", *fault, *options))
