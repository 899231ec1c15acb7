"""What the kernel knows about a server's process."""

import ctypes
import re
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from harness.servers import Server

MB = 1 << 20


def cpu_nanoseconds(server: Server) -> int:
    """User and system time of all threads, from the scheduler's clock rather than from ticks."""
    clock = ctypes.c_int()
    if ctypes.CDLL(None).clock_getcpuclockid(server.process.pid, ctypes.byref(clock)):
        raise ProcessLookupError(f"the server is gone:\n{server.log_tail()}")
    return time.clock_gettime_ns(clock.value)


def resting_cpu_nanoseconds(server: Server) -> int:
    """The same once no thread runs. The clock lags by up to a tick for a thread that does."""
    threads = list(Path(f"/proc/{server.process.pid}/task").iterdir())
    wait_until(lambda: not any(map(_is_running, threads)), 5, 0.0001)
    return cpu_nanoseconds(server)


def resident_bytes(server: Server) -> int:
    return _memory_field(server.process.pid, "Rss")


def family_bytes(server: Server) -> int:
    """The memory of the server and its forks, with each shared page counted once."""
    pid = server.process.pid
    total = _memory_field(pid, "Pss")
    for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
        with suppress(ProcessLookupError, FileNotFoundError):  # It has just finished.
            total += _memory_field(int(child), "Pss")
    return total


def wait_until(condition: Callable[[], bool], limit: float, interval: float) -> bool:
    """Poll for up to `limit` seconds, and say whether the condition came true."""
    deadline = time.monotonic() + limit
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(interval)
    return True


def _is_running(thread: Path) -> bool:
    try:
        return b") R " in (thread / "stat").read_bytes()
    except (ProcessLookupError, FileNotFoundError):  # It has just finished.
        return False


def _memory_field(pid: int, name: str) -> int:
    rollup = Path(f"/proc/{pid}/smaps_rollup").read_text()
    return sum(int(kb) * 1024 for kb in re.findall(rf"^{name}: +(\d+)", rollup, re.MULTILINE))
