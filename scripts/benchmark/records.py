"""Real values to cache, and files of them for the load driver."""

import json
import math
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from random import Random

from harness.servers import ROOT


def debian_packages() -> list[bytes]:
    """A JSON record for each package in apt's lists, in a fixed random order."""
    find = ["apt-get", "indextargets", "--format", "$(FILENAME)", "Created-By: Packages"]
    lists = subprocess.check_output(find, text=True).split()
    if not lists:
        raise FileNotFoundError("apt has no package lists: run `apt-get update`")
    index = subprocess.check_output(["/usr/lib/apt/apt-helper", "cat-file", *lists], text=True)
    packages = {}
    for stanza in index.replace("\n ", " ").split("\n\n"):
        fields = dict(line.split(": ", 1) for line in stanza.splitlines() if ": " in line)
        if "Package" in fields:
            packages[fields["Package"]] = json.dumps(fields).encode()
    records = [packages[name] for name in sorted(packages)]
    Random(1).shuffle(records)
    return records


def rust_docs() -> list[bytes]:
    """Every HTML page of the toolchain's documentation, in a fixed random order."""
    sysroot = subprocess.check_output(["rustc", "--print", "sysroot"], cwd=ROOT, text=True)
    pages = sorted((Path(sysroot.strip()) / "share/doc/rust/html").rglob("*.html"))
    if not pages:
        raise FileNotFoundError("the toolchain has no docs: run `rustup component add rust-docs`")
    Random(1).shuffle(pages)
    return [page.read_bytes() for page in pages]


def noise(sizes: Iterable[int]) -> list[bytes]:
    random = Random(1)
    return [random.randbytes(size) for size in sizes]


def log_uniform(count: int, low: int, high: int) -> list[int]:
    random = Random(1)
    return [round(math.exp(random.uniform(math.log(low), math.log(high)))) for _ in range(count)]


@contextmanager
def file_of(records: Iterable[bytes]) -> Iterator[str]:
    """The path of a file in the form that load/records.rs reads."""
    with tempfile.NamedTemporaryFile() as file:
        file.writelines(len(record).to_bytes(4, "little") + record for record in records)
        file.flush()
        yield file.name
