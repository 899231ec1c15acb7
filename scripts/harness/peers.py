"""The real servers that cachesrv is compared with, installed outside the tree."""

import argparse
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Peer:
    name: str
    version: str

    @property
    def prefix(self) -> Path:
        return cache_directory() / self.name

    def program(self, role: str = "server") -> Path:
        """The path of `redis-server`, `redis-cli` and so on, installed first if need be."""
        if not self._is_installed():
            self._install()
        return self.prefix / "bin" / f"{self.name}-{role}"

    def _is_installed(self) -> bool:
        server = self.prefix / "bin" / f"{self.name}-server"
        if not server.exists():
            return False
        return f" v={self.version}." in subprocess.check_output([server, "--version"], text=True)

    def _install(self) -> None:
        package = f"{self.name}-server={self.version}"
        if not shutil.which("micromamba"):
            sys.exit(f"{package} is not in {self.prefix}, and installing it needs micromamba")
        create = ["micromamba", "create", "--yes", "--quiet", "--prefix", str(self.prefix)]
        channel = ["--override-channels", "--channel", "conda-forge"]
        subprocess.run([*create, *channel, package], stdout=sys.stderr, check=False)
        if not self._is_installed():
            sys.exit(f"could not install {package} from conda-forge into {self.prefix}")


REDIS = Peer("redis", "8.8")
VALKEY = Peer("valkey", "9.1")


def cache_directory() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "cachesrv"


def main() -> None:
    peers = {peer.name: peer for peer in (REDIS, VALKEY)}
    parser = argparse.ArgumentParser(
        description=f"Find or install the peers in {cache_directory()}, and print the folder "
        "that holds each one's programs. XDG_CACHE_HOME moves them."
    )
    parser.add_argument("peer", nargs="?", choices=peers, help="only this one")
    chosen = parser.parse_args().peer
    for name in [chosen] if chosen else peers:
        print(peers[name].program().parent)
