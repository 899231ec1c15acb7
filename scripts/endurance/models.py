"""A model of each type. An empty model is an absent key, and no value grows without bound."""

import itertools
from collections.abc import Callable
from random import Random
from typing import NamedTuple, Protocol

from endurance.checks import Plain
from harness.resp import Argument


class Step(NamedTuple):
    """A command without its key. `apply` runs it on the model and gives the right reply."""

    words: list[Argument]
    apply: Callable[[], object]
    # For replies in no particular order.
    arrange: Callable[[list[Plain]], object] | None = None


class Model(Protocol):
    def __len__(self) -> int: ...
    def clear(self) -> None: ...
    def step(self, rng: Random) -> Step: ...


def member(rng: Random) -> str:
    """One of enough members, some of them long, to take a collection out of its packed form."""
    number = rng.randrange(300)
    return str(number).zfill(80 if number % 100 == 0 else 0)


def members(rng: Random) -> list[str]:
    return sorted({member(rng) for _ in range(rng.choice([1, 3, 30]))})


def text(rng: Random, longest: int) -> str:
    return rng.randbytes(rng.randint(1, longest // 2)).hex()


class String(list[str]):
    def step(self, rng: Random) -> Step:
        value = text(rng, rng.choice([40, 2000, 16_000]))

        def replace() -> str:
            self[:] = [value]
            return "OK"

        def append() -> int:
            self.append(value)
            return sum(map(len, self))

        put, get = Step(["SET", value], replace), Step(["GET"], lambda: "".join(self) or None)
        return rng.choice([put, put, get, Step(["APPEND", value], append)])


class Hash(dict[str, str]):
    def step(self, rng: Random) -> Step:
        fields, value = members(rng), text(rng, 40)

        def put() -> int:
            before = len(self)
            self.update(dict.fromkeys(fields, value))
            return len(self) - before

        def remove() -> int:
            return sum(self.pop(field, None) is not None for field in fields)

        def paired(flat: list[Plain]) -> dict[Plain, Plain]:
            return dict(zip(flat[::2], flat[1::2], strict=True))

        steps = [
            Step(["HSET", *[word for field in fields for word in (field, value)]], put),
            Step(["HDEL", *fields], remove),
            Step(["HMGET", *fields], lambda: [self.get(field) for field in fields]),
            Step(["HGETALL"], lambda: self, paired),
        ]
        return rng.choice(steps)


class List(list[str]):
    def step(self, rng: Random) -> Step:
        elements = members(rng)

        def push() -> int:
            self.extend(elements)
            return len(self)

        def trim() -> str:
            del self[:-200]
            return "OK"

        steps = [
            Step(["RPUSH", *elements], push),
            Step(["LPOP"], lambda: self.pop(0) if self else None),
            Step(["LTRIM", -200, -1], trim),
            Step(["LRANGE", 0, -1], lambda: self),
        ]
        return rng.choice(steps)


class Set(set[str]):
    def step(self, rng: Random) -> Step:
        chosen = members(rng)

        def change(how: Callable[[list[str]], None]) -> int:
            before = len(self)
            how(chosen)
            return abs(len(self) - before)

        steps = [
            Step(["SADD", *chosen], lambda: change(self.update)),
            Step(["SREM", *chosen], lambda: change(self.difference_update)),
            Step(["SMEMBERS"], lambda: sorted(self), lambda seen: sorted(map(str, seen))),
        ]
        return rng.choice(steps)


class SortedSet(dict[str, int]):
    def step(self, rng: Random) -> Step:
        scores = {name: rng.randrange(100) for name in members(rng)}

        def put() -> int:
            before = len(self)
            self.update(scores)
            return len(self) - before

        steps = [
            Step(["ZADD", *[word for name in scores for word in (str(scores[name]), name)]], put),
            Step(["ZREM", *scores], lambda: sum(self.pop(it, None) is not None for it in scores)),
            Step(["ZRANGE", 0, -1], lambda: sorted(self, key=lambda name: (self[name], name))),
        ]
        return rng.choice(steps)


class Stream(list[Plain]):
    _times = itertools.count(1)

    def step(self, rng: Random) -> Step:
        entry_id, value = f"{next(self._times)}-0", text(rng, 100)

        def add() -> str:
            self.append([entry_id, ["field", value]])
            del self[:-60]
            return entry_id

        add_step = Step(["XADD", "MAXLEN", 60, entry_id, "field", value], add)
        return rng.choice([add_step, add_step, Step(["XRANGE", "-", "+"], lambda: self)])


MODELS: list[Callable[[], Model]] = [String, Hash, List, Set, SortedSet, Stream]
