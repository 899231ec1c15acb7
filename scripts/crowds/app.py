"""One process of a cache-aside app, driven by lines of text.

    get REQUEST FORM ID    to the app: look up a product, in the form `plain` or `adapter`
    began REQUEST          from the app: it is about to ask the cache
    load REQUEST           from the app: it queries the database, and waits for the row
    row REQUEST ROW        to the app: a word, `none` for no such row, or `error`
    done REQUEST ROW       from the app: its answer, which is `error` and a message if it failed

So a load lasts as long as the scenario wants, however busy the machine is.
"""

import os
import subprocess
import threading
from queue import SimpleQueue
from typing import Self

from real_clients.toolchains import Command

# What a process sends once its output has ended.
EXITED = "exited"


class App:
    def __init__(self, command: Command, port: int, lines: SimpleQueue[str]) -> None:
        self._process = subprocess.Popen(
            command,
            env={**os.environ, "REDIS_PORT": str(port)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            bufsize=1,
        )
        threading.Thread(target=self._forward, args=[lines], daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.wait()

    def send(self, *words: object) -> None:
        print(*words, file=self._process.stdin)

    def _forward(self, lines: SimpleQueue[str]) -> None:
        for line in self._process.stdout or ():
            lines.put(line.strip())
        lines.put(EXITED)
