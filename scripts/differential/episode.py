"""An episode is a list of sequences, played on an empty server."""

from typing import NamedTuple

from differential.family import Template
from harness.resp import quote

MAIN = 0


class Step(NamedTuple):
    command: tuple[bytes, ...]
    client: int = MAIN
    blocks: bool = False
    origin: Template | None = None

    @property
    def name(self) -> bytes:
        return self.command[0].upper()

    @property
    def full_name(self) -> bytes:
        """The name that this command has if its first argument is a subcommand."""
        return b"|".join(self.command[:2]).upper()

    def __str__(self) -> str:
        client = f"@{self.client} " if self.client != MAIN else ""
        return client + " ".join(map(quote, self.command)) + (" &" if self.blocks else "")


Steps = list[Step]
"""One expansion of a template. Shrinking keeps or drops it whole."""

Episode = list[Steps]
