"""What a scenario acts on: an app's processes, their cache server, and their database."""

import itertools
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue

from crowds.app import EXITED, App
from crowds.stacks import Protection, Stack
from harness.resp import Connection

# The database answers once the app has done nothing new for this long.
LOAD_SECONDS = 0.2
# Only a failing run waits this long.
PATIENCE_SECONDS = 60

MISSING = "none"
ERROR = "error"

_ids = itertools.count(1)


class Stuck(Exception):
    """The app exited, or stopped answering."""


@dataclass(eq=False)
class Request:
    app: App
    product: int
    id: int = field(default_factory=lambda: next(_ids))
    sent_at: float = field(default_factory=time.monotonic)
    began: bool = False
    # The row that its load read, if it loaded.
    row_read: str | None = None
    answer: str | None = None
    seconds: float = 0
    # The scenario ends this one's load itself.
    held: bool = False


class Shop:
    """One scenario's view. Each has products of its own, so none has to flush the cache."""

    def __init__(
        self,
        stack: Stack,
        protection: Protection,
        apps: Sequence[App],
        lines: SimpleQueue[str],
        cache: Connection,
    ) -> None:
        self.protection = protection
        self.rows: dict[int, str] = {}
        # The loads under way, oldest first.
        self.loading: list[Request] = []
        self._key_prefix = stack.key_prefix
        self._apps = itertools.cycle(apps)
        self._lines = lines
        self._cache = cache
        self._requests: dict[int, Request] = {}

    def new_product(self, row: str = MISSING) -> int:
        product = next(_ids)
        self.rows[product] = row
        return product

    def ask(self, products: Iterable[int]) -> list[Request]:
        """Send a request for each, to the processes in turn."""
        form = "adapter" if self.protection is Protection.ADAPTER else "plain"
        requests = [Request(next(self._apps), product) for product in products]
        for request in requests:
            self._requests[request.id] = request
            request.app.send("get", request.id, form, request.product)
        return requests

    def end_load(self, request: Request, row: str | None = None) -> None:
        self.loading.remove(request)
        request.app.send("row", request.id, row or request.row_read)

    def settle(self, requests: Sequence[Request]) -> None:
        """Wait until each request is loading, is answered, or seems to wait for another."""
        self.until(lambda: all(each.began for each in requests))
        while any(each.answer is None and each not in self.loading for each in requests):
            if not self.listen(LOAD_SECONDS):
                return

    def finish(self, requests: Sequence[Request]) -> None:
        """Be the database until the requests are answered, apart from those that are held."""

        def serve() -> bool:
            self.settle([each for each in requests if not each.held])
            self.end_loads()
            return all(each.answer or each.held for each in requests)

        self.until(serve)

    def end_loads(self) -> None:
        for request in [each for each in self.loading if not each.held]:
            self.end_load(request)

    def until(self, holds: Callable[[], object], seconds: float = PATIENCE_SECONDS) -> None:
        deadline = time.monotonic() + seconds
        while not holds():
            if time.monotonic() > deadline:
                raise Stuck(f"nothing came of {seconds} s of waiting")
            self.listen(0.01)

    def listen(self, seconds: float) -> bool:
        """Take in the app's next line, if one comes in that time."""
        try:
            line = self._lines.get(timeout=max(seconds, 0))
        except Empty:
            return False
        if line == EXITED:
            raise Stuck("the app exited")
        event, number, *rest = line.split(" ", 2)
        request = self._requests[int(number)]
        if event == "began":
            request.began = True
        elif event == "load":
            request.row_read = self.rows[request.product]
            self.loading.append(request)
        else:
            request.answer, request.seconds = rest[0], time.monotonic() - request.sent_at
        return True

    def close(self) -> None:
        """End every load, so that the next scenario finds the app idle."""
        for request in self._requests.values():
            request.held = False
        self.finish(list(self._requests.values()))

    def loads(self, product: int) -> int:
        return sum(
            each.product == product and bool(each.row_read) for each in self._requests.values()
        )

    def wrong_answers(self) -> list[str]:
        """Those that are neither the product's row, nor one that a load of it read."""
        requests = self._requests.values()
        right = {*self.rows.items(), *((each.product, each.row_read) for each in requests)}
        return [
            str(each.answer)
            for each in requests
            if (each.product, each.answer) not in right and each.row_read != ERROR
        ]

    def delete(self, product: int) -> None:
        self._cache.call("DEL", self._key(product))

    def seconds_to_live(self, product: int) -> float:
        return max(0, int(self._cache.call("PTTL", self._key(product)).data) / 1000)

    def cached(self, product: int) -> bytes:
        # Unlike GET, no rule applies to it.
        return self._cache.call("GETRANGE", self._key(product), 0, -1).data

    def waits(self) -> int:
        return int(self._cache.info("stampede")["lease_waits"])

    def freeze_clock(self) -> None:
        self._cache.call("CACHE.CLOCK", "FREEZE")

    def advance_clock(self, seconds: int) -> None:
        self._cache.call("CACHE.CLOCK", "ADVANCE", seconds * 1000)

    def _key(self, product: int) -> str:
        return f"{self._key_prefix}{product}"
