"""The scenarios, and the counts that each must give."""

import math
import statistics
import time
from collections.abc import Callable, Mapping
from typing import NamedTuple

from crowds.shop import ERROR, LOAD_SECONDS, Request, Shop
from crowds.stacks import Protection, Stack

CROWD = 50
# What the apps and the adapters set.
TTL_SECONDS = 600
LEASE_SECONDS = 5

# `coalesce` is ten loads long, so that no count depends on how busy the machine is.
RULE = "stale 60s coalesce 2s"
BRIEF_RULE = "stale 60s coalesce 500ms"

OLD, NEW = "old-row", "new-row"


def cached_product(shop: Shop) -> int:
    product = shop.new_product(NEW)
    shop.finish(shop.ask([product]))
    # Spring writes after it has answered.
    shop.until(lambda: shop.cached(product))
    return product


def loads_of_crowd(shop: Shop, product: int) -> int:
    before = shop.loads(product)
    shop.finish(shop.ask([product] * CROWD))
    return shop.loads(product) - before


def cold(shop: Shop) -> int:
    return loads_of_crowd(shop, shop.new_product(NEW))


def ageing(shop: Shop) -> int:
    """One crowd comes 30 s before the TTL ends, and one 30 s after."""
    product = cached_product(shop)
    shop.advance_clock(TTL_SECONDS - 30)
    loads_of_crowd(shop, product)

    def refreshed() -> bool:
        shop.end_loads()
        return shop.seconds_to_live(product) > 60

    if shop.protection is not Protection.NONE:
        shop.until(refreshed)
    shop.advance_clock(60)
    loads_of_crowd(shop, product)
    return shop.loads(product) - 1


def deleted(shop: Shop) -> int:
    product = cached_product(shop)
    shop.delete(product)
    return loads_of_crowd(shop, product)


def no_such_row(shop: Shop) -> int:
    return loads_of_crowd(shop, shop.new_product())


def crowd_and_its_first_loader(shop: Shop) -> tuple[list[Request], Request]:
    crowd = shop.ask([shop.new_product(NEW)] * CROWD)
    shop.until(lambda: shop.loading)
    shop.settle(crowd)
    return crowd, shop.loading[0]


def loader_fails(shop: Shop) -> int:
    crowd, first = crowd_and_its_first_loader(shop)
    first.row_read = ERROR
    shop.end_load(first)
    shop.finish(crowd)
    return shop.loads(first.product)


def loader_dies(shop: Shop) -> int:
    """To the others, a load that never ends is the same as a killed process."""
    crowd, first = crowd_and_its_first_loader(shop)
    first.held = True
    if shop.protection is Protection.ADAPTER:
        shop.advance_clock(LEASE_SECONDS + 1)
    shop.finish(crowd)
    return shop.loads(first.product)


def other_misses(shop: Shop) -> int:
    """Each worker has just looked up a missing row, and eight other cold keys are loading."""
    shop.finish(shop.ask(shop.new_product() for _ in range(CROWD)))
    others = shop.ask(shop.new_product(NEW) for _ in range(8))
    shop.settle(others)
    return cold(shop)


def race(shop: Shop, old_fill_first: bool) -> list[Request]:
    """A load reads the row, the row is updated and its key deleted, and then the crowd comes."""
    # Or on a busy machine the fence could end before the old fill lands.
    shop.freeze_clock()
    product = shop.new_product(OLD)
    (slow,) = shop.ask([product])
    slow.held = True
    shop.until(lambda: slow.row_read)
    shop.rows[product] = NEW
    shop.delete(product)
    crowd = shop.ask([product] * CROWD)
    (shop.settle if old_fill_first else shop.finish)(crowd)
    shop.end_load(slow)
    slow.held = False
    shop.settle([slow])
    # Time for a write that Spring makes after it has answered.
    time.sleep(LOAD_SECONDS)
    shop.finish([slow, *crowd])
    return crowd


def old_rows_served(shop: Shop) -> int:
    return sum(request.answer == OLD for request in race(shop, old_fill_first=True))


def seconds_old_row_stays(shop: Shop) -> int:
    def after_race(old_fill_first: bool) -> int:
        product = race(shop, old_fill_first)[0].product
        is_old = OLD.encode() in shop.cached(product)
        return math.ceil(shop.seconds_to_live(product)) if is_old else 0

    return max(after_race(True), after_race(False))


