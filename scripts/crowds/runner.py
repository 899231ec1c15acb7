"""Plays the scenarios: the stacks side by side, each on a server of its own."""

import itertools
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from queue import SimpleQueue
from typing import NamedTuple

from crowds.app import App
from crowds.scenarios import CROWD, Scenario
from crowds.shop import Shop, Stuck
from crowds.stacks import Protection, Stack
from harness.resp import ServerError
from harness.servers import Server
from real_clients.toolchains import Command, Toolchain

PROCESS_COUNTS = (1, 4)
START_SECONDS = 600


def _describe(stack: Stack, protection: Protection, scenario: Scenario, processes: int) -> str:
    return f"{stack.name} ×{processes}, {scenario.name}, with {protection.value}"


class Cell(NamedTuple):
    stack: Stack
    protection: Protection
    scenario: Scenario
    processes: int
    result: int
    wrong_answers: list[str]

    def problem(self) -> str | None:
        allowed = self.scenario.allows(self.stack, self.protection)
        where = _describe(self.stack, self.protection, self.scenario, self.processes)
        if self.wrong_answers:
            return f"{where}: {len(self.wrong_answers)} answers like {self.wrong_answers[0]!r}"
        if allowed is not None and self.result not in allowed:
            return f"{where}: {self.result} is not from {allowed[0]} to {allowed[-1]}"
        return None


class Lane:
    """One stack's server and processes, which last until `running` closes."""

    def __init__(self, stack: Stack, command: Command, binary: Path, running: ExitStack) -> None:
        self._stack = stack
        self._lines: SimpleQueue[str] = SimpleQueue()
        server = running.enter_context(Server(binary, "--test-clock", "yes"))
        self._cache = running.enter_context(server.connect())
        self._apps = [
            running.enter_context(App([*command, stack.name], server.port, self._lines))
            for _ in range(max(PROCESS_COUNTS))
        ]
        self._protections = [
            each for each in Protection if stack.has_adapter or each is not Protection.ADAPTER
        ]

    def await_start(self) -> None:
        """Its answers don't count: a client may time out while the JVMs take every core."""
        shop = Shop(self._stack, Protection.NONE, self._apps, self._lines, self._cache)
        requests = shop.ask(shop.new_product("row") for _ in self._apps)
        shop.until(lambda: all(request.began for request in requests), START_SECONDS)
        shop.finish(requests)

    def warm_up(self) -> None:
        """Load the code and open the connections, as an app that has served a crowd has."""
        for protection in set(self._protections) - {Protection.RULE}:
            shop = Shop(self._stack, protection, self._apps, self._lines, self._cache)
            shop.finish(shop.ask(shop.new_product("row") for _ in range(CROWD * len(self._apps))))
            if wrong := shop.wrong_answers():
                raise Stuck(f"{self._stack.name} does not work: {wrong[0]}")

    def play(self, scenarios: Sequence[Scenario], stopping: threading.Event) -> list[Cell]:
        cells = itertools.product(self._protections, scenarios, PROCESS_COUNTS)
        return [
            self._play(protection, scenario, processes)
            for protection, scenario, processes in cells
            if protection in scenario.expected and not stopping.is_set()
        ]

    def _play(self, protection: Protection, scenario: Scenario, processes: int) -> Cell:
        rule = f"{self._stack.key_prefix}* {scenario.rule}" if protection is Protection.RULE else ""
        shop = Shop(self._stack, protection, self._apps[:processes], self._lines, self._cache)
        try:
            self._cache.call("CONFIG", "SET", "cache-rule", rule)
            self._cache.call("CACHE.CLOCK", "RESUME")
            if protection is Protection.ADAPTER:
                # However busy the machine is, a lease runs out only when the scenario says so.
                shop.freeze_clock()
            result = scenario.play(shop)
            shop.close()
        except (Stuck, ServerError) as error:
            where = _describe(self._stack, protection, scenario, processes)
            raise Stuck(f"{where}: {error}") from None
        return Cell(self._stack, protection, scenario, processes, result, shop.wrong_answers())


def _build(toolchain: Toolchain) -> Command:
    toolchain.install()
    return toolchain.stampede_app()


def run(stacks: Sequence[Stack], scenarios: Sequence[Scenario], binary: Path) -> list[Cell]:
    toolchains = list({stack.toolchain for stack in stacks})
    stopping = threading.Event()
    with ThreadPoolExecutor(len(stacks)) as threads, ExitStack() as running:
        running.callback(stopping.set)
        commands = dict(zip(toolchains, threads.map(_build, toolchains), strict=True))
        lanes = [Lane(stack, commands[stack.toolchain], binary, running) for stack in stacks]
        list(threads.map(Lane.await_start, lanes))
        for lane in lanes:
            lane.warm_up()

        def play(chosen: list[Scenario]) -> list[Cell]:
            played = threads.map(lambda lane: lane.play(chosen, stopping), lanes)
            return [cell for cells in played for cell in cells]

        # Times last, when no other stack's crowd takes the cores.
        counts = play([each for each in scenarios if not each.is_time])
        return counts + play([each for each in scenarios if each.is_time])
