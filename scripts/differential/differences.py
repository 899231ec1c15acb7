"""Reads differences.toml, the list of deliberate differences."""

import re
import tomllib
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from harness.resp import Reply

PATH = Path(__file__).with_suffix(".toml")

_LIST = tomllib.loads(PATH.read_text())
_AVOIDED = [
    re.compile(entry["command"].encode(), re.IGNORECASE | re.DOTALL) for entry in _LIST["avoided"]
]


def is_exempt(name: str) -> bool:
    return any(fnmatchcase(name, glob) for glob in _LIST["exempt"])


def lacking_fields() -> list[str]:
    return [glob for entry in _LIST["lacking"] for glob in entry["fields"].split()]


def is_avoided(command: Sequence[bytes]) -> bool:
    line = b" ".join(command)
    return any(pattern.search(line) for pattern in _AVOIDED)


def is_reworded(expected: Reply, actual: Reply) -> bool:
    return expected.kind == actual.kind and any(
        re.match(entry["redis"].encode(), expected.data)
        and re.match(entry["ours"].encode(), actual.data)
        for entry in _LIST["reworded"]
    )
