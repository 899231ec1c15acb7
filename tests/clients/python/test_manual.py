"""Runs the lease client that docs/stampede.md prints."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import redis
from support import URL

MANUAL = Path(__file__).parents[3] / "docs" / "stampede.md"
names = {"json": json}
exec(re.search(r"def cached\(.*?(?=```)", MANUAL.read_text(), re.DOTALL)[0], names)
cached = names["cached"]
client = redis.from_url(URL)


def test_one_waiter_takes_over_from_a_dead_loader_and_remembers_a_missing_row():
    def outlast_the_crowd():
        with ThreadPoolExecutor(10) as crowd:
            return list(
                crowd.map(lambda _: cached(client, "dead", lambda: loads.append(1)), range(10))
            )

    loads = []
    assert cached(client, "dead", outlast_the_crowd) == [None] * 10
    assert loads == [1]


def test_a_value_that_cannot_be_stored_leaks_no_lease():
    with pytest.raises(TypeError):
        cached(client, "odd", object)
    assert client.execute_command("CACHE.GET", "odd")[0] == b"miss"
