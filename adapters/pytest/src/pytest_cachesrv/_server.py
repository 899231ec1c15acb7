"""A cachesrv process that belongs to one test."""

import functools
import importlib.metadata
import os
import shutil
import subprocess
import weakref
from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta
from typing import IO, Self

from pytest_cachesrv._control import HOST, CachesrvError, Control
from pytest_cachesrv._faults import Faults, milliseconds

Value = str | int | float | bool | os.PathLike[str]
Setting = Value | Sequence[Value] | None

_DEFAULTS: Mapping[str, Setting] = {"port": 0, "bind": HOST, "threads": 2, "loglevel": "warning"}
_REQUIRED: Mapping[str, Setting] = {"test-fixture": True, "test-clock": True, "test-faults": True}
_READY = "Listening on port "

# A server runs until every copy of its input pipe is closed, so a forked child must not keep one.
_inputs: weakref.WeakSet[IO[str]] = weakref.WeakSet()
os.register_at_fork(after_in_child=lambda: [pipe.close() for pipe in _inputs])


class CacheServer:
    """A private, empty server, which starts at once and stops at the end of a `with` block.

    It also ends when this process does, however that happens. A setting that may be repeated,
    such as `cache_rule`, takes a list. One that is None keeps its default.
    """

    host = HOST
    port: int
    faults: Faults

    def __init__(self, **settings: Setting) -> None:
        named = {name.replace("_", "-"): it for name, it in settings.items() if it is not None}
        self._settings = {**_DEFAULTS, **named, **_REQUIRED}
        self._is_frozen = False
        self._advanced_ms = 0
        self._start()
        self.faults = Faults(lambda: self._control)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def url(self) -> str:
        """The address to give a client, such as `redis://127.0.0.1:49152`."""
        return f"redis://{self.host}:{self.port}"

    def advance_clock(self, seconds: float | timedelta) -> None:
        """Moves time forward. When it returns, all that was due has expired."""
        self._control.call("CACHE.CLOCK", "ADVANCE", milliseconds(seconds))
        self._advanced_ms += milliseconds(seconds)

    def freeze_clock(self) -> None:
        """Stops time, so that only `advance_clock` moves it."""
        self._control.call("CACHE.CLOCK", "FREEZE")
        self._is_frozen = True

    def stop(self) -> None:
        """Kills the server, so that clients are cut off and refused until `restart`."""
        # Closed from the server's side first, the connection lingers on the port, which keeps the
        # system from handing that to another test's server.
        self._kill()
        self._control.close()

    def restart(self) -> None:
        """Starts anew on the same port, as after a crash. The clock stays frozen or ahead."""
        self.stop()
        self._start()
        if self._is_frozen:
            self.freeze_clock()
        self._control.call("CACHE.CLOCK", "ADVANCE", self._advanced_ms)

    def _start(self) -> None:
        self._process = subprocess.Popen(
            [_binary(), *_flags(self._settings)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        )
        assert self._process.stdin
        _inputs.add(self._process.stdin)
        try:
            self.port = self._settings["port"] = self._read_port()
            password = self._settings.get("requirepass", "")
            self._control = Control(self.port, str(password))
        except BaseException:
            self._kill()
            raise

    def _read_port(self) -> int:
        assert self._process.stdout
        printed = ""
        # Left open and unread, the pipe would fill up with the log and block the server.
        with self._process.stdout as output:
            for line in output:
                if line.startswith(_READY):
                    return int(line.removeprefix(_READY))
                printed += line
        raise CachesrvError(f"{_binary()} did not start:\n{printed}")

    def _kill(self) -> None:
        with self._process:
            self._process.kill()


def _flags(settings: Mapping[str, Setting]) -> Iterator[str]:
    for name, setting in settings.items():
        for value in setting if isinstance(setting, list | tuple) else [setting]:
            text = ("yes" if value else "no") if isinstance(value, bool) else value
            yield f"--{name}={text}"


def _binary() -> str:
    chosen = os.environ.get("CACHESRV_BIN")
    if chosen and not shutil.which(chosen):
        raise CachesrvError(f"CACHESRV_BIN is {chosen}, which is not a program")
    return chosen or _installed_binary()


@functools.cache
def _installed_binary() -> str:
    # Not from PATH, which lacks the environment's folder unless that was activated.
    files = importlib.metadata.files("pytest-cachesrv") or []
    return next(os.path.normpath(file.locate()) for file in files if file.name == "cachesrv")