def bystanders(shop: Shop) -> int:
    """For 3 s, 20 requests a second want one missing row, and as many a cached one."""
    hot, missing = cached_product(shop), shop.new_product()
    hits: list[Request] = []
    start = time.monotonic()
    for tick in range(1, 61):
        # The order changes, or some processes would get only hits.
        pair = shop.ask([missing, hot] if tick % 4 < 2 else [hot, missing])
        hits += [request for request in pair if request.product == hot]
        while (left := start + tick / 20 - time.monotonic()) > 0:
            shop.listen(left)
        for request in [*shop.loading]:
            if time.monotonic() - request.sent_at > LOAD_SECONDS:
                shop.end_load(request)
    shop.finish(hits)
    return math.ceil(1000 * statistics.median(hit.seconds for hit in hits))


def reads_held_for_missing_row(shop: Shop) -> int:
    """Each holds up a connection, and on a shared one the bystanders too."""
    before = shop.waits()
    bystanders(shop)
    return shop.waits() - before


def exactly(count: int) -> range:
    return range(count, count + 1)


# Without protection the count is up to the scheduler, but it is far more than one.
STAMPEDE = range(5, CROWD + 1)
UP_TO_ALL = range(1, CROWD + 1)
ANY = range(CROWD + 1)


class Scenario(NamedTuple):
    name: str
    heading: str
    play: Callable[[Shop], int]
    # With no entry, it is not played. With None, it measures a time, so any result will do.
    expected: Mapping[Protection, range | None]
    rule: str = RULE
    # The stacks for which a rule promises no count.
    rule_exempts: Callable[[Stack], bool] = lambda _: False

    @property
    def is_time(self) -> bool:
        return None in self.expected.values()

    def allows(self, stack: Stack, protection: Protection) -> range | None:
        if protection is Protection.RULE and self.rule_exempts(stack):
            return ANY
        return self.expected[protection]


def _counts(
    none: range | None, rule: range | None, adapter: range | None
) -> dict[Protection, range | None]:
    return {Protection.NONE: none, Protection.RULE: rule, Protection.ADAPTER: adapter}


_ONE, _TWO, _NEVER = exactly(1), exactly(2), exactly(0)

SCENARIOS = [
    Scenario(
        "cold",
        "cold",
        cold,
        _counts(STAMPEDE, _ONE, _ONE),
        rule_exempts=lambda stack: stack.has_pool,
    ),
    Scenario(
        "other-misses",
        "cold, amid other misses",
        other_misses,
        _counts(STAMPEDE, _ONE, _ONE),
        rule_exempts=lambda stack: stack.has_pool,
    ),
    Scenario("ageing", "ageing", ageing, _counts(STAMPEDE, _ONE, _ONE)),
    Scenario(
        "deleted",
        "just deleted",
        deleted,
        _counts(STAMPEDE, _ONE, _ONE),
        rule_exempts=lambda stack: stack.has_pool,
    ),
    Scenario(
        "grace", "the same, with `grace`", deleted, {Protection.RULE: _ONE}, f"{RULE} grace 10s"
    ),
    Scenario("no-row", "no such row", no_such_row, _counts(STAMPEDE, UP_TO_ALL, _ONE)),
    Scenario("fails", "loader fails", loader_fails, _counts(STAMPEDE, UP_TO_ALL, _TWO)),
    Scenario("dies", "loader dies", loader_dies, _counts(STAMPEDE, UP_TO_ALL, _TWO)),
    Scenario(
        "race",
        "race: old rows served",
        old_rows_served,
        _counts(ANY, _NEVER, _NEVER),
        rule_exempts=lambda stack: stack.keeps_first_write,
    ),
    Scenario(
        "race-cached",
        "race: seconds it stays cached",
        seconds_old_row_stays,
        _counts(exactly(TTL_SECONDS), range(2), _NEVER),
    ),
    Scenario(
        "held",
        "bystanders: reads held, of 60",
        reads_held_for_missing_row,
        # Those of the first half second, and a margin for a busy machine.
        {Protection.RULE: range(31)},
        BRIEF_RULE,
    ),
    Scenario(
        "bystanders",
        "bystanders' median, ms",
        bystanders,
        _counts(None, None, None),
        BRIEF_RULE,
    ),
]
