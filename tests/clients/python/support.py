"""What the Python scenarios share."""

import contextlib
import os
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import redis

# The private server that scripts/clients started for this scenario.
HOST = "127.0.0.1"
PORT = int(os.environ["REDIS_PORT"])
URL = f"redis://{HOST}:{PORT}"

# Only a failing test waits this many seconds.
PATIENCE = 20


def free_port():
    with socket.create_server((HOST, 0)) as listener:
        return listener.getsockname()[1]


def succeeds(request):
    with contextlib.suppress(redis.RedisError):
        return request()
    return False


def eventually(holds, patience=PATIENCE):
    deadline = time.monotonic() + patience
    while not holds():
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)


def loads_as_key_ages(read_through, threads=20):
    """Count the loads while threads read a cached value until each sees a newer one.

    `read_through(loader)` is the app's lookup, and caches what the loader returns.
    """
    loads = []
    start = threading.Barrier(threads)

    def slow_loader():
        loads.append(1)
        time.sleep(0.2)
        return "new"

    def reader(_):
        start.wait()
        eventually(lambda: read_through(slow_loader) == "new")

    assert read_through(lambda: "old") == "old"
    with ThreadPoolExecutor(threads) as crowd:
        list(crowd.map(reader, range(threads)))
    return len(loads)
