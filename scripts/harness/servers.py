"""Build cachesrv, and start and stop it or a peer on a free loopback port."""

import json
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from harness.resp import Connection

ROOT = Path(__file__).resolve().parents[2]
START_TIMEOUT_SECONDS = 30

# SIGTERM must unwind as Ctrl-C does, or servers would be left running. Only the main thread may
# arrange that, and servers are also started from others.
signal.signal(signal.SIGTERM, signal.default_int_handler)


class StartError(Exception):
    """A server ended, or never answered."""


def cargo_build(*arguments: str) -> Path:
    """Run `cargo build` for one target and return its executable."""
    command = ["cargo", "build", "--message-format=json-render-diagnostics", *arguments]
    build = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, text=True, check=False)
    if build.returncode:
        sys.exit(build.returncode)
    built = [json.loads(line).get("executable") for line in build.stdout.splitlines()]
    return Path([path for path in built if path][-1])


def pinned(command: Sequence[str | Path], core: int | None) -> list[str | Path]:
    return [*command] if core is None else ["taskset", "--cpu-list", str(core), *command]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


class Server:
    """A server in a folder of its own, running for the length of a `with` block.

    cachesrv and the peers take the same flags, so `binary` may be any of them.
    """

    def __init__(self, binary: Path, *flags: str, core: int | None = None) -> None:
        self._command = pinned([binary.absolute()], core)
        self._flags = flags

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> None:
        self.port = free_port()
        self._folder = tempfile.TemporaryDirectory(prefix="cachesrv-")
        self._log = Path(self._folder.name) / "server.log"
        flags = ["--port", str(self.port), "--bind", "127.0.0.1", "--save", "", *self._flags]
        with self._log.open("wb") as log:
            began = time.perf_counter()
            self.process = subprocess.Popen(
                [*self._command, *flags], cwd=self._folder.name, stdout=log, stderr=log
            )
        try:
            self._await_first_reply(began + START_TIMEOUT_SECONDS)
        except BaseException:
            self.stop()
            raise
        self.startup_seconds = time.perf_counter() - began

    def stop(self) -> None:
        # Nothing in the folder outlives the server, so there is no use in a clean stop.
        self.process.kill()
        self.process.wait()
        self._folder.cleanup()

    def connect(self, timeout: float = 60) -> Connection:
        return Connection(socket.create_connection(("127.0.0.1", self.port), timeout), timeout)

    def log_tail(self) -> str:
        return "\n".join(self._log.read_text(errors="replace").splitlines()[-15:])

    def is_responsive(self) -> bool:
        try:
            with self.connect(timeout=10) as connection:
                connection.pipeline([["PING"]])
        except OSError:
            return False
        return True

    def _await_first_reply(self, deadline: float) -> None:
        while not self.is_responsive():
            if self.process.poll() is not None or time.perf_counter() > deadline:
                raise StartError(f"{self._command[-1]} did not start:\n{self.log_tail()}")
            time.sleep(0.0002)


class ClusterNode(Server):
    """A cluster of one node, set up as Redis needs it."""

    def __init__(self, binary: Path, *flags: str) -> None:
        # Redis would take the port plus 10,000 for its bus, and know no address of its own.
        cluster = ["--cluster-enabled", "yes", "--cluster-port", str(free_port())]
        super().__init__(binary, *cluster, "--cluster-announce-ip", "127.0.0.1", *flags)

    def start(self) -> None:
        super().start()
        deadline = time.perf_counter() + START_TIMEOUT_SECONDS
        try:
            with self.connect() as connection:
                connection.call("CLUSTER", "ADDSLOTSRANGE", 0, 16383)
                while b"cluster_state:ok" not in connection.call("CLUSTER", "INFO").data:
                    if time.perf_counter() > deadline:
                        raise StartError(f"the cluster did not come up:\n{self.log_tail()}")
                    time.sleep(0.05)
        except BaseException:
            self.stop()
            raise
