"""What a module in `families/` declares."""

import importlib
import pkgutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from differential import families
from differential.grammar import Fragment
from differential.rules import Rule


@dataclass(frozen=True)
class Template:
    """A template with options. A plain string will do for one without."""

    text: str
    weight: float = 1
    """How often it is drawn, relative to the others."""
    rule: Rule | None = None
    """Replaces the rules of the commands in it."""
    garble: bool = True
    """Whether its first command is sometimes spoiled with missing or wrong arguments."""


@dataclass(frozen=True)
class DataType:
    """A type of value. Its name, as TYPE gives it, is also a word: `<hash>` is a key that mostly
    holds a hash or nothing, and now and then another type."""

    name: str
    create: str
    """A template that makes such a value. Every episode starts with a few of each type."""
    read: Sequence[str]
    """Commands that show all of the value at `{key}`, to compare the data after an episode."""


@dataclass(frozen=True)
class Family:
    templates: Sequence[str | Template]
    words: Mapping[str, str | Fragment] = field(default_factory=dict)
    """Fragments for this family's templates, over those of the vocabulary."""
    rules: Mapping[str, Rule] = field(default_factory=dict)
    """For replies that may differ, by command: `"TTL PTTL"`, or `"CLIENT|ID"` for a subcommand."""
    cursors: Mapping[str, int] = field(default_factory=dict)
    """The cursor's position in each SCAN command. A cursor of 0 is followed to the end, and the
    rule gets the elements of all pages as one array."""
    data_type: DataType | None = None
    nestable: bool = True
    """Whether its single commands may stand for `<command>`."""


def discover() -> dict[str, Family]:
    return {
        module.name: importlib.import_module(f"{families.__name__}.{module.name}").FAMILY
        for module in pkgutil.iter_modules(families.__path__)
    }
