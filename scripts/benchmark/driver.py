"""Builds and runs the Rust load driver in load/."""

import json
import subprocess
from pathlib import Path
from typing import Self

from harness.servers import ROOT, Server

SOURCE = Path(__file__).parent / "load" / "main.rs"
OUTPUT = ROOT / "target" / "bench"
PROGRAM = OUTPUT / "load"


def build() -> None:
    """With rustc alone: as a cargo example, it would first build the server and its libraries."""
    OUTPUT.mkdir(parents=True, exist_ok=True)
    subprocess.run(["rustc", "--edition=2024", "-O", "-o", PROGRAM, SOURCE], cwd=ROOT, check=True)


class Driver:
    """Connected for the length of a `with` block, and idle until `start`."""

    def __init__(self, server: Server, *arguments: object) -> None:
        self._command = [str(word) for word in (PROGRAM, server.port, *arguments)]

    def __enter__(self) -> Self:
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(self._command, stdin=pipe, stdout=pipe, bufsize=0)
        self._read_line()
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.communicate()

    def start(self) -> None:
        self._write_line()

    def run(self) -> list[int]:
        """Do all the work and return the result."""
        self._write_line()
        return list(json.loads(self._read_line()))

    def stop(self) -> list[int]:
        """End work that `start` began and return the result."""
        return self.run()

    def _write_line(self) -> None:
        assert self._process.stdin
        self._process.stdin.write(b"\n")

    def _read_line(self) -> bytes:
        assert self._process.stdout
        line = self._process.stdout.readline()
        if not line:
            raise subprocess.CalledProcessError(self._process.wait(), "the load driver")
        return line
