"""Ways to compare replies that two correct servers may give differently.

A rule is asked only when the replies are unequal and neither is an error. Wire types must
match under every rule.
"""

import math
from collections.abc import Callable, Sequence

from harness.resp import Reply

Rule = Callable[[Sequence[bytes], Reply, Reply], bool]
"""Given the command, Redis's reply and ours, says whether they agree."""


def normalised(normalise: Callable[[Reply], object]) -> Rule:
    """Replies agree when `normalise` makes them equal."""
    return lambda _, expected, actual: normalise(expected) == normalise(actual)


def leafwise(agree: Callable[[bytes, bytes], bool]) -> Rule:
    """Replies agree when they have one shape and each pair of unequal scalars passes `agree`."""

    def rule(command: Sequence[bytes], expected: Reply, actual: Reply) -> bool:
        return (
            expected.kind == actual.kind
            and len(expected.items) == len(actual.items)
            and (expected.data == actual.data or agree(expected.data, actual.data))
            and all(rule(command, *pair) for pair in zip(expected.items, actual.items, strict=True))
        )

    return rule


def close_numbers(*, relative: float = 0, absolute: float = 0) -> Rule:
    def agree(expected: bytes, actual: bytes) -> bool:
        try:
            return math.isclose(float(expected), float(actual), rel_tol=relative, abs_tol=absolute)
        except ValueError:
            return False

    return leafwise(agree)


def ticking(slack: int) -> Rule:
    """Times may be `slack` apart. Negative numbers are status codes, and must be equal."""
    return leafwise(lambda a, b: a.isdigit() and b.isdigit() and abs(int(a) - int(b)) <= slack)


def pairs(reply: Reply) -> list[tuple[Reply, ...]]:
    """The entries of a map, or of the flat array that stands for one in RESP2."""
    return [reply.items[at : at + 2] for at in range(0, len(reply.items), 2)]


exact = normalised(lambda reply: reply)
unordered = normalised(lambda reply: (reply.kind, reply.data, sorted(reply.items)))
unordered_pairs = normalised(lambda reply: (reply.kind, reply.data, sorted(pairs(reply))))

# A walk may return an element twice.
same_elements = normalised(lambda reply: (reply.kind, set(reply.items)))
same_pairs = normalised(lambda reply: (reply.kind, set(pairs(reply))))

# For random members and ids: the same types and lengths, whatever the content.
same_shape = leafwise(lambda _expected, _actual: True)
same_type = normalised(lambda reply: reply.kind)

ticking_seconds = ticking(3)
ticking_milliseconds = ticking(3000)

# For sums that Redis does in long double.
close_floats = close_numbers(relative=1e-14, absolute=1e-14)
