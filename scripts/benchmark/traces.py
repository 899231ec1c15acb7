"""Access traces, as lists of key numbers."""

import gzip
from collections import OrderedDict
from itertools import accumulate
from pathlib import Path
from random import Random


def read(path: Path) -> list[int]:
    """One key a line, gzipped if the name says so. Keys are renumbered, to be of one length."""
    data = path.read_bytes()
    keys = (gzip.decompress(data) if path.suffix == ".gz" else data).split()
    numbers: dict[bytes, int] = {}
    return [numbers.setdefault(key, len(numbers)) for key in keys]


def zipf_with_scans(requests: int) -> list[int]:
    """Zipf's law with exponent 0.9, and ten scans of keys that are never asked for again."""
    random = Random(1)
    population, stretch = requests // 5, requests // 10
    scan = stretch // 10
    weights = list(accumulate(rank**-0.9 for rank in range(1, population + 1)))
    trace: list[int] = []
    for first in range(population, population + 10 * scan, scan):
        trace += random.choices(range(population), cum_weights=weights, k=stretch - scan)
        trace += range(first, first + scan)
    return trace


def exact_lru_misses(trace: list[int], capacity: int) -> int:
    cache: OrderedDict[int, None] = OrderedDict()
    misses = 0
    for key in trace:
        if key in cache:
            cache.move_to_end(key)
        else:
            misses += 1
            cache[key] = None
            if len(cache) > capacity:
                cache.popitem(last=False)
    return misses
