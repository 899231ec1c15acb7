"""Runs scenarios: the languages side by side, and each language's scenarios in turn."""

import itertools
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from harness.peers import REDIS
from harness.servers import ClusterNode, Server
from real_clients.scenarios import Scenario
from real_clients.toolchains import StepFailed


class Runner:
    """With no server binary, it only installs and lints."""

    def __init__(self, binary: Path | None, on_redis: bool) -> None:
        self._binary = binary
        self._on_redis = on_redis
        self._stopping = threading.Event()
        self.passed: list[str] = []
        self.failed: list[str] = []

    def run(self, scenarios: Sequence[Scenario]) -> None:
        languages: dict[str, list[Scenario]] = {}
        for scenario in scenarios:
            languages.setdefault(scenario.toolchain.language, []).append(scenario)
        with ThreadPoolExecutor(len(languages) or 1) as lanes:
            try:
                list(lanes.map(self._run_in_turn, languages.values()))
            finally:
                self._stopping.set()

    def _run_in_turn(self, scenarios: list[Scenario]) -> None:
        for toolchain, rows in itertools.groupby(scenarios, lambda scenario: scenario.toolchain):
            group = list(rows)
            names = [scenario.name for scenario in group]
            if not self._attempt(f"install and lint: {', '.join(names)}", toolchain.prepare):
                self.failed += names
            elif self._binary is None:
                self.passed += names
            else:
                for scenario in group:
                    ok = self._attempt(scenario.name, partial(self._test, scenario, self._binary))
                    (self.passed if ok else self.failed).append(scenario.name)

    def _attempt(self, title: str, step: Callable[[], None]) -> bool:
        if self._stopping.is_set():
            return False
        began = time.monotonic()
        try:
            step()
        except StepFailed as failure:
            print(f"FAIL {time.monotonic() - began:5.1f} s  {title}\n{failure}\n", flush=True)
            return False
        print(f"ok   {time.monotonic() - began:5.1f} s  {title}", flush=True)
        return True

    def _server(self, scenario: Scenario, binary: Path) -> Server:
        if scenario.on_leases:
            return Server(binary, "--test-clock", "yes")
        if not scenario.is_cluster:
            return Server(binary)
        return ClusterNode(binary) if self._on_redis else Server(binary, "--cluster-enabled", "yes")

    def _test(self, scenario: Scenario, binary: Path) -> None:
        with ExitStack() as running:
            servers = [
                running.enter_context(self._server(scenario, binary))
                for _ in range(scenario.servers)
            ]
            # For harnesses that start the server themselves.
            link = Path(running.enter_context(TemporaryDirectory())) / "redis-server"
            link.symlink_to(binary.resolve())
            variables = {
                "REDIS_PORT": str(servers[0].port) if servers else "",
                "REDIS_EXEC": str(link),
                "REDIS_SENTINEL": str(REDIS.program("sentinel")),
                "REDIS_SERVERS": " ".join(f"{each.port}:{each.process.pid}" for each in servers),
            }
            if scenario.on_leases:
                variables["PEER_PORT"] = str(running.enter_context(Server(REDIS.program())).port)
            try:
                scenario.toolchain.test(scenario.target, variables, self._on_redis)
            except StepFailed as failure:
                logs = "\n".join(server.log_tail() for server in servers)
                raise StepFailed(f"{failure}\nThe server's log ends:\n{logs}") from None
